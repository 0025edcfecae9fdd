"""NIST's files as they are scored: TRN utterances, STM segments, and CTM words shared out among segments by time."""

import math
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from operator import attrgetter
from typing import TypeAlias

from rescorer.errors import InputError
from rescorer.evaluation.alternations import Slots, parse_alternations
from rescorer.evaluation.utterance import Utterance, joined

TRN_ID = re.compile(r"\(\s*([^()\s]+)(?: -?\d+)?\s*\)\s*$")  # Sphinx writes a score after the id
STM_LINE = re.compile(r"\S+\s+\S+\s+\S+\s+\d+\.\d+\s+\d+\.\d+\s+(?![\d.]+\s*$)")

# <s>, <sil>, [noise], ++breath++, !SIL, and the number of a pronunciation: read(2)
_MARKS = re.compile(r"(?<!\S)(?:<[^\s<>]+>|\[[^\s\[\]]+\]|\+\+\S+\+\+|![A-Z_]+)(?!\S)|(?<=\w)\(\d+\)(?!\S)")
_OPTIONAL_WORD = re.compile(r"(?<!\S)\(([^\s(){}/]+)\)(?!\S)")
_UNSCORED = "ignore_time_segment_in_scoring"


@dataclass(slots=True)
class Stretch:
    """An STM segment or a CTM word. `text` is None where nothing is to be scored."""

    line: int
    start: float
    end: float
    text: str | Slots | None


Channels: TypeAlias = dict[str, list[Stretch]]
Recordings: TypeAlias = dict[str, Channels]


def trn_entries(lines: Iterable[str], name: str) -> Iterator[tuple[int, Utterance]]:
    for number, line in enumerate(lines, 1):
        if not line.strip() or line.startswith(";;"):
            continue
        if not (found := TRN_ID.search(line)):
            raise InputError.at(name, number, "a TRN line ends with its id in parentheses, and this one does not")
        yield number, Utterance(found[1], _wording(line[: found.start()], name, number))


def _wording(text: str, name: str, line: int) -> str | Slots:
    text = _MARKS.sub("", text)
    try:
        return parse_alternations(text) if "{" in text or "}" in text else text
    except InputError as error:
        raise type(error).at(name, line, str(error)) from None


def read_stm(lines: Iterable[str], name: str) -> Recordings:
    """`recording channel speaker start end [<labels>] words`; a word in parentheses may be left out."""
    recordings: Recordings = {}
    for number, (recording, channel, _, *rest) in _rows(lines, name, "recording, channel, speaker, start and end"):
        start, end = (_seconds(field, name, number) for field in rest[:2])
        if end < start:
            raise InputError.at(name, number, "the segment ends before it starts")
        words = _OPTIONAL_WORD.sub(r"{ \1 / @ }", " ".join(rest[2:]))
        text = None if _UNSCORED in words.lower() else _wording(words, name, number)
        recordings.setdefault(recording, {}).setdefault(channel.upper(), []).append(Stretch(number, start, end, text))
    return _in_time_order(recordings)


def read_ctm_words(lines: Iterable[str], name: str) -> Recordings:
    """`recording channel start duration word`. The words between <ALT_BEGIN> and <ALT_END> make one stretch."""
    recordings: Recordings = {}
    wordings: list[list[Stretch]] = []
    number = 0
    for number, (recording, channel, *rest) in _rows(lines, name, "recording, channel, start, duration and word"):
        stretches = recordings.setdefault(recording, {}).setdefault(channel.upper(), [])
        word = rest[2]
        if word.upper() in ("<ALT_BEGIN>", "<ALT>"):
            wordings.append([])
        elif word.upper() == "<ALT_END>":
            stretches += _alternation(wordings)
            wordings = []
        elif word != "@":
            start, duration = (_seconds(field, name, number) for field in rest[:2])
            (wordings[-1] if wordings else stretches).append(
                Stretch(number, start, start + duration, _MARKS.sub("", word))
            )
    if wordings:
        raise InputError.at(name, number, "an alternation is never closed with <ALT_END>")
    return _in_time_order(recordings)


def _alternation(wordings: Sequence[Sequence[Stretch]]) -> Iterator[Stretch]:
    if words := [word for wording in wordings for word in wording]:
        slot = tuple(" ".join(str(word.text) for word in wording) for wording in wordings)
        yield Stretch(words[0].line, min(word.start for word in words), max(word.end for word in words), (slot,))


def _rows(lines: Iterable[str], name: str, needed: str) -> Iterator[tuple[int, list[str]]]:
    fewest_fields = 5
    for number, line in enumerate(lines, 1):
        if (fields := line.split()) and not fields[0].startswith((";;", "#")):
            if len(fields) < fewest_fields:
                raise InputError.at(name, number, f"a line needs a {needed}")
            yield number, fields


def _seconds(field: str, name: str, line: int) -> float:
    try:
        if math.isfinite(seconds := float(field.replace(",", "."))):
            return seconds
    except ValueError:
        pass
    raise InputError.at(name, line, f"{field!r} is not a number of seconds")


def _in_time_order(recordings: Recordings) -> Recordings:
    for channels in recordings.values():
        for stretches in channels.values():
            stretches.sort(key=attrgetter("start"))
    return recordings


def whole_recordings(recordings: Recordings) -> Iterator[tuple[int, Utterance]]:
    """Each recording as one utterance, with its channels merged by time."""
    for recording, channels in recordings.items():
        stretches = sorted((one for channel in channels.values() for one in channel), key=attrgetter("start"))
        line = stretches[0].line if stretches else 1
        yield line, Utterance(recording, text_of(stretches), recording=recording)


def text_of(stretches: Iterable[Stretch]) -> str | Slots:
    return joined(stretch.text for stretch in stretches if stretch.text)


def shared_out(words: Iterable[Stretch], segments: Sequence[Stretch]) -> dict[int, list[Stretch]]:
    """As in sclite, a word goes to the first segment that ends after its middle, or else to the last."""
    ends = list(accumulate((segment.end for segment in segments), max))
    shares = defaultdict(list)
    for word in words:
        shares[min(bisect_right(ends, (word.start + word.end) / 2), len(ends) - 1)].append(word)
    return shares
