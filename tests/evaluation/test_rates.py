import tracemalloc
from itertools import product

import jiwer
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rescorer
from rescorer.errors import InputError, LimitError
from rescorer.evaluation.alignment import MAX_UTTERANCE_WORDS, align
from rescorer.evaluation.alternations import nearest_wording, parse_alternations

TEXTS = st.lists(st.sampled_from(["a", "b", "c", "dd"]), max_size=7).map(" ".join)
quick = settings(derandomize=True, max_examples=100, deadline=None)


@pytest.mark.parametrize(
    ("references", "hypotheses", "expected"),
    [
        ("the cat sat down", "The cat, sat up!", 0.25),
        (["", "a b"], ["x", "a b"], 0.5),
        ("", "", 0),
        ([], [], 0),
        (["...", "a b"], ["x", "a b"], 0.5),
        ("yes", "yes it is so true", 4),
        ("the vet's car", "the vet is car", 2 / 3),
        ("the vet’s\tcar", "the vet's car", 0),
        ("किताब की बात", "किताब का बात", 1 / 3),
    ],
)
def test_worked_cases(references, hypotheses, expected):
    assert rescorer.wer(references, hypotheses) == pytest.approx(expected)
    assert rescorer.evaluate(references, hypotheses).systems[0].wer == pytest.approx(expected)


def test_case_and_punctuation_count_on_request():
    assert rescorer.wer("The cat sat.", "the cat sat", normalize=False) == pytest.approx(2 / 3)
    assert rescorer.cer("The cat", "the cut") == pytest.approx(1 / 7)


@settings(quick, max_examples=40)
@given(st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=5))
def test_figures_equal_jiwers(pairs):
    references, hypotheses = map(list, zip(*pairs, strict=True))
    ours, theirs = rescorer.evaluate(references, hypotheses).systems[0], jiwer.process_words(references, hypotheses)
    assert rescorer.wer(references, hypotheses) == ours.wer == pytest.approx(theirs.wer)
    assert (ours.substitutions, ours.deletions, ours.insertions) == (
        theirs.substitutions,
        theirs.deletions,
        theirs.insertions,
    )
    assert rescorer.cer(references, hypotheses) == ours.cer == pytest.approx(jiwer.cer(references, hypotheses))


def test_columns_and_nulls():
    pd, pa = pytest.importorskip("pandas"), pytest.importorskip("pyarrow")
    references, hypotheses = ["a b", "c d"], ["a b", None]
    for column in (lambda x: pd.Series(x, [7, 3]), lambda x: pd.Series(x, dtype="string"), pa.array, np.array, iter):
        assert rescorer.wer(column(references), column(hypotheses)) == 0.5


def test_unusable_input_is_named():
    with pytest.raises(InputError, match="1 hypotheses but more references"):
        rescorer.wer(["a", "b"], ["a"])
    with pytest.raises(InputError, match="item 1 is of type int"):
        rescorer.wer(["a", "b"], ["a", 3])
    with pytest.raises(LimitError):
        rescorer.wer("a " * (MAX_UTTERANCE_WORDS + 1), "b")


def test_generators_are_not_held_in_memory():
    rescorer.wer("a", "b")
    tracemalloc.start()
    rate = rescorer.wer((f"word {n} and more" for n in range(20_000)), (f"word {n} and" for n in range(20_000)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rate == 0.25
    assert peak < 100_000


def test_alignment_steps():
    assert list(align("a b c d", "a x c d e").steps()) == [("a", "a"), ("b", "x"), ("c", "c"), ("d", "d"), ("", "e")]


def test_a_system_against_itself_and_against_a_better_one():
    references = [f"one two three {n}" for n in range(40)]
    worse = [text.replace("two", "too") if n % 2 else text for n, text in enumerate(references)]
    better = ["one two tree 0", *references[1:]]
    result = rescorer.evaluate(references, {"old": worse, "same": worse, "new": better})
    (same,), (new,) = (system.comparisons for system in result.systems[1:])
    assert (same.difference, same.interval, same.p_value, same.significant) == (0, (0, 0), 1, False)
    assert (new.fixed, new.broken, new.significant) == (20, 1, True)
    assert new.interval[0] < new.difference == pytest.approx(-19 / 160)
    assert new.interval[1] < 0
    assert result.systems[0].confusions == [("two", "too", 20)]
    assert result.systems[0].sentence_error_rate == 0.5
    assert result == rescorer.evaluate(references[::-1], {"old": worse[::-1], "same": worse[::-1], "new": better[::-1]})


def test_the_interval_and_the_p_value_equal_brute_force():
    generator = np.random.default_rng(1)
    words = generator.integers(4, 12, 12)
    errors = [generator.integers(0, most, 12) for most in (4, 3)]
    old, new = ([" ".join("x" * e + "a" * (n - e)) for n, e in zip(words, row, strict=True)] for row in errors)
    result = rescorer.evaluate([" ".join("a" * n) for n in words], {"old": old, "new": new})
    draws = generator.integers(0, 12, (50_000, 12))
    expected = np.quantile(errors[0][draws].sum(1) / words[draws].sum(1), [0.025, 0.975])
    assert result.systems[0].interval == pytest.approx(expected, abs=0.006)
    gaps = errors[1] - errors[0]
    exact = (np.abs(np.array(list(product([1, -1], repeat=12))) @ gaps) >= abs(gaps.sum())).mean()
    assert result.systems[1].comparisons[0].p_value == pytest.approx(exact, abs=0.015)


def test_alternations_nest_and_leave_other_slashes():
    slots = parse_alternations("and/or { a { b / c } / @ } d")
    assert [[wording.split() for wording in slot] for slot in slots] == [
        [["and/or"]],
        [["a", "b"], ["a", "c"], []],
        [["d"]],
    ]
    for unbalanced in ("a { b / c", "a } b"):
        with pytest.raises(InputError):
            parse_alternations(unbalanced)


@quick
@given(st.lists(st.lists(TEXTS, min_size=1, max_size=3).map(tuple), min_size=1, max_size=4), TEXTS)
def test_the_nearest_wording_equals_brute_force(slots, heard):
    def errors(text):
        return sum(1 for _ in align(text, heard).steps(only_errors=True))

    wordings = {" ".join(" ".join(choice).split()) for choice in product(*slots)}
    chosen = " ".join(nearest_wording(tuple(slots), heard.split(), str.split))
    assert chosen in wordings
    assert errors(chosen) == min(map(errors, wordings))


def test_one_long_recording_is_resampled_by_blocks():
    generator = np.random.default_rng(0)
    words = [f"w{number}" for number in range(5_000)]
    old, new = (" ".join(np.where(generator.random(5_000) < share, "x", words)) for share in (0.18, 0.14))
    first, second = rescorer.evaluate(" ".join(words), {"old": old, "new": new}).systems
    binomial_width = 2 * 1.96 * np.sqrt(0.18 * 0.82 / 5_000)
    assert first.interval[1] - first.interval[0] == pytest.approx(binomial_width, rel=0.25)
    assert second.comparisons[0].p_value < 0.001


def test_an_interval_from_a_handful_of_utterances_is_said_to_be_weak():
    assert "too few" in rescorer.evaluate(["a b"] * 3, {"one": ["a c"] * 3}).signature
    assert "too few" not in rescorer.evaluate(["a b"] * 30, {"one": ["a c"] * 30}).signature


def test_recordings_are_resampled_whole():
    """One system fails on one recording of ten: many utterances, but little evidence."""
    references, names = ["a b"] * 300, [number // 30 for number in range(300)]
    systems = {"old": ["a x"] * 30 + references[30:], "new": references}
    assert rescorer.evaluate(references, systems).systems[1].comparisons[0].significant
    result = rescorer.evaluate(references, systems, recordings=names)
    assert not result.systems[1].comparisons[0].significant
    assert [one.wer for one in result.systems[0].recordings] == [0.5] + [0] * 9
    with pytest.raises(InputError, match="fewer recordings"):
        rescorer.evaluate(references, systems, recordings=names[1:])


def test_terms_count_only_in_their_place():
    said = "ask New York Times about Acme's plan and then wait for Acme"
    heard = "ask new york times about Acme plan Acme then wait for acne"
    terms = rescorer.evaluate(said, heard, glossary=["Acme", "New York", "New York Times"]).systems[0].terms
    assert (terms.said, terms.written, terms.right) == (3, 3, 2)
    assert terms.missed == terms.invented == [("Acme", 1)]
