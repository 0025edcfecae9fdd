"""One HTML page that shows the edits in their text."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rescorer.files import PathArg
from rescorer.formats.blocks import Block
from rescorer.formats.documents import Document, WriteBlock
from rescorer.formats.output import text_output
from rescorer.formats.page import PAGE_END, as_html, page_start
from rescorer.text.edits import Edit

DOUBTFUL = 0.8

# The count is known last and shown first.
_STYLE = """
body { display: flex; flex-direction: column; max-width: 50rem; }
h1 { order: -2; margin-bottom: 0; } .count { order: -1; }
main { white-space: pre-wrap; line-height: 1.8; }
main p { margin: 0; border-top: 1px solid var(--rule); padding: .3rem 0; }
del, ins { padding: .1rem .15rem; border-radius: 3px; } del { color: var(--faint); }
sup { color: var(--faint); font-size: .7rem; line-height: 0; user-select: none; }
.doubtful { background: var(--amber); }
"""


@contextmanager
def page_writer(path: PathArg, document: Document) -> Iterator[WriteBlock]:
    """The whole of a text or transcript is shown, and of a table the rows with edits."""
    count = 0
    with text_output(path, sources=[document.name]) as write:

        def add(block: Block, edits: Sequence[Edit]) -> None:
            nonlocal count
            count += len(edits)
            if document.is_table and edits:
                write(f'<p><span class="note">{block.lines.start}</span>  {_marked(block, edits)}</p>')
            elif not document.is_table and block.text:
                write(_marked(block, edits) + ("" if document.format.family == "prose" else "\n"))

        write(page_start(f"Edits to {document.name}", _STYLE) + "<main>")
        yield add
        write(
            f'</main>\n<p class="note count">{count:,} edit{"s" * (count != 1)}, each with its confidence:'
            f' <del>removed</del> <ins>added</ins> <ins class="doubtful">added, below {DOUBTFUL:.0%}</ins>.'
            f" Point at one to see its place.</p>{PAGE_END}"
        )


def _marked(block: Block, edits: Sequence[Edit]) -> str:
    text, parts, done = block.text or "", [], 0
    for edit in edits:
        line, column = block.place(edit.start)
        doubt = ' class="doubtful"' if edit.confidence < DOUBTFUL else ""
        parts.append(
            f'{as_html(text[done : edit.start])}<span title="line {line}, column {column}: {as_html(edit.kind)}">'
            f"<del>{as_html(edit.original)}</del><ins{doubt}>{as_html(edit.replacement)}</ins>"
            f"<sup>{edit.confidence:.0%}</sup></span>"
        )
        done = edit.end
    return "".join([*parts, as_html(text[done:])])
