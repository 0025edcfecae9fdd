"""Correction accuracy on the documents that no fit has seen, beside other checkers. Run with PYTHONPATH=.

Prints error ratios, the stage that lost each remaining error, and calibration; --plot draws fixes against damage.
"""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from checkers import checkers
from error_stages import STAGES, lost_at, wrong_places
from rapidfuzz.distance import Levenshtein
from timing import argument_parser, print_table

from recipes.datasets import PAIR_LISTS, Record, held_out_part, read_pairs, read_set
from recipes.examples import sound_alike_sentences
from recipes.outcomes import outcome_of
from recipes.remembered_scores import RememberedScores
from rescorer import Correction, Corrector, apply_edits
from rescorer.spelling.judges import RIGHT
from rescorer.text.edits import overlap
from rescorer.text.words import normalised_words

ERROR_SETS = [f"spelling/{name}" for name in ("ewt_typos", "holbrook", "jfleg", "pep_typos", "wiki_realword")]
CLEAN_SETS = ["spelling/clean_cweb", "spelling/clean_pud"]
NATURAL, TECHNICAL, JARGON = "spelling/ewt_natural", "spelling/eip_typos", "spelling/jargon"
LEARNERS, CLEAN_WEB = "spelling/jfleg", "spelling/clean_cweb"
STRONG_RECOGNISERS = ("parakeet-parakeet-tdt-0.6b-v3", "groq-whisper-large-v3")
SOUND_ALIKES = "sound-alike sentences"
SPEECH_SETS = {
    "onebest/espnet100h-dev-other": "speech",
    "onebest/wav2vec2-librispeech-test-other-3spk": "speech",
    "onebest/earnings21-rev-espnet": None,
    "onebest/earnings21-microsoft": None,
    **dict.fromkeys(STRONG_RECOGNISERS, "speech"),
    SOUND_ALIKES: None,
}
MODES = ("two passes", "fast")
System = Callable[[str], list[str]]  # the corrected texts of a set

parser = argument_parser(__doc__)
parser.add_argument("--cache", type=Path, help="a file that keeps neural scores between runs")
parser.add_argument("--plot", type=Path, help="an image file")
scratch = tempfile.TemporaryDirectory()


@cache
def records(name: str) -> list[Record]:
    if name == SOUND_ALIKES:
        return [{"text": text, "reference": reference} for text, reference in sound_alike_sentences()[1]]
    if name in STRONG_RECOGNISERS:  # no judge of spelling has seen these two, though some have seen the recordings
        rows = read_set(arguments.data, "recordings/consultations")
        return [row | {"text": row["systems"][name]} for row in rows if name in row["systems"]]
    return held_out_part(arguments.data, name)


def corrector(mode: str, source: str | None = None) -> Corrector:
    return Corrector(fast=True, source=source) if mode == "fast" else Corrector(neural=NEURAL, source=source)


@cache
def results(mode: str, name: str) -> list[Correction]:
    return corrector(mode, SPEECH_SETS.get(name)).correct_batch(record["text"] for record in records(name))


def at_confidence(result: Correction, least: float) -> str:
    edits = []
    for edit in sorted(result.edits + result.rejected, key=lambda edit: -edit.confidence):
        if edit.confidence >= least and not any(overlap(edit, other) for other in edits):
            edits.append(edit)
    return apply_edits(result.original, edits)


def errors(texts: Sequence[str], rows: Sequence[Record]) -> int:
    return sum(
        Levenshtein.distance(normalised_words(t), normalised_words(row["reference"]))
        for t, row in zip(texts, rows, strict=True)
    )


def errors_left(system: System, names: Sequence[str]) -> float:
    """As a share of the input's. Each set counts as much as all of it would, though only a part is measured."""
    ratios = [
        errors(system(name), records(name)) / errors([r["text"] for r in records(name)], records(name))
        for name in names
    ]
    if len(names) == 1:
        return ratios[0]
    wholes = [read_set(arguments.data, name) for name in names]
    return float(np.average(ratios, weights=[errors([r["text"] for r in rows], rows) for rows in wholes]))


def damage(system: System, names: Sequence[str] = CLEAN_SETS) -> float:
    """Clean words changed per 1,000; case and punctuation count."""
    pairs = [(r["text"].split(), t.split()) for name in names for r, t in zip(records(name), system(name), strict=True)]
    return 1000 * sum(Levenshtein.distance(*pair) for pair in pairs) / sum(len(before) for before, _ in pairs)


def jargon_lost(system: System) -> float:
    """In per cent."""
    pairs = zip(records(JARGON), system(JARGON), strict=True)
    counts = [[normalised_words(side).count(row["word"]) for side in (row["text"], text)] for row, text in pairs]
    return 100 * sum(after < before for before, after in counts) / len(counts)


def listed_rows(systems: dict[str, System]) -> Iterator[list]:
    """The share left of the errors that stand in a pair list, from which edit costs were learned, and of the others."""
    listed = {(typed, meant) for name in PAIR_LISTS for typed, meant, _ in read_pairs(arguments.data, name)}
    for label, wanted in (("... errors that stand in a pair list", True), ("... errors that do not", False)):
        row = [label]
        for system in systems.values():
            tally = Counter()
            for name in ERROR_SETS:
                for record, text in zip(records(name), system(name), strict=True):
                    before, after, right = map(normalised_words, (record["text"], text, record["reference"]))
                    still = {place for _, _, first, stop in wrong_places(after, right) for place in range(first, stop)}
                    for start, end, first, stop in wrong_places(before, right):
                        if ((" ".join(before[start:end]), " ".join(right[first:stop])) in listed) == wanted:
                            tally[first == stop or not still.isdisjoint(range(first, stop))] += 1
            row.append(tally[True] / tally.total())
        yield row


def calibration_rows() -> Iterator[list]:
    for mode in MODES:
        for label, names in (("typed", [LEARNERS, TECHNICAL, CLEAN_WEB]), ("speech", list(SPEECH_SETS)[:-1])):
            judged = np.array([
                (edit.confidence, outcome(edit) == RIGHT)
                for name in names
                for record, result in zip(records(name), results(mode, name), strict=True)
                for outcome in [outcome_of(record["text"], record["reference"])]
                for edit in result.edits
            ])  # fmt: skip
            bins = np.digitize(judged[:, 0], [0.5, 0.7, 0.85, 0.95])
            cells = [judged[bins == number] for number in range(5)] + [judged]
            yield [
                f"{mode}, {label}",
                *(f"{own[:, 1].mean():.2f} of {len(own):,}" if len(own) else "" for own in cells),
            ]


def plot(systems: dict[str, System], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    for mode, colour in zip(MODES, ("#1a5fb4", "#e66100"), strict=True):
        levels = (0.1, 0.2, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95)
        curve = [
            lambda name, m=mode, least=least: [at_confidence(r, least) for r in results(m, name)] for least in levels
        ]
        points = [(damage(system), 100 * (1 - errors_left(system, ERROR_SETS))) for system in curve]
        axes.plot(*zip(*points, strict=True), ".-", color=colour, label=f"{mode}, by min_confidence")
        axes.plot(
            damage(systems[mode]),
            100 * (1 - errors_left(systems[mode], ERROR_SETS)),
            "*",
            color=colour,
            ms=12,
            label=f"{mode}, default",
        )
        for least, point in zip(levels[::2], points[::2], strict=True):
            axes.annotate(
                str(least),
                point,
                (-14, 4) if mode != "fast" else (3, -10),
                textcoords="offset points",
                size=8,
                color=colour,
            )
    for (name, system), marker in zip(list(systems.items())[len(MODES) :], "sD^vP", strict=False):
        point = damage(system), 100 * (1 - errors_left(system, ERROR_SETS))
        axes.plot(*point, marker, color="#555", label=name)
    axes.set_xscale("symlog", linthresh=0.1, linscale=0.3)
    axes.set(xlim=(0, 10), xlabel="clean words changed per 1,000", ylabel="errors removed, %", ylim=(0, 75))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower left", fontsize=8, ncols=3)
    figure.savefig(path, dpi=130)


def main() -> None:
    systems: dict[str, System] = {mode: lambda name, mode=mode: [r.text for r in results(mode, name)] for mode in MODES}
    for label, check in checkers().items():
        systems[label] = cache(lambda name, check=check: check([record["text"] for record in records(name)]))
    unseen = [
        ["errors left, learners (`jfleg`)", *(errors_left(system, [LEARNERS]) for system in systems.values())],
        ["errors left, technical (`eip_typos`)", *(errors_left(system, [TECHNICAL]) for system in systems.values())],
        ["clean words changed per 1,000 (`clean_cweb`)", *(damage(system, [CLEAN_WEB]) for system in systems.values())],
        ["unlisted right words changed, % (`jargon`)", *map(jargon_lost, systems.values())],
    ]
    print_table(["sources that no fit saw", *systems], unseen)
    sets = {"five error sets": ERROR_SETS} | {f"... `{Path(name).name}`": [name] for name in ERROR_SETS}
    rows = [[label, *(errors_left(system, names) for system in systems.values())] for label, names in sets.items()]
    rows += [*listed_rows(systems), ["`ewt_natural`", *(errors_left(system, [NATURAL]) for system in systems.values())]]
    print_table(["errors left", *systems], [*rows, ["clean words changed per 1,000", *map(damage, systems.values())]])
    speech = (
        [f"`{Path(name).name}`", source, *(f"{errors_left(systems[mode], [name]):.3f}" for mode in MODES)]
        for name, source in SPEECH_SETS.items()
    )
    print_table(["errors left", "`source`", *MODES], speech)
    stages = (
        [f"`{Path(name).name}`", *lost_at(corrector(MODES[0], SPEECH_SETS.get(name)), records(name))]
        for name in [*ERROR_SETS, NATURAL, *list(SPEECH_SETS)[:2]]
    )
    print_table(["word errors", *STAGES], stages)
    print_table(
        ["share right, by confidence", "below 0.5", "0.5 to 0.7", "0.7 to 0.85", "0.85 to 0.95", "above", "all"],
        calibration_rows(),
    )
    once = [text for name in ERROR_SETS for text in systems[MODES[0]](name)]
    again = sum(len(result.edits) for result in corrector(MODES[0]).correct_batch(once))
    rate = 1000 * again / sum(len(text.split()) for text in once)
    print(f"Correcting the corrected error sets makes {rate:.1f} edits per 1,000 words.")
    if arguments.plot:
        plot(systems, arguments.plot)


if __name__ == "__main__":
    arguments = parser.parse_args()
    NEURAL = RememberedScores(arguments.cache or Path(scratch.name, "scores"))
    main()
