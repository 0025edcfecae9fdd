"""An evaluation as one HTML page, with the systems side by side."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from operator import attrgetter

from rescorer.errors import printable
from rescorer.evaluation.alignment import Step
from rescorer.evaluation.report import Evaluation, Example, SystemScore
from rescorer.formats import wer_report
from rescorer.formats.page import PAGE_END, as_html, page_start

_WORDS_IN_A_ROW = 20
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
body { max-width: 90rem; } a { color: inherit; }
.sides { table-layout: fixed; width: 100%; font-size: .9rem; }
.sides th, .sides td { text-align: left; white-space: normal; vertical-align: top; }
.sides th { position: sticky; top: 0; background: var(--paper); }
.sides small { display: block; color: var(--faint); }
.sides span { padding: 0 .15rem; border-radius: 3px; } .sides .deleted { text-decoration: line-through; }
.sides .inserted { text-decoration: underline; } .sides .substituted { font-weight: 600; }
section { content-visibility: auto; contain-intrinsic-size: auto 60rem; }
@media (max-width: 40rem) { section { overflow-x: auto; } .sides { min-width: 40rem; } }
"""
_KEY = (
    '<p class="note key"><span class="substituted">substituted</span> <span class="deleted">deleted</span> '
    '<span class="inserted">inserted</span> {}</p>'
)


def html_report(evaluation: Evaluation, notes: Sequence[str] = ()) -> str:
    """Scores, a chart, recordings, confusions and the alignments of `evaluation.examples`."""
    about = [wer_report.signature(evaluation), *notes]
    parts = [page_start("Word error rate", _STYLE), f'<p class="note">{"<br>".join(map(_shown, about))}</p>']
    parts += [*_chart(evaluation.systems), "<h2>Scores</h2>", _table(wer_report.score_rows(evaluation))]
    parts += [f"<p>{_shown(line)}</p>" for line in wer_report.comparisons(evaluation)]
    parts += [f"<p><b>{_shown(line)}</b></p>" for line in wer_report.ranking_warnings(evaluation)]
    if terms := wer_report.term_rows(evaluation):
        parts += ["<h2>Terms</h2>", _table(terms)]
        parts += [f"<p>{_shown(line)}</p>" for line in wer_report.term_errors(evaluation)]
    anchors = {one.name: f"recording-{number}" for number, one in enumerate(evaluation.systems[0].recordings, 1)}
    parts += [*_recordings(evaluation, anchors), *_confusions(evaluation.systems), *_alignments(evaluation, anchors)]
    return "\n".join([*parts, PAGE_END])


def _shown(text: str) -> str:
    return as_html(printable(text))


def _table(rows: Sequence[Sequence[str]]) -> str:
    return _table_of_markup([list(map(_shown, row)) for row in rows])


def _table_of_markup(rows: Sequence[Sequence[str]]) -> str:
    return (
        f'<div class="scroll"><table>{_row("th", rows[0])}{"".join(_row("td", row) for row in rows[1:])}</table></div>'
    )


def _row(tag: str, cells: Sequence[str]) -> str:
    return f"<tr>{''.join(f'<{tag}>{cell}</{tag}>' for cell in cells)}</tr>"


def _chart(systems: Sequence[SystemScore]) -> Iterator[str]:
    """A stacked bar for each system, with its interval as a whisker."""
    scale = max(max(system.wer, system.interval[1]) for system in systems) or 1
    yield '<div class="chart">'
    for system in systems:
        yield f'<span>{_shown(system.name)}</span><div class="bar">'
        counts = {"substituted": system.substitutions, "deleted": system.deletions, "inserted": system.insertions}
        for kind, count in counts.items():
            share = count / max(system.words, 1) / scale
            yield f'<span class="{kind}" style="width:{share:.2%}" title="{count:,} {kind}"></span>'
        low, high = (end / scale for end in system.interval)
        yield f'<i style="left:{low:.2%};width:{high - low:.2%}"></i></div><b>{system.wer:.2%}</b>'
    yield "</div>" + _KEY.format("The whisker is the 95% interval of the WER.")


def _recordings(evaluation: Evaluation, anchors: dict[str, str]) -> Iterator[str]:
    """A row for each recording, which links to its alignments. The lowest rate of a row is bold."""
    if not anchors:
        return
    rows = [["recording", "words", *(_shown(system.name) for system in evaluation.systems)]]
    for scores in wer_report.recordings_worst_first(evaluation):
        least, most = min(score.wer for score in scores), max(score.wer for score in scores)
        rates = [f"<b>{one.wer:.2%}</b>" if one.wer == least < most else f"{one.wer:.2%}" for one in scores]
        link = f'<a href="#{anchors[scores[0].name]}">{_shown(scores[0].name)}</a>'
        rows.append([link, f"{scores[0].words:,}", *rates])
    yield '<h2 id="recordings">Recordings, worst first</h2>'
    yield _table_of_markup(rows)


def _confusions(systems: Sequence[SystemScore]) -> Iterator[str]:
    if confused := [system for system in systems if system.confusions]:
        yield '<h2>Commonest confusions</h2><div class="columns">'
        for system in confused:
            rows = [[meant or "∅", heard or "∅", f"{count:,}"] for meant, heard, count in system.confusions]
            table = _table([["reference", "hypothesis", "count"], *rows])
            yield f"<div><h3>{_shown(system.name)}</h3>{table}</div>"
        yield "</div>"


def _alignments(evaluation: Evaluation, anchors: dict[str, str]) -> Iterator[str]:
    if not evaluation.examples:
        return
    shown, total = len(evaluation.examples), evaluation.utterances
    yield "<h2>Alignments</h2>"
    yield _KEY.format("" if shown == total else f"The {shown:,} of {total:,} utterances with the most errors.")
    by_recording = defaultdict(list)
    for example in sorted(evaluation.examples, key=attrgetter("number")) if anchors else evaluation.examples:
        by_recording[example.recording].append(example)
    heading = _row("th", ["reference", *(_shown(system.name) for system in evaluation.systems)])
    for recording, examples in by_recording.items():
        if recording in anchors:
            back = '<a class="note" href="#recordings">all recordings</a>'
            yield f'<h3 id="{anchors[recording]}">{_shown(recording)} {back}</h3>'
        yield f'<section><table class="sides"><thead>{heading}</thead>'
        for example in examples:
            yield from _side_by_side(example)
        yield "</table></section>"


def _side_by_side(example: Example) -> Iterator[str]:
    alignments = list(example.alignments.values())
    rows = max(round(len(alignments[0].reference) / _WORDS_IN_A_ROW), 1)
    label = "" if example.id == example.recording else f"<small>{_shown(example.id)}</small>"
    for parts in zip(*(alignment.parts(rows) for alignment in alignments), strict=True):
        reference = _shown(" ".join(meant for meant, _ in parts[0] if meant))
        yield _row("td", [label + reference, *(" ".join(map(_marked, steps)) for steps in parts)])
        label = ""


def _marked(step: Step) -> str:
    meant, heard = map(_shown, step)
    if meant == heard:
        return heard
    if meant and heard:
        return f'<span class="substituted" title="{meant}">{heard}</span>'
    return f'<span class="{"deleted" if meant else "inserted"}">{meant or heard}</span>'
