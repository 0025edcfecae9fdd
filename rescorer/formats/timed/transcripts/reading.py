"""JSON transcripts as blocks. One copy of the speech is corrected, and the edits are carried to all the others."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
from operator import itemgetter
from typing import Any

from rescorer.errors import InputError
from rescorer.formats.blocks import Block, LineIndex, Place, TimedBlock, Verbatim
from rescorer.formats.source import PIECE_CHARACTERS, Source, suffix_of
from rescorer.formats.timed.silences import Seconds
from rescorer.formats.timed.transcripts import evidence
from rescorer.formats.timed.transcripts.entries import first_field, indent_of
from rescorer.formats.timed.transcripts.layouts import Layout
from rescorer.formats.timed.transcripts.long_arrays import ARRAYS
from rescorer.formats.timed.transcripts.nodes import Node, Splice
from rescorer.formats.timed.transcripts.numbering import renumbered
from rescorer.formats.timed.transcripts.offset_map import Carrier
from rescorer.formats.timed.transcripts.parsing import parse_documents
from rescorer.formats.timed.transcripts.paths import Path, find, members_of, path_of
from rescorer.formats.timed.transcripts.stretching import Silences, covering
from rescorer.formats.timed.transcripts.transcript import Matched, Transcript
from rescorer.formats.timed.transcripts.vendors import BARE_SEGMENTS, BARE_TEXT, VENDORS, WHISPERS, layout_of
from rescorer.formats.timed.transcripts.word_lists import WordList, retimed_turns
from rescorer.formats.timed.words import WordChange
from rescorer.text.edits import Edit, Patch, patched
from rescorer.text.hints import Hints

_JSON_START = re.compile(r'\[?\s*\{\s*"[^"]*"\s*:')
_LINES_TO_FIRST_KEY = 3
_MANIFEST_SIGNS = [layout.signs for layout in VENDORS if layout.recording]


class TranscriptBlock(TimedBlock):
    def __init__(self, root: Node, transcript: Transcript, index: LineIndex) -> None:
        assert transcript.main is not None
        self._root, self._transcript, self._main, self._index = root, transcript, transcript.main, index
        self.lines = range(index.place(root.start)[0], index.place(root.end)[0] + 1)
        recording = first_field(root.value, transcript.layout.recording)
        self.recording = recording if isinstance(recording, str) else None
        text, starts = transcript.tokens.text, transcript.tokens.starts
        spaces = {text.rfind(" ", starts[token - 1], starts[token]) for token in evidence.breaks(transcript) if token}
        self._breaks = sorted(spaces - {-1})
        self.text = patched(text, (Patch(space, space + 1, "\n") for space in self._breaks))
        self.hints = Hints(
            confidences=evidence.confidences(transcript),
            alternatives=evidence.alternatives(transcript),
            protected=evidence.protected(transcript),
        )

    def place(self, offset: int) -> Place:
        piece = self._main.pieces.at(offset)
        written, string = self._main.entries.written[piece], self._root.at(self._main.entries.string_path(piece))
        inside = min(offset - self._main.pieces.starts[piece] + indent_of(written), len(written))
        return self._index.place(string.offset_of(inside))

    def time(self, offset: int) -> float | None:
        passed = bisect_right(self._times, offset, key=itemgetter(0))
        return self._times[passed - 1][1] if passed else None

    @cached_property
    def _times(self) -> list[tuple[int, float]]:
        """Offsets in `text` with their times, from the copy that has the most."""
        most: list[tuple[int, float]] = []
        for track, offsets, _ in self._transcript.copies:
            if not track.timings or len(track.entries) <= len(most):
                continue
            spans = map(offsets.source_of, track.pieces.starts, track.pieces.ends)
            timed = ((span, track.seconds(entry)) for entry, span in enumerate(spans))
            found = [(self._transcript.tokens.starts[span[0]], time[0]) for span, time in timed if span and time]
            most = max(most, found, key=len)
        return sorted(most)

    @cached_property
    def _barriers(self) -> list[int]:
        """Where a segment, sentence or turn begins. A word cannot lie in two without moving their times."""
        found, tokens = set(self._breaks), self._transcript.tokens
        for track, offsets, _ in self._transcript.copies:
            if track is self._main and not track.is_list:
                found.update(track.pieces.starts)
            elif not track.is_list and len(track.entries) > 1:
                spans = (offsets.source_of(*span) for span in zip(track.pieces.starts, track.pieces.ends, strict=True))
                starts = (tokens.starts[span[0]] for span in spans if span)
                found.update(tokens.text.rfind(" ", 0, start) + 1 for start in starts)
        return sorted(found)

    def can_hold(self, edit: Edit) -> bool:
        words = self._main.pieces.words
        for change in words.changes([edit]):
            start, end = words.starts[change.first], words.ends[change.last]
            if not self._transcript.tokens.under(start, end):
                return False
            barrier = bisect_right(self._barriers, start)
            if change.words and barrier < len(self._barriers) and self._barriers[barrier] < end:
                return False
        return True

    def render(self, edits: Sequence[Edit]) -> str:
        return "".join(self.render_in_pieces(edits))

    def render_in_pieces(self, edits: Sequence[Edit]) -> Iterator[str]:
        raw, done = self._root.raw, self._root.start
        for start, end, new in chain(self._patches(edits), [Patch(self._root.end, self._root.end, "")]):
            if start >= done:  # a number may lie in an entry that is written anew
                yield from (raw[at : min(at + PIECE_CHARACTERS, start)] for at in range(done, start, PIECE_CHARACTERS))
                yield new
                done = end

    def _patches(self, edits: Sequence[Edit]) -> Iterable[Patch]:
        root, transcript, words = self._root, self._transcript, self._main.pieces.words
        if not (changes := list(words.changes(edits)) if edits else []):
            return ()
        spelling = (transcript.tokens.under(edit.start, edit.end) for edit in edits if edit.kind == "spelling")
        misspelt = {tokens[0] for tokens in spelling if len(tokens) == 1}
        carrier, numbering = (
            Carrier(transcript.tokens, map(words.patch, changes), misspelt),
            transcript.layout.numbering,
        )
        patches: list[Patch | Splice] = []
        lists: list[WordList] = []
        grown: list[tuple[Path, Seconds]] = []
        for copy in chain(transcript.copies, _rivals_touched(transcript, carrier), transcript.other_copies):
            own = changes if copy.track is self._main else _carried(carrier, copy)
            if own and copy.track.is_list:
                lists.append(WordList(root, copy.track))
                patches += lists[-1].rewrite(own)
                grown += lists[-1].silences.grown
            elif own:
                patches += chain.from_iterable(found for _, found in copy.track.text_patches(root, own))
                silences = Silences(copy.track)
                silences.grow_segments(own)
                grown += silences.grown
        patches += covering(root, transcript.layout.clocks, grown)
        if lists and transcript.layout.turns:
            patches += retimed_turns(root, transcript.layout, lists[0].retimings)
        ordered = sorted(_outermost(patches))
        if numbering is None:
            return ordered
        replaced = next(filter(None, (one.replaced.get(path_of(numbering.words)) for one in lists)), {})
        return renumbered(root, ordered, numbering, replaced, self._patches_in_string(changes))

    def _patches_in_string(self, changes: Sequence[WordChange]) -> list[Patch]:
        if len(self._main.entries) > 1:
            return []
        patches = self._main.pieces.patches((change, None) for change in changes)
        indent = indent_of(self._main.entries.written[0])
        return [Patch(start + indent, end + indent, new) for start, end, new in patches[0]]


def _rivals_touched(transcript: Transcript, carrier: Carrier) -> Iterator[Matched]:
    for phrase in transcript.phrases:
        texts = transcript.rivals(phrase, text_only=True)
        if carrier.touches(phrase.window) or any(carrier.mends(rival.offsets.copy) for rival in texts):
            yield from transcript.rivals(phrase)


def _carried(carrier: Carrier, copy: Matched) -> list[WordChange]:
    patches = carrier.carry(copy.offsets, by_wording=copy.is_described)
    return list(copy.track.pieces.words.changes(patches)) if patches else []


def _outermost(patches: list[Patch | Splice]) -> Iterator[Patch]:
    """A list of words that is written anew takes along whatever else lay inside its entries."""
    done = 0
    for patch in sorted(patches, key=lambda patch: (patch.start, -patch.end)):
        if patch.start >= done:
            done = patch.end
            yield from patch.patches if isinstance(patch, Splice) else [patch]


def is_json(source: Source) -> bool:
    if not source.first_line.startswith(("[", "{")):
        return False
    return _JSON_START.match("".join(islice(source.filled(), _LINES_TO_FIRST_KEY))) is not None


def is_records(source: Source) -> bool:
    """Whether the first line is a whole object that is a row of a table, and not a transcript."""
    if not (source.first_line.startswith("{") and _JSON_START.match(source.first_line)):
        return False
    line, *second = islice(source.whole_lines(), 2 if (is_named := suffix_of(source.name) == ".json") else 1)
    if is_named and not second and not any(sign in line for sign in _MANIFEST_SIGNS):
        return False  # a long transcript on one line need not be parsed twice
    lines = islice(source.whole_lines(), 1, None)  # from a pipe, the second is waited for only if it must be
    if (value := _only_document(line)) is None:  # one bad record among good ones, or the start of a longer object
        return _JSON_START.match(next(lines, "")) is not None and not line.endswith((",", "[", "}{"))
    if layout := layout_of(value):
        return bool(layout.recording)  # a manifest has a row for each recording
    return next(lines, None) is not None if is_named or _has_timed_list(value) else True


def is_vendors(source: Source) -> bool:
    """Whether the first line is a vendor's transcript. Rows with Whisper's segments may still be a table."""
    layout = layout_of(_only_document(next(source.whole_lines(), "")))
    return layout is not None and layout not in WHISPERS


def _only_document(line: str) -> Any:
    try:
        documents = parse_documents(line, "").value
    except InputError:
        return None
    return documents[0] if len(documents) == 1 else None


def _has_timed_list(value: dict[str, Any]) -> bool:
    return any(type(member) in ARRAYS and any(map(_is_timed, islice(member, 1))) for member in value.values())


def _is_timed(value: Any) -> bool:
    return isinstance(value, dict) and any(path_of(clock.start)[0] in value for clock in BARE_SEGMENTS.clocks)


def read_transcripts(source: Source) -> Iterator[Block]:
    """A block for each transcript in the file. Bare segments, in an array or one a line, are one transcript."""
    mark, raw = source.whole()
    yield Verbatim(mark)
    index, done = LineIndex(raw), 0
    for root, layout in _transcripts(parse_documents(raw, source.name)):
        transcript = layout and Transcript(root.value, layout)
        if transcript and transcript.main:
            yield Verbatim(raw[done : root.start])
            yield TranscriptBlock(root, transcript, index)
            done = root.end
        elif _has_words(root.value, layout):
            problem = (
                "no recogniser that is known here lays out its JSON like this, so its words cannot be found; "
                "to correct one field of many records, save them as JSON Lines"
            )
            raise InputError.at(source.name, index.place(root.start)[0], problem)
    yield Verbatim(raw[done:])


def _transcripts(documents: Node) -> Iterator[tuple[Node, Layout | None]]:
    if len(documents.value) > 1 and _are_segments(documents.value):
        yield documents, BARE_SEGMENTS
        return
    for node in map(documents.member, range(len(documents.value))):
        if type(node.value) in ARRAYS and _are_segments(node.value):
            yield node, BARE_SEGMENTS
        elif type(node.value) in ARRAYS and any(map(layout_of, node.value)):
            yield from map(_with_layout, map(node.member, range(len(node.value))))
        else:
            yield _with_layout(node)


def _with_layout(node: Node) -> tuple[Node, Layout | None]:
    has_text = isinstance(node.value, dict) and isinstance(node.value.get("text"), str)
    return node, layout_of(node.value) or (BARE_TEXT if has_text else None)


def _are_segments(values: Sequence[Any]) -> bool:
    return all(isinstance(value, dict) and not layout_of(value) for value in values) and any(map(_is_timed, values))


def _has_words(value: Any, layout: Layout | None) -> bool:
    """Whether there are strings where the speech should be, or for want of a layout anywhere."""
    if layout is None:
        waiting = [value]
    else:
        signs = (found for sign in layout.signs.split("|") for _, found in find(value, path_of(sign)))
        waiting = [found for found in signs if type(found) in ARRAYS and layout.copies[0].kind == "segments"]
        waiting = [entry for found in waiting for entry in found if not (isinstance(entry, dict) and "text" in entry)]
    while waiting:
        if isinstance(member := waiting.pop(), str) and member.strip():
            return True
        waiting += (inner for _, inner in members_of(member))
    return False
