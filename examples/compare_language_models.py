"""Train every estimator and every small network on one text, and plot perplexity against WER after rescoring.

    python examples/compare_language_models.py [--text FILE --nbest FILE] [--plot FILE]

By default the text is Python's language reference, and a simulated recogniser confuses words that are spelled alike.
For real results give sentences of your field, and JSON Lines records with `reference` and scored `hypotheses`.

Needs: torch, matplotlib
"""

import argparse
import difflib
import json
import re
import tempfile
from functools import cache
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np
from matplotlib.figure import Figure

import rescorer
from rescorer.lm.training_options import SMOOTHINGS

NETWORKS = ("feed-forward", "rnn", "gru", "lstm")
SMALL_AND_QUICK = {"size": 64, "epochs": 4, "learning_rate": 0.01}
LM_WEIGHTS = (0.0, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1.0)


def language_reference() -> list[str]:
    sentences = re.split(r"[.:]\s", " ".join(" ".join(topics.values()).lower().split()))
    words = (re.findall("[a-z]+", sentence) for sentence in sentences if not re.search(r"[=|>]", sentence))
    return sorted({" ".join(sentence) for sentence in words if 5 <= len(sentence) <= 30})


def simulated_lists(references: list[str], vocabulary: list[str], random: np.random.Generator) -> list[dict]:
    """The ten best of many noisy readings, where each word has a few rivals and each rival a random score."""

    @cache
    def rivals(word: str) -> list[str]:
        near = [other for other in vocabulary if other != word and other[0] == word[0]]
        return [word, *difflib.get_close_matches(word, near, 2, 0.5)]

    records = []
    for reference in references:
        best = [("", 0.0)]
        for word in reference.split():
            scored = [(rival, random.normal(-2.0 * (rival != word))) for rival in rivals(word)]
            longer = [(f"{text} {rival}", total + score) for text, total in best for rival, score in scored]
            best = sorted(longer, key=lambda reading: -reading[1])[:10]
        records.append({"reference": reference, "hypotheses": [{"text": text, "score": s} for text, s in best]})
    return records


def error_rates(model, records: list[dict]) -> list[float]:
    """For each LM weight, the WER of the hypotheses that come first."""
    texts = [[hypothesis["text"] for hypothesis in record["hypotheses"]] for record in records]
    scores = model.score([text for rivals in texts for text in rivals]).clip(min=-1e6)
    chosen: dict[float, list[str]] = {weight: [] for weight in LM_WEIGHTS}
    for record, rivals, lm in zip(records, texts, np.split(scores, np.cumsum([*map(len, texts)])[:-1]), strict=True):
        first_pass = [hypothesis["score"] for hypothesis in record["hypotheses"]]
        for weight in LM_WEIGHTS:
            chosen[weight].append(rivals[np.argmax(first_pass + weight * lm)])
    return [100 * rescorer.wer([record["reference"] for record in records], best) for best in chosen.values()]


def train_all(training: list[str], held_out: list[str]) -> dict:
    models = {}
    for name in SMOOTHINGS:
        fitted = {"held_out": held_out} if name == "interpolated" else {}
        models[name] = rescorer.NgramModel.train(training, order=3, smoothing=name, **fitted)
    for name in NETWORKS:
        models[name] = rescorer.NeuralModel.train(training, name, held_out=held_out, **SMALL_AND_QUICK)
    models["kneser-ney + lstm"] = rescorer.Ensemble.fit([models["kneser-ney"], models["lstm"]], held_out)
    return models


def plot(results: dict[str, tuple[float, float]], first_pass: float, path: Path) -> None:
    figure = Figure(figsize=(9, 5.5), layout="constrained")
    axes = figure.subplots()
    axes.axhline(first_pass, color="black", linewidth=1, label="no language model")
    for number, (name, (perplexity, wer)) in enumerate(results.items()):
        colour = f"C{number}"
        if np.isfinite(perplexity):
            axes.plot(perplexity, wer, "o" if name in SMOOTHINGS else "^", color=colour, markersize=8, label=name)
        else:
            axes.axhline(wer, color=colour, linestyle=":", label=f"{name} (no finite perplexity)")
    axes.set(xscale="log", xlabel="Perplexity of known words", ylabel="WER after rescoring (%)")
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--text", type=Path, help="one sentence a line")
    parser.add_argument("--nbest", type=Path, help="N-best lists with references, as JSON Lines")
    parser.add_argument("--plot", type=Path, help="where to save the picture (default: a temporary folder)")
    arguments = parser.parse_args()

    random = np.random.default_rng(0)
    lines = arguments.text.read_text("utf-8-sig").splitlines() if arguments.text else language_reference()
    random.shuffle(lines)
    part = min(len(lines) // 10, 1000)
    held_out, spoken, training = lines[:part], lines[part : 3 * part], lines[3 * part :]
    if arguments.nbest:
        records = [json.loads(line) for line in arguments.nbest.read_text("utf-8-sig").splitlines() if line.strip()]
    else:
        records = simulated_lists(spoken, sorted(set(" ".join(training).split())), random)
    tuning, testing = records[: len(records) // 3], records[len(records) // 3 :]

    results = {}
    print(f"{'model':24}{'perplexity':>12}{'WER':>8}")
    for name, model in train_all(training, held_out).items():
        rates, references = error_rates(model, testing), [record["reference"] for record in testing]
        perplexity = np.nan if name == "stupid-backoff" else model.perplexity(references).known_perplexity
        results[name] = perplexity, rates[np.argmin(error_rates(model, tuning))]
        print(f"{name:24}{perplexity:12.1f}{results[name][1]:8.2f}")
    print(f"{'no language model':36}{rates[0]:8.2f}")
    path = arguments.plot or Path(tempfile.mkdtemp()) / "perplexity-and-wer.png"
    plot(results, rates[0], path)
    print(f"The plot is in {path}")


if __name__ == "__main__":
    main()
