"""The text of PDF, Word and PowerPoint files, through the `documents` extra."""

import logging
import re
import zipfile
from collections.abc import Callable, Iterator
from io import BytesIO
from pathlib import Path
from typing import IO, Any

from rescorer.errors import InputError, LimitError
from rescorer.files import PathArg, open_input

MAX_BYTES = 500_000_000  # of a file, and of what it unpacks to

_WORD_PARTS = re.compile(r"/word/(?:document|footnotes|endnotes)\w*\.xml")
_DIVIDED_WORD = re.compile(r"(?<=[a-z]{2})[-\xad]\n(?=[a-z]{2})")
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})


def _pdf(stream: IO[bytes]) -> Iterator[str]:
    from pypdf import PdfReader

    logging.getLogger("pypdf").addHandler(logging.NullHandler())  # it reports each small flaw that it gets past
    for page in PdfReader(stream).pages:
        yield _DIVIDED_WORD.sub("", page.extract_text().translate(_LIGATURES))


def _word(stream: IO[bytes]) -> Iterator[str]:
    """Also tables, text boxes and notes, with tracked changes accepted."""
    from docx import Document
    from docx.oxml import parse_xml

    for part in Document(stream).part.package.iter_parts():
        if _WORD_PARTS.fullmatch(part.partname):
            yield from _paragraphs(parse_xml(part.blob))


def _slides(stream: IO[bytes]) -> Iterator[str]:
    """Also tables, groups and the speaker's notes."""
    from pptx import Presentation

    for slide in Presentation(stream).slides:
        yield from _paragraphs(slide.element)
        if slide.has_notes_slide:
            yield from _paragraphs(slide.notes_slide.element)


def _paragraphs(root: Any) -> Iterator[str]:
    """Both programs keep text in `t` elements within `p` elements, and cut words into runs at will."""
    for paragraph in root.iter("{*}p"):
        pieces = paragraph.iter("{*}t", "{*}br", "{*}tab")
        own = (piece for piece in pieces if next(piece.iterancestors("{*}p")) is paragraph)
        yield "".join((piece.text or "") if piece.tag.endswith("}t") else "\n" for piece in own)


READERS: dict[str, Callable[[IO[bytes]], Iterator[str]]] = {".pdf": _pdf, ".docx": _word, ".pptx": _slides}
OLDER_KINDS = {".doc": ".docx", ".odt": ".docx", ".rtf": ".docx", ".ppt": ".pptx", ".odp": ".pptx", ".key": ".pptx"}


def read_office(path: PathArg) -> Iterator[str]:
    """Pages or paragraphs."""
    suffix = Path(path).suffix.lower()
    if suffix in OLDER_KINDS:
        raise InputError.at(path, None, f"cannot be read; save it as {OLDER_KINDS[suffix]} or PDF")
    with open_input(path) as file:
        stream = BytesIO(file.read(MAX_BYTES + 1))
    try:
        if _unpacked_size(stream) > MAX_BYTES:
            raise LimitError.at(path, None, f"a document may have at most {MAX_BYTES:,} bytes, unpacked")
        yield from READERS[suffix](stream)
    except ImportError:
        raise InputError.at(path, None, f"{suffix} files need: pip install 'rescorer[documents]'") from None
    except LimitError:
        raise
    except Exception as error:  # these libraries raise errors of many kinds for a damaged file
        problem = f"it is damaged, locked by a password, or no {suffix} file ({type(error).__name__})"
        raise InputError.at(path, None, problem) from None


def _unpacked_size(stream: BytesIO) -> int:
    size = len(stream.getbuffer())
    if size <= MAX_BYTES and zipfile.is_zipfile(stream):
        size = sum(member.file_size for member in zipfile.ZipFile(stream).infolist())
    stream.seek(0)
    return size
