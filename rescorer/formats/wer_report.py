"""An evaluation for people: as text for a terminal, and as one HTML page."""

from collections.abc import Iterator, Sequence

from rescorer.evaluation.alignment import Alignment
from rescorer.evaluation.report import Comparison, Evaluation, SystemScore
from rescorer.formats.page import PAGE_END, as_html, page_start

_STYLE = """
.scroll { overflow-x: auto; } table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .25rem .6rem; text-align: right; border-bottom: 1px solid var(--rule); white-space: nowrap; }
th:first-child, td:first-child { text-align: left; } th { color: var(--faint); font-weight: 600; font-size: .875rem; }
.chart { display: grid; grid-template-columns: fit-content(30%) 1fr auto; gap: .6rem 1rem; align-items: center; }
.bar { display: flex; position: relative; height: 1.7rem; border-left: 1px solid var(--faint); }
.bar .substituted { background: #e3a72f; } .bar .deleted { background: #d9534f; }
.bar .inserted { background: #4a86d9; }
.bar i { position: absolute; top: 30%; height: 40%; box-sizing: border-box; border: solid var(--ink);
  border-width: 0 2px; background: linear-gradient(var(--ink), var(--ink)) center / 100% 2px no-repeat; }
.substituted { background: var(--amber); } .deleted { background: var(--red); } .inserted { background: var(--blue); }
.key span { padding: .1rem .4rem; border-radius: 3px; color: var(--ink); }
.columns { display: flex; flex-wrap: wrap; gap: 0 3rem; align-items: start; }
h3 { font-size: .95rem; margin: .8rem 0 .2rem; }
.utterance { border-top: 1px solid var(--rule); padding-bottom: .5rem; content-visibility: auto; }
.utterance p { margin: .3rem 0; } .pair { display: inline-grid; text-align: center; padding: 0 .25rem;
  margin: 1px 0; border-radius: 3px; line-height: 1.3; } .pair b { font-weight: 600; }
"""
_KEY = (
    '<p class="note key"><span class="substituted">substituted</span> <span class="deleted">deleted</span> '
    '<span class="inserted">inserted</span> {}</p>'
)


def text_report(evaluation: Evaluation, notes: Sequence[str] = ()) -> str:
    rows = _score_rows(evaluation)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows]
    if comparisons := _comparisons(evaluation):
        lines += ["", *comparisons]
    for system in evaluation.systems:
        if system.confusions:
            lines += ["", f"Commonest confusions in {system.name} (reference -> hypothesis):"]
            lines += [f"{count:7,}  {meant or '*'} -> {heard or '*'}" for meant, heard, count in system.confusions]
    return "\n".join([*lines, "", *notes, f"{evaluation.utterances:,} utterances; {evaluation.signature}", ""])


def html_report(evaluation: Evaluation, notes: Sequence[str] = ()) -> str:
    """Scores, a chart, confusions and the alignments of `evaluation.examples`."""
    about = [f"{evaluation.utterances:,} utterances; {evaluation.signature}", *notes]
    parts = [page_start("Word error rate", _STYLE), f'<p class="note">{"<br>".join(map(as_html, about))}</p>']
    parts += [*_chart(evaluation.systems), "<h2>Scores</h2>", _table(_score_rows(evaluation))]
    parts += [f"<p>{as_html(line)}</p>" for line in _comparisons(evaluation)]
    if confused := [system for system in evaluation.systems if system.confusions]:
        parts.append('<h2>Commonest confusions</h2><div class="columns">')
        for system in confused:
            rows = [[meant or "∅", heard or "∅", f"{count:,}"] for meant, heard, count in system.confusions]
            table = _table([["reference", "hypothesis", "count"], *rows])
            parts.append(f"<div><h3>{as_html(system.name)}</h3>{table}</div>")
        parts.append("</div>")
    if evaluation.examples:
        shown = f"The {len(evaluation.examples):,} utterances with the most errors; the reference is the upper word."
        parts += ["<h2>Alignments</h2>", _KEY.format(shown)]
    for example in evaluation.examples:
        parts.append(f'<div class="utterance"><h3>{as_html(example.id)}</h3>')
        for name, alignment in example.alignments.items():
            label = f'<span class="note">{as_html(name)}:</span> ' if len(example.alignments) > 1 else ""
            parts.append(f"<p>{label}{' '.join(_aligned_words(alignment))}</p>")
        parts.append("</div>")
    return "\n".join([*parts, PAGE_END])


def _score_rows(evaluation: Evaluation) -> list[list[str]]:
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


def _comparisons(evaluation: Evaluation) -> list[str]:
    def sentence(system: SystemScore, pair: Comparison) -> str:
        low, high = (f"{100 * end:+.2f}" for end in pair.interval)
        p_value = "p < 0.001" if pair.p_value < 0.001 else f"p = {pair.p_value:.3f}"
        return (
            f"{system.name} against {pair.baseline} ({pair.baseline_wer:.2%}): {100 * pair.difference:+.2f} points"
            f" ({low} to {high}), {p_value}, {'' if pair.significant else 'not '}significant;"
            f" words fixed {pair.fixed:,}, broken {pair.broken:,}"
        )

    return [sentence(system, pair) for system in evaluation.systems for pair in system.comparisons]


def _table(rows: Sequence[Sequence[str]]) -> str:
    lines = [
        "".join(f"<{tag}>{as_html(cell)}</{tag}>" for cell in row)
        for tag, row in zip(["th", *["td"] * (len(rows) - 1)], rows, strict=True)
    ]
    return f'<div class="scroll"><table>{"".join(f"<tr>{line}</tr>" for line in lines)}</table></div>'


def _chart(systems: Sequence[SystemScore]) -> Iterator[str]:
    """A stacked bar for each system, with its interval as a whisker."""
    scale = max(max(system.wer, system.interval[1]) for system in systems) or 1
    yield '<div class="chart">'
    for system in systems:
        yield f'<span>{as_html(system.name)}</span><div class="bar">'
        counts = {"substituted": system.substitutions, "deleted": system.deletions, "inserted": system.insertions}
        for kind, count in counts.items():
            share = count / max(system.words, 1) / scale
            yield f'<span class="{kind}" style="width:{share:.2%}" title="{count:,} {kind}"></span>'
        low, high = (end / scale for end in system.interval)
        yield f'<i style="left:{low:.2%};width:{high - low:.2%}"></i></div><b>{system.wer:.2%}</b>'
    yield "</div>" + _KEY.format("The whisker is the 95% interval of the WER.")


def _aligned_words(alignment: Alignment) -> Iterator[str]:
    for meant, heard in alignment.steps():
        if meant == heard:
            yield as_html(meant)
        else:
            kind = "inserted" if not meant else "substituted" if heard else "deleted"
            yield f'<span class="pair {kind}"><b>{as_html(meant) or "∅"}</b>{as_html(heard) or "∅"}</span>'
