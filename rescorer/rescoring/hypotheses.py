"""Hypotheses: what users give, what ranking works on, and what comes back."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from rescorer.errors import InputError, LimitError
from rescorer.kernels import Array
from rescorer.text.differences import differences
from rescorer.weights import as_score

MAX_HYPOTHESES = 100_000
MAX_HYPOTHESIS_CHARACTERS = 1_000_000
NOT_SUPPLIED = -1
_WHOLE_PROBABILITY = 1.05  # allowing for rounding
_ATTRIBUTES = ("text", "score", "features", "logit_score", "lm_score")
_BEAM_LENGTHS = (4, 5)  # of the tuples of pyctcdecode and ESPnet, which end in the score or in an object with it
_SLOPE_CAUTION = 40.0  # squared nats of disagreement at which half of a list's slope is believed
# The features that ranking computes. A supplied feature of the same name is kept as "input.<name>".
OWN_FEATURES = frozenset(
    {"first_pass", "rank", "order", "ngram", "counted", "neural", "neural_counted"}
    | {"words", "dropped", "unknown", "nonwords", "spelling", "repeats", "glossary"}
    | {"recombined", "candidates", "candidate_odds", "candidate_doubt", "candidate_recalled"}
)


class Word(NamedTuple):
    """A word, the probability that it is right, and from a CTC decoder its frames (`end` is one past the last)."""

    text: str
    confidence: float | None = None
    start: int | None = None
    end: int | None = None


@dataclass(frozen=True, slots=True)
class Hypothesis:
    """One reading of an utterance.

    In results, `score` is the weighted sum of `features` (natural log, higher is better), `probability` is its share
    of the list, `index` is its place in the input (None if it was not there), and the best one has `words`.
    """

    text: str
    score: float
    features: Mapping[str, float] = field(default_factory=dict)
    probability: float | None = None
    index: int | None = None
    words: tuple[Word, ...] = field(default=(), repr=False)


HypothesisLike: TypeAlias = str | tuple[str, float | None] | Mapping[str, Any] | Hypothesis


class HypothesisList(NamedTuple):
    """Texts and a column of values for each feature."""

    texts: list[str]
    features: Mapping[str, Array]
    indices: Array | None = None  # of a user's list: each text's place in it, or NOT_SUPPLIED
    continues: bool = False  # whether the texts carry on the last sentence of their context
    shown: int | None = None  # how many results to give unless asked for more
    frames: Sequence[Array] = ()  # for each text, where its words start and end

    def with_features(self, columns: Mapping[str, Array], **changes: Any) -> "HypothesisList":
        return self._replace(features={**self.features, **columns}, **changes)

    def select(self, rows: Array) -> "HypothesisList":
        return self._replace(
            texts=[self.texts[row] for row in rows],
            features={name: values[rows] for name, values in self.features.items()},
            indices=None if self.indices is None else self.indices[rows],
            frames=self.frames and [self.frames[row] for row in rows],
        )

    def scores(self, weights: Mapping[str, float]) -> Array:
        scores: Array = np.zeros(len(self.texts))
        for name, values in self.features.items():
            if weight := weights.get(name):
                scores += weight * values
        return scores

    def posterior_cost(self) -> float | None:
        """What a word of the best text costs, if the first pass's scores can be the texts' log probabilities."""
        scores = self.features["first_pass"].tolist()
        if len(scores) < 2 or (best := max(scores)) >= 0 or sum(map(math.exp, scores)) > _WHOLE_PROBABILITY:
            return None
        return float(-best / (len(self.texts[scores.index(best)].split()) + 1))

    def rows(self, chosen: list[int] | slice) -> list[dict[str, float]]:
        values = np.array(list(self.features.values())).T[chosen].tolist()
        return [dict(zip(self.features, row, strict=True)) for row in values]

    def matrix(self, names: Sequence[str]) -> Array:
        """(texts, names), with zeros for a feature that this list lacks."""
        absent = np.zeros(len(self.texts))
        return np.stack([self.features.get(name, absent) for name in names], axis=1)


def parse_hypotheses(given: Iterable[HypothesisLike]) -> list[tuple[str, float | None, dict[str, float]]]:
    """Text, score and features of strings, (text, score) pairs, mappings with those keys, or objects with those."""
    given = getattr(given, "n_best_hypotheses", given)  # NeMo's wrapper
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        raise InputError(f"the hypotheses must be a list of texts or (text, score) pairs, not {type(given).__name__}")
    parsed = []
    for number, item in enumerate(given, 1):
        if number > MAX_HYPOTHESES:
            raise LimitError(f"a list may hold {MAX_HYPOTHESES:,} hypotheses")
        try:
            parsed.append(_parse(item))
        except InputError as error:
            raise type(error)(f"hypothesis {number}: {error}") from None
    unscored = [number for number, (_, score, _) in enumerate(parsed, 1) if score is None]
    if 0 < len(unscored) < len(parsed):
        raise InputError(f"hypothesis {unscored[0]} has no score, but others have; give all or none")
    return parsed


def supplied_list(given: Iterable[HypothesisLike]) -> HypothesisList:
    """A user's list with its own features. Without scores, `first_pass` is 0 and the order gives the `rank`."""
    parsed = parse_hypotheses(given)
    scores = np.array([score or 0.0 for _, score, _ in parsed])
    if parsed and parsed[0][1] is None:
        ranks = np.arange(1.0, len(parsed) + 1)
    else:
        ranks = 1.0 + np.searchsorted(np.sort(-scores), -scores)
    features = rank_features(scores, ranks)
    for name in dict.fromkeys(name for _, _, extra in parsed for name in extra):
        column = np.array([extra.get(name, 0.0) for _, _, extra in parsed])
        features[f"input.{name}" if name in OWN_FEATURES else name] = column
    return HypothesisList([text for text, _, _ in parsed], features, np.arange(len(parsed)))


def rank_features(scores: Array, ranks: Array) -> dict[str, Array]:
    """`order` stands in for scores that are missing, or too close to be log probabilities (Whisper's are)."""
    gaps = scores.max(initial=-np.inf) - scores
    return {"first_pass": scores, "rank": np.log(ranks), "order": np.maximum(np.log(ranks) - 3 * gaps, 0)}


def dropped_words(listed: HypothesisList) -> Array:
    """How many words of the first pass's best text each text leaves out, with nothing in their place.

    Any language model gains by that, whatever was said.
    """
    split = [text.split() for text in listed.texts]
    if not split:
        return np.zeros(0)
    best = split[listed.features["first_pass"].argmax() if "first_pass" in listed.features else 0]
    lost = (sum(end - start for start, end, new in differences(best, words) if not new) for words in split)
    return np.fromiter(lost, np.float64)


def counted_features(listed: HypothesisList) -> dict[str, Array]:
    """The part of each language model's score that the first pass seems to have counted already.

    Where the supplied texts' first-pass scores rise with a model's, the first pass has a model like it.
    """
    features, supplied = listed.features, np.asarray(listed.indices != NOT_SUPPLIED)
    opinions = {"counted": features["ngram"] + 0.4 * features["spelling"] - 10 * features["unknown"]}
    if "neural" in features:
        opinions["neural_counted"] = features["neural"]
    counted = {}
    for name, opinion in opinions.items():
        centred = opinion - opinion[supplied].sum() / max(supplied.sum(), 1)
        own = centred[supplied]
        slope = own @ features["first_pass"][supplied] / (own @ own + _SLOPE_CAUTION)
        counted[name] = max(slope, 0) * centred
    return counted


def _fields(item: Any) -> Mapping[str, Any]:
    """A hypothesis in any of its shapes, as a mapping."""
    if isinstance(item, str):
        return {"text": item}
    if isinstance(item, Mapping):
        return {str(name).strip().lower(): value for name, value in item.items()}
    if hasattr(item, "text"):  # ours, NeMo's, and the beams of pyctcdecode after 0.5
        return {name: getattr(item, name) for name in _ATTRIBUTES if hasattr(item, name)}
    if isinstance(item, tuple | list) and len(item) == 2:
        return {"text": item[0], "score": item[1]}
    if isinstance(item, tuple | list) and len(item) in _BEAM_LENGTHS:
        return {"text": item[0], "score": getattr(item[-1], "score", item[-1])}
    raise InputError(f"expected a text, a (text, score) pair or a mapping, not {item!r:.40}")


def _parse(item: Any) -> tuple[str, float | None, dict[str, float]]:
    fields = _fields(item)
    if "text" not in fields:
        raise InputError(f"there is no field 'text' (the fields: {', '.join(fields) or 'none'})")
    score = fields.get("lm_score" if "logit_score" in fields else "score")  # pyctcdecode's name for the whole score
    text, features = fields["text"], fields.get("features") or {}
    if not isinstance(text, str):
        raise InputError(f"the text must be a string, not {text!r:.40}")
    if len(text) > MAX_HYPOTHESIS_CHARACTERS:
        raise LimitError(f"the text is longer than {MAX_HYPOTHESIS_CHARACTERS:,} characters")
    if not isinstance(features, Mapping):
        raise InputError("'features' must map names to numbers")
    values = {str(name): as_score(value, f"feature {name!r}") for name, value in features.items()}
    return text, None if score is None else as_score(score), values
