import json

import numpy as np
import pytest

from rescorer import CtcDecoder, InputError, NgramModel, Weights
from rescorer.ctc.labels import read_labels

TOKENIZER = {
    "added_tokens": [{"id": 3, "content": "<pad>"}],
    "model": {"type": "Unigram", "vocab": [["▁c", -1.0], ["a", -2.0], ["t", -3.0]]},
}
# For each toolkit: its file, and the columns that its model has.
FILES = {
    "list": ('["<pad>", " ", "c", "a", "t"]', "_|cat"),
    "lines": ("\ufeff<pad>\r\n \r\nc\r\na\r\nt\r\n\r\n", "_|cat"),
    "numbered": ("<pad> 0\nc 2\n  1\na 3\nt 4\n", "_|cat"),
    "fine-tuned": ('{"|": 0, "a": 1, "c": 2, "t": 3, "[UNK]": 4, "[PAD]": 5}', "|act?_??"),
    "icefall": ("<blk> 0\n▁ 1\na 2\n▁c 3\nt 4\n#0 5\n#1 6\n", "_|act"),
    "mms": ('{"eng": {"<pad>": 0, "|": 1, "a": 2, "c": 3, "t": 4}}', "_|act"),
    "pyctcdecode": ('{"labels": ["", " ", "a", "c", "t"], "is_bpe": false}', "_|act"),
    "sentencepiece": ("<unk>\t0\n▁c\t-1.5\na\t-2.5\nt\t-3.5\n", "?cat_"),
    "sentencepiece-bpe": ("<unk>\t0\n▁c\t-0\na\t-1\nt\t-2\n", "?cat_"),
    "tokenizer": (json.dumps(TOKENIZER), "cat_"),
    "fairseq": ("| 948\nt 518\na 384\nc 384\n", "_???|tac"),
    "speechbrain": ("'t' => 3\n'a' => 1\n'c' => 2\n'<blank>' => 0\n====\n'starting_index' => 0\n", "_act"),
    "deepspeech": ("# Each line is one label.\n \na\nc\nt\n# The last line must end.\n", "|act_"),
}


@pytest.mark.parametrize("toolkit", FILES)
def test_each_toolkits_label_file_decodes_its_models_frames(tmp_path, toolkit):
    text, columns = FILES[toolkit]
    (tmp_path / "labels").write_text(text, newline="")
    logits = 12 * np.eye(len(columns))[list(map(columns.index, "_c_a_t_"))]
    assert CtcDecoder(tmp_path / "labels", fast=True).decode(logits)[0].text == "cat"


def test_a_column_without_a_label_may_never_be_the_best():
    with pytest.raises(InputError, match="5 columns, but there are 3 labels"):
        CtcDecoder(["<pad>", "|", "a"], fast=True).decode(12 * np.eye(5))


def test_one_of_several_languages_must_be_chosen(tmp_path):
    (tmp_path / "vocab.json").write_text('{"eng": {"<pad>": 0, "a": 1}, "deu": {"<pad>": 0, "ä": 1}}')
    assert read_labels(tmp_path / "vocab.json", language="deu") == ["<pad>", "ä"]
    with pytest.raises(InputError, match=r"vocab.json: .*2 languages.*--language"):
        read_labels(tmp_path / "vocab.json")


@pytest.mark.parametrize(
    ("spoken", "expected"),
    [
        (["we_", "are_", "hap", "py_"], "we are happy"),
        (["_the", "_un", "re", "mark", "able"], "the unremarkable"),
        (["▁the", "▁caf", "<0xC3>", "<0xA9>", "<0x0A>", "door"], "the café door"),
        (["▁costs", "▁", "<0xE2>", "<0x82>", "<0xAC>", "<0x37>"], "costs €7"),
        (["Ġa", "Ġna", "Ã¯", "ve", "Ġcaf", "Ã", "©"], "a naïve café"),
        (["Ġit", "âĢ", "Ļs", "Ċ", "fine"], "it’s fine"),
        (["a", "_", "b", "|", "c"], "a_b c"),
    ],
)
def test_marks_and_bytes(frames, spoken, expected):
    labels = ["<blank>", *dict.fromkeys(spoken)]
    best = CtcDecoder(labels, fast=True).decode(frames(spoken, labels))[0]
    assert best.text == expected and [word.text for word in best.words] == expected.split()


def test_the_search_reads_the_letters_that_bytes_make(frames):
    model = NgramModel.train(["die tür ist zu", "das tor ist auf"] * 9, smoothing="witten-bell")
    labels = ["<blank>", "▁die", "▁t", "r", "<0xC3>", "<0xBC>", "<0xB6>"]
    spoken = frames(["▁die", "▁t", "<0xC3>", {"<0xB6>": 0.6, "<0xBC>": 0.4}, "r"], labels)
    assert CtcDecoder(labels, beam=1, fast=True, lm=model).decode(spoken)[0].text == "die tür"


def test_half_a_character_is_written_only_as_a_last_resort(frames):
    labels = ["<blank>", "▁caf", "<0xC3>", "<0xA9>"]
    decoder = CtcDecoder(labels, fast=True, weights=Weights("ctc", {"first_pass": 1}))
    assert decoder.decode(frames(["▁caf", "<0xC3>", {"<blank>": 0.7, "<0xA9>": 0.3}], labels))[0].text == "café"
    assert decoder.decode(frames(["▁caf", "<0xC3>"], labels, floor=1e-30))[0].text == "caf\ufffd"
