"""What a transcript knows beyond its words: how sure it is of them, what else they may be, and where speech breaks."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import chain, pairwise

from rescorer.formats.blocks import PAUSE_SECONDS
from rescorer.formats.timed.transcripts.entries import field_paths, first_field
from rescorer.formats.timed.transcripts.offset_map import UNMATCHED, OffsetMap
from rescorer.formats.timed.transcripts.paths import RANK, find, lookup, path_of
from rescorer.formats.timed.transcripts.tracks import Track
from rescorer.formats.timed.transcripts.transcript import Transcript
from rescorer.text.hints import Alternative, Confidences, OrderedConfidences

_LONGEST_ALTERNATIVE = 3  # words
_MOST_WORD_RIVALS = 10
_NOISE = re.compile(r"%[A-Z]{2,}|\[\w+\]")
_SLACK_SECONDS = 0.005


def confidences(transcript: Transcript) -> Confidences:
    """From the first list of words that has them. A word in pieces is as sure as the least sure of those."""
    tokens = transcript.tokens
    for track, offsets, _ in transcript.copies:
        if track.is_list and track.confidence_field:
            sure = list(map(track.probability, track.numbers(track.confidence_field)))
            pieces, piece, found = track.pieces, 0, list[float | None]([None] * len(tokens.keys))
            for source, start, end in zip(offsets.sources, offsets.copy.starts, offsets.copy.ends, strict=True):
                while pieces.ends[piece] <= start:
                    piece += 1
                least = sure[piece]
                if end > pieces.ends[piece]:
                    least = min(
                        (value for value in sure[piece : pieces.at(end - 1) + 1] if value is not None), default=None
                    )
                if source != UNMATCHED and least is not None:
                    found[source] = least
            words = zip(tokens.starts, tokens.ends, found, strict=True)
            return OrderedConfidences((start, end, value) for start, end, value in words if value is not None)
    return ()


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
    for piece, second in enumerate(track.entries.labels.get(field_paths(track.copy.field, 1)[0], ())):
        if second is None or not (own := offsets.source_of(track.pieces.starts[piece], track.pieces.ends[piece])):
            continue
        entry = track.entries[piece]
        for rank in range(1, _MOST_WORD_RIVALS + 1):
            word = lookup(entry.value, field_paths(track.copy.field, rank)[0])
            if isinstance(word, str) and word[:1].isalnum():
                yield Alternative(tokens.starts[own[0]], tokens.ends[own[-1]], word, track.confidence(entry, rank))


def protected(transcript: Transcript) -> list[tuple[int, int]]:
    """Noises such as %HESITATION, and words whose entries hold more than can be rewritten."""
    spans = [noise.span() for noise in _NOISE.finditer(transcript.tokens.text)]
    if (main := transcript.main) and (field := transcript.layout.frozen):
        bounds = zip(main.entries.labels.get(path_of(field), ()), main.pieces.starts, main.pieces.ends, strict=False)
        spans += [(start, end) for frozen, start, end in bounds if frozen]
    return sorted(spans)


def breaks(transcript: Transcript) -> set[int]:
    """The tokens that follow a long pause or a change of speaker."""
    found, turns = set[int](), _turn_starts(transcript)
    for track, offsets, _ in transcript.copies:
        pieces = chain(_after_pauses(track, turns if track.is_list else []), _new_speakers(transcript, track))
        for piece in pieces:
            found.update(offsets.source_of(track.pieces.starts[piece], track.pieces.ends[piece])[:1])
    return found


def _after_pauses(track: Track, turns: list[float]) -> Iterator[int]:
    """The entries that follow a silence, or that are the first from one of the times in `turns`."""
    for clock, starts, others in track.timings[:1]:
        last_end, last_turn, unit = math.nan, 0, clock.unit or 0
        for piece, (start, other) in enumerate(zip(starts, others, strict=True)):
            if math.isnan(start):
                last_end = last_end if track.is_mark(piece) else math.nan
                continue
            start, end = start * unit, other * unit if clock.end else start * unit + other * unit
            turn = bisect_left(turns, start + _SLACK_SECONDS) if turns else 0
            if turn != last_turn or abs(start - last_end) > PAUSE_SECONDS:
                yield piece
            last_end, last_turn = end, turn


def _new_speakers(transcript: Transcript, track: Track) -> Iterator[int]:
    """An entry without a speaker has that of the object around it; with none there, it shows no change."""
    entries, last = track.entries, None
    own = next(filter(None, map(entries.labels.get, field_paths(transcript.layout.speaker))), None)
    for piece, speaker in enumerate(own or map(transcript.speakers.get, entries.holders)):
        if speaker is not None and speaker != last and not track.is_mark(piece):
            yield from [piece] if last is not None else ()
            last = speaker


def _turn_starts(transcript: Transcript) -> list[float]:
    """In a list that names no speakers, each entry is a turn."""
    layout, starts = transcript.layout, []
    turns = (turn for _, turn in find(transcript.value, path_of(layout.turns))) if layout.turns else ()
    for before, turn in pairwise(turns):
        speaker = first_field(turn, layout.speaker)
        if speaker is None or speaker != first_field(before, layout.speaker):
            starts += [span[0] * (clock.unit or 0) for clock in layout.clocks if (span := clock.span(turn))][:1]
    return sorted(starts)
