"""Finding the tokens in what `encoding.encode_lines` makes, 64 bytes at a time."""

from typing import Any

from rescorer.kernels import Array, step
from rescorer.kernels.intrinsics import bytes_between, inlined, trailing_zeros

PADDING = 64  # bytes after the last newline, which may be read but hold no token


@inlined
def _token_bytes(buffer: Array, place: int) -> int:
    spaces: int = bytes_between(buffer, place, 9, 13) | bytes_between(buffer, place, 32, 32)
    return ~(spaces | int(bytes_between(buffer, place, 0, 0)))


@step
def find_tokens(buffer: Array, place: int, starts: Any, ends: Any, room: int) -> tuple[int, int]:
    """List the next tokens, a newline counting as one. Returns their number, and the place to go on from.

    The lists need `room` items, which must be more than 64.
    """
    started = ended = carry = 0
    while place < len(buffer) - PADDING and started + 64 <= room:
        inside, newlines = _token_bytes(buffer, place), bytes_between(buffer, place, 10, 10)
        firsts = inside & ~(inside << 1 | carry) | newlines
        lasts = inside & ~_token_bytes(buffer, place + 1) | newlines
        while firsts:
            starts[started], started, firsts = place + trailing_zeros(firsts), started + 1, firsts & (firsts - 1)
        while lasts:
            ends[ended], ended, lasts = place + trailing_zeros(lasts) + 1, ended + 1, lasts & (lasts - 1)
        place, carry = place + 64, inside >> 63 & 1
    return ended, starts[ended] if started > ended else place
