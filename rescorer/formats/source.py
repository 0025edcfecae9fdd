"""A text file on its way to a reader, and the one way to look ahead in it."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import count, islice
from pathlib import PurePath

from rescorer.errors import InputError, LimitError
from rescorer.files import BYTE_ORDER_MARK, MAX_LINE_CHARACTERS, PathArg, limited

PIECE_CHARACTERS = 1 << 16
MAX_WHOLE_CHARACTERS = 100_000_000

_MOST_PIECES_SEEN = 100
_PIECES_JOINED = 10_000
_NOT_TEXT = {
    "a tar archive": rb"(?s:.{257})ustar[\0 ]",
    "a ZIP archive, as Word and Excel files are": rb"PK(\x03\x04|\x05\x06)",
    "a compressed archive": rb"BZh\d1AY&SY|\xfd7zXZ|7z\xbc\xaf|\x28\xb5\x2f\xfd|Rar!\x1a|\x1f\x8b",
    "a PDF document": rb"%PDF-\d",
    "a PostScript document": rb"%!PS",
    "an RTF document": rb"\{\\rtf\d",
    "an old Word or Excel file": rb"\xd0\xcf\x11\xe0",
    "a Parquet table (name it .parquet, or give --format parquet)": rb"PAR1\x15",
    "a database": rb"SQLite format 3\0",
    "an image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF(?s:....)WEBP",
    "a recording": rb"RIFF(?s:....)(WAVE|AVI )|ID3[\2-\4]|OggS\0|fLaC[\0\x80]|\0(?s:...)ftyp|\x1a\x45\xdf\xa3",
    "a program": rb"\x7fELF",
}


def suffix_of(path: PathArg) -> str:
    """The extension in lower case, not counting `.gz`."""
    return PurePath(PurePath(path).name.lower().removesuffix(".gz")).suffix


def refuse_other_than_text(start: bytes, name: str) -> None:
    """Some such files decode as text, and an edit would break them."""
    for kind, signature in _NOT_TEXT.items():
        if re.match(signature, start):
            raise InputError.at(name, None, f"this seems to be {kind}, not text")


def held_whole(pieces: Iterable[str], name: str) -> Iterator[str]:
    """The pieces of a file that must be in memory all at once."""
    return limited(pieces, MAX_WHOLE_CHARACTERS, name, "a file of this format")


class Source:
    """The lines of a file, with their line ends and its byte-order mark. Long lines may come in pieces.

    `peek` can be called any number of times, and then one of `pieces`, `lines` and `whole`, once.
    """

    def __init__(self, name: str, pieces: Iterable[str], column: str | None = None) -> None:
        self.name, self.column = name, column
        self._seen: deque[str] = deque()
        self._unseen = iter(pieces)

    def peek(self) -> Iterator[str]:
        """The first lines without the mark. Look no further than you must, since someone may be typing them."""
        return islice(self._ahead(), _MOST_PIECES_SEEN)

    def _ahead(self) -> Iterator[str]:
        for number in count():
            if number == len(self._seen):
                self._seen.extend(islice(self._unseen, 1))
            if number == len(self._seen):
                return
            yield self._seen[number].removeprefix(BYTE_ORDER_MARK)

    def whole_lines(self) -> Iterator[str]:
        """Like `filled`, but with long lines in one piece."""
        return filter(None, map(str.strip, islice(self._joined(self._ahead()), _MOST_PIECES_SEEN)))

    def filled(self) -> Iterator[str]:
        """Those of `peek` that are not blank, stripped."""
        return filter(None, map(str.strip, self.peek()))

    @cached_property
    def first_line(self) -> str:
        return next(self.filled(), "")

    def pieces(self) -> Iterator[str]:
        while self._seen:
            yield self._seen.popleft()
        yield from self._unseen

    def lines(self) -> Iterator[str]:
        return self._joined(self.pieces())

    def _joined(self, pieces: Iterator[str]) -> Iterator[str]:
        held: list[str] = []
        number = 1
        for piece in pieces:
            if held and held[-1].endswith("\r") and piece != "\n":
                yield "".join(held)
                held, number = [], number + 1
            if len(piece) >= PIECE_CHARACTERS - 1 and not piece.endswith("\n"):
                held.append(piece)
                if len(held) * PIECE_CHARACTERS > MAX_LINE_CHARACTERS:
                    problem = f"the line is longer than {MAX_LINE_CHARACTERS:,} characters"
                    raise LimitError.at(self.name, number, problem)
                continue
            yield "".join([*held, piece]) if held else piece
            held, number = [], number + 1
        if held:
            yield "".join(held)

    def whole(self) -> tuple[str, str]:
        """The byte-order mark, or "", and all the rest."""
        pieces = held_whole(self.pieces(), self.name)
        # In stages, since a list of a million short lines takes several times the room of their text.
        text = "".join(iter(lambda: "".join(islice(pieces, _PIECES_JOINED)), ""))
        return (BYTE_ORDER_MARK, text[1:]) if text.startswith(BYTE_ORDER_MARK) else ("", text)
