import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numba import njit
from rapidfuzz.distance import LCSseq

from rescorer import Glossary
from rescorer.glossary.search import _mark_close, _take_phone
from rescorer.glossary.spoken import spoken_forms


@njit
def is_close(masks, length, radius):
    unmatched, close = np.full(1, 0xFFFF, np.uint16), np.zeros(1, np.uint8)
    for place in range(len(masks)):
        _take_phone(unmatched, masks[place : place + 1])
    _mark_close(unmatched, np.full(1, length, np.int16), len(masks), radius, close)
    return close[0]


@settings(derandomize=True, deadline=None)
@given(st.text("abc", min_size=1, max_size=16), st.text("abc", max_size=20))
def test_the_filter_counts_phones_without_a_partner(meant, heard):
    masks = np.array([sum(1 << lane for lane, own in enumerate(meant) if own == phone) for phone in heard], np.uint16)
    unpaired = len(meant) + len(heard) - 2 * LCSseq.similarity(meant, heard)
    assert is_close(masks, len(meant), unpaired)
    assert not is_close(masks, len(meant), unpaired - 1)


@pytest.mark.parametrize(
    ("term", "said"),
    [
        ("Xbox 360", "xbox three sixty"),
        ("Xbox 360", "xbox three hundred sixty"),
        ("Llama 3.1", "llama three point one"),
        ("Office 2007", "office twenty oh seven"),
        ("α-synuclein", "alpha synuclein"),
        ("PostgreSQL", "postgre S Q L"),
        ("MOBs", "M O B's"),
        (".NET", "dot net"),
        ("Phase III", "phase three"),
    ],
)
def test_spoken_forms(term, said):
    assert said in spoken_forms(term)


def test_a_list_in_capitals_is_written_without_shouting():
    terms = ["BANK OF AMERICA", "ATRIAL FIBRILLATION", "O'BRIEN", "ATORVASTATIN", "AT&T", "SQL", "NEXTERA ENERGY INC"]
    expected = [
        "Bank of America",
        "atrial fibrillation",
        "O'Brien",
        "atorvastatin",
        "AT&T",
        "SQL",
        "Nextera Energy Inc",
    ]
    assert [entry.written for entry in Glossary(terms).index.entries if not entry.is_part] == expected
