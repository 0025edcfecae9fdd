"""Fit every shipped weight, with fixed seeds, on the documents that `datasets` does not hold out.

python -m recipes.fit_weights --data DIR --corpora DIR --wheels DIR --cache DIR
"""

import argparse
from pathlib import Path

from recipes import combining, combining_neural, profile_judge
from recipes.correction import fit_correction
from recipes.english_text import Sources, add_source_options, held_out_prose
from recipes.examples import example_groups
from recipes.glossary import fit_glossary
from recipes.remembered_scores import RememberedScores
from recipes.rescoring_weights import fit_rescoring

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of development data")
    parser.add_argument("--cache", type=Path, required=True, help="a folder that keeps neural scores between runs")
    add_source_options(parser)
    arguments = parser.parse_args()
    arguments.cache.mkdir(parents=True, exist_ok=True)
    prose = held_out_prose(Sources(arguments.corpora, arguments.wheels, arguments.manuals))
    groups = list(example_groups(arguments.data, prose, arguments.corpora))
    neural = RememberedScores(arguments.cache / "scores")
    fit_correction(groups, neural)
    fit_glossary(arguments.data, neural)
    profile_judge.main(arguments.data)
    combining.main(arguments.data)
    combining_neural.main(arguments.data, arguments.cache)
    fit_rescoring(arguments.data, arguments.cache)
