import json
from itertools import islice

import pytest

import rescorer
from rescorer.errors import json_error, printable
from rescorer.threads import with_results


def test_results_meet_their_jobs_though_the_stream_reads_ahead():
    def squares_by_threes(numbers):
        while batch := list(islice(numbers, 3)):
            yield from (number**2 for number in batch)

    assert list(with_results(range(5), squares_by_threes)) == [(0, 0), (1, 1), (2, 4), (3, 9), (4, 16)]


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ('{\n"a" 1}', None, "f:2: not valid JSON (Expecting ':' delimiter at column 5)"),
        ('{"a": "b', 7, "f:7: not valid JSON (Unterminated string starting at column 7)"),
        ("[" * 100_000, None, "f: the JSON is nested too deeply or holds too long a number"),
    ],
    ids=["file", "line", "deep"],
)
def test_bad_json_is_named_with_its_place(text, line, message):
    with pytest.raises((ValueError, RecursionError)) as caught:
        json.loads(text)
    assert str(json_error("f", caught.value, line)) == message


def test_control_codes_are_spelt_out():
    assert printable("caf\xe9\t\x1b]0;x\x07\r\x9b\u202e\udc80\n") == "caf\xe9\t\\x1b]0;x\\x07\\r\\x9b\\u202e\\udc80\n"


def test_every_public_name_loads():
    assert {"Corrector", "InputError", "LimitError", "ModelError"} <= set(rescorer.__all__)
    assert all(getattr(rescorer, name).__name__ == name for name in rescorer.__all__)
