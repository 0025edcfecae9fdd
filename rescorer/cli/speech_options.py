"""The options that `rescore`, `decode` and `tune` share."""

from collections.abc import Callable, Collection

import click
from click.core import ParameterSource

from rescorer.cli.options import all_of
from rescorer.ctc.frames import FRAME_KINDS
from rescorer.errors import InputError
from rescorer.files import read_lines
from rescorer.formats.kaldi import parse_table
from rescorer.formats.nbest_files import LAYOUTS
from rescorer.formats.nbest_output import OUTPUT_LAYOUTS


def _column_or_label(context: click.Context, parameter: click.Parameter, value: str | None) -> int | str | None:
    return int(value) if value and value.removeprefix("-").isdecimal() else value


# `layout`, `words`, `acoustic_scale`, `expand`, `old_lm` and `old_lm_share`.
lists = all_of(
    click.option("--format", "layout", type=click.Choice(LAYOUTS), help="Of the input (default: by its look)."),
    click.option("--words", metavar="FILE", help="Kaldi's symbol table, words.txt."),
    click.option(
        "--acoustic-scale",
        type=click.FloatRange(0, 1e6),
        metavar="X",
        help="Acoustic weight, the old LM's being 1 (default: an SLF header's, else 0.1).",
    ),
    click.option("--expand", is_flag=True, help="Also try texts that are not in an N-best list."),
    click.option("--old-lm", metavar="FILE", help="The first pass's n-gram model, to take out of its scores."),
    click.option(
        "--old-lm-share",
        type=click.FloatRange(0, 1),
        default=0.5,
        metavar="X",
        help="The weight that the first pass's LM keeps (0.5); 0 replaces it.",
    ),
)


# `labels`, `language`, `blank`, `beam` and `kind`.
frames = all_of(
    click.option("--labels", metavar="FILE", help="The CTC labels: vocab.json, tokens.txt and the like."),
    click.option("--language", metavar="CODE", help="Which labels, where the file has several sets, as MMS's."),
    click.option("--blank", callback=_column_or_label, metavar="N", help="The blank's column or label."),
    click.option("--beam", type=click.IntRange(min=1), default=100, metavar="N", help="Prefixes kept (100)."),
    click.option("--kind", type=click.Choice(FRAME_KINDS), help="What the frames hold (default: by their look)."),
)


# `nbest`, `mbr` and `output_layout`.
results = all_of(
    click.option("--nbest", type=click.IntRange(min=1), metavar="N", help="Write at most N hypotheses."),
    click.option("--mbr", is_flag=True, help="Choose the text of least expected error."),
    click.option(
        "--output-format",
        "output_layout",
        type=click.Choice(OUTPUT_LAYOUTS),
        default="jsonl",
        help="Records (jsonl), or the best text alone.",
    ),
    click.option("--json", is_flag=True, expose_value=False, hidden=True),
)


recordings = click.option(
    "--recordings", metavar="FILE", help="Lines of `utterance recording`, as in Kaldi's segments; gives context."
)


def refuse_given(names: Collection[str], kind: str) -> None:
    """Refuse those of these options that the user gave, since they would do nothing for this `kind` of input."""
    context = click.get_current_context()
    for option in context.command.params:
        if option.name in names and context.get_parameter_source(option.name) is ParameterSource.COMMANDLINE:
            raise click.UsageError(f"{option.opts[0]} does not apply to {kind}.")


def recording_finder(path: str | None, encoding: str) -> Callable[[str], str | None]:
    """From an utterance's id to its recording's."""
    if path is None:
        return lambda name: None
    table = parse_table(read_lines(path, encoding), path)

    def find(name: str) -> str:
        if not table.get(name, (0, ""))[1]:
            raise InputError.at(path, None, f"no recording is given for the utterance {name!r}")
        return table[name][1].split()[0]

    return find
