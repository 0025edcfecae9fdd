"""reStructuredText, with Sphinx's directives. Docutils keeps no columns, so the lines are read here."""

import re
from itertools import pairwise
from typing import NamedTuple

from rescorer.markup.inline import CODE_SPAN, NEAR, REFERENCES, ROLES, TEMPLATES, InlineRules, Role
from rescorer.markup.links import link_name
from rescorer.markup.prose import Anchor, Fitted
from rescorer.markup.writer import ProseWriter

_ADMONITIONS = "attention|caution|danger|error|hint|important|note|tip|warning|seealso|todo|admonition|topic|sidebar"
_PROSE_ARGUMENT = re.compile(rf"{_ADMONITIONS}|rubric|table|list-table|centered")
_PROSE_BODY = re.compile(
    rf"{_PROSE_ARGUMENT.pattern}|version\w+|deprecated[\w-]*|figure|epigraph|highlights|pull-quote|compound|container"
    r"|only|tabs?|tab-\w+|dropdown|impl-detail|describe|option|cmdoption|envvar|confval"
    r"|(?:\w+:)?(?:auto)?(?:function|class|method|attribute|data|exception|module|property|decorator|macro|member|type)"
)
_DIRECTIVE = re.compile(r"\.\. +([\w:.+-]+?) ?::(?: +|$)")
_FOOTNOTE = re.compile(r"\.\. +\[[^\[\]\s]+\](?: +|$)")
_EXPLICIT = re.compile(r"(?:\.\.|__)(?: |$)")
_MARKER = re.compile(r"(?:(?:[-*+•|]|\(?(?:\d+|#|[a-zA-Z])[.)]|:[^:`]+:)(?: +|$))+")
_RULE = re.compile(r"([!-/:-@\[-`{-~])\1+")
_GRID_BORDER, _SIMPLE_BORDER = re.compile(r"\+[-=+]+\+"), re.compile(r"=+(?: +=+)+")
_HEADERS = re.compile(r"(?:[\w-]+:.*\r?\n(?:[ \t].*\S.*\n)*){2,}")  # as in an e-mail
_LINE = re.compile(r"([ \t]*)([^\r\n]*)(?:\r\n?|\n|\Z)")
_NAMED_LINK = re.compile(r"`([^`<]{1,500})<[^`<>]+>`_(?!_)")
_TEXT_AND_TARGET = r"(?=[^`<]{1,500}\s<[^`<>]{1,1000}>`"
_INLINE = InlineRules(
    (Role.CODE, rf"``{NEAR}{{1,2000}}?``(?!`)"),
    (Role.TAG, rf":(?:ref|doc|term|pep|rfc):`{_TEXT_AND_TARGET})"),
    (Role.TAG, rf"`(?<![\w`]`){_TEXT_AND_TARGET}_)"),
    (Role.TAG, r"<[^`<>]{1,1000}>`_{0,2}"),
    *ROLES,
    *CODE_SPAN,
    (Role.CODE, r"\|(?<!\w\|)[^|\s][^|\n]{0,80}\|"),
    (Role.TAG, r"\[[^\[\]\s]{1,80}\]_"),
    *REFERENCES,
    *TEMPLATES,
)
_TAB_WIDTH = 8


class _Line(NamedTuple):
    start: int  # of `text`
    indent: int
    text: str  # without blanks at either end

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def read_rst(out: ProseWriter, start: int, end: int) -> None:
    out.reserved += "*`|_\\"
    if headers := _HEADERS.match(out.source, start, end):
        start = headers.end()
    lines = [
        _Line(line.start(2), len(line[1].expandtabs(_TAB_WIDTH)), line[2].rstrip())
        for line in _LINE.finditer(out.source, start, end)
    ]
    with out.marking(_INLINE):
        _RstReader(out, lines).read()
    for link in _NAMED_LINK.finditer(out.source, start, end):  # its text is a name that other links may use
        out.source_anchors.append(Anchor(*link.span(1), link_name(link[1])))


class _RstReader:
    def __init__(self, out: ProseWriter, lines: list[_Line]) -> None:
        self._out, self._number = out, 0
        self._lines = [*lines, *[_Line(lines[-1].end, 0, "")] * 2]  # so that looking ahead is safe
        self._stop = len(lines)

    def read(self) -> None:
        while self._number < self._stop:
            line, following = self._lines[self._number : self._number + 2]
            if not line.text:
                self._number += 1
            elif _GRID_BORDER.fullmatch(line.text):
                self._grid_table()
            elif _SIMPLE_BORDER.fullmatch(line.text):
                self._simple_table()
            elif _RULE.fullmatch(line.text) and line.text not in ("..", "::"):
                self._overline(line)
            elif _underlines(following, line):
                self._title(line, [following])
            else:
                self._item(line)
            self._out.end_paragraph()

    def _overline(self, line: _Line) -> None:
        self._number += 1
        title, underline = self._lines[self._number : self._number + 2]
        if title.text and underline.text == line.text:
            self._title(title, [line, underline])

    def _title(self, title: _Line, rules: list[_Line]) -> None:
        out, begin = self._out, self._out.length
        out.copy(title.start, title.end)
        out.anchor(begin, title.text)
        out.fitted.append(Fitted(begin, out.length, [(rule.start, rule.end) for rule in rules]))
        self._number += 2

    def _item(self, line: _Line) -> None:
        """A paragraph or a directive, perhaps behind a bullet or a field's name."""
        marker = _MARKER.match(line.text)
        skipped = marker.end() if marker else 0
        body = _Line(line.start + skipped, line.indent + skipped, line.text[skipped:])
        if directive := _DIRECTIVE.match(body.text):
            self._directive(body, directive)
        elif footnote := _FOOTNOTE.match(body.text):
            self._paragraph(body, footnote.end(), hangs=True)
        elif _EXPLICIT.match(body.text):  # a target, a substitution or a comment
            self._number += 1
            self._skip_block(body.indent)
        elif body.text.startswith(">>>"):
            self._skip_to_blank()
        else:
            is_field = marker is not None and marker[0].rstrip().endswith(":")
            self._paragraph(line if is_field else body, skipped * is_field, hangs=is_field)

    def _directive(self, line: _Line, directive: re.Match[str]) -> None:
        name = directive[1].lower()
        if _PROSE_ARGUMENT.fullmatch(name) and not self._lines[self._number + 1].text.startswith(":"):
            self._paragraph(line, directive.end(), hangs=True)
            return
        self._number += 1
        if not _PROSE_BODY.fullmatch(name):
            self._skip_block(line.indent)
            return
        is_change = name.startswith(("version", "deprecated"))  # whose text may follow at once
        while not is_change and (option := self._lines[self._number]).text and option.indent > line.indent:
            self._number += 1

    def _paragraph(self, line: _Line, skipped: int, *, hangs: bool) -> None:
        """The lines of a hanging paragraph are indented further than its first."""
        out, indent, first_indent = self._out, line.indent, line.indent
        out.copy(line.start + skipped, line.end)
        self._number += 1
        if hangs and (following := self._lines[self._number]).text and following.indent > indent:
            indent = following.indent
        while (following := self._lines[self._number]).text and following.indent == indent:
            if hangs and (indent == first_indent or _EXPLICIT.match(following.text) or following.text[:3] == ">>>"):
                break
            out.put("\n")
            out.copy(following.start, following.end)
            line, self._number = following, self._number + 1
        if line.text.endswith("::") and not _DIRECTIVE.fullmatch(line.text):
            self._skip_literal(indent)

    def _skip_literal(self, indent: int) -> None:
        first = self._number
        self._skip_block(indent)
        line = self._lines[self._number]
        is_empty = not any(skipped.text for skipped in self._lines[first : self._number])
        if is_empty and line.indent == indent and line.text[:1] in tuple(">$%#|"):  # quoted in place of indented
            self._skip_to_blank()

    def _skip_block(self, indent: int) -> None:
        start = self._lines[self._number].start
        while self._number < self._stop and (not (line := self._lines[self._number]).text or line.indent > indent):
            self._number += 1
        self._out.examples.append((start, self._lines[self._number].start))

    def _skip_to_blank(self) -> list[_Line]:
        first = self._number
        while self._lines[self._number].text:
            self._number += 1
        return self._lines[first : self._number]

    def _grid_table(self) -> None:
        lines = self._skip_to_blank()
        borders = [line.text for line in lines if _GRID_BORDER.fullmatch(line.text)]
        corners = sorted({place for border in borders for place, sign in enumerate(border) if sign == "+"})
        for line in lines if _holds_only_prose(lines) else ():
            bars = [place for place in corners if line.text[place : place + 1] == "|"]
            for left, right in pairwise(bars):
                self._cell(line.start + left + 1, line.start + right)

    def _simple_table(self) -> None:
        border, lines = self._lines[self._number], list[_Line]()
        columns = [column.span() for column in re.finditer("=+", border.text)]
        while self._number < self._stop and not (len(lines) > 1 and _SIMPLE_BORDER.fullmatch(lines[-1].text)):
            lines += self._skip_to_blank()
            self._number += 1
        for line in lines if _holds_only_prose(lines) else ():
            margin = line.start - (line.indent - border.indent)
            gaps = ((margin + left[1], min(margin + right[0], line.end)) for left, right in pairwise(columns))
            if line.indent < border.indent or any(self._out.source[start:end].strip() for start, end in gaps):
                continue  # a border, or a heading over several columns
            for left, right in columns[:-1]:
                self._cell(margin + left, min(margin + right, line.end))
            self._cell(margin + columns[-1][0], line.end, may_grow=True)

    def _cell(self, start: int, end: int, *, may_grow: bool = False) -> None:
        """One line of a cell."""
        out, text = self._out, self._out.source[start:end]
        if not text.strip() or text.count("`") % 2 or text.count("``") % 2:
            return
        begin, last = out.length, start + len(text.rstrip())
        out.copy(end - len(text.lstrip()), last)
        if not may_grow:
            out.fitted.append(Fitted(begin, out.length, padding=(last, end)))
        out.end_paragraph()


def _underlines(rule: _Line, title: _Line) -> bool:
    is_long_enough = len(rule.text) >= min(len(title.text), 4)
    return is_long_enough and rule.indent == title.indent and _RULE.fullmatch(rule.text) is not None


def _holds_only_prose(table: list[_Line]) -> bool:
    return not any("::" in line.text or ">>>" in line.text or "\t" in line.text for line in table)
