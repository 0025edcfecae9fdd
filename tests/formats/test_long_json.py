"""JSON that is too long to be decoded in one go. Pages are made tiny here, so that short files count as long."""

import gc
import json
import tracemalloc
import weakref

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rescorer.errors import InputError, json_error
from rescorer.formats.documents import ReadOptions, text_document
from rescorer.formats.timed.transcripts import long_arrays, numbering, parsing

from .recognisers import RECOGNISERS, Word, deepgram
from .test_vendors import block_of, spoken

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text('a"\\]},é😀', max_size=8),
    lambda inner: st.lists(inner, max_size=5) | st.dictionaries(st.text("ab:", max_size=2), inner, max_size=4),
    max_leaves=20,
)


def shrink_pages(patch, size):
    patch.setattr(long_arrays, "PAGE_CHARACTERS", size)
    patch.setattr(parsing, "_SHORT_MEMBER", size // 4)
    patch.setattr(numbering, "_STRETCH_CHARACTERS", size)


def assert_located(node, value):
    assert json.loads(node.raw[node.start : node.end]) == value == json.loads(json.dumps(node.value, default=list))
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        assert_located(node.member(key), value[key])
    for at in range(len(value)) if isinstance(value, str) else ():
        assert json.loads(f'"{node.raw[node.offset_of(at) : node.offset_of(at + 1)]}"') == value[at]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(VALUES, max_size=3), st.integers(4, 60), st.sampled_from([None, 1]))
def test_every_value_is_found_where_it_is_written(values, size, indent):
    with pytest.MonkeyPatch.context() as patch:
        shrink_pages(patch, size)
        documents = parsing.parse_documents("\n".join(json.dumps(value, indent=indent) for value in values), "a")
        assert len(documents.value) == len(values)
        for place, value in enumerate(values):
            assert_located(documents.member(place), value)


@pytest.mark.parametrize("size", [8, 30, 1000])
def test_a_fault_is_named_where_json_names_it(monkeypatch, size):
    shrink_pages(monkeypatch, size)
    raw = json.dumps({"text": "a b", "words": [{"word": "a", "end": 1.5e-9}, [], {"word": "b", "is": [None, {}]}]})
    for at in range(1, len(raw)):
        with pytest.raises(json.JSONDecodeError) as theirs:
            json.loads(spoilt := f"{raw[:at]}\0{raw[at:]}")
        with pytest.raises(InputError) as ours:
            parsing.parse_documents(spoilt, "a")
        assert str(ours.value) == str(json_error("a", theirs.value))


@pytest.mark.parametrize("size", [40, 400])
@pytest.mark.parametrize("make", RECOGNISERS, ids=lambda make: make.__name__)
def test_words_merge_across_pages(monkeypatch, fix, make, size):
    shrink_pages(monkeypatch, size)
    before = spoken("We use a torva statin daily.", "Take teh graph ana now.")
    after = spoken("We use atorvastatin@3-6 daily.", "Take the Grafana@9-11 now.")
    assert json.loads(fix("a.json", json.dumps(make(before), indent=1))) == make(after)


def test_the_words_of_a_long_transcript_are_not_all_held_decoded():
    turns = [[Word(f"w{at % 500}", at, at + 1) for at in range(first, first + 20)] for first in range(0, 4_000, 20)]
    raw = json.dumps(deepgram(turns))
    tracemalloc.start()
    try:
        blocks = list(text_document([raw], "a", ReadOptions("json")).blocks)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(blocks[2].text.split()) == 4_000
    assert peak < 3 * len(raw)  # decoded whole, the JSON alone would take more


def test_a_transcript_is_freed_without_the_garbage_collector():
    gc.disable()
    try:
        block = block_of(deepgram(spoken("It is the end.")))
        assert block.to_correct()[1].can_hold
        alive = weakref.ref(block)
        del block
        assert alive() is None
    finally:
        gc.enable()
