"""The JSON of Whisper, faster-whisper, WhisperX, whisper-timestamped and their kin.

The segments' text is what gets corrected. Word lists and the full text are copies of it, to which edits are carried.
"""

import json
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple, TypeGuard

from rescorer.errors import InputError
from rescorer.formats.blocks import PAUSE_SECONDS, Block, LineIndex, Place, Verbatim
from rescorer.formats.source import Source
from rescorer.formats.timed.json_nodes import Node, parse_documents
from rescorer.formats.timed.offset_map import OffsetMap, indent
from rescorer.formats.timed.words import WordChange, Words, letter_shares
from rescorer.text.edits import Edit, Patch, patched
from rescorer.text.hints import Hints

SEGMENT_LISTS = ("segments", "chunks", "transcription")
_JSON_START = re.compile(r'\[?\s*\{\s*"[^"]*"\s*:')

_WORD_LISTS = ("words", "word_segments")
_CONFIDENCES = ("probability", "confidence", "score")


class _Entry(NamedTuple):
    """A timed word: element `place` of the array `key` of `owner`, with its text in `field`."""

    owner: Node
    key: str
    place: int
    field: str
    value: dict[str, Any]

    @property
    def array(self) -> Node:
        return self.owner.members[self.key]


class _WordList:
    """Timed words strung together as a copy of the text."""

    def __init__(self, owners: Iterable[Node], key: str) -> None:
        self.entries = [
            _Entry(owner, key, place, field, word)
            for owner in owners
            for place, word in enumerate(owner.value[key])
            if isinstance(word, dict)
            and isinstance(word.get(field := "word" if "word" in word else "text"), str)
            and word[field].strip()
        ]
        # Where words bring their own spaces, one without is the rest of the word before: " all", "-female".
        spaced = any(entry.value[entry.field].startswith(" ") for entry in self.entries)
        parts: list[str] = []
        spans, size = [], 0
        for entry in self.entries:
            written = entry.value[entry.field]
            gap = "" if spaced and entry.place and not written[0].isspace() else " "
            parts += gap, written.strip()
            spans.append((size + len(gap), size := size + len(gap) + len(parts[-1])))
        self.words = Words("".join(parts), spans)
        self.space = " " if spaced else ""


class TranscriptBlock(Block):
    text: str

    def __init__(self, raw: str, root: Node | None, segments: list[Node], span: tuple[int, int], index: LineIndex):
        self._raw, self._root, self._span, self._index = raw, root, span, index
        self._segments = [segment for segment in segments if (segment.value["text"] or "").strip()]
        self.lines = range(index.place(span[0])[0], index.place(span[1])[0] + 1)
        parts: list[str] = []
        self._starts, self._ends, size = [], [], 0
        for number, segment in enumerate(self._segments):
            gap = "" if not number else "\n" if _is_break(self._segments[number - 1].value, segment.value) else " "
            parts += gap, segment.value["text"].strip()
            self._starts.append(size + len(gap))
            self._ends.append(size := size + len(gap) + len(parts[-1]))
        self.text = "".join(parts)
        self._word_lists = list(self._find_word_lists())
        self.hints = Hints(confidences=self._find_confidences(), can_hold=self._can_hold)

    def _find_word_lists(self) -> Iterator[tuple[_WordList, str]]:
        """Each list of timed words, with the part of the text that it covers; the rest is blanked."""
        timed = [segment for segment in self._segments if _has_list(segment, "words")]
        covered = self.text
        if timed:
            bounds = zip(self._segments, self._starts, self._ends, strict=True)
            blanks = [
                Patch(start, end, " " * (end - start)) for node, start, end in bounds if not _has_list(node, "words")
            ]
            covered = patched(self.text, blanks)
            yield _WordList(timed, "words"), covered
        for key in _WORD_LISTS:
            if self._root and _has_list(self._root, key):
                yield _WordList([self._root], key), covered

    def _find_confidences(self) -> list[tuple[int, int, float]]:
        found = []
        for listed, covered in self._word_lists[:1]:
            mirror = OffsetMap(listed.words.text, covered)
            field = next((key for entry in listed.entries for key in _CONFIDENCES if key in entry.value), "")
            for entry, start, end in zip(listed.entries, listed.words.starts, listed.words.ends, strict=True):
                probability = entry.value.get(field)
                if (
                    isinstance(probability, (float, int))
                    and 0 <= probability <= 1
                    and (span := mirror.span(start, end))
                ):
                    found.append((*span, float(probability)))
        return found

    @cached_property
    def _words(self) -> Words:
        return Words(self.text)

    def _segment_at(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1

    def place(self, offset: int) -> Place:
        number = self._segment_at(offset)
        string = self._segments[number].members["text"]
        return self._index.place(string.character_offsets[offset - self._starts[number] + indent(string.value)])

    def _can_hold(self, edit: Edit) -> bool:
        """A word cannot lie in two segments without moving their times."""
        starts = self._words.starts
        changes = self._words.changes([edit])
        return all(self._segment_at(starts[c.first]) == self._segment_at(starts[c.last]) for c in changes if c.words)

    def render(self, edits: Sequence[Edit]) -> str:
        patches: list[Patch] = []
        if edits:
            patches += self._segment_patches(edits)
            if self._root and isinstance(full := self._root.value.get("text"), str):
                new = _with_changes(Words(full), OffsetMap(self.text, full).carry(edits))
                patches += [self._replace(self._root.members["text"], new)] if new != full else []
            for listed, covered in self._word_lists:
                patches += self._word_patches(
                    listed, listed.words.changes(OffsetMap(covered, listed.words.text).carry(edits))
                )
        return patched(self._raw, sorted(patches), *self._span)

    def _replace(self, node: Node, value: object) -> Patch:
        return Patch(node.start, node.end, json.dumps(value, ensure_ascii=self._raw.isascii()))

    def _segment_patches(self, edits: Sequence[Edit]) -> Iterator[Patch]:
        by_segment: dict[int, list[Patch]] = defaultdict(list)
        words = self._words
        for change in words.changes(edits):
            removed = [WordChange(i, i, []) for i in range(change.first, change.last + 1)]
            for first, last, new in [change] if change.words else removed:
                number = self._segment_at(words.starts[first])
                shift = self._starts[number] - indent(self._segments[number].value["text"])
                by_segment[number].append(Patch(words.starts[first] - shift, words.ends[last] - shift, " ".join(new)))
        for number, found in by_segment.items():
            string = self._segments[number].members["text"]
            yield self._replace(string, _with_changes(Words(string.value), found))

    def _word_patches(self, listed: _WordList, changes: Iterable[WordChange]) -> Iterator[Patch]:
        rewritten: dict[int, tuple[Node, dict[int, list[str]]]] = {}
        for change in changes:
            old = listed.entries[change.first : change.last + 1]
            for entry in old:
                new = list(self._new_entries(old, change.words, listed.space)) if entry is old[0] else []
                rewritten.setdefault(entry.array.start, (entry.array, {}))[1][entry.place] = new
        for array, replaced in rewritten.values():
            items, raw = array.items, self._raw
            between = (
                raw[items[0].end : items[1].start]
                if items[1:]
                else "," + (raw[array.start + 1 : items[0].start] or " ")
            )
            written = [
                new for place, item in enumerate(items) for new in replaced.get(place, [raw[item.start : item.end]])
            ]
            yield Patch(items[0].start, items[-1].end, between.join(written))

    def _new_entries(self, old: Sequence[_Entry], words: Sequence[str], space: str) -> Iterator[str]:
        """Merged words span all their parts and take the lowest confidence; a split word's time is shared out."""
        model = old[0]
        shared: dict[str, Any] = {}
        for key, pick in (("start", min), ("end", max), *((key, min) for key in _CONFIDENCES)):
            if numbers := [entry.value[key] for entry in old if _is_number(entry.value.get(key))]:
                shared[key] = pick(numbers)
        times = []
        if len(words) > 1 and "start" in shared and "end" in shared:
            start, end = shared["start"], shared["end"]
            times = [
                start,
                *(
                    min(max(round(start + share * (end - start), 3), start), end)
                    for share in letter_shares(words)[1:-1]
                ),
                end,
            ]
        written = model.value[model.field]
        for place, word in enumerate(words):
            fields = {**shared, model.field: (space if place else written[: indent(written)]) + word}
            if times:
                fields.update(start=times[place], end=times[place + 1])
            yield self._with_fields(model.array.items[model.place], fields)

    def _with_fields(self, node: Node, fields: Mapping[str, object]) -> str:
        changed = {key: value for key, value in fields.items() if node.value.get(key) != value}
        patches = sorted(self._replace(node.members[key], value) for key, value in changed.items() if key in node.value)
        if added := {key: value for key, value in changed.items() if key not in node.value}:
            patches.append(Patch(node.items[-1].end, node.items[-1].end, f", {json.dumps(added)[1:-1]}"))
        return patched(self._raw, patches, node.start, node.end)


def _with_changes(words: Words, edits: Iterable[Patch]) -> str:
    """The text with the edits made, and no double space where a word is gone."""
    kept = list(words.text)
    for first, last, new in words.changes(edits):
        start, end, replacement = (
            words.patch(first, last, " ".join(new)) if new else words.removal(first, last, 0, len(kept))
        )
        kept[start:end] = [replacement, *[""] * (end - start - 1)]
    text = "".join(kept)
    return text if words.text[-1:].isspace() else text.rstrip()


def _is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e15


def _has_list(node: Node, key: str) -> bool:
    return isinstance(node.value.get(key), list) and bool(node.value[key])


def _is_break(before: Mapping[str, Any], after: Mapping[str, Any]) -> bool:
    end, start = before.get("end"), after.get("start")
    paused = _is_number(end) and _is_number(start) and start - end > PAUSE_SECONDS
    return (
        paused or before.get("speaker") != after.get("speaker") or bool(before.get("words")) != bool(after.get("words"))
    )


def is_json(source: Source) -> bool:
    return source.first_line[:1] in ("[", "{") and _JSON_START.match("".join(islice(source.filled(), 3))) is not None


def is_records(source: Source) -> bool:
    """Whether the first line is a whole object, and not a transcript."""
    line = source.first_line
    if not (line.startswith("{") and _JSON_START.match(line)):
        return False
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return '"segments"' not in line and not line.endswith((",", "["))
    return not any(isinstance(value.get(key), list) for key in SEGMENT_LISTS)


def read_transcripts(file: Source) -> Iterator[Block]:
    """A block for each transcript in the file. Bare segments, in an array or one a line, are one transcript."""
    source, (mark, raw) = file.name, file.whole()
    yield Verbatim(mark)
    index, documents, done = LineIndex(raw), list(parse_documents(raw, source)), 0

    def checked(segments: list[Node]) -> list[Node]:
        for node in segments:
            problem = None
            if not isinstance(node.value, dict) or not isinstance(node.value.get("text", 0), str | None):
                problem = "a transcript needs `segments`, each an object with a `text`"
            elif _has_list(node, "words") and not all(isinstance(word, dict) for word in node.value["words"]):
                problem = "each of a segment's `words` must be an object"
            if problem:
                raise InputError.at(source, index.place(node.start)[0], problem)
        return segments

    if len(documents) > 1 and all(isinstance(node.value, dict) and "start" in node.value for node in documents):
        yield TranscriptBlock(raw, None, checked(documents), (0, len(raw)), index)
        return
    for node in documents:
        root, segments = None, [node]
        if isinstance(node.value, list):
            segments = checked(node.items)
            if segments and not any("start" in segment.value for segment in segments):
                raise InputError.at(source, None, "this is an array of records with no times; save it as JSON Lines")
        elif isinstance(node.value, dict):
            lists = [key for key in SEGMENT_LISTS if isinstance(node.value.get(key), list)]
            if lists and (node.value[lists[0]] or "text" not in node.value):
                root, segments = node, node.members[lists[0]].items
        yield TranscriptBlock(raw, root, checked(segments), (done, node.end), index)
        done = node.end
    yield Verbatim(raw[done:])
