"""Plain text of any length, in the windows that `Corrector.correct` would cut it into."""

from collections.abc import Iterator, Sequence
from itertools import chain

from rescorer.files import BYTE_ORDER_MARK
from rescorer.formats.blocks import Block, LineIndex, Place, Verbatim
from rescorer.formats.source import Source
from rescorer.text.edits import Edit, apply_edits
from rescorer.text.hints import NO_HINTS, Hints, Markup


class PlainBlock(Block):
    """Text that stands in the file as it is, from `start` to `end`."""

    text: str

    def __init__(self, text: str, start: Place, hints: Hints = NO_HINTS) -> None:
        self.text, self.hints, self._index = text, hints, LineIndex(text, start)
        line_ends = text.count("\n") + text.count("\r") - text.count("\r\n")
        self.lines = range(start[0], start[0] + line_ends + 1)
        tail = len(text) - max(text.rfind("\n"), text.rfind("\r")) - 1
        self.end = self.lines[-1], tail + (1 if line_ends else start[1])

    def place(self, offset: int) -> Place:
        return self._index.place(offset)

    def render(self, edits: Sequence[Edit]) -> str:
        return apply_edits(self.text, edits)


def read_plain(source: Source) -> Iterator[Block]:
    from rescorer.correction.chunks import chunks_of  # it brings numba, which other formats can be read without

    pieces = source.pieces()
    first = next(pieces, "")
    if first.startswith(BYTE_ORDER_MARK):
        yield Verbatim(BYTE_ORDER_MARK)
    place, after_return = (1, 1), False
    for text, is_prose in chunks_of(chain([first.removeprefix(BYTE_ORDER_MARK)], pieces)):
        if after_return and text.startswith("\n"):  # a cut through CR LF must not count two lines
            place = place[0] - 1, 1
        whole = [(0, len(text))]
        block = PlainBlock(text, place, NO_HINTS if is_prose else Hints(protected=whole, markup=Markup(code=whole)))
        place, after_return = block.end, text.endswith("\r")
        yield block
