"""The producer of edits by spelling and by sound."""

import numpy as np

from rescorer.judging.batch import Batch
from rescorer.judging.proposals import Proposals
from rescorer.kernels import Array
from rescorer.lm.protocol import LanguageModel
from rescorer.lm.remembering import Remembering
from rescorer.spelling.caution import caution
from rescorer.spelling.first_pass import FirstPass
from rescorer.spelling.gate import worth_asking
from rescorer.spelling.judges import first_judge, gate, proofread_judge, verdicts_of
from rescorer.spelling.proofreading import hopeless_odds, proofread
from rescorer.spelling.second_pass import SecondPass

# The networks see an unlisted word only as odd pieces, so there the first judge keeps this share of the verdict.
_FIRST_SAY_ON_NON_WORDS = 0.2


def propose_spellings(batch: Batch, first: FirstPass, neural: LanguageModel | None, threads: int | None) -> Proposals:
    """The first pass's proposals with their odds, in which the networks have a say if there is a neural model."""
    if not len(first.features):
        return first.proposals
    logits, neural_gains = first_judge().logits(first.features), np.zeros(1)
    if neural is not None:
        memory = neural.views if isinstance(neural, Remembering) else None
        first = proofread(batch.texts, first, logits, threads, memory, hopeless_odds(first.features))
        logits, neural_gains = _with_networks(batch, first, neural, threads)
    rows = first.proposals.rows.copy()
    rows["neural_gain"] = neural_gains
    rows["still_wrong"], rows["log_odds"] = logits.T
    rows["ngram_gain"] = first.features["gain"]
    rows["caution"] = caution(rows, first.features, verdicts_of(logits).confidence_odds, batch.tokenized)
    return Proposals(rows, first.proposals.wordings)


def _with_networks(batch: Batch, read: FirstPass, neural: LanguageModel, threads: int | None) -> tuple[Array, Array]:
    """The logits and neural gains of proposals that have been proofread."""
    features, logits = read.features, proofread_judge().logits(read.features)
    second = SecondPass(neural, batch.texts, read, logits, threads)
    logits = second.logits(worth_asking(gate(), read.proposals.rows, features, logits))
    first = np.column_stack([features["first_futile"], features["first_right"]])
    say = _FIRST_SAY_ON_NON_WORDS * (1 - features["old_valid"][:, None])
    return logits + say * (first - logits), second.gains["neural_gain"]
