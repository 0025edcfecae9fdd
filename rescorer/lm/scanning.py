"""Finding tokens in the bytes that `Tokenization.encode` makes."""

import numpy as np

from rescorer.kernels import Array, step
from rescorer.lm.intrinsics import trailing_zeros
from rescorer.lm.vocabulary import NEWLINE, word_head

_ONES, _HIGH_BITS = 0x0101010101010101, -0x7F7F7F7F7F7F7F80
_LOW_BITS = ~_HIGH_BITS
_APOSTROPHE, _OPENING = ord("'"), ord("<")
_UNKNOWN, _START, _END = (int.from_bytes(marker, "little") for marker in (b"<unk>", b"<s>", b"</s>"))


@step
def _between(low_bits: int, first: int, last: int) -> int:
    """Of eight 7-bit bytes, those from `first` to `last` get their high bit set."""
    above = np.uint64(low_bits) + np.uint64((128 - first) * _ONES)
    return int(np.int64(above & ~(np.uint64(low_bits) + np.uint64((127 - last) * _ONES))))


@step
def _run_end(buffer: Array, place: int, normalised: bool) -> int:
    """Where the token bytes from `place` on stop. Eight are tested at once, which spares a branch for each."""
    while True:
        eight = word_head(buffer, place, min(place + 8, len(buffer)))
        low = eight & _LOW_BITS
        if normalised:
            inside = eight | _between(low, 97, 122) | _between(low, 48, 57)
        else:
            inside = eight | _between(low, 33, 127) | _between(low, 14, 31) | _between(low, 1, 8)
        stops = ~inside & _HIGH_BITS
        if stops:
            return place + (int(trailing_zeros(stops)) >> 3)
        place += 8


@step
def next_token(buffer: Array, place: int, normalised: bool) -> tuple[int, int]:
    """The start and end of the next token; both are the newline's place if the line has no more.

    The buffer must end with a newline. `normalised` is for `Tokenization.WORDS`.
    """
    while True:
        end = _run_end(buffer, place, normalised)
        if end > place:
            break
        if buffer[place] == NEWLINE:
            return place, place
        if buffer[place] == _OPENING:
            eight = word_head(buffer, place, min(place + 8, len(buffer)))
            if eight & 0xFFFFFFFFFF == _UNKNOWN:
                return place, place + 5
            if eight & 0xFFFFFFFF == _END:
                return place, place + 4
            if eight & 0xFFFFFF == _START:
                return place, place + 3
        place += 1
    while buffer[end] == _APOSTROPHE:
        further = _run_end(buffer, end + 1, normalised)
        if further == end + 1:
            break
        end = further
    return place, end


@step
def token_after(buffer: Array, end: int) -> int:
    """Where to look for the token after one that ends at `end`."""
    return end + int(buffer[end] == 32)
