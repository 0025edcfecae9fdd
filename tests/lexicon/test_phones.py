from functools import cache

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rescorer.lexicon.phones import PHONES, decode, encode, phone_costs, phone_distance


@numba.njit
def _distance(costs, heard, meant):
    return phone_distance(costs, heard, len(heard), meant, len(meant), np.empty(len(heard) + 1, np.float32))


def distance(heard, meant):
    return _distance(phone_costs(), np.frombuffer(heard, np.uint8), np.frombuffer(meant, np.uint8))


def by_recursion(heard, meant):
    costs = phone_costs()

    @cache
    def rest(h, m):
        options = [0.0] if h == len(heard) and m == len(meant) else []
        if h < len(heard):
            options.append(costs[0, 0 if h and heard[h] == heard[h - 1] else heard[h]] + rest(h + 1, m))
        if m < len(meant):
            options.append(costs[0 if m and meant[m] == meant[m - 1] else meant[m], 0] + rest(h, m + 1))
        if h < len(heard) and m < len(meant):
            options.append(costs[meant[m], heard[h]] + rest(h + 1, m + 1))
        return min(options)

    return rest(0, 0)


def test_phones_round_trip_without_stress():
    assert len(set(PHONES)) == 40
    assert decode(encode("K AE1 T")) == "K AE T"
    assert encode(["AA", "ZH"]) == bytes([1, 39])


def test_only_hearing_right_is_free():
    costs = phone_costs()
    assert not np.diag(costs)[1:].any()
    assert np.count_nonzero(costs > 0) == 40 * 40 - 39


@pytest.mark.parametrize(
    ("meant", "near", "far"),
    [
        ("R IH NG", "R IH N", "R IH L"),
        ("B AE D", "B AE T", "B AE SH"),
        ("R OW Z IH Z", "R OW Z AH Z", "R OW Z OY Z"),
        ("B AH S S T AA P", "B AH S T AA P", "B AH S S AA P"),
    ],
)
def test_natural_slips_cost_less(meant, near, far):
    assert distance(encode(near), encode(meant)) < distance(encode(far), encode(meant))


RUNS = st.lists(st.sampled_from([3, 10, 27, 28, 31, 33]), max_size=7).map(bytes)


@settings(derandomize=True, deadline=None)
@given(RUNS, RUNS)
def test_distance_is_the_cheapest_alignment(heard, meant):
    assert distance(heard, meant) == pytest.approx(by_recursion(heard, meant), abs=1e-4)
