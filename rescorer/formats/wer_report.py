"""An evaluation for people: its tables and sentences, and all of them as text for a terminal."""

from collections.abc import Iterator, Sequence

from rescorer.errors import printable
from rescorer.evaluation.report import Comparison, Evaluation, RecordingScore, SystemScore


def text_report(evaluation: Evaluation, notes: Sequence[str], most_recordings: int) -> str:
    paragraphs = [
        _columns(score_rows(evaluation)),
        comparisons(evaluation),
        ranking_warnings(evaluation),
        [*_columns(term_rows(evaluation)), *term_errors(evaluation)],
        list(_recording_lines(evaluation, most_recordings)),
        *(_confusion_lines(system) for system in evaluation.systems if system.confusions),
        [*notes, signature(evaluation)],
    ]
    return "\n\n".join("\n".join(map(printable, lines)) for lines in paragraphs if lines) + "\n"


def _columns(rows: Sequence[Sequence[str]]) -> list[str]:
    rows = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows]


def _recording_lines(evaluation: Evaluation, most: int) -> Iterator[str]:
    recordings = recordings_worst_first(evaluation)
    if len(recordings) > 1 and most:
        rows = [["recording", "words", *(system.name for system in evaluation.systems)]]
        for scores in recordings[:most]:
            rows.append([scores[0].name, f"{scores[0].words:,}", *(f"{score.wer:.2%}" for score in scores)])
        yield from _columns(rows)
        if len(recordings) > most:
            yield f"These are the worst {most:,} of {len(recordings):,}; --recordings N lists more."


def _confusion_lines(system: SystemScore) -> list[str]:
    lines = [f"{count:7,}  {meant or '*'} -> {heard or '*'}" for meant, heard, count in system.confusions]
    return [f"Commonest confusions in {system.name} (reference -> hypothesis):", *lines]


def signature(evaluation: Evaluation) -> str:
    return f"{evaluation.utterances:,} utterance{'s' * (evaluation.utterances != 1)}; {evaluation.signature}"


def recordings_worst_first(evaluation: Evaluation) -> list[tuple[RecordingScore, ...]]:
    """For each recording, every system's score."""
    rows = zip(*(system.recordings for system in evaluation.systems), strict=True)
    return sorted(rows, key=lambda scores: -sum(score.wer for score in scores))


def score_rows(evaluation: Evaluation) -> list[list[str]]:
    rows = [["system", "WER", "95% interval", "CER", "SER", "words", "errors", "sub", "del", "ins", "oracle"]]
    for system in evaluation.systems:
        counts = (system.words, system.errors, system.substitutions, system.deletions, system.insertions)
        rows.append(
            [
                system.name,
                f"{system.wer:.2%}",
                f"{system.interval[0]:.2%} to {system.interval[1]:.2%}",
                f"{system.cer:.2%}",
                f"{system.sentence_error_rate:.2%}",
                *(f"{count:,}" for count in counts),
                "" if system.oracle_wer is None else f"{system.oracle_wer:.2%}",
            ]
        )
    return rows if any(row[-1] for row in rows[1:]) else [row[:-1] for row in rows]


def comparisons(evaluation: Evaluation) -> list[str]:
    def sentence(system: SystemScore, pair: Comparison) -> str:
        low, high = (f"{100 * end:+.2f}" for end in pair.interval)
        p_value = "p < 0.001" if pair.p_value < 0.001 else f"p = {pair.p_value:.3f}"
        return (
            f"{system.name} against {pair.baseline} ({pair.baseline_wer:.2%}): {100 * pair.difference:+.2f} points"
            f" ({low} to {high}), {p_value}, {'' if pair.significant else 'not '}significant;"
            f" words fixed {pair.fixed:,}, broken {pair.broken:,}"
        )

    return [sentence(system, pair) for system in evaluation.systems for pair in system.comparisons]


def ranking_warnings(evaluation: Evaluation) -> list[str]:
    lines = [
        f"With --normalizer {name}: " + ", ".join(f"{system} {wer:.2%}" for system, wer in rates.items())
        for name, rates in evaluation.other_rankings.items()
    ]
    return ["The ranking depends on the normalisation.", *lines] if lines else []


def term_rows(evaluation: Evaluation) -> list[list[str]]:
    rows = [["system", "term recall", "term precision", "said", "written", "right"]]
    for system in evaluation.systems:
        if terms := system.terms:
            shares = ["-" if share is None else f"{share:.2%}" for share in (terms.recall, terms.precision)]
            rows.append([system.name, *shares, *(f"{count:,}" for count in (terms.said, terms.written, terms.right))])
    return rows if len(rows) > 1 else []


def term_errors(evaluation: Evaluation) -> list[str]:
    return [
        f"{system.name} {verb}: " + ", ".join(f"{term} ({count:,})" for term, count in listed)
        for system in evaluation.systems
        if system.terms
        for verb, listed in (("missed", system.terms.missed), ("invented", system.terms.invented))
        if listed
    ]
