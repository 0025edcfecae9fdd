import contextlib
import io
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rescorer.cli.main import run
from rescorer.ctc.labels import read_labels
from rescorer.errors import InputError
from rescorer.formats.frames import read_frames


@pytest.fixture
def command(tmp_path, monkeypatch, capsys, frames, letters):
    monkeypatch.chdir(tmp_path)
    np.savez("frames.npz", one=frames("good|day"), two=frames([*"the|", {"k": 0.6, "c": 0.4}, *"at"]))
    (tmp_path / "labels.json").write_text(json.dumps(letters))
    return lambda line: (run([*line.split(), "--fast", "--labels", "labels.json"]), *capsys.readouterr())


def test_records_have_ids_texts_and_times(command):
    status, out, _ = command("decode -i frames.npz --frame-seconds 0.02")
    one, two = map(json.loads, out.splitlines())
    assert (status, one["id"], one["corrected"], two["corrected"]) == (0, "one", "good day", "the cat")
    assert one["ranked"][0]["words"][1] == {"text": "day", "confidence": 1, "start": 0.2, "end": 0.3}


def test_tuned_weights_are_used(command, tmp_path):
    (tmp_path / "text").write_text("two the kat\none good day\n")
    assert command("tune -i frames.npz -r text -o weights.json")[0] == 0
    assert (
        command("decode -i frames.npz --weights weights.json --output-format kaldi")[1] == "one good day\ntwo the kat\n"
    )


def test_errors_name_the_file_and_utterance_and_pickles_are_not_run(command):
    np.savez("narrow.npz", u7=np.zeros((3, 5)))
    assert "narrow.npz: utterance u7: the frames have 5 columns" in command("decode -i narrow.npz")[2]
    np.save("objects.npy", np.array([print], object))
    assert "pickles are not read" in command("decode -i objects.npy")[2]


def test_a_bad_utterance_or_file_does_not_cost_the_rest(command, tmp_path, frames):
    (tmp_path / "folder").mkdir()
    np.savez("folder/a.npz", one=frames("good"), two=frames("bad") * np.nan, three=frames("day"))
    (tmp_path / "folder/b.npy").write_text("damaged")
    np.save("folder/c.npy", frames("bye"))
    status, _, err = command("decode -i folder --output-format kaldi -o out")
    assert (status, (tmp_path / "out").read_text()) == (1, "one good\ntwo\nthree day\nc bye\n")
    assert "utterance two: frame 0 holds NaN" in err and "b.npy: expected whole arrays" in err
    assert "would be overwritten" in command("decode -i folder -o folder/c.npy")[2]


def test_nothing_is_written_if_nothing_can_be_decoded(command, tmp_path):
    np.savez("narrow.npz", u7=np.ones((3, 5)))
    assert command("decode -i narrow.npz -o out")[0] == 1 and not (tmp_path / "out").exists()


def test_damaged_files_raise_only_our_errors(tmp_path):
    accepted = set()

    @settings(max_examples=150, derandomize=True, deadline=None)
    @given(
        st.sampled_from([np.save, np.savez_compressed]),
        st.integers(0, 250),
        st.binary(max_size=4),
        st.text('[]{}":,a1- \n'),
    )
    def attempt(save, place, junk, text):
        save(stored := io.BytesIO(), np.zeros((4, 3)))
        (tmp_path / "frames.npy").write_bytes(stored.getvalue()[:place] + junk + stored.getvalue()[place + 2 :])
        (tmp_path / "frames.json").write_text(text)
        (tmp_path / "labels").write_text(text)
        for read, name in ((read_frames, "frames.npy"), (read_frames, "frames.json"), (read_labels, "labels")):
            with contextlib.suppress(InputError):
                assert list(read(tmp_path / name)) or text.strip() == "{}"
                accepted.add(name)

    attempt()
    assert len(accepted) == 3
