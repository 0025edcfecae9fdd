"""`rescorer wer`."""

import click

from rescorer.cli import options
from rescorer.cli.terminal import progress
from rescorer.evaluation.scoring import evaluate_utterances
from rescorer.files import STANDARD_STREAM
from rescorer.formats.output import refuse_overwriting, text_output
from rescorer.formats.records import json_line
from rescorer.formats.utterances import LAYOUTS, as_one_utterance, matched, read_utterances
from rescorer.formats.wer_report import html_report, text_report

ALIGNMENTS_SHOWN = 1_000


@click.command("wer")
@click.argument("reference")
@click.argument("hypotheses", metavar="[HYPOTHESIS]...", nargs=-1)
@click.option("--normalize/--no-normalize", default=True, help="Ignore case and punctuation (the default).")
@click.option("--format", "layout", type=click.Choice(LAYOUTS), help="Of all files (default: seen from each).")
@click.option("--reference-field", metavar="NAME", help="Default: `reference`, else `text`.")
@click.option("--hypothesis-field", metavar="NAME", help="Default: `corrected`, else `text`.")
@click.option("--whole", is_flag=True, help="Score each file as one text, whatever its lines.")
@click.option("--confusions", type=click.IntRange(min=0), default=10, metavar="N", help="List the commonest N (10).")
@click.option("--seed", type=click.IntRange(min=0), default=0, metavar="N", help="Of the resampling (0).")
@click.option("--html", "html_path", metavar="FILE", help="Also write a page with a chart and alignments.")
@options.output_path
@options.as_json
@options.encoding
def command(
    reference: str,
    hypotheses: tuple[str, ...],
    normalize: bool,
    layout: str | None,
    reference_field: str | None,
    hypothesis_field: str | None,
    whole: bool,
    confusions: int,
    seed: int,
    html_path: str | None,
    output_path: str,
    as_json: bool,
    encoding: str,
) -> None:
    """Score each HYPOTHESIS file against REFERENCE, and compare each with the first.

    Reads plain text, Kaldi text, TRN, JSON Lines, CSV and timed transcripts, matching by id where there are ids.
    A file of records that hold their `reference` needs no second file. "-" is standard input.
    """
    paths = hypotheses or (reference,)
    if [reference, *paths].count(STANDARD_STREAM) > 1:
        raise click.UsageError("standard input can stand for one file only; name a REFERENCE and a HYPOTHESIS")
    refuse_overwriting([reference, *paths], [html_path, output_path])
    # Alone, a file must not pass its `text` off as the reference too.
    field = reference_field or (None if hypotheses else "reference")
    files = [read_utterances(reference, is_reference=True, encoding=encoding, layout=layout, field=field)]
    if not hypotheses and not files[0].has_fields:
        raise click.UsageError("name a HYPOTHESIS file to score against the REFERENCE")
    for path in paths:
        files.append(
            read_utterances(path, is_reference=False, encoding=encoding, layout=layout, field=hypothesis_field)
        )
    if whole:
        files = list(map(as_one_utterance, files))
    names = [file.name for file in files[1:]]
    names = [f"{name} ({place + 1})" if name in names[:place] else name for place, name in enumerate(names)]
    evaluation = evaluate_utterances(
        progress(matched(files[0], files[1:]), "utterances"),
        names,
        normalize=normalize,
        confusions=confusions,
        examples=ALIGNMENTS_SHOWN if html_path else 0,
        seed=seed,
    )
    notes = [f"{'hypothesis' if place else 'reference'} {file.name}: {file.how}" for place, file in enumerate(files)]
    notes.append(f"matched by {'id' if all(file.has_ids for file in files) else 'position'}")
    if html_path:
        with text_output(html_path, sources=[file.name for file in files]) as write:
            write(html_report(evaluation, notes))
    with text_output(output_path, is_json=True) as write:
        write(json_line({**evaluation.as_dict(), "read": notes}) if as_json else text_report(evaluation, notes))
