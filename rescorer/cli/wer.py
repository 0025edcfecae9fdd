"""`rescorer wer`."""

import json

import click

from rescorer.cli import options
from rescorer.cli.terminal import progress
from rescorer.errors import InputError
from rescorer.evaluation.normalisation import NORMALISATIONS
from rescorer.evaluation.scoring import Scoring, evaluate_utterances
from rescorer.files import STANDARD_STREAM, display_name
from rescorer.formats.output import refuse_overwriting, text_output
from rescorer.formats.pairing import Reading, paired
from rescorer.formats.utterances import LAYOUTS
from rescorer.formats.wer_page import html_report
from rescorer.formats.wer_report import text_report

ALIGNMENTS_SHOWN = 1_000


@click.command("wer")
@click.argument("reference")
@click.argument("hypotheses", metavar="[HYPOTHESIS]...", nargs=-1)
@click.option("--normalize/--no-normalize", default=True, help="Ignore case and punctuation (the default).")
@click.option("--normalizer", type=click.Choice(list(NORMALISATIONS)), help="`whisper` compares with leaderboards.")
@click.option("--glossary", "glossaries", metavar="FILE", multiple=True, help="Give recall and precision of its terms.")
@click.option("--format", "layout", type=click.Choice(LAYOUTS), help="Of all files (default: seen from each).")
@click.option("--reference-field", metavar="NAME", help="Default: `reference`, else `text`.")
@click.option("--hypothesis-field", metavar="NAME", help="Default: `corrected`, `pred_text`, else `text`.")
@click.option("--whole", is_flag=True, help="Score each file as one text, whatever its lines.")
@click.option("--confusions", type=click.IntRange(min=0), default=10, metavar="N", help="List the commonest N (10).")
@click.option("--recordings", type=click.IntRange(min=0), default=20, metavar="N", help="List the worst N (20).")
@click.option("--seed", type=click.IntRange(min=0), default=0, metavar="N", help="Of the resampling (0).")
@click.option("--html", "html_path", metavar="FILE", help="Also write a page with a chart and alignments.")
@options.output_path
@options.as_json
@options.encoding
def command(
    reference: str,
    hypotheses: tuple[str, ...],
    normalize: bool,
    normalizer: str | None,
    glossaries: tuple[str, ...],
    layout: str | None,
    reference_field: str | None,
    hypothesis_field: str | None,
    whole: bool,
    confusions: int,
    recordings: int,
    seed: int,
    html_path: str | None,
    output_path: str,
    as_json: bool,
    encoding: str,
) -> None:
    """Score each HYPOTHESIS file against REFERENCE, and compare each with the first.

    Reads plain text, Kaldi text, TRN, STM, JSON Lines, NeMo manifests, CSV and every kind of transcript, matching by
    id or time where there are any. Folders are matched by file name. A file of records that hold their `reference`
    needs no second file. "-" is standard input.
    """
    paths = hypotheses or (reference,)
    if [reference, *paths].count(STANDARD_STREAM) > 1:
        raise click.UsageError("standard input can stand for one file only; name a REFERENCE and a HYPOTHESIS")
    if normalizer and not normalize:
        raise click.UsageError("give either --normalizer or --no-normalize")
    reading = Reading(encoding, layout, reference_field, hypothesis_field, whole)
    pairing = paired(reference, hypotheses, reading)
    refuse_overwriting([*pairing.paths, *glossaries], [html_path, output_path])
    names = list(map(display_name, paths))
    names = [f"{name} ({place + 1})" if name in names[:place] else name for place, name in enumerate(names)]
    scoring = Scoring(
        normalize=normalizer or normalize,
        terms=_terms(glossaries) if glossaries else None,
        confusions=confusions,
        examples=ALIGNMENTS_SHOWN if html_path else 0,
        seed=seed,
    )
    evaluation = evaluate_utterances(progress(pairing.rows, "utterances"), names, scoring)
    if not evaluation.systems[0].words:
        raise InputError.at(display_name(reference), None, "there are no reference words, so there is no error rate")
    if html_path:
        with text_output(html_path, sources=pairing.paths) as write:
            write(html_report(evaluation, pairing.notes))
    with text_output(output_path, is_json=True) as write:
        if as_json:
            write(json.dumps({**evaluation.as_dict(), "read": pairing.notes}) + "\n")
        else:
            write(text_report(evaluation, pairing.notes, recordings))


def _terms(paths: tuple[str, ...]) -> list[str]:
    from rescorer.glossary.glossary import Glossary  # slow to import

    return [term.text for path in paths for term in Glossary.load(path)]
