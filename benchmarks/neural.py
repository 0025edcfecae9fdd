"""Neural scoring of 10-best lists beside minicons: speed, and the word error rate that each one's scores give.

Needs torch and minicons. minicons is slow, so all systems are timed on a few lists. `--wer-lists` compares error rates
on more, with rescorer's float32 standing in for minicons; the first table shows how closely those two agree.
"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from minicons.scorer import IncrementalLMScorer
from timing import RESCORER, argument_parser, print_table, read_jsonl, time_call, time_command

import rescorer
from rescorer.lm.neural import DEFAULT_MODEL
from rescorer.lm.protocol import Scores, score_groups
from rescorer.threads import thread_count

LM_WEIGHT, WORD_BONUS = 0.4, 1.0

Record = dict[str, Any]
Scorer = Callable[[list[list[str]], int], list[Scores]]


def ours(precision: str, *, one_call: bool) -> Scorer:
    model = rescorer.NeuralModel.load(precision=precision)

    def score(lists: list[list[str]], threads: int) -> list[Scores]:
        calls = [lists] if one_call else [[texts] for texts in lists]
        return [scores for groups in calls for scores in score_groups(model, groups, end=False, threads=threads)]

    return score


def minicons(precision: str) -> Scorer:
    scorer = IncrementalLMScorer(DEFAULT_MODEL, "cpu", dtype=getattr(torch, precision))

    def score(lists: list[list[str]], threads: int) -> list[Scores]:
        torch.set_num_threads(threads)
        total = partial(scorer.sequence_score, reduction=lambda scores: scores.float().sum().item(), bos_token=True)
        return [np.array(total(texts)) for texts in lists]

    return score


def lists_of(records: Sequence[Record]) -> list[list[str]]:
    return [[hypothesis["text"].lower() for hypothesis in record["hypotheses"]] for record in records]


def error_rate(records: Sequence[Record], lm_scores: Sequence[Scores]) -> str:
    best = []
    for record, scores in zip(records, lm_scores, strict=True):
        own = [h["score"] + WORD_BONUS * len(h["text"].split()) for h in record["hypotheses"]]
        best.append(record["hypotheses"][np.argmax(own + LM_WEIGHT * scores)]["text"])
    return f"{100 * rescorer.wer([record['reference'] for record in records], best):.2f}"


def speed_rows(records: Sequence[Record], threads: int, scorers: dict[str, Scorer]) -> Iterator[Sequence[object]]:
    lists, seconds, scores = lists_of(records), {}, {}
    for name, scorer in scorers.items():
        scorer([lists[0][:2]], threads)
        timing = time_call(lambda name=name: scores.update({name: scorers[name](lists, threads)}))
        seconds[name] = timing.cpu if threads == 1 else timing.wall
    for name, taken in seconds.items():
        gap = np.abs(np.concatenate(scores[name]) - np.concatenate(scores["minicons float32"]))
        ratios = (seconds[f"minicons {precision}"] / taken for precision in ("float32", "bfloat16"))
        yield name, threads, len(lists) / taken, *ratios, gap.mean(), gap.max(), error_rate(records, scores[name])


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--lists", type=int, default=12, help="lists to time")
    parser.add_argument("--wer-lists", type=int, default=0, help="lists on which to compare int8 with float32")
    parser.add_argument("--threads", type=int, nargs="*", default=sorted({1, thread_count()}))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    records = read_jsonl(arguments.data / "nbest" / "espnet100h-dev-other.jsonl")

    def sample(count: int) -> list[Record]:
        return [records[index] for index in np.linspace(0, len(records) - 1, min(count, len(records)), dtype=int)]

    scorers = {
        "int8, one call": ours("int8", one_call=True),
        "int8, a call per list": ours("int8", one_call=False),
        "float32, one call": ours("float32", one_call=True),
    }
    if arguments.threads:
        scorers |= {f"minicons {precision}": minicons(precision) for precision in ("float32", "bfloat16")}
        header = ("scorer", "threads", "lists/s", "x minicons float32", "x bfloat16", "mean gap", "largest gap", "WER")
        rows = (row for threads in arguments.threads for row in speed_rows(sample(arguments.lists), threads, scorers))
        print_table(header, rows)
        timing = time_command([*RESCORER, "lm", "predict", "the festival of", "--neural", DEFAULT_MODEL], 2)
        print_table(("command", "seconds", "peak MB"), [("lm predict", timing.wall, timing.peak_mb)])
    if chosen := sample(arguments.wer_lists):
        lists = lists_of(chosen)
        scores = {"no language model": [np.zeros(len(texts)) for texts in lists]}
        scores |= {name: scorers[f"{name}, one call"](lists, thread_count()) for name in ("int8", "float32")}
        print_table(
            ("scores", "lists", "WER"), [(name, len(lists), error_rate(chosen, s)) for name, s in scores.items()]
        )


if __name__ == "__main__":
    main()
