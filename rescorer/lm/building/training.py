"""Training an n-gram model with a chosen estimator."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

from rescorer.errors import InputError, RescorerWarning
from rescorer.kernels import Array
from rescorer.lm.building import estimators
from rescorer.lm.building.corpus import MAX_HELD_OUT_LINES, Corpus, set_aside
from rescorer.lm.building.estimation import estimate
from rescorer.lm.building.interpolation import fit_order_weights
from rescorer.lm.building.spool import Spool
from rescorer.lm.layout import LevelSize, open_tables
from rescorer.lm.tokenization import Tokenization, filled_lines
from rescorer.lm.training_options import TrainingOptions
from rescorer.lm.vocabulary import END, MARKERS, START, Vocabulary

_WORKING_BYTES = 350 << 20  # for the interpreter, the vocabulary and the parts in hand


def train(
    lines: Iterable[str], held_out: Iterable[str] | None, options: TrainingOptions
) -> tuple[Vocabulary, Array, list[LevelSize]]:
    # Only half of what is left is used, since freed memory does not all go back to the system.
    with Spool(max((options.memory_bytes - _WORKING_BYTES) / 2, options.memory_bytes / 32), options.temp_dir) as spool:
        corpus = Corpus(Tokenization.named(options.tokens), spool)
        if options.smoothing == "interpolated":
            estimator = _read_and_fit_weights(corpus, lines, held_out, options, spool)
        elif held_out is not None:
            raise InputError("held-out text is used only by interpolated smoothing")
        else:
            corpus.add(lines)
            estimator = _estimator(options)
        return estimate(corpus, estimator, options, spool)


def _estimator(options: TrainingOptions) -> estimators.Estimator:
    return {
        "kneser-ney": estimators.Discounting(True, True, None),
        "plain-kneser-ney": estimators.Discounting(True, False, options.discount),
        "absolute-discounting": estimators.Discounting(False, False, options.discount),
        "witten-bell": estimators.WittenBell(),
        "good-turing": estimators.Katz(),
        "add-k": estimators.AddK(options.k or 0.1),
        "laplace": estimators.AddK(1),
        "maximum-likelihood": estimators.Estimator(),
        "stupid-backoff": estimators.StupidBackoff(),
    }[options.smoothing]


def _read_and_fit_weights(
    corpus: Corpus, lines: Iterable[str], held_out: Iterable[str] | None, options: TrainingOptions, spool: Spool
) -> estimators.Estimator:
    """Lines that were set aside for fitting join the corpus afterwards."""
    held = [] if held_out is None else list(islice(filled_lines(held_out), MAX_HELD_OUT_LINES))
    corpus.add(set_aside(lines, held) if held_out is None else lines)
    unpruned = replace(options, min_count=options.min_count_by_order[:1] + [1] * (options.order - 1), bits=None)
    vocabulary, cells, sizes = estimate(corpus, estimators.Estimator(), unpruned, spool)
    sentences = [words for words in map(corpus.tokenization.split, held) if words]
    if not sentences:
        warnings.warn("there is no held-out text to fit to, so each order gets half", RescorerWarning, stacklevel=2)
    ids = vocabulary.ids(word for words in sentences for word in (MARKERS[START], *words, MARKERS[END]))
    weights = fit_order_weights(open_tables(cells, sizes), ids)
    if held_out is None:
        corpus.add(held)
    return estimators.Interpolated(weights)
