import gzip
import io
import tarfile
import zipfile

import pytest

from rescorer import correct_file
from rescorer.errors import InputError


def tar_archive():
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        entry = tarfile.TarInfo("notes.txt")
        entry.size = 7
        archive.addfile(entry, io.BytesIO(b"teh end"))
    return packed.getvalue()


def zip_archive():
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("notes.txt", "teh end")
    return packed.getvalue()


@pytest.mark.parametrize(
    ("content", "seems"),
    [
        (tar_archive(), "a tar archive"),
        (gzip.compress(tar_archive()), "a tar archive"),
        (zip_archive(), "a ZIP archive"),
        (b"%PDF-1.4\n1 0 obj\n(teh end) Tj\n", "a PDF"),
        (b"{\\rtf1\\ansi teh end}", "an RTF"),
        (b"\x89PNG\r\n\x1a\n\0\0", "an image"),
        (b"MAGIC teh\0\0\1\2", "binary data"),
        (b"id,name,body\n1,Teh,teh end\n", "a CSV table"),
        (b'Tickets\n\nid;body\n1;"teh end; at last"\n2;more\n', "a CSV table"),
        (b"1,teh end\n2,more, and more\n3,the last\n", "a CSV table"),
        (b"start\tend\ttext\n0\t900\tteh end\n", "a TSV table"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_prose_is_refused_by_what_it_seems_to_be(tmp_path, corrector, content, seems):
    (tmp_path / "input").write_bytes(content)
    with pytest.raises(InputError, match=f"input: this seems to be {seems}"):
        correct_file(corrector, tmp_path / "input", tmp_path / "input")
    assert (tmp_path / "input").read_bytes() == content


@pytest.mark.parametrize(
    "text",
    [
        "Hello, teh world\nGoodbye, world\nAgain, world\n",
        "We sold 1,200 in teh north\nand 3,400 here\nand 5,600 there\n",
        "utt1\tteh first\nutt2\tthe second\nutt3\tthe third\n",
        "first of teh lines;\nsecond;\nthird;\n",
        "BMW makes teh cars\n",
    ],
)
def test_prose_is_not_taken_for_anything_else(fix, text):
    assert fix("input", text) == text.replace("teh", "the")


def test_a_table_can_be_read_as_text_on_request(fix):
    assert fix("input", "id,body\n1,teh end\n", format="text") == "id,body\n1,the end\n"


def test_blank_lines_of_json_lines_keep_their_place(fix):
    lines = fix("a.jsonl", '\n{"text": "teh"}\n \r\n\n{"text": "end"}\n\n').splitlines(keepends=True)
    assert [line if not line.strip() else "record" for line in lines] == ["\n", "record", " \r\n", "\n", "record", "\n"]
