"""The lines of an ARPA section: a log10 probability, the words, and perhaps a log10 back-off."""

import math

import numpy as np

from rescorer.kernels import Array, kernel, step
from rescorer.kernels.intrinsics import inlined
from rescorer.lm.building.new_words import word_id
from rescorer.lm.vocabulary import NEWLINE, WordIndex, word_bytes

LN_10 = math.log(10)
BAD_NUMBER, TOO_FEW_WORDS, TOO_MANY_FIELDS, UNLISTED_WORD = 1, 2, 3, 4
LOG_ZERO = -99.0
_DECIMALS = 7
_MAX_LOG = 9999.0
_NUMBER_BYTES = 14  # a sign, four digits, a point, the decimals and a separator
_POWERS = 10.0 ** np.arange(-300, 301)
_INF, _INFINITY = (int.from_bytes(name, "little") for name in (b"inf", b"infinity"))
_TAB, _RETURN, _SPACE, _PLUS, _MINUS, _POINT, _ZERO, _E = b"\t\r +-.0e"


@step
def _is_gap(byte: int) -> bool:
    return (byte == _SPACE) | (byte == _TAB) | (byte == _RETURN)


@inlined
def _field(block: Array, place: int) -> tuple[int, int]:
    """The next field's start and end, which are equal at the end of the line."""
    while _is_gap(block[place]):
        place += 1
    end = place
    while block[end] > _SPACE or not (block[end] == NEWLINE or _is_gap(block[end])):
        end += 1
    return place, end


@inlined
def _digits(block: Array, place: int, value: float) -> tuple[int, float]:
    while _ZERO <= block[place] <= _ZERO + 9:
        value, place = value * 10 + (block[place] - _ZERO), place + 1
    return place, value


@step
def _number(block: Array, start: int, end: int) -> float:
    """The number in a field, or NaN. Of the infinities, only the negative one is a number."""
    negative = block[start] == _MINUS
    start += int(negative or block[start] == _PLUS)
    point, value = _digits(block, start, 0.0)
    place, exponent = point, 0.0
    if block[point] == _POINT:
        place, value = _digits(block, point + 1, value)
        exponent = point + 1 - place
    if point == start and exponent == 0:
        lower_case = word_bytes(block, start, end) | (0x202020 if end - start == 3 else 0x2020202020202020)
        return -np.inf if negative and end - start <= 8 and lower_case in (_INF, _INFINITY) else np.nan
    if block[place] | 32 == _E:
        sign = -1 if block[place + 1] == _MINUS else 1
        first = place + 1 + int(sign < 0 or block[place + 1] == _PLUS)
        place, power = _digits(block, first, 0.0)
        exponent += sign * power
        if place == first:
            return np.nan
    value *= float(_POWERS[int(min(max(exponent, -300.0), 300.0)) + 300])
    if place != end or value > 1e37:
        return np.nan
    return -value if negative else value


@kernel
def parse_entries(
    index: WordIndex, used: Array, block: Array, rows: Array, values: Array, lines: Array
) -> tuple[int, int]:
    """Fill in each entry's word ids, natural logs and line within `block`, which ends with a newline.

    Returns the number of entries and a problem or 0. After a problem, the next item of `lines` says where it is.
    """
    count = place = line = 0
    order = rows.shape[1]
    while place < len(block):
        start, end = _field(block, place)
        if start < end:
            logprob, backoff, lines[count] = _number(block, start, end), 0.0, line
            if np.isnan(logprob):
                return count, BAD_NUMBER
            for column in range(order):
                start, end = _field(block, end)
                if start == end:
                    return count, TOO_FEW_WORDS
                rows[count, column] = word_id(index, used, block, start, end, order == 1)
                if rows[count, column] < 0:
                    return count, UNLISTED_WORD
            start, end = _field(block, end)
            if start < end:
                backoff = _number(block, start, end)
                start, end = _field(block, end)
                if start < end or np.isnan(backoff):
                    return count, TOO_MANY_FIELDS
            values[0, count], values[1, count] = logprob * LN_10, backoff * LN_10
            count += 1
        place, line = end + 1, line + 1
    return count, 0


@step
def _write_number(output: Array, place: int, natural_log: float) -> int:
    value = LOG_ZERO if natural_log == -np.inf else min(max(natural_log / LN_10, -_MAX_LOG), _MAX_LOG)
    scaled, decimals = int(abs(value) * 10**_DECIMALS + 0.5), _DECIMALS
    if value < 0 and scaled:
        output[place] = _MINUS
        place += 1
    while decimals and scaled % 10 == 0:
        scaled, decimals = scaled // 10, decimals - 1
    whole = 1 + int(abs(value) >= 9.99999995) + int(abs(value) >= 99.99999995) + int(abs(value) >= 999.99999995)
    end = place + whole + decimals + int(decimals > 0)
    for digit in range(end - 1, place - 1, -1):
        if digit == place + whole:
            output[digit] = _POINT
        else:
            output[digit], scaled = _ZERO + scaled % 10, scaled // 10
    return end


@kernel
def format_entries(text: Array, starts: Array, rows: Array, logprobs: Array, backoffs: Array) -> Array:
    """The lines of some n-grams. Word `i` begins at `text[starts[i]]`."""
    size = 2 * _NUMBER_BYTES * len(rows)
    for word in rows.ravel():
        size += starts[word + 1] - starts[word]
    output, place = np.empty(size, np.uint8), 0
    for entry in range(len(rows)):
        place = _write_number(output, place, logprobs[entry])
        for column in range(rows.shape[1]):
            output[place] = _SPACE if column else _TAB
            place += 1
            for source in range(starts[rows[entry, column]], starts[rows[entry, column] + 1] - 1):
                output[place] = text[source]
                place += 1
        if backoffs[entry] != 0:
            output[place] = _TAB
            place = _write_number(output, place + 1, backoffs[entry])
        output[place] = NEWLINE
        place += 1
    return output[:place]
