"""Windows neither replaces a file that is open or mapped nor expands wildcards. Linux's /proc shows what is held."""

import gzip
import os
from pathlib import Path

import pytest

import rescorer
from rescorer import archive
from rescorer.cli.main import expand_wildcards

pytestmark = pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="reads Linux's table of open files")


@pytest.fixture(autouse=True)
def like_windows(monkeypatch):
    replace = Path.replace

    def replace_unless_held(draft, target):
        opened = [os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()]
        assert str(target) not in opened and str(target) not in Path("/proc/self/maps").read_text()
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", replace_unless_held)
    monkeypatch.setattr(archive, "_MAPPED_FILES_CAN_BE_REPLACED", False)


@pytest.mark.parametrize(("name", "opener"), [("a.txt", open), ("a.txt.gz", gzip.open)])
def test_text_is_corrected_in_place(fast, tmp_path, name, opener):
    with opener(tmp_path / name, "wt") as stream:
        stream.write("We recieved it.")
    rescorer.correct_file(fast, tmp_path / name, tmp_path / name)
    with opener(tmp_path / name, "rt") as stream:
        assert stream.read() == "We received it."


def test_parquet_is_corrected_in_place_with_its_nanoseconds(fast, tmp_path):
    pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    path, table = tmp_path / "a.parquet", pa.table({"text": ["We recieved it."], "at": pa.array([7], "timestamp[ns]")})
    pq.write_table(table, path, use_deprecated_int96_timestamps=True, store_schema=False)
    rescorer.correct_file(fast, path, path, review=tmp_path / "edits.csv")
    written = pq.read_table(path)
    assert written["corrected"].to_pylist() == ["We received it."] and written["at"].equals(table["at"])


def test_a_model_in_use_is_saved_over(tmp_path):
    rescorer.NgramModel.train(["a b c", "a b d"], smoothing="witten-bell").save(tmp_path / "model.bin")
    model = rescorer.NgramModel.load(tmp_path / "model.bin")
    model.quantize().save(tmp_path / "model.bin")
    assert rescorer.NgramModel.load(tmp_path / "model.bin").score(["a b"]) == pytest.approx(model.score(["a b"]))


def test_wildcards_name_files_and_other_arguments_stay(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("b.md", "a.md", "[1] c.txt", "1 d.txt"):
        Path(name).touch()
    assert expand_wildcards(["*.md", "[1]*", "why?", "-"]) == ["a.md", "b.md", "[1] c.txt", "why?", "-"]
