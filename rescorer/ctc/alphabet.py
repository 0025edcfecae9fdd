"""A CTC model's labels: which is the blank, and what text each of the others writes."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral

from rescorer.errors import InputError, LimitError

MAX_LABELS = 1_000_000

_BLANK_NAMES = frozenset(["", "<pad>", "[pad]", "<blank>", "[blank]", "<blk>", "<ctc>", "<ctc_blank>", "<b>", "<eps>"])
_FIRST_COLUMN_BLANKS = ("-", "_")  # torchaudio and DeepSpeech
_SPACE_NAMES = frozenset(["<space>", "<sp>", "[space]"])
_SPECIAL = re.compile(r"<[^<>\s]+>|\[[A-Z_]{2,}\]|⁇|#\d+")


@dataclass(frozen=True)
class Alphabet:
    """`pieces[column]` is the text that a label writes, with a space wherever it begins or ends a word."""

    pieces: tuple[str, ...]
    blank: int
    label_count: int

    @classmethod
    def from_labels(cls, labels: Iterable[str] | Mapping[str, int], blank: int | str | None = None) -> "Alphabet":
        """Labels in column order, or a mapping from label to column. A blank not among them is one more column."""
        if isinstance(labels, Mapping):
            if sorted(labels.values()) != list(range(len(labels))):
                raise InputError(f"the {len(labels)} labels must be numbered 0 to {len(labels) - 1}")
            labels = sorted(labels, key=labels.__getitem__)
        names = list(labels)
        if not names or not all(isinstance(name, str) for name in names):
            raise InputError("labels must be a list of strings, one for each column of the frames")
        if len(names) > MAX_LABELS:
            raise LimitError(f"there are {len(names):,} labels; the limit is {MAX_LABELS:,}")
        column = _blank_column(names, blank)
        pieces = _pieces([name for place, name in enumerate(names) if place != column])
        return cls((*pieces[:column], "", *pieces[column:]), column, len(names))

    def check_width(self, width: int) -> None:
        if width == len(self.pieces):
            return
        problem = f"the frames have {width} columns, but there are {self.label_count} labels"
        if self.label_count < len(self.pieces):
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


def _pieces(names: list[str]) -> list[str]:
    written = [name for name in names if name.strip() and not _SPECIAL.fullmatch(name)]
    mark = next((mark for mark in "▁Ġ" if any(mark in name and name != mark for name in written)), None)
    continues = not mark and any(name.startswith("##") and name.strip("#") for name in written)
    goes_on = not mark and any(name.endswith("@@") and name.strip("@") for name in written)
    delimiter = mark or next((name for name in ("|", "▁", " ", "_") if name in names), " ")

    def piece(name: str) -> str:
        if name.isspace() or name.lower() in _SPACE_NAMES or name == "</w>":
            return " "
        if not name or _SPECIAL.fullmatch(name):
            return ""
        if continues:
            return name[2:] if name.startswith("##") else f" {name}"
        if goes_on:
            return name[:-2] if name.endswith("@@") else f"{name} "
        return re.sub(r"\s", " ", name.replace("</w>", " ").replace(delimiter, " "))

    return [piece(name) for name in names]
