"""Trained networks and n-gram models mixed word by word."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, tee
from typing import Any, TypeAlias

import numpy as np

from rescorer.errors import InputError
from rescorer.kernels import Array
from rescorer.lm.continuation import NextLogprobs, Tokens
from rescorer.lm.mixture_weights import fit_mixture
from rescorer.lm.neural_base import Query
from rescorer.lm.ngram import NgramModel
from rescorer.lm.protocol import Scores
from rescorer.lm.vocabulary import UNKNOWN
from rescorer.lm.word_level import WordLevelModel

Member: TypeAlias = NgramModel | WordLevelModel


class Ensemble(WordLevelModel):
    """Each word's probability is the weighted mean of the members'.

    A member shares its unknown word's probability among the words that only the others know.
    """

    name, threads = "ensemble", None

    def __init__(self, members: Sequence[Member], weights: Sequence[float] | None = None) -> None:
        if not members or not all(isinstance(member, NgramModel | WordLevelModel) for member in members):
            raise InputError("an ensemble takes n-gram models and networks from NeuralModel.train")
        if len({member.tokenization for member in members}) > 1:
            raise InputError("the models of an ensemble must split text into the same kind of tokens")
        given = np.array([1.0] * len(members) if weights is None else weights, np.float64)
        if given.shape != (len(members),) or not (given >= 0).all() or not 0 < given.sum() < np.inf:
            raise InputError("give one weight for each model, none negative and not all zero")
        self.members, self.weights, self.tokenization = list(members), given / given.sum(), members[0].tokenization
        self.words = list(dict.fromkeys(chain.from_iterable(member.words for member in members)))
        self._member_ids = np.array([member.word_ids(self.words) for member in members])
        unknown = self._member_ids == UNKNOWN
        self._log_shares = -np.log(unknown.sum(axis=1, keepdims=True)) * unknown

    @classmethod
    def fit(cls, members: Sequence[Member], held_out: Iterable[str]) -> "Ensemble":
        """The mix with the lowest perplexity on sentences that no member was trained on."""
        ensemble = cls(members)
        queries = [] if isinstance(held_out, str) else [Query("", text, True) for text in held_out if text.strip()]
        if not queries:
            raise InputError("fitting weights needs a list of held-out sentences")
        ensemble.weights = fit_mixture(np.exp(np.hstack(list(ensemble._member_scores(queries, None)))))
        return ensemble

    def __reduce__(self) -> tuple[Any, ...]:
        return Ensemble, (self.members, self.weights.tolist())

    def after(self, prompt: str) -> NextLogprobs:
        steps = [member.after(prompt) for member in self.members]

        def logprobs(sequences: Sequence[Tokens]) -> Array:
            rows = [
                step([tuple(ids[list(tokens)].tolist()) for tokens in sequences])[:, ids] + shares
                for step, ids, shares in zip(steps, self._member_ids, self._log_shares, strict=True)
            ]
            return self._mix(np.array(rows))

        return logprobs

    def _token_scores(self, queries: Iterable[Query], threads: int | None) -> Iterator[Scores]:
        return map(self._mix, self._member_scores(queries, threads))

    def _member_scores(self, queries: Iterable[Query], threads: int | None) -> Iterator[Array]:
        """(members, tokens) for each text."""
        own, *copies = tee(queries, len(self.members) + 1)
        streams = [_scores(member, copy, threads) for member, copy in zip(self.members, copies, strict=True)]
        for query, *scores in zip(own, *streams, strict=True):
            ids = self.word_ids(self.tokenization.split(query.text))
            stacked = np.array(scores)
            stacked[:, : len(ids)] += self._log_shares[:, ids]
            yield stacked

    def _mix(self, logprobs: Array) -> Array:
        with np.errstate(divide="ignore"):
            return np.asarray(np.logaddexp.reduce(logprobs.T + np.log(self.weights), axis=-1).T)


def _scores(member: Member, queries: Iterable[Query], threads: int | None) -> Iterator[Scores]:
    if isinstance(member, WordLevelModel):
        return member._token_scores(queries, threads or member.threads)
    words = (member.word_scores(text, context, end=end) for context, text, end in queries)
    return (np.array([word.logprob for word in scored]) for scored in words)
