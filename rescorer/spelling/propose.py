"""The producer of edits by spelling and by sound."""

from rescorer.judging.batch import Batch
from rescorer.judging.proposals import Proposals
from rescorer.lm.protocol import LanguageModel
from rescorer.spelling.caution import caution
from rescorer.spelling.first_pass import FirstPass
from rescorer.spelling.gate import worth_asking
from rescorer.spelling.judges import first_judge, gate, verdicts_of
from rescorer.spelling.second_pass import SecondPass


def propose_spellings(batch: Batch, first: FirstPass, neural: LanguageModel | None, threads: int | None) -> Proposals:
    """The first pass's proposals with their odds, in which the neural model has a say where they are in doubt."""
    if not len(first.features):
        return first.proposals
    rows, logits = first.proposals.rows.copy(), first_judge().logits(first.features)
    if neural is not None:
        second = SecondPass(neural, batch.texts, first, logits, threads)
        logits = second.logits(worth_asking(gate(), rows, first.features, logits))
        rows["neural_gain"] = second.gains["neural_gain"]
    rows["still_wrong"], rows["log_odds"] = logits.T
    rows["ngram_gain"] = first.features["gain"]
    rows["caution"] = caution(rows, first.features, verdicts_of(logits).confidence_odds, batch.tokenized)
    return Proposals(rows, first.proposals.wordings)
