"""What captions mean by habit, whatever their format: speakers' labels, lines shown again, and words cut in two."""

import re
from collections.abc import Sequence
from itertools import pairwise

from rescorer.formats.timed.captions.cues import Cue, CueBlock, Dialect
from rescorer.text.hints import Spans

_DASH = r"\s*((?:[-–—]|>>)\s*)?"
_USUAL_NAME = r"\[[^\]]{1,40}\]:|\([^)]{1,40}\):|[A-Z][\w.'-]{0,30}(?:\s[A-Z\d][\w.'-]{0,30}){0,2}:(?!\S)"
_USUAL_LABEL = re.compile(rf"{_DASH}({_USUAL_NAME})?\s*")
# Meeting tools put before each cue whatever name people gave themselves.
_ANY_LABEL = re.compile(rf"{_DASH}((?:[^\s:]{{1,60}}\s){{0,9}}[^\s:]{{1,60}}\s?:(?!\S))?\s*")
_BLANK = re.compile(r"[^\S ]")  # a line that is shown again may have no-break spaces for its blanks
_MOST_WORDS_IN_NAME = 5
_FEWEST_NAMED_CUES = 4
_MOMENT_SECONDS = 0.05


def cue_block(raw: str, cues: Sequence[Cue], dialect: Dialect, foreign: Spans = ()) -> CueBlock:
    spoken = [cue for cue in cues if cue.lines]
    _find_repeats(raw, spoken)
    _find_speakers(spoken)
    _find_cut_words(raw, spoken)
    return CueBlock(raw, cues, dialect, foreign)


def _find_repeats(raw: str, cues: Sequence[Cue]) -> None:
    """Rolling captions show a line again above the next, and highlighted ones once for each word.

    Where the same words are merely said twice, the second cue takes its own time, and is written like the first.
    """
    is_rolling = False
    for before, cue in pairwise(cues):
        old, new = ([_BLANK.sub(" ", line.shown.strip()) for line in one.lines] for one in (before, cue))
        if new[0] not in old or not (is_rolling or cue.start - before.end <= _MOMENT_SECONDS):
            continue
        for count in range(min(len(old), len(new)), 0, -1):
            if old[-count:] != new[:count]:
                continue
            pairs = list(zip(before.lines[-count:], cue.lines, strict=False))
            is_restyled = any(raw[a.start : a.end].strip() != raw[b.start : b.end].strip() for a, b in pairs)
            is_momentary = min(cue.end - cue.start, cue.start - before.start) <= _MOMENT_SECONDS
            if count < len(new) or is_restyled or is_momentary:
                for first, again in pairs:
                    again.original = first.original or first
                    again.original.repeats = again.original.repeats or []
                    again.original.repeats.append(again)
                is_rolling = is_rolling or count < len(new)
                break


def _find_speakers(cues: Sequence[Cue]) -> None:
    firsts = [cue.lines[0] for cue in cues if cue.lines[0].original is None]
    labelled = sum(bool((label := _ANY_LABEL.match(line.shown)) and label[2]) for line in firsts)
    is_meeting, has_name_lines = 2 * labelled > len(firsts), _has_name_lines(cues)
    last_speaker = None
    for cue in cues:
        for line in cue.lines:
            is_first = line is cue.lines[0]
            label = (_ANY_LABEL if is_meeting and is_first else _USUAL_LABEL).match(line.shown)
            assert label is not None
            line.label, name = label.end(), label[2]
            if line.original:
                line.label = _indent(line.shown) + line.original.label - _indent(line.original.shown)
                continue
            if has_name_lines and is_first:
                line.label, cue.speaker = len(line.shown), line.shown.strip()
            elif name and not line.words:
                cue.speaker = name
            else:
                speaker = name or (cue.speaker if is_first or not cue.lines[0].words else None) or last_speaker
                line.opens_turn, last_speaker = line.opens_turn or bool(label[1]) or speaker != last_speaker, speaker


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip())


def _has_name_lines(cues: Sequence[Cue]) -> bool:
    """Whether each cue begins with a line that is only a name, as in the transcripts that Teams once saved."""
    if len(cues) < _FEWEST_NAMED_CUES or any(len(cue.lines) < 2 or cue.lines[0].original for cue in cues):
        return False
    names = {cue.lines[0].shown.strip() for cue in cues}
    return 2 * len(names) <= len(cues) and all(len(name.split()) <= _MOST_WORDS_IN_NAME for name in names)


def _find_cut_words(raw: str, cues: Sequence[Cue]) -> None:
    """whisper.cpp begins each cue with a space, except where it has cut a word to keep lines short."""
    if 2 * sum(raw[cue.lines[0].start] == " " for cue in cues) < len(cues):
        return
    for before, cue in pairwise(cues):
        line = cue.lines[0]
        goes_on = raw[line.start].islower() or raw[line.start] in "'.,?!"
        line.continues_word = goes_on and not line.label and raw[before.lines[-1].end - 1].isalnum()
