"""Times in JSON, in each notation that recognisers use. A new time is written like the one that it replaces."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from rescorer.formats.timed.transcripts.paths import Path, lookup, path_of

SECONDS, MILLISECONDS, TICKS = 1.0, 1e-3, 1e-7

_LARGEST = 1e15
_DECIMALS = 3
_NANOS = 10**9
_NUMBER = r"(\d{1,15}(?:[.,]\d{1,20})?)"
_DECIMAL = re.compile(rf"{_NUMBER}s?")
_CLOCK_FACE = re.compile(rf"(\d{{1,9}}):(\d\d):{_NUMBER}")
_ISO_DURATION = re.compile(rf"PT(?:(\d{{1,9}})H)?(?:(\d{{1,9}})M)?(?:{_NUMBER}S)?")


class Share(NamedTuple):
    """A part of a stretch of time, which runs from 0 to 1 once it has grown by some seconds on either side."""

    low: float
    high: float
    earlier: float = 0
    later: float = 0


@dataclass(frozen=True)
class Clock:
    """The keys of an entry's start and of its end or duration. `unit` is in seconds, or None for frames.

    With neither, a word lasts until the next, and its start counts from that of the list, which is 0 if left out.
    """

    start: str
    end: str = ""
    duration: str = ""
    unit: float | None = SECONDS

    def span(self, entry: Any) -> tuple[float, float] | None:
        start = number(lookup(entry, path_of(self.start)))
        if not (self.end or self.duration):
            return start or 0, start or 0
        other = number(lookup(entry, path_of(self.end or self.duration)))
        if start is None or other is None:
            return None
        return start, max(other if self.end else start + other, start)

    def fields(self, entries: Iterable[Any], share: Share, until: float = 0) -> dict[Path, object]:
        """The times of a part of all that these entries span."""
        timed = [(span, entry) for entry in entries if (span := self.span(entry))]
        if not timed:
            return {}
        (start, _), first = timed[0] if not (self.end or self.duration) else min(timed, key=lambda pair: pair[0][0])
        (_, end), last = max(timed, key=lambda pair: pair[0][1])
        end = max(end, until)
        since = max(self._rounded(start - share.earlier / self.unit), 0) if self.unit and share.earlier else start
        till = self._rounded(end + share.later / self.unit) if self.unit and share.later else end
        low, high = self._between(since, till, share.low), self._between(since, till, share.high)
        like = lookup(first, path_of(self.start))
        fields: dict[Path, object] = {}
        if like is not None or low:
            fields[path_of(self.start)] = like if low == start and like is not None else _written(low, like)
        if self.end:
            like = lookup(last, path_of(self.end))
            fields[path_of(self.end)] = like if high == end else _written(high, like)
        elif self.duration:
            fields[path_of(self.duration)] = _written(round(high - low, 9), lookup(last, path_of(self.duration)))
        return fields

    def _between(self, start: float, end: float, share: float) -> float:
        if share in (0, 1):
            return end if share else start
        return min(max(self._rounded(start + share * (end - start)), start), end)

    def _rounded(self, time: float) -> float:
        return round(time, _DECIMALS if self.unit == SECONDS else 0)


def number(value: Any) -> float | None:
    """What a number, a string such as "1.5s", "PT1M2S" or "00:01:02,500", or seconds and nanoseconds stand for."""
    if type(value) is float or type(value) is int:
        return value if abs(value) < _LARGEST else None
    if isinstance(value, str):
        if found := _DECIMAL.fullmatch(value):
            return float(found[1].replace(",", "."))
        if found := _CLOCK_FACE.fullmatch(value) or _ISO_DURATION.fullmatch(value):
            hours, minutes, seconds = (float(part.replace(",", ".")) for part in found.groups("0"))
            return (hours * 60 + minutes) * 60 + seconds
    elif isinstance(value, dict) and value.keys() <= {"seconds", "nanos"}:
        whole, nanos = value.get("seconds", 0), value.get("nanos", 0)
        if not isinstance(whole, dict) and not isinstance(nanos, dict):
            return (number(whole) or 0) + (number(nanos) or 0) / _NANOS
    return None


def _written(time: float, like: Any) -> object:
    if isinstance(like, dict):
        whole, nanos = divmod(round(time * _NANOS), _NANOS)
        parts = {"seconds": whole if isinstance(like.get("seconds"), int) else str(whole), "nanos": nanos}
        return {key: value for key, value in parts.items() if value not in (0, "0")}
    if not isinstance(like, str):
        return int(time) if not isinstance(like, float) and time == int(time) else float(time)
    minutes, seconds = divmod(round(time, _DECIMALS), 60)
    hours, minutes = divmod(int(minutes), 60)
    if like.startswith("PT"):
        return f"PT{f'{hours}H' * bool(hours)}{f'{minutes}M' * bool(minutes)}{round(seconds, _DECIMALS):g}S"
    if ":" in like:
        return f"{hours:02}:{minutes:02}:{seconds:06.3f}".replace(".", "," if "," in like else ".")
    digits = f"{time:.{_DECIMALS}f}"
    return digits + "s" if like.endswith("s") else digits.removesuffix("0")
