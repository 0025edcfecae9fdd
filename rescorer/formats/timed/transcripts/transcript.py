"""A JSON transcript as one text, with every copy of the speech that it holds matched to that text."""

import re
from collections.abc import Callable, Iterator
from functools import cache, cached_property, partial
from itertools import accumulate, chain
from typing import Any, NamedTuple

from rescorer.formats.timed.transcripts.clocks import number
from rescorer.formats.timed.transcripts.entries import Entries, field_paths, first_field
from rescorer.formats.timed.transcripts.layouts import Copy, Layout
from rescorer.formats.timed.transcripts.long_arrays import ARRAYS
from rescorer.formats.timed.transcripts.offset_map import UNMATCHED, OffsetMap, Tokens
from rescorer.formats.timed.transcripts.paths import EACH, RANK, Path, best, find_together, lookup, members_of, path_of
from rescorer.formats.timed.transcripts.tracks import Track, letters_of

_MOST_RIVALS = 100
_DEEPEST = 30
_FEWEST_LETTERS = 4
_SHARE_OF_A_COPY = 0.7
_NOT_COPIES = re.compile(r"(^|_)refs?$|reference|truth|gold|orig|prompt|keyterm|url|path|file|^id$|language", re.I)
_BARE, _NAMED = Copy("", "", "text"), Copy("", "", "segments")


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
    """`main` is the first copy that the file has. It is None if there is no speech.

    `speakers` has, for each holder of entries, the speaker that it or the nearest object around it names.
    """

    def __init__(self, value: Any, layout: Layout) -> None:
        self.value, self.layout = value, layout
        self._lists: list[Path] = []
        self.speakers: dict[Path, Any] = {}
        self._tracks = list(self._gathered())
        self.main = next(iter(self._tracks), None)
        self.tokens = Tokens(self.main.pieces.text if self.main else "")

    def _gathered(self) -> Iterator[Track]:
        copies = self.layout.copies
        patterns = [best(path_of(copy.path)) for copy in copies]
        found: dict[int, Entries] = {}
        strings: dict[str, str] = {}
        for place, holder, members in find_together(self.value, patterns):
            if place not in found:
                found[place] = Entries(self.value, self.layout, copies[place], strings)
            found[place].add(holder, members, field_paths(copies[place].field))
            self._note_speaker(holder)  # while its page is decoded
        for place, entries in sorted(found.items()):
            if entries and not self._is_in_list(patterns[place]):
                track = Track(entries.finish())
                track.pieces.text = strings.setdefault(track.pieces.text, track.pieces.text)
                self._lists += [patterns[place]] if track.is_list else []
                yield track

    def _note_speaker(self, path: Path) -> Any:
        if path not in self.speakers:
            own = first_field(lookup(self.value, path), self.layout.speaker)
            self.speakers[path] = self._note_speaker(path[:-1]) if own is None and path else own
        return self.speakers[path]

    def _is_in_list(self, pattern: Path) -> bool:
        """What lies inside a word's entry is rewritten along with that entry."""
        return any(pattern[: len(outer)] == outer for outer in self._lists)

    @cached_property
    def copies(self) -> list[Matched]:
        """The main one first."""
        found, matched = [], cache(partial(OffsetMap, self.tokens))  # several copies may have the same text
        for track in self._tracks:
            alone = (Track(track.entries.alone(place)) for place in range(len(track.entries)))
            for part in alone if track.copy.kind == "excerpts" else [track]:
                found.append(Matched(part, matched(part.pieces.text, whole=part is track)))
        return found

    @cached_property
    def phrases(self) -> list[Phrase]:
        found, seen = [], set()
        for track, offsets, _ in self.copies:
            pattern = path_of(track.copy.path)
            if pattern[-1:] != (RANK,) or pattern in seen:
                continue
            seen.add(pattern)
            for holder, start, end in zip(track.entries.holders, track.pieces.starts, track.pieces.ends, strict=True):
                if rivals := min(len(lookup(self.value, holder)) - 1, _MOST_RIVALS):
                    found.append(Phrase(pattern, holder, offsets.source_of(start, end), rivals))
        return found

    def rivals(self, phrase: Phrase, *, text_only: bool = False) -> Iterator[Matched]:
        """The copies of a phrase's other readings."""
        size = len(phrase.pattern)
        copies = [copy for copy in self.layout.copies if path_of(copy.path)[:size] == phrase.pattern]
        for rank in range(1, phrase.rivals + 1):
            path = (*phrase.path, rank)
            reading = [(path, lookup(self.value, path))]
            for copy in copies[:1] if text_only else copies:
                track = Track.gather(self.layout, copy, self.value, reading, path_of(copy.path)[size:])
                if track.entries:
                    yield Matched(track, OffsetMap(self.tokens, track.pieces.text, phrase.window))

    @cached_property
    def other_copies(self) -> list[Matched]:
        """Strings that the layout does not mention and that repeat the speech, wholly or in part."""
        found, letters = [], letters_of(self.tokens.text)
        for entries in filter(None, self._other_strings().values()):
            track = Track(entries.finish())
            if len(own := letters_of(track.pieces.text)) < _FEWEST_LETTERS:
                continue
            offsets = OffsetMap(self.tokens, track.pieces.text, whole=False)
            if own == letters and offsets.copy.keys != self.tokens.keys:  # pieces of words, with nothing to say so
                track = Track(entries, self._word_starts())
                offsets = OffsetMap(self.tokens, track.pieces.text, whole=False)
            matched = len(offsets.sources) - offsets.sources.count(UNMATCHED)
            is_whole = matched >= _SHARE_OF_A_COPY * len(offsets.sources)
            if matched and is_whole:
                offsets.fill_gaps()
            found += [Matched(track, offsets, is_whole)] if matched else []
        return found

    def _word_starts(self) -> set[int]:
        return set(accumulate((len(letters_of(word)) for word in self.tokens.text.split()), initial=0))

    def _other_strings(self) -> dict[tuple[Path, str | int], Entries]:
        """By the pattern of their holder, and their key in it."""
        fields = (f"{copy.path}.{field}" for copy in self.layout.copies for field in copy.field.split("|"))
        lists = (track.copy.path for track in self._tracks if track.is_list)
        described = set(map(_any_index, chain(fields, lists)))
        maps = {pattern[:size] for pattern in described for size in range(1, len(pattern) + 1)}
        skipped = self.layout.not_copies.split("|")
        times = {name for clock in self.layout.clocks for name in (clock.start, clock.end, clock.duration)}

        @cache
        def inside(pattern: Path, key: str | None) -> Path | None:
            """The pattern of a member that may hold a copy. An element has no key."""
            inner = (*pattern, EACH if key is None or (*pattern, EACH) in maps else key)
            return None if inner in described or key in skipped or _NOT_COPIES.search(key or "") else inner

        groups: dict[tuple[Path, str | int], Entries] = {}
        for path, value, pattern, key, is_bare in _strings_in(self.value, (), (), inside):
            if key not in times or number(value[key]) is None:
                if (group := (pattern, 0 if is_bare else key)) not in groups:
                    groups[group] = Entries(self.value, self.layout, _NAMED if isinstance(key, str) else _BARE)
                groups[group].add(path[:-1], [(path[-1] if path else None, value)], [(key,)])
        return groups


def _strings_in(
    value: Any, path: Path, pattern: Path, inside: Callable[[Path, str | None], Path | None]
) -> Iterator[tuple[Path, Any, Path, str | int, bool]]:
    """For each string: its holder's path, value and pattern, its key, and whether the holder is a list of strings.

    Such a list may run parallel to a list of times.
    """
    is_array = type(value) in ARRAYS
    if is_array and inside(pattern, None) is None:
        return
    is_bare = is_array and all(isinstance(member, str) for member in value)
    for key, member in members_of(value):
        if member is None or isinstance(member, int | float):
            continue
        if (inner := inside(pattern, key if isinstance(key, str) else None)) is None:
            continue
        if isinstance(member, str):
            yield path, value, pattern, key, is_bare
        elif len(path) < _DEEPEST:
            yield from _strings_in(member, (*path, key), inner, inside)


def _any_index(dotted: str) -> Path:
    return tuple(EACH if key == RANK or isinstance(key, int) else key for key in path_of(dotted))
