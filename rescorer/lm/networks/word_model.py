"""A network trained on the user's text: scoring with it, saving it and loading it."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch

from rescorer.archive import load_archive, save_archive
from rescorer.errors import ModelError
from rescorer.files import PathArg
from rescorer.kernels import Array
from rescorer.lm.continuation import NextLogprobs, Tokens
from rescorer.lm.networks.recipe import WORD_NETWORK, Recipe
from rescorer.lm.networks.torch_runtime import device_named, torch_threads
from rescorer.lm.networks.word_network import State, WordNetwork
from rescorer.lm.neural_base import Query
from rescorer.lm.protocol import Scores
from rescorer.lm.tokenization import Tokenization
from rescorer.lm.vocabulary import END, MARKERS, START, UNKNOWN
from rescorer.lm.word_level import WordLevelModel

_VERSION = 1
_SORTED_TOGETHER, _SENTENCES_PER_BATCH, _STRETCH = 1024, 32, 32
_CONTEXT_TOKENS = 512


class WordModel(WordLevelModel):
    """From `NeuralModel.train`. `history` is the held-out perplexity after each epoch.

    The unknown word stands for as many words as the vocabulary has, and each gets its share. With the whole
    probability, a misspelling would outscore most real words.
    """

    def __init__(
        self, recipe: Recipe, words: Sequence[str], network: WordNetwork, history: Sequence[float], threads: int | None
    ) -> None:
        self.recipe, self.words, self.history, self.threads = recipe, words, list(history), threads
        self.name, self.tokenization, self._network = recipe.kind, Tokenization.named(recipe.tokens), network.eval()
        self._unknown_share = -math.log(len(words))
        self._file: tuple[str, int] | None = None

    @classmethod
    def read(cls, path: PathArg, device: str | None, threads: int | None, checksum: int | None = None) -> "WordModel":
        archive, place = load_archive(path, WORD_NETWORK, _VERSION), device_named(device)
        if checksum not in (None, archive.checksum):
            raise ModelError(f"{path}: the file has changed since the model was pickled")
        try:
            model = cls._assemble(archive.settings, archive.arrays, str(place), threads)
        except (ValueError, KeyError, TypeError, RuntimeError):
            raise ModelError(f"{path}: the file is damaged; copy or train it again") from None
        model._file = os.fspath(Path(path).expanduser().resolve()), archive.checksum
        return model

    def save(self, path: PathArg) -> None:
        """Write plain arrays, so that loading runs no code."""
        save_archive(path, WORD_NETWORK, _VERSION, *self._contents())
        if (saved := Path(path).expanduser().resolve()).is_file() and saved.suffix.lower() != ".gz":
            self._file = os.fspath(saved), load_archive(saved, WORD_NETWORK, _VERSION).checksum

    def __reduce__(self) -> tuple[Any, ...]:
        device = str(self._network.bias.device)
        if self._file is None:
            return WordModel._assemble, (*self._contents(), device, self.threads)
        return WordModel.read, (self._file[0], device, self.threads, self._file[1])

    def after(self, prompt: str) -> NextLogprobs:
        rows: dict[Tokens, int] = {}
        state: State = None

        def logprobs(sequences: Sequence[Tokens]) -> Array:
            nonlocal rows, state
            tokens = [[sequence[-1]] if sequence else self._opening(prompt) for sequence in sequences]
            with torch.inference_mode(), torch_threads(self.threads):
                state = state and tuple(part[:, [rows[sequence[:-1]] for sequence in sequences]] for part in state)
                features, state = self._network(torch.tensor(tokens, device=self._network.bias.device), state)
                rows = {sequence: row for row, sequence in enumerate(sequences)}
                following = self._network.logits(features[:, -1]).log_softmax(1).cpu().double().numpy()
            following[:, UNKNOWN] += self._unknown_share
            return following

        return logprobs

    def _token_scores(self, queries: Iterable[Query], threads: int | None) -> Iterator[Scores]:
        waiting = iter(queries)
        while some := list(islice(waiting, _SORTED_TOGETHER)):
            openings = [self._opening(query.context) for query in some]
            sentences = [
                np.array(opening + self.word_ids(self.tokenization.split(text)) + [END] * end)
                for opening, (_, text, end) in zip(openings, some, strict=True)
            ]
            order = sorted(range(len(some)), key=lambda index: len(sentences[index]))
            answers: dict[int, Scores] = {}
            for begin in range(0, len(order), _SENTENCES_PER_BATCH):
                batch = order[begin : begin + _SENTENCES_PER_BATCH]
                unscored = [len(openings[index]) - 1 for index in batch]
                with torch.inference_mode(), torch_threads(threads):
                    stretches = self._network.losses([sentences[index] for index in batch], unscored, _STRETCH)
                    losses = np.hstack([np.empty((len(batch), 0)), *(part.cpu().numpy() for part in stretches)])
                for index, skipped, row in zip(batch, unscored, losses, strict=True):
                    scored = sentences[index][skipped + 1 :]
                    answers[index] = self._unknown_share * (scored == UNKNOWN) - row[skipped : skipped + len(scored)]
            yield from (answers[index] for index in range(len(some)))

    def _opening(self, context: str) -> list[int]:
        return [START, *self.word_ids(self.tokenization.split(context)[-_CONTEXT_TOKENS:])]

    def _contents(self) -> tuple[dict[str, Any], dict[str, Array]]:
        settings = {"recipe": asdict(self.recipe), "words": list(self.words), "history": self.history}
        return settings, {name: tensor.cpu().numpy() for name, tensor in self._network.state_dict().items()}

    @staticmethod
    def _assemble(
        settings: Mapping[str, Any], arrays: Mapping[str, Array], device: str, threads: int | None
    ) -> "WordModel":
        recipe, words = Recipe(**settings["recipe"]), [str(word) for word in settings["words"]]
        if words[: len(MARKERS)] != list(MARKERS) or not all(np.isfinite(array).all() for array in arrays.values()):
            raise ValueError("no markers, or weights that are not numbers")
        with torch.device("meta"):  # takes no memory until the arrays prove to have the sizes that the recipe claims
            network = WordNetwork(recipe, len(words))
        tensors = {name: torch.tensor(array, dtype=torch.float32) for name, array in arrays.items()}
        network.load_state_dict(tensors, assign=True)
        return WordModel(recipe, words, network.to(device_named(device)), settings["history"], threads)
