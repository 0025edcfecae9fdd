"""What a data pipeline asks of the library: columns, threads, processes, fingerprints, a light import."""

import hashlib
import multiprocessing
import os
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from itertools import count, islice
from pathlib import Path

import numpy as np
import pytest

import rescorer

TEXTS = ["We recieved the goverment report.", "All is well.", "Open the graphana dashboard."]
FIXED = ["We received the government report.", "All is well.", "Open the Grafana dashboard."]
BUILD = "rescorer.Corrector(fast=True, glossary=['Grafana', 'Kubernetes'])"


@pytest.fixture(scope="module")
def corrector():
    return rescorer.Corrector(fast=True, glossary=["Grafana", "Kubernetes"])


def python(script, **options):
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done


def test_any_column_keeps_its_order_and_its_nulls(corrector):
    pd, pa = pytest.importorskip("pandas"), pytest.importorskip("pyarrow")
    given = [TEXTS[0], None, "", TEXTS[2]]
    columns = [
        iter(given),
        np.array(given, object),
        [TEXTS[0], float("nan"), "", np.str_(TEXTS[2])],
        pd.Series([TEXTS[0], pd.NA, "", TEXTS[2]], [9, 3, 7, 1], object),
        *(pd.Series(given, dtype=kind) for kind in ("string", "category", pd.ArrowDtype(pa.string()))),
        pa.chunked_array([given[:1], given[1:]]),
        pa.array(given).dictionary_encode(),
    ]
    for column in columns:
        assert [result and result.text for result in corrector.correct_batch(column)] == [FIXED[0], None, "", FIXED[2]]


def test_a_stream_reads_only_a_little_ahead():
    numbers = count()
    stream = rescorer.Corrector(fast=True, threads=2).correct_stream(f"We recieved {n} letters." for n in numbers)
    assert [result.text for result in islice(stream, 2)] == ["We received 0 letters.", "We received 1 letters."]
    assert next(numbers) < 20_000


def test_one_object_serves_many_threads(corrector):
    with ThreadPoolExecutor(4) as pool:
        assert [result.text for result in pool.map(corrector.correct, TEXTS * 50)] == FIXED * 50


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_process_pools(corrector, method):
    ranker, lists = rescorer.Rescorer(fast=True), [[("i scream is cold", -1.0), ("ice cream is cold", -1.1)]]
    expected = (
        corrector.correct_batch(TEXTS * 1000)[:3],
        ranker.rescore_batch(lists),
    )  # threads have run before the fork
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        jobs = pool.submit(corrector.correct_batch, TEXTS), pool.submit(ranker.rescore_batch, lists)
        assert tuple(job.result(300) for job in jobs) == expected


def test_the_fingerprint_depends_on_the_settings_alone(corrector):
    corrector.correct_batch(TEXTS)
    used = pickle.dumps(corrector)
    assert len(used) < 5_000
    script = f"import hashlib, pickle, rescorer; print(hashlib.sha256(pickle.dumps({BUILD})).hexdigest())"
    assert python(script, env={**os.environ, "PYTHONHASHSEED": "7"}).stdout.strip() == hashlib.sha256(used).hexdigest()
    assert pickle.dumps(rescorer.Corrector(fast=True, glossary=["Grafana"])) != used


def test_a_model_missing_on_the_other_machine_is_named(tmp_path):
    rescorer.NgramModel.train(["a b", "b a"], 2, "witten-bell").save(tmp_path / "own.bin")
    pickled = pickle.dumps(rescorer.Rescorer(fast=True, lm=tmp_path / "own.bin"))
    (tmp_path / "own.bin").unlink()
    with pytest.raises(rescorer.RescorerError, match=r"own\.bin"):
        pickle.loads(pickled)


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="reads Linux's table of mappings")
def test_models_are_mapped_so_that_processes_share_them(corrector):
    corrector.correct(TEXTS[0])
    mappings = [line.split() for line in Path("/proc/self/maps").read_text().splitlines() if "english.ngram" in line]
    assert {mapping[1] for mapping in mappings} == {"r--s"}


def test_importing_is_light_and_quiet():
    done = python("import sys, rescorer; assert not {'numpy', 'numba', 'click'} & set(sys.modules)")
    assert done.stdout == done.stderr == ""


def test_an_install_where_nothing_can_be_cached(tmp_path):
    """A file stands where each cache folder would go, which stops root too. One small kernel stands for all."""
    package, installed = Path(rescorer.__file__).parent, tmp_path / "rescorer"
    shutil.copytree(package, installed, ignore=shutil.ignore_patterns("__pycache__", "data"))
    for module in installed.rglob("__init__.py"):
        module.with_name("__pycache__").touch()
    (installed / "data").symlink_to(package / "data")
    before = set(tmp_path.rglob("*"))
    script = "import rescorer as r; r.Corrector; print(r.__file__, r.NgramModel.builtin().score(['a cat'])[0])"
    done = python(script, cwd=tmp_path, env={"HOME": os.devnull, "PYTHONPATH": str(tmp_path)})
    where, score = done.stdout.rsplit(None, 1)
    assert Path(where).parent == installed
    assert float(score) == pytest.approx(rescorer.NgramModel.builtin().score(["a cat"])[0])
    assert done.stderr == "" and set(tmp_path.rglob("*")) == before
