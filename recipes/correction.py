"""Fit spelling's judges: after the n-gram model, after the proofreader, and after the neural model, with its gate."""

import zlib
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from recipes.english_text import Sources, source_parser, sources_of
from recipes.examples import SEED, Group, example_groups
from recipes.left_out import language_without
from recipes.modern_examples import spoken_groups, written_groups
from recipes.networks import fit_judge
from recipes.outcomes import outcomes
from recipes.remembered_scores import RememberedScores
from rescorer.judging.batch import Batch
from rescorer.judging.choice import Verdicts, choose
from rescorer.judging.network import Judge, as_matrix, save_judges
from rescorer.lexicon.language import Language
from rescorer.lm.protocol import LanguageModel
from rescorer.spelling.features import FEATURES
from rescorer.spelling.first_pass import FirstPass, first_pass
from rescorer.spelling.gate import LEAST_WORTH, open_questions, with_logits, worth_asking
from rescorer.spelling.judges import (
    GATE_FEATURES,
    HARMFUL,
    JUDGES_FILE,
    PROOFREAD_FEATURES,
    RIGHT,
    SECOND_FEATURES,
    verdicts_of,
)
from rescorer.spelling.proofreading import proofread
from rescorer.spelling.records import THOROUGH, WIDE
from rescorer.spelling.second_pass import SecondPass
from rescorer.text.hints import SOURCES, Hints
from rescorer.threads import map_in_order

BATCH_CHARACTERS = 60_000
STEPS = 20_000  # of the first judge; the others take a share of that
_PROOFREAD_PER_NEURAL = 5  # words of a group that are proofread, for each that the neural model is asked about
_WIDER_GATE = 1.0  # the second judge also learns from what just misses the gate


class Examples(NamedTuple):
    features: np.ndarray
    labels: np.ndarray
    weights: np.ndarray


class Read(NamedTuple):
    """A batch that has been proofread."""

    texts: Sequence[str]
    found: FirstPass
    examples: Examples
    asked_share: float  # of its group that goes on to the neural model, or 0 if this batch does not


class Measured(NamedTuple):
    """A batch whose open questions have all been put to the neural model."""

    second: SecondPass
    rows: np.ndarray
    labels: np.ndarray  # of all proposals
    weights: np.ndarray

    def examples(self, rows: np.ndarray) -> Examples:
        return Examples(as_matrix(self.second.features(rows)), self.labels[rows], self.weights[rows])


def batches_of(group: Group, pairs: Sequence[tuple[str, str]]) -> Iterator[tuple[Batch, Sequence[str]]]:
    """With their references. Half the texts are told their source, as callers may or may not."""
    random, sources = np.random.default_rng(SEED), SOURCES if group.source == "either" else [group.source]
    size = max(BATCH_CHARACTERS * len(pairs) // sum((len(text) for text, _ in pairs), 1), 1)
    for start in range(0, len(pairs), size):
        texts, references = zip(*pairs[start : start + size], strict=True)
        told = [sources[int(2 * len(sources) * draw)] if draw < 0.5 else None for draw in random.random(len(texts))]
        yield Batch.of(texts, list(map(Hints, told))), references


def trusted(group: Group, examples: Examples, odds: np.ndarray) -> Examples:
    """Without the rows whose reference, which nobody has checked, is likelier to be wrong than the edit."""
    is_listed = examples.features[:, FEATURES.index("old_valid")] > 0
    doubted = (examples.labels == HARMFUL) & (odds > np.where(is_listed, *group.doubted_above))
    return examples._replace(weights=examples.weights * ~doubted)


def first_examples(group: Group, language: Language) -> Examples:
    parts = []
    for batch, references in batches_of(group, group.pairs):
        found = first_pass(language, batch, THOROUGH)
        parts.append((as_matrix(found.features), outcomes(found.proposals, batch.texts, references)))
    features, labels = map(np.concatenate, zip(*parts, strict=True))
    return Examples(features, labels, np.full(len(labels), group.weight))


def proofread_batches(group: Group, language: Language, first: Judge) -> Iterator[Read]:
    totals = list(accumulate(len(text.split()) for text, _ in group.pairs))
    count = max(1, bisect_right(totals, _PROOFREAD_PER_NEURAL * group.neural_words))
    asked = max(1, bisect_right(totals, group.neural_words))
    for pairs, is_asked in ((group.pairs[:asked], True), (group.pairs[asked:count], False)):
        for batch, references in batches_of(group, pairs):
            found = first_pass(language, batch, WIDE)
            found = proofread(batch.texts, found, first.logits(found.features), None)
            labels = outcomes(found.proposals, batch.texts, references)
            weights = np.full(len(labels), group.weight * group.stress * totals[-1] / totals[count - 1])
            odds = Verdicts.of(found.features["first_right"], found.features["first_futile"]).confidence_odds
            examples = trusted(group, Examples(as_matrix(found.features), labels, weights), odds)
            share = totals[asked - 1] / totals[count - 1] if is_asked else 0
            yield Read(batch.texts, found._replace(facts=None), examples, share)


def halves(read: Read) -> np.ndarray:
    """0 or 1 for each proposal, by its text."""
    return np.array([zlib.crc32(text[:30].encode()) % 2 for text in read.texts], int)[read.found.proposals.rows["text"]]


def measured(read: Read, blind: Sequence[Judge], model: LanguageModel) -> Measured:
    """Each of the `blind` judges has not seen one half. A judge looks too wise on its own examples."""
    logits = np.choose(halves(read)[:, None], [judge.logits(read.found.features) for judge in blind])
    second = SecondPass(model, read.texts, read.found, logits, None)
    rows = open_questions(second.places, second.first_logits)
    second.measure(rows)
    return Measured(second, rows, read.examples.labels, read.examples.weights / read.asked_share)


def gate_examples(batch: Measured, judge: Judge) -> Examples:
    """Each open question twice: as worth asking, by the errors that its answer is expected to save, and as not."""
    second, rows = batch.second, batch.rows
    logits = second.first_logits.copy()
    logits[rows] = judge.logits(second.features(rows))
    before, after = (
        np.isin(rows, choose(second.places, verdicts_of(one).margin)) for one in (second.first_logits, logits)
    )
    saved = (before != after) * np.abs(2 * expit(logits[rows, RIGHT - 1]) - 1)
    features = with_logits(second.first_features, second.first_logits, rows)
    labels, weights = np.repeat([1, 0], len(rows)), batch.weights[rows]
    return Examples(np.vstack([features, features]), labels, np.concatenate([weights * saved, weights * (1 - saved)]))


def joined(parts: Sequence[Examples]) -> Examples:
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


def attention_to(examples: Examples, odds: np.ndarray) -> np.ndarray:
    return np.where(examples.labels == RIGHT, 1, np.clip(np.exp(np.minimum(odds + 2.5, 0)), 0.04, 1))


def fit_first_judge(groups: Sequence[Group], parts: Sequence[Examples], steps: int) -> Judge:
    # Most candidates are hopeless. A rough judge finds them, so that the real one spends its steps on the others.
    rough = fit_judge(FEATURES, *joined(parts), hidden=(32,), steps=steps // 4, seed=SEED)
    each = [verdicts_of(rough.logits(part.features)).confidence_odds for part in parts]
    examples, odds = joined(list(map(trusted, groups, parts, each))), np.concatenate(each)
    attention = attention_to(examples, odds)
    return fit_judge(
        FEATURES, *examples, hidden=(64, 24), steps=steps, decay=0.3, members=4, attention=attention, seed=SEED
    )


def fit_proofread_judge(examples: Examples, steps: int) -> Judge:
    first, view = (examples.features[:, PROOFREAD_FEATURES.index(name)] for name in ("first_right", "view_odds"))
    attention = attention_to(examples, np.maximum(first, view - 1))
    settings = {"hidden": (96, 32), "decay": 0.06, "noise": 0.2, "members": 3}
    return fit_judge(PROOFREAD_FEATURES, *examples, **settings, steps=steps, attention=attention, seed=SEED)


def fit_second_judge(examples: Examples, steps: int) -> Judge:
    return fit_judge(SECOND_FEATURES, *examples, hidden=(48, 16), steps=steps // 3, decay=0.25, members=6, seed=SEED)


def fit_gate(batches: Sequence[Measured], steps: int) -> Judge:
    """It learns from a second judge that is asked everything."""
    judge = fit_second_judge(joined([batch.examples(batch.rows) for batch in batches]), steps)
    examples = joined([gate_examples(batch, judge) for batch in batches])
    return fit_judge(GATE_FEATURES, *examples, hidden=(24,), steps=steps // 5, decay=0.4, members=2, seed=SEED)


def past_the_gate(batch: Measured, gate: Judge) -> Examples:
    second = batch.second
    least = LEAST_WORTH - _WIDER_GATE
    return batch.examples(worth_asking(gate, second.places, second.first_features, second.first_logits, least))


def fit_judges(read: Sequence[tuple[Group, Language]], model: LanguageModel, steps: int = STEPS) -> dict[str, Judge]:
    first = fit_first_judge([group for group, _ in read], [first_examples(*pair) for pair in read], steps)
    seen = [batch for pair in read for batch in proofread_batches(*pair, first)]
    return {"first": first, **fit_later_judges(seen, model, steps)}


def fit_later_judges(seen: Sequence[Read], model: LanguageModel, steps: int) -> dict[str, Judge]:
    examples, half = joined([batch.examples for batch in seen]), np.concatenate(list(map(halves, seen)))
    informed = fit_proofread_judge(examples, steps)
    blind = [fit_proofread_judge(examples._replace(weights=examples.weights * (half != n)), steps // 2) for n in (0, 1)]
    asked = [batch for batch in seen if batch.asked_share]
    batches = list(map_in_order(partial(measured, blind=blind, model=model), asked))
    batches = [batch for batch in batches if len(batch.rows)]
    gate = fit_gate(batches, steps)
    second = fit_second_judge(joined([past_the_gate(batch, gate) for batch in batches]), steps)
    return {"proofread": informed, "gate": gate, "second": second}


def all_groups(sources: Sources) -> list[Group]:
    return [*example_groups(sources), *written_groups(sources), *spoken_groups(sources)]


def fit_correction(sources: Sources, cache: Path) -> None:
    read = [(group, language_without(group.left_out, sources, cache)) for group in all_groups(sources)]
    save_judges(JUDGES_FILE, fit_judges(read, RememberedScores(cache / "scores")))


if __name__ == "__main__":
    arguments = source_parser(__doc__).parse_args()
    fit_correction(sources_of(arguments), arguments.cache)
