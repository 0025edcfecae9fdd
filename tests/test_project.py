"""The parts of the repository that no other test runs: its scripts, and the suite's own guards."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
# Each is imported as it is run: a recipe as a module of its package, a benchmark from beside its helpers.
IMPORT_ALL = """
import importlib, pathlib, sys
sys.path.append("benchmarks")
names = [f"recipes.{path.stem}" for path in pathlib.Path("recipes").glob("*.py")]
for name in names + [path.stem for path in pathlib.Path("benchmarks").glob("*.py")]:
    print(importlib.import_module(name).__name__)
"""
BLIND_TESTS = {
    "test_module.py": "import pytest\npytest.importorskip('absent_module')",
    "test_functions.py": """
import pytest
def test_skipped(): pytest.skip("no model")
def test_refusing_everything(accepted): pass
def test_accepting(accepted): [accepted() for _ in range(9)]
""",
}


def test_every_recipe_and_benchmark_imports():
    for module in ("torch", "transformers", "kenlm", "pyspark", "pyarrow"):
        pytest.importorskip(module)
    done = subprocess.run([sys.executable, "-c", IMPORT_ALL], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert {"recipes.english_ngram", "accuracy"} < set(done.stdout.split())


def test_skips_and_blind_fuzzing_fail(tmp_path, monkeypatch):
    shutil.copy(ROOT / "tests" / "conftest.py", tmp_path)
    for name, code in BLIND_TESTS.items():
        (tmp_path / name).write_text(code)
    monkeypatch.setenv("PYTEST_ADDOPTS", "--fail-on-skip --continue-on-collection-errors --color=no")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    done = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, capture_output=True, text=True)
    assert "2 failed, 1 passed, 1 error" in done.stdout
