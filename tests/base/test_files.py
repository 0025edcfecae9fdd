import gzip

import numpy as np
import pytest

from rescorer import Weights
from rescorer.archive import load_archive, save_archive
from rescorer.errors import InputError, ModelError
from rescorer.files import open_output, read_lines


def test_lines_keep_their_ends_and_lose_the_mark(tmp_path):
    (tmp_path / "zipped").write_bytes(gzip.compress("\ufeffone\r\ntwo\rthree".encode()))
    assert list(read_lines(tmp_path / "zipped")) == ["one\r\n", "two\r", "three"]


def test_another_encoding_is_named_with_its_line(tmp_path):
    (tmp_path / "latin.txt").write_bytes(b"fine\ncaf\xe9\n")
    with pytest.raises(InputError, match=r"latin\.txt:2: .*--encoding"):
        list(read_lines(tmp_path / "latin.txt"))


def test_interrupted_output_leaves_the_old_file(tmp_path):
    (tmp_path / "out").write_text("old")
    with pytest.raises(KeyboardInterrupt), open_output(tmp_path / "out") as stream:
        stream.write(b"half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_any_changed_byte_of_an_archive_is_noticed_or_harmless(tmp_path):
    path, numbers = tmp_path / "archive", np.arange(12, dtype=np.int32).reshape(3, 4)
    save_archive(path, "test", 1, {"size": 3}, {"numbers": numbers})
    whole, refused = path.read_bytes(), 0
    for place in range(len(whole)):
        damaged = tmp_path / f"damaged{place}"
        damaged.write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
        try:
            archive = load_archive(damaged, "test", 1)
        except ModelError:
            refused += 1
        else:
            assert archive.settings == {"size": 3} and (archive.arrays["numbers"] == numbers).all()
    assert refused > 0.9 * len(whole)


def test_weights_survive_their_file(tmp_path):
    Weights("nbest", {"ngram": 0.25}, {"note": 1}).save(tmp_path / "weights.json")
    assert Weights.load(tmp_path / "weights.json") == Weights("nbest", {"ngram": 0.25})


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("{\n,", ":2: not valid JSON"),
        ("[]", "not a weights file"),
        ('{"format": "rescorer-weights", "version": 2}', "newer rescorer"),
        ('{"format": "rescorer-weights", "version": 1, "task": "ctc", "values": {"a": NaN}}', "finite"),
    ],
)
def test_bad_weights_are_refused(tmp_path, text, problem):
    (tmp_path / "weights.json").write_text(text)
    with pytest.raises(InputError, match=problem):
        Weights.load(tmp_path / "weights.json")
