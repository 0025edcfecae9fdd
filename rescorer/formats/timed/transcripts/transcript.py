"""A JSON transcript as one text, with every copy of the speech that it holds matched to that text."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, chain
from typing import Any, NamedTuple

from rescorer.formats.timed.transcripts.layouts import Copy, Layout
from rescorer.formats.timed.transcripts.nodes import EACH, RANK, Path, best, lookup, members_of, path_of
from rescorer.formats.timed.transcripts.offset_map import UNMATCHED, OffsetMap, Tokens
from rescorer.formats.timed.transcripts.tracks import Entry, Track, entries_of, letters_of

_MOST_RIVALS = 100
_DEEPEST = 30
_FEWEST_LETTERS = 4
_SHARE_OF_A_COPY = 0.7
_NOT_COPIES = re.compile(r"(^|_)refs?$|reference|truth|gold|orig|prompt|keyterm|url|path|file|^id$|language", re.I)


class Matched(NamedTuple):
    """`is_described` is false for a copy that only its wording shows to be one."""

    track: Track
    offsets: OffsetMap
    is_described: bool = True


class Phrase(NamedTuple):
    """The list at `path` has rival readings of the tokens in `window`. `pattern` is its place in the layout."""

    pattern: Path
    path: Path
    window: range
    rivals: int


class Transcript:
    """`main` is the first copy that the file has. It is None if there is no speech."""

    def __init__(self, value: Any, layout: Layout) -> None:
        self.value, self.layout = value, layout
        self._lists: list[Path] = []
        self._tracks = list(self._gathered())
        self.main = next(iter(self._tracks), None)
        self.tokens = Tokens(self.main.pieces.text if self.main else "")

    def _gathered(self) -> Iterator[Track]:
        for copy in self.layout.copies:
            pattern = best(path_of(copy.path))
            if not self._is_in_list(pattern) and (track := Track.gather(self.layout, copy, self.value)).entries:
                self._lists += [pattern] if track.is_list else []
                yield track

    def _is_in_list(self, pattern: Path) -> bool:
        """What lies inside a word's entry is rewritten along with that entry."""
        return any(pattern[: len(outer)] == outer for outer in self._lists)

    @cached_property
    def copies(self) -> list[Matched]:
        """The main one first."""
        found = []
        for track in self._tracks:
            alone = (Track(self.layout, track.copy, [entry]) for entry in track.entries)
            for part in alone if track.copy.kind == "excerpts" else [track]:
                found.append(Matched(part, OffsetMap(self.tokens, part.pieces.text, whole=part is track)))
        return found

    @cached_property
    def phrases(self) -> list[Phrase]:
        found, seen = [], set()
        for track, offsets, _ in self.copies:
            pattern = path_of(track.copy.path)
            if pattern[-1:] != (RANK,) or pattern in seen:
                continue
            seen.add(pattern)
            for entry, start, end in zip(track.entries, track.pieces.starts, track.pieces.ends, strict=True):
                if rivals := min(len(lookup(self.value, entry.path[:-1])) - 1, _MOST_RIVALS):
                    found.append(Phrase(pattern, entry.path[:-1], offsets.source_of(start, end), rivals))
        return found

    def rivals(self, phrase: Phrase, *, text_only: bool = False) -> Iterator[Matched]:
        """The copies of a phrase's other readings."""
        size = len(phrase.pattern)
        copies = [copy for copy in self.layout.copies if path_of(copy.path)[:size] == phrase.pattern]
        for rank in range(1, phrase.rivals + 1):
            for copy in copies[:1] if text_only else copies:
                track = Track.gather(self.layout, copy, self.value, (*phrase.path, rank, *path_of(copy.path)[size:]))
                if track.entries:
                    yield Matched(track, OffsetMap(self.tokens, track.pieces.text, phrase.window))

    @cached_property
    def other_copies(self) -> list[Matched]:
        """Strings that the layout does not mention and that repeat the speech, wholly or in part."""
        found, letters = [], letters_of(self.tokens.text)
        for (_, field), entries in self._other_strings().items():
            is_bare = isinstance(field, int)  # strings in a list, which may run parallel to a list of times
            copy = Copy("", "", "text" if is_bare else "segments")
            track = Track(self.layout, copy, entries)
            if len(own := letters_of(track.pieces.text)) < _FEWEST_LETTERS:
                continue
            offsets = OffsetMap(self.tokens, track.pieces.text, whole=False)
            if own == letters and offsets.copy.keys != self.tokens.keys:  # pieces of words, with nothing to say so
                track = Track(self.layout, copy, entries, self._word_starts())
                offsets = OffsetMap(self.tokens, track.pieces.text, whole=False)
            matched = len(offsets.sources) - offsets.sources.count(UNMATCHED)
            is_whole = matched >= _SHARE_OF_A_COPY * len(offsets.sources)
            if matched and is_whole:
                offsets.fill_gaps()
            found += [Matched(track, offsets, is_whole)] if matched else []
        return found

    def _word_starts(self) -> set[int]:
        return set(accumulate((len(letters_of(word)) for word in self.tokens.text.split()), initial=0))

    def _other_strings(self) -> dict[tuple[Path, str | int], list[Entry]]:
        """By the pattern of their holder, and their key in it."""
        fields = (f"{copy.path}.{field}" for copy in self.layout.copies for field in copy.field.split("|"))
        lists = (track.copy.path for track in self._tracks if track.is_list)
        described = set(map(_any_index, chain(fields, lists)))
        maps = {pattern[:size] for pattern in described for size in range(1, len(pattern) + 1)}
        skipped = self.layout.not_copies.split("|")
        groups: dict[tuple[Path, str | int], list[Entry]] = defaultdict(list)

        def visit(value: Any, path: Path, pattern: Path) -> None:
            is_tuple = isinstance(value, list) and not all(isinstance(member, str) for member in value)
            is_map = isinstance(value, dict) and (*pattern, EACH) in maps
            for key, member in members_of(value):
                inner = (*pattern, EACH if is_map or isinstance(key, int) else key)
                if inner in described or key in skipped or _NOT_COPIES.search(str(key)):
                    continue
                if isinstance(member, str):
                    field = key if isinstance(key, str) or is_tuple else 0
                    groups[pattern, field] += entries_of([(path, value)], [(key,)])
                elif isinstance(member, list | dict) and len(path) < _DEEPEST:
                    visit(member, (*path, key), inner)

        visit(self.value, (), ())
        return groups


def _any_index(dotted: str) -> Path:
    return tuple(EACH if key == RANK or isinstance(key, int) else key for key in path_of(dotted))
