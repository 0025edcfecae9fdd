"""Neural scoring of 10-best lists beside minicons: speed, and the word error rate that each one's scores give.

Needs torch and minicons. Every system gets the same texts and the default ranking weights, without context.
`Rescorer` spends the model only on close rivals and near their differences, and its time includes the n-gram pass;
the other rows score all ten texts in full. minicons is slow, so times come from a few lists. `--wer-lists` compares
error rates on more, with our float32 standing in for minicons; the first table shows how closely those two agree.
"""

import random
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import torch
from timing import RESCORER, argument_parser, print_table, read_jsonl, time_call, time_command

import rescorer
from rescorer.lm.neural import DEFAULT_MODEL
from rescorer.lm.protocol import Scores, score_groups
from rescorer.rescoring.neural_pass import as_prose
from rescorer.rescoring.passes import default_passes
from rescorer.threads import thread_count


class Utterance(NamedTuple):
    reference: str
    hypotheses: list[dict[str, Any]]
    prose: list[str]  # the texts as the neural model gets them
    other_scores: Scores  # the weighted sum of every feature but the neural one


class Outcome(NamedTuple):
    best: list[str]
    scores: list[Scores] | None


System = Callable[[Sequence[Utterance], int], Outcome]


def prepare(records: Sequence[dict[str, Any]]) -> list[Utterance]:
    weights, utterances = default_passes("nbest").final, []
    ranked = rescorer.Rescorer(fast=True).rescore_batch([record["hypotheses"] for record in records])
    for record, results in zip(records, ranked, strict=True):
        scores = np.full(len(record["hypotheses"]), -np.inf)
        for result in results:
            scores[result.index] = sum(weights.get(name, 0) * value for name, value in result.features.items())
        prose = [as_prose(hypothesis["text"]) for hypothesis in record["hypotheses"]]
        utterances.append(Utterance(record["reference"], record["hypotheses"], prose, scores))
    return utterances


def choose(utterances: Sequence[Utterance], scores: list[Scores]) -> Outcome:
    weight = default_passes("nbest").final["neural"]
    pairs = zip(utterances, scores, strict=True)
    return Outcome([u.hypotheses[np.argmax(u.other_scores + weight * s)]["text"] for u, s in pairs], scores)


def ranking(utterances: Sequence[Utterance], threads: int, *, one_call: bool = True) -> Outcome:
    ranker, lists = _ranker(threads), [utterance.hypotheses for utterance in utterances]
    return Outcome(
        [results[0].text for results in (ranker.rescore_batch(lists) if one_call else map(ranker.rescore, lists))], None
    )


def whole_texts(precision: str, utterances: Sequence[Utterance], threads: int) -> Outcome:
    texts = [utterance.prose for utterance in utterances]
    return choose(utterances, score_groups(_model(precision), texts, end=False, threads=threads))


def minicons(precision: str, utterances: Sequence[Utterance], threads: int) -> Outcome:
    torch.set_num_threads(threads)
    score = partial(_peer(precision).sequence_score, reduction=lambda s: s.float().sum().item(), bos_token=True)
    return choose(utterances, [np.array(score(utterance.prose)) for utterance in utterances])


_ranker = cache(lambda threads: rescorer.Rescorer(threads=threads))
_model = cache(lambda precision: rescorer.NeuralModel.load(precision=precision))


@cache
def _peer(precision: str) -> Any:
    from minicons.scorer import IncrementalLMScorer

    return IncrementalLMScorer(DEFAULT_MODEL, "cpu", dtype=getattr(torch, precision))


OURS: dict[str, System] = {
    "Rescorer, one batch": ranking,
    "Rescorer, a call per list": partial(ranking, one_call=False),
    "whole texts, int8": partial(whole_texts, "int8"),
    "whole texts, float32": partial(whole_texts, "float32"),
}


def error_rate(utterances: Sequence[Utterance], best: Sequence[str]) -> str:
    return f"{100 * rescorer.wer([utterance.reference for utterance in utterances], best):.2f}"


def speed_rows(utterances: Sequence[Utterance], precision: str, threads: int) -> Iterator[Sequence[object]]:
    shortest = min(utterances, key=lambda utterance: len(utterance.reference))
    outcomes: list[Outcome] = []
    seconds = []
    for name, system in {f"minicons, {precision}": partial(minicons, precision), **OURS}.items():
        system([shortest], threads)
        timing = time_call(lambda system=system: outcomes.append(system(utterances, threads)))
        seconds.append(timing.cpu if threads == 1 else timing.wall)
        best, scores = outcomes[-1]
        gap = np.abs(np.concatenate(scores) - np.concatenate(outcomes[0].scores)).max() if scores else None
        speed = len(utterances) / seconds[-1]
        yield name, threads, len(utterances), speed, seconds[0] / seconds[-1], gap, error_rate(utterances, best)


def accuracy_rows(utterances: Sequence[Utterance]) -> Iterator[Sequence[object]]:
    yield "first pass", len(utterances), error_rate(utterances, [u.hypotheses[0]["text"] for u in utterances])
    for name in ("whole texts, float32", "whole texts, int8", "Rescorer, one batch"):
        yield name, len(utterances), error_rate(utterances, OURS[name](utterances, thread_count()).best)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--lists", type=int, default=24, help="lists to time; bfloat16 gets an eighth of them")
    parser.add_argument("--wer-lists", type=int, default=0, help="lists on which to compare error rates")
    parser.add_argument("--threads", type=int, nargs="*", default=sorted({1, thread_count()}))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    records = read_jsonl(arguments.data / "nbest" / "espnet100h-dev-other.jsonl")
    random.Random(0).shuffle(records)

    if arguments.threads:
        timed = prepare(records[: arguments.lists])
        samples = {"float32": timed, "bfloat16": timed[::8]}
        rows = (
            row
            for precision, sample in samples.items()
            for threads in arguments.threads
            for row in speed_rows(sample, precision, threads)
        )
        print_table(("system", "threads", "lists", "lists/s", "x minicons", "largest gap", "WER"), rows)
        timing = time_command([*RESCORER, "lm", "predict", "the festival of", "--neural", DEFAULT_MODEL], 2)
        print_table(("command", "seconds", "peak MB"), [("lm predict --neural", timing.wall, timing.peak_mb)])
    if arguments.wer_lists:
        print_table(("system", "lists", "WER"), accuracy_rows(prepare(records[: arguments.wer_lists])))


if __name__ == "__main__":
    main()
