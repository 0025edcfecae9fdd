"""A CTC model's labels: which is the blank, and what text each of the others writes."""

import re
from dataclasses import dataclass
from numbers import Integral

from rescorer.errors import InputError, LimitError
from rescorer.kernels import Array

MAX_LABELS = 1_000_000

_BLANK_NAMES = frozenset(["", "<pad>", "[pad]", "<blank>", "[blank]", "<blk>", "<ctc>", "<ctc_blank>", "<b>", "<eps>"])
_FIRST_COLUMN_BLANKS = ("-", "_")  # torchaudio and DeepSpeech
_SPACE_NAMES = frozenset(["<space>", "<sp>", "[space]", "</w>", "▁⁇▁"])
_SPECIAL = re.compile(r"<[^<>\s]+>|\[[A-Z_]{2,}\]|⁇|#\d+")
_DISAMBIGUATION = re.compile(r"#\d+")  # Kaldi and icefall list these after the labels, but models do not predict them
_ADDED_BY_TRANSFORMERS = ("<s>", "</s>")  # the other way round: a fine-tuned model has columns that vocab.json lacks
_BYTE_PIECE = re.compile(r"<0x([0-9A-Fa-f]{2})>")
# A byte-level vocabulary shows the printable bytes of Latin-1 as they are, and the others in order from U+0100.
_HIDDEN_BYTES = [byte for byte in range(256) if not chr(byte).isprintable() or chr(byte) == " "]
_BYTE_OF_CHARACTER = {chr(byte): byte for byte in range(256) if byte not in _HIDDEN_BYTES}
_BYTE_OF_CHARACTER |= {chr(0x100 + place): byte for place, byte in enumerate(_HIDDEN_BYTES)}


@dataclass(frozen=True)
class Alphabet:
    """`pieces[column]` is the UTF-8 that a label writes, with a space wherever it begins or ends a word.

    A piece may hold only part of a character.
    """

    pieces: tuple[bytes, ...]
    blank: int
    label_count: int
    other_width: int  # that the frames may have, as some toolkits' label files do not match the columns

    @classmethod
    def from_labels(cls, names: list[str], blank: int | str | None = None) -> "Alphabet":
        """Labels in column order. A blank not among them is one more column."""
        if len(names) > MAX_LABELS:
            raise LimitError(f"there are {len(names):,} labels; the limit is {MAX_LABELS:,}")
        column = _blank_column(names, blank)
        pieces = _pieces([name for place, name in enumerate(names) if place != column])
        pieces.insert(column, b"")
        width = len(pieces)
        while width > column + 1 and _DISAMBIGUATION.fullmatch(names[width - 1]):
            width -= 1
        if width == len(names) and set(_ADDED_BY_TRANSFORMERS).isdisjoint(names):
            width += len(_ADDED_BY_TRANSFORMERS)
        return cls(tuple(pieces), column, len(names), width)

    def labelled(self, frames: Array) -> Array:
        """The columns that have labels. One without may be left out only if it is never the best."""
        width, known = frames.shape[1], len(self.pieces)
        if width == known:
            return frames
        if width == self.other_width and frames.argmax(axis=1).max(initial=0) < known:
            return frames[:, :known]
        problem = f"the frames have {width} columns, but there are {self.label_count} labels"
        if self.label_count < known:
            problem += " and a blank after them; if one of the labels is the blank, name it with `blank`"
        elif width == self.label_count + 1:
            problem += f"; if the last column is the blank, give `blank` as {self.label_count}"
        raise InputError(problem)


def _blank_column(names: list[str], blank: int | str | None) -> int:
    if isinstance(blank, Integral):
        if not -len(names) <= blank <= len(names):
            raise InputError(f"blank is {blank}, but there are {len(names)} labels")
        return int(blank) if blank >= 0 else int(blank) + len(names)
    found = [
        place for place, name in enumerate(names) if (name.lower() in _BLANK_NAMES if blank is None else name == blank)
    ]
    if len(found) > 1:
        rivals = " or ".join(f"{names[place]!r} ({place})" for place in found[:3])
        raise InputError(f"the blank could be {rivals}; give its column as `blank`")
    if not found and blank is not None:
        raise InputError(f"there is no label {blank!r} to be the blank")
    return found[0] if found else 0 if names[0] in _FIRST_COLUMN_BLANKS else len(names)


def _pieces(names: list[str]) -> list[bytes]:
    written = [name for name in names if name.strip() and not _SPECIAL.fullmatch(name)]
    mark = next((mark for mark in "▁Ġ" if any(mark in name and name != mark for name in written)), None)
    is_byte_level = mark == "Ġ" and _BYTE_OF_CHARACTER.keys() >= set("".join(written))
    continues = not mark and any(name.startswith("##") and name.strip("#") for name in written)
    goes_on = not mark and any(name.endswith("@@") and name.strip("@") for name in written)
    delimiter = mark or next((name for name in ("|", "▁", " ") if name in names), None)
    if delimiter is None:
        has_other_mark = any(name.lower() in _SPACE_NAMES or name.endswith("</w>") for name in names)
        delimiter = " " if has_other_mark else "_"

    def piece(name: str) -> bytes:
        if byte := _BYTE_PIECE.fullmatch(name):
            return bytes.fromhex(byte[1])
        if name.isspace() or name.lower() in _SPACE_NAMES:
            return b" "
        if not name or _SPECIAL.fullmatch(name):
            return b""
        if is_byte_level:
            return bytes(map(_BYTE_OF_CHARACTER.__getitem__, name))
        if continues:
            text = name[2:] if name.startswith("##") else f" {name}"
        elif goes_on:
            text = name[:-2] if name.endswith("@@") else f"{name} "
        else:
            text = name.replace("</w>", " ").replace(delimiter, " ")
        return text.encode(errors="replace")

    return [_with_plain_spaces(piece(name)) for name in names]


def _with_plain_spaces(piece: bytes) -> bytes:
    return re.sub(r"\s", " ", piece.decode(errors="surrogateescape")).encode(errors="surrogateescape")
