"""A small transformer that reads a text once, as written, and has a view on every edit that is proposed for it.

It says of each piece of a word how likely it is wrong, and with which pieces the right wording would begin and end.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, groupby
from typing import NamedTuple, TypeAlias

import numpy as np

from rescorer.archive import BUILT_IN, load_archive
from rescorer.files import PathArg
from rescorer.judging.network import feature_row
from rescorer.judging.pieces import CASES, UNIT, WINDOW, Pieces
from rescorer.judging.proposals import Proposal
from rescorer.kernels import Array
from rescorer.threads import lock_across_forks, map_in_order

PROOFREADER_FILE = BUILT_IN / "english.proofreader.bin"
KIND, VERSION = "proofreader", 1
# The log odds that the first and the last piece of what an edit replaces are wrong; if so, the log probabilities of
# the replacement's first and last piece; and how many pieces each has.
VIEW_FEATURES = ("starts_wrong", "ends_wrong", "right_start", "right_end", "old_pieces", "new_pieces")
VIEW_ROW = feature_row(VIEW_FEATURES)
_BEFORE, _AFTER = 16, 12  # pieces that are read around an edit
_LONGEST_EDIT = WINDOW - _BEFORE - _AFTER - 2
_PIECES_PER_JOB = 192
_PADDED_TO = 16  # a multiple of the processor's vectors, so that padding does not change the order of a sum
_ABSENT = -1e9
_MOST_REMEMBERED = 4_000  # windows

Memory: TypeAlias = dict[Hashable, Array]


class _Change(NamedTuple):
    first: int  # the places of the first and the last piece that an edit replaces
    last: int
    opening: int  # the replacement's first and last piece, and how many it has
    closing: int
    size: int


class _Window(NamedTuple):
    codes: tuple[int, ...]
    changes: bytes  # an int32 table of _Change, in a form that can be a key


class Proofreader:
    """Safe to share between threads. What it says of one text does not depend on the others."""

    def __init__(self, path: PathArg) -> None:
        from rescorer.lm.networks.sessions import open_session

        self._arrays = load_archive(path, KIND, VERSION).arrays
        self._pieces = Pieces(self._arrays["vocabulary"].tobytes().decode().split("\n"))
        # Mapped a second time, so that its pages are let go once the session has its own copy.
        self._session = open_session(load_archive(path, KIND, VERSION).arrays["graph"])

    def views(
        self, texts: Sequence[str], edits: Sequence[Proposal], threads: int | None = None, memory: Memory | None = None
    ) -> Array:
        """A VIEW_ROW for each edit. They are in order of place, and replace words by words.

        No window is read twice, nor one that `memory` has kept from an earlier call.
        """
        by_text = groupby(edits, lambda edit: edit.text)
        windows = [window for text, own in by_text for window in self._windows(texts[text], own)]
        known = {window: memory.get(window) if memory else None for window in windows}
        jobs = list(_jobs([window for window, views in known.items() if views is None]))
        read = dict(zip(chain(*jobs), chain(*map_in_order(self._read, jobs, threads)), strict=True))
        if memory is not None:
            if len(memory) > _MOST_REMEMBERED:
                memory.clear()
            memory.update(read.items())
        return np.concatenate([np.zeros(0, VIEW_ROW), *(read.get(window, known[window]) for window in windows)])

    def _windows(self, text: str, edits: Iterable[Proposal]) -> Iterator[_Window]:
        starts, codes, is_shouted = list[int](), list[int](), text.isupper()
        for unit in UNIT.finditer(text):
            own = self._pieces.of_unit(unit[0].lower() if is_shouted else unit[0])
            codes += own
            starts += [unit.start()] * len(own)
        changes = []
        for edit in edits:
            first = bisect_left(starts, starts[bisect_right(starts, edit.start) - 1])
            last = min(bisect_left(starts, edit.end), first + _LONGEST_EDIT) - 1
            new = self._pieces.of(edit.replacement)
            changes.append(_Change(first, last, new[0] // CASES, new[-1] // CASES, len(new)))
        for begin, end, members in _neighbourhoods(changes):
            table = np.array(members, np.int32)
            table[:, :2] += 1 - begin
            yield _Window((self._pieces.start, *codes[begin:end], self._pieces.end), table.tobytes())

    def _read(self, windows: Sequence[_Window]) -> list[Array]:
        """The graph takes the windows' pieces in one row, and indices that lay them side by side and back again."""
        lengths = np.array([len(window.codes) for window in windows])
        offsets, columns = np.cumsum(lengths) - lengths, np.arange(-(-lengths.max() // _PADDED_TO) * _PADDED_TO)
        is_present = columns < lengths[:, None]
        codes = np.concatenate([window.codes for window in windows])
        tables = [np.frombuffer(window.changes, np.int32).reshape(-1, len(_Change._fields)) for window in windows]
        counts, (first, last, opening, closing, size) = list(map(len, tables)), np.concatenate(tables).T
        asked, places = np.unique(np.array([first, last]) + np.repeat(offsets, counts), return_inverse=True)
        embedded = self._embedding(codes // CASES) + self._arrays["cases"][codes % CASES]
        inputs = {
            "embedded": embedded + self._arrays["places"][is_present.nonzero()[1]],
            "padded": (offsets[:, None] + columns) * is_present,
            "unpadded": np.flatnonzero(is_present),
            "mask": (~is_present * np.float32(_ABSENT))[:, None, None],
            "asked": asked,
        }
        wrong, *wanted = self._session.run(None, inputs)
        views = np.zeros(len(first), VIEW_ROW)
        views["starts_wrong"], views["ends_wrong"] = wrong[places, 0]
        views["right_start"], views["right_end"] = (
            (wanted[side][places[side]] * self._embedding(pieces)).sum(1) + self._arrays["priors"][side, pieces]
            for side, pieces in enumerate((opening, closing))
        )
        views["old_pieces"], views["new_pieces"] = last - first + 1, size
        return np.split(views, np.cumsum(counts)[:-1])

    def _embedding(self, pieces: Array) -> Array:
        rows: Array = self._arrays["pieces"][pieces] * self._arrays["scales"][pieces]
        return rows


_opened, _opening = cache(Proofreader), lock_across_forks()


def proofreader() -> Proofreader:
    """The built-in one, opened once however many threads ask."""
    with _opening:
        return _opened(PROOFREADER_FILE)


def _neighbourhoods(changes: Iterable[_Change]) -> Iterator[tuple[int, int, list[_Change]]]:
    """The pieces `begin:end` that are read together, and the changes among them."""
    begin, end, members = 0, 0, list[_Change]()
    for change in changes:
        wanted_begin, wanted_end = max(change.first - _BEFORE, 0), change.last + 1 + _AFTER
        if members and (wanted_begin > end or wanted_end - begin > WINDOW - 2):
            yield begin, end, members
            members = []
        begin, end = (begin, max(end, wanted_end)) if members else (wanted_begin, wanted_end)
        members.append(change)
    yield begin, end, members


def _jobs(windows: Sequence[_Window]) -> Iterator[list[_Window]]:
    """Windows of about one length."""
    job = list[_Window]()
    for window in sorted(windows, key=lambda one: -len(one.codes)):
        job.append(window)
        if len(job) * len(job[0].codes) >= _PIECES_PER_JOB:
            yield job
            job = []
    if job:
        yield job
