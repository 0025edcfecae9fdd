"""What a transcript knows beyond its words: how sure it is of them, what else they may be, and where speech breaks."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from rescorer.formats.blocks import PAUSE_SECONDS
from rescorer.formats.timed.transcripts.clocks import Clock
from rescorer.formats.timed.transcripts.nodes import RANK, Path, find, lookup, path_of
from rescorer.formats.timed.transcripts.offset_map import UNMATCHED, OffsetMap
from rescorer.formats.timed.transcripts.tracks import Track, field_paths, first_field
from rescorer.formats.timed.transcripts.transcript import Transcript
from rescorer.text.hints import Alternative

_LONGEST_ALTERNATIVE = 3  # words
_MOST_WORD_RIVALS = 10
_NOISE = re.compile(r"%[A-Z]{2,}|\[\w+\]")
_SLACK_SECONDS = 0.005


def confidences(transcript: Transcript) -> list[tuple[int, int, float]]:
    """From the first list of words that has them. A word in pieces is as sure as the least sure of those."""
    tokens = transcript.tokens
    for track, offsets, _ in transcript.copies:
        if track.is_list and track.confidence_field:
            sure = list(map(track.confidence, track.entries))
            found = {}
            for source, start, end in zip(offsets.sources, offsets.copy.starts, offsets.copy.ends, strict=True):
                first = track.pieces.at(start)
                stop = first + 1 if end <= track.pieces.ends[first] else track.pieces.at(end - 1) + 1
                if source != UNMATCHED and (known := [value for value in sure[first:stop] if value is not None]):
                    found[source] = min(known)
            return [(tokens.starts[at], tokens.ends[at], value) for at, value in sorted(found.items())]
    return []


def alternatives(transcript: Transcript) -> list[Alternative]:
    """The few words in which a rival reading differs, and the rivals of single words."""
    tokens, found = transcript.tokens, {}
    for phrase in transcript.phrases:
        for _, offsets, _ in transcript.rivals(phrase, text_only=True):
            for gap, between in offsets.gaps():
                if 0 < len(gap) <= _LONGEST_ALTERNATIVE and 0 < len(between) <= _LONGEST_ALTERNATIVE:
                    words = offsets.copy.text[offsets.copy.starts[gap[0]] : offsets.copy.ends[gap[-1]]]
                    place = tokens.starts[between[0]], tokens.ends[between[-1]], words
                    found[place] = Alternative(*place)
    for track, offsets, _ in transcript.copies:
        if RANK in path_of(track.copy.field):
            found |= {one[:3]: one for one in _word_rivals(track, offsets)}
    return [found[place] for place in sorted(found) if not _NOISE.search(place[-1])]


def _word_rivals(track: Track, offsets: OffsetMap) -> Iterator[Alternative]:
    tokens = offsets.original
    for entry, start, end in zip(track.entries, track.pieces.starts, track.pieces.ends, strict=True):
        for rank in range(1, _MOST_WORD_RIVALS + 1):
            if not isinstance(word := lookup(entry.value, field_paths(track.copy.field, rank)[0]), str):
                break
            if word[:1].isalnum() and (own := offsets.source_of(start, end)):
                yield Alternative(tokens.starts[own[0]], tokens.ends[own[-1]], word, track.confidence(entry, rank))


def protected(transcript: Transcript) -> list[tuple[int, int]]:
    """Noises such as %HESITATION, and words whose entries hold more than can be rewritten."""
    spans = [noise.span() for noise in _NOISE.finditer(transcript.tokens.text)]
    if (main := transcript.main) and (field := transcript.layout.frozen):
        bounds = zip(main.entries, main.pieces.starts, main.pieces.ends, strict=True)
        spans += [(start, end) for entry, start, end in bounds if first_field(entry.value, field)]
    return sorted(spans)


def breaks(transcript: Transcript) -> set[int]:
    """The tokens that follow a long pause or a change of speaker."""
    found, turns = set[int](), _turn_starts(transcript)
    for track, offsets, _ in transcript.copies:
        for piece in _broken_pieces(transcript, track, turns if track.is_list else []):
            found.update(offsets.source_of(track.pieces.starts[piece], track.pieces.ends[piece])[:1])
    return found


def _broken_pieces(transcript: Transcript, track: Track, turns: list[float]) -> Iterator[int]:
    clock = next((clock for clock in track.clocks if clock.unit and (clock.end or clock.duration)), None)
    names, around = transcript.layout.speaker, dict[Path, Any]()

    def speaker_around(path: Path) -> Any:
        if path not in around:
            own = first_field(lookup(transcript.value, path), names)
            around[path] = speaker_around(path[:-1]) if own is None and path else own
        return around[path]

    last_speaker, last_end, last_turn = None, None, 0
    for piece, entry in enumerate(track.entries):
        if entry.is_mark:
            continue
        speaker = first_field(entry.value, names)
        speaker = speaker_around(entry.path[:-1]) if speaker is None else speaker
        span = _seconds(clock, entry.value)
        turn = bisect_left(turns, span[0] + _SLACK_SECONDS) if span and turns else last_turn
        paused = span is not None and last_end is not None and abs(span[0] - last_end) > PAUSE_SECONDS
        # A word that was given no speaker says nothing about a change.
        changed = speaker is not None and last_speaker is not None and speaker != last_speaker
        if piece and (paused or changed or turn != last_turn):
            yield piece
        last_speaker = last_speaker if speaker is None else speaker
        last_end, last_turn = span and span[1], turn


def _seconds(clock: Clock | None, entry: Any) -> tuple[float, float] | None:
    if clock and clock.unit and (span := clock.span(entry)):
        return span[0] * clock.unit, span[1] * clock.unit
    return None


def _turn_starts(transcript: Transcript) -> list[float]:
    """In a list that names no speakers, each entry is a turn."""
    layout, starts = transcript.layout, []
    turns = [turn for _, turn in find(transcript.value, path_of(layout.turns))] if layout.turns else []
    for before, turn in pairwise(turns):
        speaker = first_field(turn, layout.speaker)
        if speaker is None or speaker != first_field(before, layout.speaker):
            starts += [span[0] for clock in layout.clocks if (span := _seconds(clock, turn))][:1]
    return sorted(starts)
