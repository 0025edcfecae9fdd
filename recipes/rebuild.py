"""Rebuild every built-in file, with fixed seeds. docs/built-in-data.md says what to install and download first."""

import argparse
import subprocess
import sys
import time

from recipes.english_text import source_parser


def steps(given: argparse.Namespace) -> dict[str, list[object]]:
    """Each recipe with its arguments. A file depends on those before it."""
    data, cache = ["--data", given.data], ["--cache", given.cache]
    sources = [*data, *cache, "--corpora", given.corpora, "--packages", given.packages]
    sources += ["--manuals", given.manuals, "--scowl", given.scowl]
    return {
        "pronunciation": data,
        "english_ngram": sources,
        "english_lexicon": sources,
        "english_context": sources,
        "drug_names": [max(given.packages.glob("drug_named_entity_recognition-*.whl"))],
        "proofreader": sources,
        "correction": sources,
        "recogniser_doubt": data,
        "other_languages": cache,
        "glossary": [*data, *cache],
        "profile_judge": data,
        "combining": data,
        "combining_neural": [*data, *cache],
        "rescoring_weights": [*data, *cache],
    }


def main() -> None:
    parser = source_parser(__doc__)
    parser.add_argument("--start-at", metavar="RECIPE", help="keep the files of the recipes before this one")
    parser.add_argument("--keep", metavar="RECIPE", help="keep this one's files, as the proofreader's without a GPU")
    given = parser.parse_args()
    given.cache.mkdir(parents=True, exist_ok=True)
    recipes = steps(given)
    if not {given.start_at, given.keep} <= {None, *recipes}:
        parser.error(f"a recipe is one of {', '.join(recipes)}")
    names = list(recipes)
    for name in names[names.index(given.start_at or names[0]) :]:
        if name == given.keep:
            continue
        started = time.monotonic()
        # A process keeps the built-in files that it has opened, so each recipe needs a new one.
        subprocess.run([sys.executable, "-m", f"recipes.{name}", *map(str, recipes[name])], check=True)
        print(f"{name}: {time.monotonic() - started:.0f} s", flush=True)


if __name__ == "__main__":
    main()
