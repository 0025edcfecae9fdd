"""Many utterances: their order, their recordings, and those that cannot be used."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import islice, repeat, zip_longest
from typing import Any, TypeAlias, TypeVar

import numpy as np

from rescorer.errors import InputError
from rescorer.rescoring.hypotheses import Hypothesis, HypothesisList
from rescorer.rescoring.passes import Passes
from rescorer.rescoring.ranking import Utterance

Item = TypeVar("Item")
Result = TypeVar("Result")
Recordings: TypeAlias = Iterable[Hashable] | None
OnError: TypeAlias = Callable[[int, InputError], None] | None  # is given the index of an input, and what is wrong

CONTEXT_CHARACTERS = 4000
_BLOCK, _MOST_RECORDINGS = 256, 10_000
_MISSING = object()


def recent(context: str | None) -> str:
    if not isinstance(context, str | None):
        raise InputError(f"context must be the preceding text, not {type(context).__name__}")
    return (context or "")[-CONTEXT_CHARACTERS:]


def numbered_errors(
    read: Callable[[Item], Utterance], unit: str, on_error: OnError
) -> Callable[[tuple[int, Item]], Utterance]:
    """`read` for enumerated inputs. An error names its input, or else goes to `on_error` and leaves an empty list."""

    def guarded(job: tuple[int, Item]) -> Utterance:
        index, item = job
        try:
            return read(item)
        except InputError as error:
            if on_error is None:
                raise type(error)(f"{unit} {index + 1}: {error}") from None
            on_error(index, error)
            return Utterance(HypothesisList([], {"first_pass": np.zeros(0)}), Passes({}, {}))

    return guarded


def best_text(ranked: Sequence[Hypothesis]) -> str:
    return ranked[0].text if ranked else ""


def with_context(
    work: Callable[[list[Utterance]], Iterable[Result]],
    utterances: Iterable[Utterance],
    recordings: Recordings,
    text_of: Callable[[Result], str],
) -> Iterator[Result]:
    """The results of `work`, in order. An utterance's context is the `text_of` the earlier results of its recording."""
    pairs = zip(utterances, repeat(None)) if recordings is None else paired(utterances, recordings, "recording ids")
    history: dict[Hashable, str] = {}
    while block := list(islice(pairs, _BLOCK)):
        given, ids = zip(*block, strict=True)
        done: dict[int, Result] = {}
        for wave in _waves(ids):
            placed = [given[number]._replace(context=history.pop(ids[number], "")) for number in wave]
            for number, utterance, result in zip(wave, placed, work(placed), strict=True):
                done[number] = result
                if ids[number] is not None:
                    history[ids[number]] = recent(f"{utterance.context}\n{text_of(result)}".strip())
        for stale in list(islice(history, max(len(history) - _MOST_RECORDINGS, 0))):
            del history[stale]
        yield from (done[number] for number in range(len(block)))


def _waves(recordings: Sequence[Hashable]) -> Iterable[list[int]]:
    """The places of the first utterances of all recordings, then those of the second ones, and so on."""
    waves: dict[int, list[int]] = {}
    turns: dict[Hashable, int] = {}
    for number, recording in enumerate(recordings):
        if not isinstance(recording, Hashable):
            raise InputError(f"a recording id must be a string or a number, not {recording!r:.40}")
        turns[recording] = 0 if recording is None else turns.get(recording, -1) + 1
        waves.setdefault(turns[recording], []).append(number)
    return waves.values()


def paired(items: Iterable[Item], others: Iterable[Any], what: str) -> Iterator[tuple[Item, Any]]:
    """Like a strict `zip`, with an error for users."""
    if isinstance(others, str):
        raise InputError(f"expected a list of {what}, one for each utterance, not one string")
    for count, (item, other) in enumerate(zip_longest(items, others, fillvalue=_MISSING)):
        if item is _MISSING or other is _MISSING:
            short, long = ("utterances", what) if item is _MISSING else (what, "utterances")
            raise InputError(f"there are {count:,} {short} but more {long}")
        yield item, other  # type: ignore[misc]
