"""ASS and SSA. The text of each `Dialogue` is corrected, without its overrides and drawings."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise

from rescorer.errors import InputError
from rescorer.formats.blocks import Block, LineIndex, Verbatim
from rescorer.formats.source import Source
from rescorer.formats.timed.captions.conventions import cue_block
from rescorer.formats.timed.captions.cues import GONE, Cue, Dialect, lines_between
from rescorer.formats.timed.captions.recutting import Frame
from rescorer.formats.timed.captions.subtitles import seconds

_USUAL_FIELDS = ("layer", "start", "end", "style", "name", "marginl", "marginr", "marginv", "effect", "text")
_ENTRY = re.compile(
    r"(?<![^\r\n])[ \t]*(?:\[(?P<section>[^\]\r\n]*)\]|(?P<key>format|dialogue):(?P<rest>[^\r\n]*))", re.I
)
_TIME = re.compile(r"\s*(\d{1,9}):(\d{1,9}):(\d{1,9}(?:\.\d{1,9})?)\s*")
_BREAK = re.compile(r"\\[Nn](?![^{}]{0,500}\})")
_DRAWING = r"\{(?=[^{}]*\\p[1-9])[^{}]*+\}(?:[^{]|\{(?![^{}]*\\p0)[^{}]*\})*"
_DIALECT = Dialect(
    re.compile(rf"{_DRAWING}|\{{[^{{}}]*\}}|\\h"),
    shown=lambda markup: "\xa0" if markup[0] == "\\h" else "",
    escaped=lambda text: text.translate(str.maketrans("{}", "()")),  # the format cannot show a brace
    # Karaoke's overrides stay, since each syllable's time counts from the one before.
    leftovers=re.compile(rf"\{{\\([ibus])1\}}{GONE}+\{{\\\1(?:0)?\}}"),
)


def is_ass(source: Source) -> bool:
    return source.first_line.lower() == "[script info]"


def read_ass(source: Source) -> Iterator[Block]:
    mark, raw = source.whole()
    cues, section, sections = [], "", 0
    names: tuple[str, ...] = _USUAL_FIELDS
    for entry in _ENTRY.finditer(raw):
        if entry["section"] is not None:
            section, sections = entry["section"].lower(), sections + 1
        elif entry["key"].lower() == "dialogue":
            if (cue := _cue(raw, entry, names)) is None:
                problem = (
                    f"a Dialogue needs the fields {', '.join(names)}, with times like 0:01:02.50 and the text last"
                )
                raise InputError.at(source.name, LineIndex(raw).place(entry.start())[0], problem)
            cues.append(cue)
        elif section == "events":
            names = tuple(name.strip().lower() for name in entry["rest"].split(","))
    if raw.strip() and not (cues or sections):
        raise InputError.at(source.name, None, "there are no events in it; for plain text, give --format text")
    yield from (Verbatim(mark), cue_block(raw, cues, _DIALECT))


def _cue(raw: str, entry: re.Match[str], names: tuple[str, ...]) -> Cue | None:
    fields = dict(zip(names, entry["rest"].split(",", len(names) - 1), strict=False))
    start, end = (_TIME.fullmatch(fields.get(name, "")) for name in ("start", "end"))
    if not (start and end and names[-1] == "text" and "text" in fields):
        return None
    bounds = accumulate((len(field) + 1 for field in fields.values()), initial=entry.start("rest"))
    spans = {name: (low, high - 1) for name, (low, high) in zip(fields, pairwise(bounds), strict=True)}
    lines = lines_between(raw, entry.end() - len(fields["text"]), entry.end(), _BREAK, _DIALECT)
    frame = Frame(entry.span(), spans["text"], (spans["start"], spans["end"]), line_break="\\N", between="\n")
    speaker = f"{fields.get('style')},{fields.get('name') or fields.get('actor')}"
    return Cue(seconds(*start.groups()), seconds(*end.groups()), lines, speaker, frame.flat())
