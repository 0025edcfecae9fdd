"""Filling templates: the language models choose among alternatives and find words for gaps."""

import re
from collections.abc import Sequence
from itertools import islice, product, takewhile

import numpy as np

from rescorer.errors import InputError
from rescorer.files import PathArg
from rescorer.kernels import Array, kernel
from rescorer.lattice.graph import Lattice
from rescorer.lm.generation import highest, predict
from rescorer.lm.lookup import NgramTables, advance
from rescorer.lm.neural import NeuralModel, NeuralOption, neural_for
from rescorer.lm.ngram import NgramModel, ngram_for
from rescorer.lm.protocol import LanguageModel, can_leave_open, score_groups
from rescorer.lm.tokenization import Tokenization
from rescorer.lm.vocabulary import END, MARKERS, UNKNOWN
from rescorer.rescoring.hypotheses import Hypothesis
from rescorer.rescoring.template_syntax import Option, Slot, parse_template
from rescorer.text.casing import match_case

NEURAL_SHARE = 0.8  # of the score; the n-gram model has the rest
_UNKNOWN_WORD = -5.0  # the unknown word stands for many, so no one of them is as likely as it
_WORDS_PER_GAP = 16  # from each model
_READINGS = 3  # of the text on each side of a gap
_SENTENCE_ENDS = re.compile(r"(^|[.!?]\s)\W*$").search
_RIVALS = 16  # whole texts that each kind of search adds to the final ranking
_SLOTS_BEFORE, _SLOTS_AFTER = 24, 8  # what the neural model sees of a long template at one choice

Choice = tuple[int, ...]  # an option for each slot


def fill_template(
    template: str,
    *,
    count: int = 5,
    context: str | None = None,
    fast: bool = False,
    lm: NgramModel | PathArg | None = None,
    neural: NeuralOption = None,
    threads: int | None = None,
) -> list[Hypothesis]:
    """The best ways to complete a text such as "{Heavy|Big} rainfall" or "the festival of ___", best first."""
    if count < 1:
        raise InputError(f"count must be at least 1, not {count}")
    slots, ngram, model = parse_template(template), ngram_for(lm), neural_for(neural, fast, threads)
    return _Filler(slots, ngram, model, context=context or "", threads=threads, count=count).rank(count)


class _Filler:
    def __init__(
        self,
        slots: list[Slot],
        ngram: NgramModel,
        neural: LanguageModel | None,
        *,
        context: str,
        threads: int | None,
        count: int,
    ) -> None:
        self.ngram, self.neural, self.context, self.threads = ngram, neural, context, threads
        self.spaces = [slot.space for slot in slots]
        # A template is often a fragment, so its end counts only where it decides the last word.
        last = next((slot.options for slot in reversed(slots) if slot.options != (("",),)), (("",),))
        self.end = len(last) > 1 or len(last[0]) > 1
        self.options: list[list[str]] = []
        for place, slot in enumerate(slots):
            written = []
            for option in slot.options:
                if len(option) == 1:
                    written.append(option[0])
                else:
                    following = slots[place + 1 : place + 1 + _SLOTS_AFTER]
                    words = self._gap_words(option, slot.space, following, max(count, _WORDS_PER_GAP))
                    written += [word.join(option) for word in words]
            self.options.append(list(dict.fromkeys(written)))

    def _lattice(self) -> Lattice:
        starts = np.repeat(np.arange(len(self.options)), [len(options) for options in self.options])
        return Lattice.from_arcs(starts, starts + 1, [option for options in self.options for option in options])

    def rank(self, count: int) -> list[Hypothesis]:
        choices = self._first_pass(max(count, _RIVALS), self.end)
        if self.neural is not None and len(choices) >= _RIVALS:
            choices += self._improved(self.neural, choices[0], max(count, _RIVALS))
        texts = list(dict.fromkeys(map(self._text, choices)))
        features, scores = self._scores(texts, self.context, self.end)
        shares = np.exp(scores - np.logaddexp.reduce(scores)) if np.isfinite(scores).any() else np.zeros(len(texts))
        return [
            Hypothesis(texts[i], float(scores[i]), {k: float(v[i]) for k, v in features.items()}, float(shares[i]))
            for i in np.argsort(-scores, kind="stable")[:count]
        ]

    def _first_pass(self, count: int, end: bool) -> list[Choice]:
        search = self._lattice().search(self.ngram, {"unknown": _UNKNOWN_WORD}, context=self.context, end=end)
        firsts = np.cumsum([0, *map(len, self.options)])[:-1]
        found = [tuple((np.array(path.arcs, int) - firsts).tolist()) for path in search.best(count)]
        return found or [(0,) * len(self.options)]

    def _improved(self, neural: LanguageModel, start: Choice, count: int) -> list[Choice]:
        """Settle one slot at a time with both models. Returns the result and its closest runners-up."""
        best, runners_up = list(start), []
        for place, options in enumerate(self.options):
            if len(options) == 1:
                continue
            begin, stop = max(place - _SLOTS_BEFORE, 0), place + 1 + _SLOTS_AFTER
            stop = stop if can_leave_open(neural) else len(best)
            texts = [
                self._text([*best[begin:place], option, *best[place + 1 : stop]], begin)
                for option in range(len(options))
            ]
            _, scores = self._scores(texts, "" if begin else self.context, self.end and stop >= len(best))
            best[place] = int(scores.argmax())
            with np.errstate(invalid="ignore"):
                margins = np.nan_to_num(scores.max() - scores, nan=np.inf)
            runners_up += [(margins[option], place, option) for option in range(len(options)) if option != best[place]]
        near = [(*best[:place], option, *best[place + 1 :]) for _, place, option in sorted(runners_up)[:count]]
        return [tuple(best), *near]

    def _scores(self, texts: list[str], context: str, end: bool) -> tuple[dict[str, Array], Array]:
        unknown = [np.count_nonzero(self.ngram.word_ids(self.ngram.tokenize(text)) == UNKNOWN) for text in texts]
        features = {"ngram": self.ngram.score(texts, context, end=end), "unknown": np.array(unknown)}
        scores = features["ngram"] + _UNKNOWN_WORD * features["unknown"]
        if self.neural is not None:
            [features["neural"]] = score_groups(self.neural, [texts], [context or None], end=end, threads=self.threads)
            scores = NEURAL_SHARE * features["neural"] + (1 - NEURAL_SHARE) * scores
        return features, scores

    def _text(self, choice: Sequence[int], first: int = 0) -> str:
        """An empty option takes its space with it."""
        text = self.spaces[0] if self.spaces and not first else ""
        for place, option in enumerate(choice, first):
            written = self.options[place][option]
            closes = len(self.options[place]) > 1 and not written.strip(",.;:!?")
            text += written if closes or not text.strip() else self.spaces[place] + written
        return text

    def _gap_words(self, around: Option, space: str, following: list[Slot], count: int) -> list[str]:
        """The words that fit best between a few readings of what stands on either side."""
        ngram, begin = self.ngram, max(len(self.options) - _SLOTS_BEFORE, 0)
        choices = self._first_pass(_READINGS, end=False) if self.options else [()]
        lefts = [f"{self.context} {self._text(choice[begin:], begin)}{space}{around[0]}".lstrip() for choice in choices]
        known = list(takewhile(lambda slot: any(len(option) == 1 for option in slot.options), following))
        readings = product(*([slot.space + option[0] for option in slot.options if len(option) == 1] for slot in known))
        rights = [around[1] + "".join(reading) for reading in islice(readings, _READINGS)]
        ending = [END] if self.end and len(known) == len(following) else []

        words = _words_between(ngram, lefts, rights, ending, count)
        if ngram.tokenization is Tokenization.WORDS:
            opens_sentence = _SENTENCE_ENDS(lefts[0]) is not None
            words = [match_case(word, "Word" if opens_sentence else "word") for word in words]
        if isinstance(self.neural, NeuralModel):
            words += reversed(self.neural.words_between(lefts[0], rights[0], count))  # the likeliest casing stays
        if not words:
            raise InputError("the language model has no word to put in a gap")
        return list({word.lower(): word for word in words}.values())


def _words_between(ngram: NgramModel, lefts: list[str], rights: list[str], ending: list[int], count: int) -> list[str]:
    if ngram.tokenization is Tokenization.CHARACTERS:
        return [guess.word for guess in predict(ngram, lefts[0], count)]
    fits = np.full(len(ngram.words), -np.inf)
    afters = {(*ngram.word_ids(ngram.tokenize(right)).tolist(), *ending)[: ngram.order - 1] for right in rights}
    for state, after in product(set(map(ngram.state_after, lefts)), afters):
        _fit_of_every_word(ngram.tables, state, np.array(after, np.int64), fits)
    return [ngram.words[len(MARKERS) + word] for word in highest(fits[len(MARKERS) :], count)]


@kernel
def _fit_of_every_word(tables: NgramTables, state: int, following: Array, scores: Array) -> None:
    """Raise each word's score to the log probability of it and the `following` words after `state`, if higher."""
    for word in range(len(scores)):
        total, after = advance(tables, state, word)
        for other in following:
            logprob, after = advance(tables, after, other)
            total += logprob
        scores[word] = max(scores[word], total)
