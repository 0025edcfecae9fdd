"""Rebuild other_languages.judges.bin, the judges of spelling under a model that is not English. Needs torch.

python -m recipes.other_languages --cache DIR

It reads these Debian packages: debian-handbook, fortunes-it, fortunes-pl, hunspell-fr-classical, hunspell-it and
hunspell-ru. German and Spanish are kept for measuring.
"""

import argparse
import random
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from recipes.foreign_text import divided, documents, with_typos
from recipes.networks import fit_judge
from recipes.remembered_scores import RememberedScores
from rescorer.judging.batch import Batch
from rescorer.judging.network import Judge, as_matrix, save_judges
from rescorer.judging.proposals import Proposals
from rescorer.kernels import Array
from rescorer.lexicon.dictionary import Dictionary
from rescorer.lexicon.language import language_of
from rescorer.lm.ngram import NgramModel
from rescorer.lm.protocol import LanguageModel
from rescorer.spelling import other_languages as foreign
from rescorer.spelling.first_pass import first_pass
from rescorer.spelling.judges import HARMFUL, RIGHT, STILL_WRONG
from rescorer.spelling.records import FAST, THOROUGH
from rescorer.text.words import normalised_words

SEED = 6
# The source of a model, its number of words, the source of the text to correct, and a Hunspell dictionary.
SETTINGS = (
    ("handbook/fr-FR", 100_000, "handbook/fr-FR", "fr"),
    ("handbook/it-IT", 60_000, "fortunes/it", "it_IT"),
    ("handbook/ru-RU", 60_000, "handbook/ru-RU", "ru_RU"),
    ("handbook/nb-NO", 120_000, "handbook/nb-NO", None),
    ("handbook/pt-BR", 20_000, "handbook/pt-BR", None),
    ("fortunes/it", 220_000, "fortunes/it", "it_IT"),
    ("fortunes/pl", 250_000, "fortunes/pl", None),
)
TEST_WORDS = 25_000
# Typos are made more often than writers make them, and count for less in proportion.
MADE_RATE, USUAL_RATE = 0.08, 0.015
ASKED = 200  # of each trial's doubtful edits


class Trial(NamedTuple):
    batch: Batch
    proposals: Proposals
    features: Array
    labels: Array


def fit_other_languages(share: Path, neural: LanguageModel) -> None:
    save_judges(foreign.JUDGES_FILE, fit_judges(list(trials(share)), neural))


def trials(share: Path) -> Iterator[Trial]:
    draw = random.Random(SEED)
    for number, (source, size, tested, hunspell) in enumerate(SETTINGS):
        model = NgramModel.train(divided(documents(share, source), size, TEST_WORDS)[0])
        sentences = divided(documents(share, tested), 0, TEST_WORDS)[1]
        step = (1, 8)[number % 2]  # as sentences, or as passages
        references = [" ".join(sentences[start : start + step]) for start in range(0, len(sentences), step)]
        texts = [with_typos(text, MADE_RATE, draw) for text in references]
        dictionaries = [None, Dictionary.load(share / "hunspell" / hunspell)] if hunspell else [None]
        yield from trials_of(model, texts, references, dictionaries)


def trials_of(
    model: NgramModel, texts: Sequence[str], references: Sequence[str], dictionaries: Iterable[Dictionary | None]
) -> Iterator[Trial]:
    language, half = language_of(model), len(texts) // 2
    for dictionary in dictionaries:
        for part, effort in ((slice(half), FAST), (slice(half, None), THOROUGH)):
            batch = Batch.of(texts[part])
            first = first_pass(language, batch, effort)
            proposals, features = foreign.described(batch, first, language.lexicon, dictionary)
            yield Trial(batch, proposals, as_matrix(features), _labels(batch.texts, references[part], proposals))


def _labels(texts: Sequence[str], references: Sequence[str], proposals: Proposals) -> Array:
    """A typo keeps the number of words, so an edit is compared with the reference at its own place."""
    labels, meant = [], [normalised_words(reference) for reference in references]
    for each in proposals.spelled(np.arange(len(proposals.rows)), texts):
        text = texts[each.text]
        first, old = len(normalised_words(text[: each.start])), normalised_words(text[each.start : each.end])
        own = meant[each.text][first : first + len(old)]
        is_right = not Levenshtein.distance(normalised_words(each.replacement), own)
        labels.append(HARMFUL if old == own else RIGHT if is_right else STILL_WRONG)
    return np.array(labels)


def fit_judges(given: Sequence[Trial], neural: LanguageModel, steps: int = 6000) -> dict[str, Judge]:
    def fitted(names: Sequence[str], features: Array, labels: Array, hidden: Sequence[int], steps: int) -> Judge:
        weights = np.where(labels == HARMFUL, 1.0, USUAL_RATE / MADE_RATE)
        attention = np.where(labels == HARMFUL, USUAL_RATE / MADE_RATE, 1.0)
        settings = {"hidden": hidden, "steps": steps, "decay": 0.2, "members": 3, "attention": attention, "seed": SEED}
        return fit_judge(names, features, labels, weights, **settings)

    features, labels = np.vstack([trial.features for trial in given]), np.concatenate([trial.labels for trial in given])
    first = fitted(foreign.FEATURES, features, labels, (32, 16), steps)
    second_features, second_labels = [], []
    for trial in given:
        rows = trial.proposals.rows
        rows["still_wrong"], rows["log_odds"] = first.logits(trial.features).T
        asked = foreign.doubtful(rows)[:ASKED]
        second_features.append(foreign.neural_features(trial.batch, trial.proposals.take(asked), neural, 1))
        second_labels.append(trial.labels[asked])
    second = fitted(
        foreign.NEURAL_FEATURES, np.vstack(second_features), np.concatenate(second_labels), (8,), steps // 4
    )
    return {"fast": first, "neural": second}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "--share", type=Path, default=Path("/usr/share"), help="where Debian's packages keep their data"
    )
    parser.add_argument("--cache", type=Path, required=True, help="a folder that keeps neural scores between runs")
    arguments = parser.parse_args()
    arguments.cache.mkdir(parents=True, exist_ok=True)
    fit_other_languages(arguments.share, RememberedScores(arguments.cache / "scores"))


if __name__ == "__main__":
    main()
