"""The features that come from a hypothesis's text alone, short of the neural model."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain, count, islice
from typing import NamedTuple

import numpy as np

from rescorer.errors import ModelError, RescorerWarning
from rescorer.kernels import Array
from rescorer.lexicon.build import lexicon_for
from rescorer.lexicon.lexicon import Lexicon
from rescorer.lexicon.tables import KNOWN, SPOKEN
from rescorer.lm.ngram import NgramModel
from rescorer.lm.tokenization import Tokenization
from rescorer.text.words import normalised_words

WORD_FEATURES = ("words", "unknown", "nonwords", "spelling")
IS_A_WORD = KNOWN | SPOKEN
_MOST_TOKENS_REMEMBERED = 50_000
_RARE_WORD = 0.5  # a word of only the largest dictionaries counts as this much of a non-word
_PAUSE_ENDS_SENTENCE = 3.0  # log odds, beyond what the words say
_IMPOSSIBLE = -1e6
_DIGIT_LOGPROB = -2.3
_RARE_BELOW, _VERY_RARE, _MOST_RARITY = -8.0, 3.0, 8.0  # rarity counts nats below the first
_MISMATCH_SHARE, _MISMATCH_WORDS, _SETTLING_WORDS = 0.6, 6, 30
# Subword models offer "they'" for "they'll", which would pass for "they". "boys'", "goin'" and "o'" are words.
_CUT_CONTRACTION = re.compile(r"[a-z]+(?<![so])(?<!in)'", re.IGNORECASE)


class Token(NamedTuple):
    """What stands between spaces."""

    form: str  # as the n-gram model spells it
    counts: tuple[float, ...]  # WORD_FEATURES
    plain: str  # its normalised words, with a space on each side
    rarity: float


class TextFeatures:
    def __init__(self, model: NgramModel) -> None:
        self.model = model
        self._tokens: dict[str, Token] = {}
        self._is_fit_known = False

    @cached_property
    def lexicon(self) -> Lexicon | None:
        """None for a model of characters."""
        try:
            return lexicon_for(self.model)
        except ModelError:
            return None

    @cached_property
    def unigrams(self) -> Array:
        return self.model.unigram_logprobs()

    @cached_property
    def unknown_logprob(self) -> float:
        """Models charge anything from 3 to 230 nats for an unknown word, so `ngram` leaves that charge out."""
        return float(self.unigrams[0]) if self.unigrams[0] > _IMPOSSIBLE else 0.0

    def ngram_scores(self, forms: list[str], unknown: Array, context: str) -> tuple[Array, bool]:
        """The feature `ngram`, and whether the texts carry on the last sentence of their context."""
        ngram, continues = self.model.score(forms), False
        if forms and context.strip() and not context.rstrip().rstrip("\"'”’)").endswith((".", "!", "?")):
            # Nothing says whether a new sentence starts here, so both readings count.
            [recent], _ = self.word_features([" ".join(context.split()[-self.model.order :])])
            ending = self.model.score([""], recent)[0] + _PAUSE_ENDS_SENTENCE
            fresh, continued = ngram + ending, self.model.score(forms, recent)
            continues = bool(continued.max() > fresh.max())
            ngram = np.logaddexp(fresh, continued) - np.logaddexp(ending, 0)
        return np.maximum(ngram, _IMPOSSIBLE) - unknown * self.unknown_logprob, continues

    def word_features(self, texts: Sequence[str], context: str = "") -> tuple[list[str], dict[str, Array]]:
        """Each text as the n-gram model spells it, and the features that are sums over words."""
        places: dict[str, int] = defaultdict(count().__next__)
        lengths: list[int] = []

        def split(text: str) -> list[str]:
            """One text at a time, since thousands of lists held at once would set off the garbage collector."""
            words = (text.lower() if text.isupper() else text).split()
            lengths.append(len(words))
            return words

        in_order = np.fromiter(map(places.__getitem__, chain.from_iterable(map(split, texts))), np.int64)
        tokens, names = self._look_up(places), (*WORD_FEATURES, "repeats")
        by_token = np.zeros((len(tokens), len(names)))
        counts = np.fromiter(chain.from_iterable([token.counts for token in tokens]), np.float64)
        by_token[:, :-1] = counts.reshape(len(tokens), len(WORD_FEATURES))
        if context:
            earlier = f" {' '.join(normalised_words(context))} "
            by_token[:, -1] = [token.rarity if token.rarity and token.plain in earlier else 0.0 for token in tokens]
        sums = _sums_of_runs(by_token.take(in_order, axis=0), lengths)
        if self.model.tokenization is not Tokenization.WORDS:
            forms = (tokens[place].form for place in in_order.tolist())
            texts = [" ".join(islice(forms, length)) for length in lengths]
        return list(texts), dict(zip(names, sums.T, strict=True))

    def rare_tokens(self, tokens: Iterable[str]) -> list[str]:
        """Those that are distinct, rare and all letters."""
        distinct = [token for token in dict.fromkeys(tokens) if token.isalpha()]
        described = self._look_up([token.lower() for token in distinct])
        return [token for token, facts in zip(distinct, described, strict=True) if facts.rarity > _VERY_RARE]

    def warn_of_mismatch(self, texts: Iterable[str]) -> None:
        """Say so, once, if the model hardly knows the words of these texts. Many known words end the checks."""
        if self._is_fit_known:
            return
        distinct = {token.lower() for text in texts for token in text.split()[:200] if not token[0].isdigit()}
        tokens = self._look_up(distinct)
        words, unknown = (sum(token.counts[column] for token in tokens) for column in (0, 1))
        is_mismatch = words >= _MISMATCH_WORDS and unknown > _MISMATCH_SHARE * words
        self._is_fit_known = is_mismatch or words >= _SETTLING_WORDS
        if is_mismatch:
            message = (
                f"{unknown / words:.0%} of the input's different words are unknown to the n-gram model; "
                "is it a model of another language, or of other units? Give one that fits with `lm`"
            )
            warnings.warn(message, RescorerWarning, stacklevel=2)

    def _look_up(self, tokens: Iterable[str]) -> list[Token]:
        known = self._tokens  # replaced when full, never emptied, since other threads read it
        if new := [token for token in tokens if token not in known]:
            known.update(zip(new, self._describe(new), strict=True))
            if len(known) > _MOST_TOKENS_REMEMBERED:
                self._tokens = {}
        return [known[token] for token in tokens]

    def _describe(self, tokens: list[str]) -> Iterable[Token]:
        forms = tokens if self.model.tokenization is Tokenization.WORDS else list(map(self._known_form, tokens))
        split = [self.model.tokenize(form) for form in forms]
        words = list(chain.from_iterable(split))
        ids = self.model.word_ids(words)
        nonwords, spelling = np.zeros(len(words)), np.zeros(len(words))
        if self.lexicon is not None:
            spelled = np.array([word.replace("'", "").isalpha() for word in words], bool)
            stems = [word.removesuffix("'s") for word in words]
            known = (self.lexicon.flags(words) | self.lexicon.flags(stems)) & IS_A_WORD
            nonwords = (spelled & (known == 0)) * np.where(self.lexicon.listed(stems), _RARE_WORD, 1.0)
            by_length = _DIGIT_LOGPROB * np.array([len(word) for word in words])
            spelling = np.where(spelled, self.lexicon.spelling_logprobs(words), by_length) * (ids == 0)
        rarity = np.where(ids == 0, _MOST_RARITY, np.clip(_RARE_BELOW - self.unigrams[ids], 0, _MOST_RARITY))
        by_word = np.stack([np.ones(len(words)), ids == 0, nonwords, spelling, rarity], axis=1)
        by_token = _sums_of_runs(by_word, list(map(len, split)))
        if self.lexicon is not None and self.lexicon.is_english:
            by_token[:, WORD_FEATURES.index("nonwords")] += [bool(_CUT_CONTRACTION.fullmatch(each)) for each in tokens]
        for token, form, (*counts, rare) in zip(tokens, forms, by_token.tolist(), strict=True):
            yield Token(form, tuple(counts), f" {' '.join(normalised_words(token))} ", min(rare, _MOST_RARITY))

    def _known_form(self, token: str) -> str:
        """The token in a case that the model knows, and failing that without its punctuation."""
        for form in (token, token.lower(), token.upper(), token.capitalize()):
            if self.model.word_ids(self.model.tokenize(form)).all():
                return form
        parts = normalised_words(token)
        return token if parts == [token] else " ".join(map(self._known_form, parts))


def _sums_of_runs(rows: Array, sizes: Sequence[int]) -> Array:
    """The sum of each run of so many rows."""
    counts = np.array(sizes, np.int64)
    sums, filled = np.zeros((len(counts), rows.shape[1])), counts > 0
    sums[filled] = np.add.reduceat(rows, (counts.cumsum() - counts)[filled])
    return sums
