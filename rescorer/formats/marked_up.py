"""Documents and source code, of which only the prose is corrected."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from rescorer.errors import InputError, LimitError
from rescorer.files import BYTE_ORDER_MARK, PathArg, display_name, open_input
from rescorer.formats.blocks import Block, Verbatim
from rescorer.formats.plain import PlainBlock
from rescorer.formats.source import MAX_WHOLE_CHARACTERS, Source, refuse_other_than_text
from rescorer.markup.kinds import markup_of_file, prose_of
from rescorer.markup.links import link_names
from rescorer.markup.prose import LAYOUT, Prose
from rescorer.text.edits import Edit
from rescorer.text.hints import Hints


class ProseBlock(PlainBlock):
    """A whole file, less its byte-order mark."""

    def __init__(self, prose: Prose) -> None:
        super().__init__(prose.source, (1, 1))
        self._prose = prose

    def to_correct(self) -> tuple[str, Hints]:
        return self._prose.text, self._prose.hints()

    def placed(self, edits: Sequence[Edit]) -> list[Edit]:
        return [edit for edit in self._prose.source_edits(edits) if edit.kind != LAYOUT]

    def names_at(self, offset: int) -> list[str]:
        return self._prose.names_at(offset)

    def can_hold(self, edit: Edit) -> bool:
        """A person may overrule an ignore comment, but what the format cannot hold stays out."""
        in_text = self._prose.in_text(edit)
        return in_text is not None and self._prose.fits(in_text) and self._prose.obstacle(in_text) is None

    def render(self, edits: Sequence[Edit]) -> str:
        return self._prose.render(filter(None, map(self._prose.in_text, edits)))


def read_marked_up(markup: str, source: Source) -> Iterator[Block]:
    mark, text = source.whole()
    yield Verbatim(mark)
    yield ProseBlock(parsed(text, markup, source.name))


def parsed(text: str, markup: str, name: str) -> Prose:
    if "\0" in text:
        raise InputError.at(name, None, "this seems to be binary data, not text")
    try:
        return prose_of(text, markup)
    except InputError as error:
        raise type(error).at(name, None, str(error)) from None


def read_whole(path: PathArg, encoding: str = "utf-8") -> tuple[str, str]:
    """A text file's byte-order mark, or "", and all the rest."""
    name = display_name(path)
    with open_input(path) as stream:
        data = stream.read(MAX_WHOLE_CHARACTERS + 1)
    if len(data) > MAX_WHOLE_CHARACTERS:
        raise LimitError.at(name, None, f"a file to check may have at most {MAX_WHOLE_CHARACTERS:,} bytes")
    refuse_other_than_text(data, name)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        problem = f"this is not {encoding} text; give its encoding with --encoding, such as cp1252 or utf-16"
        raise InputError.at(name, data.count(b"\n", 0, error.start) + 1, problem) from None
    return (BYTE_ORDER_MARK, text[1:]) if text.startswith(BYTE_ORDER_MARK) else ("", text)


def names_linked_in(paths: Iterable[PathArg], encoding: str) -> set[str]:
    """Of the documents and source code among these files, as far as they can be read."""
    names = set[str]()
    for path in filter(markup_of_file, filter(os.path.isfile, paths)):
        with suppress(InputError):
            names |= link_names(read_whole(path, encoding)[1])
    return names


def read_prose(path: PathArg, markup: str | None = None, encoding: str = "utf-8") -> Prose:
    """The prose of a document or of source code. A file of no known kind is read as text."""
    _, text = read_whole(path, encoding)
    return parsed(text, markup or markup_of_file(path, text) or "text", display_name(path))
