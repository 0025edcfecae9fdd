"""The prose in comments and docstrings, which also hold examples, labels, old code and orders to tools."""

import re

from rescorer.markup.guessing import STATEMENT
from rescorer.markup.inline import CODE_SPAN, LABELS, REFERENCES, ROLES, TEMPLATES, InlineRules, Role
from rescorer.markup.writer import ProseWriter
from rescorer.text.hints import Spans

_CODE_LINE = re.compile(
    rf"{STATEMENT}|\$ \w|!/|-\*-"
    r"|(?:(?:let|var|const|val) )?[\w.\[\]]+(?:, [\w.]+)* ?(?:[-+*|:]?=) ?\S+(?: \S+){0,2}$"  # an assignment
    # A call, unless plain words follow it.
    r"|(?:(?:return|await|raise|assert|yield|del) )?(?:[\w.]+ = )?[\w.]+\((?![^()]*\)(?: [a-z']+){3}).*[(,)];?$"
    r"|(?:if|elif|while|for|with|except) .*[=(\[<>_].*:$"
    r"|.*(?:\w\(.*\);|\{)$"
)
_FOR_A_TOOL = re.compile(
    r"(?:type|pylint|mypy|pyright|ruff|flake8|isort|fmt|pragma|cython|distutils|coding|vim?|rubocop|shellcheck|yamllint"
    r"|yaml-language-server|renovate|frozen_string_literal|syntax|SPDX-[\w-]+)\s*[:=]"
    r"|(?:noqa|nosec|nolint|NOLINT\w*|noinspection|eslint|jshint|tslint|globals? \w+(?:,|$)|prettier-|istanbul"
    r"|markdownlint|shellcheck|clang-format|cgo|@ts-|#?(?:end)?region)\b|\+\w+[:= ]|[a-z]+:[a-z]"
)
_LABEL = re.compile(
    r":[a-z]+(?: [^:\n]{1,80})?:(?!`)"  # :param name:
    r"|[@\\](?:t?param|arg|property|prop|throws|exception|template)(?:\[[a-z, ]+\])?\s+(?:\{[^{}]*\}\s+)?\S+"
    r"|[@\\][a-zA-Z]+(?:\s+\{[^{}]*\})?"
    r"|\*{0,2}[a-z_]\w*(?: \([^()]*\):|:(?= ))"  # name (type):
    r"|\*{0,2}\w+(?:, \w+)* : .*"  # name : type
    r"|\.\. [\w:-]+::|(?:[-*+]|\d+[.)])(?= )"
)
_FENCE = re.compile(r"```|~~~|[@\\](?:end)?(?:code|verbatim)\b|</?(?:pre|code)>(?!.*</(?:pre|code)>)|/// ?(?:script)?$")
_EXAMPLE = re.compile(r">>>|In \[\d+\]:|(?:Unordered o|O)utput:$|@example|\.\. _|\[[^\[\]]+\]: ")  # up to a blank line
_OPENS_BLOCK = re.compile(r"\.\. (?:code|sourcecode|math|doctest|test|plot|ipython|raw|graphviz|autosummary)[\w-]*::")
_LINE = re.compile(r"([ \t]*)([^\r\n]*)(?:\r\n?|\n|\Z)")
_HAS_WORD = re.compile(r"[A-Za-z]")
# The first line of a comment begins with its marker; a later one with that again, or in a block comment with a star.
_OPENING = r"//+[!<]?|/\*+[!<]?|#+[:'|=]?|--+(?:\[=*\[| ?\|)?|;+|%+|\(\*+|\{-+\|?|<#|!+|'+|\"|=begin"
_MARKER = re.compile(rf"[ \t]*(?:{_OPENING})")
_LATER_MARKER = re.compile(r"[ \t]*(?://+[!<]?|/\*+[!<]?|\*+(?![\w*/])|#+[:'|]?|--+|;+|%+|!+)")
_CLOSING = re.compile(r"(?:\*+/|\*+\)|-+\}|#>|=#|\]=*\])[ \t]*$")
_BETWEEN_LINES = re.compile(r"\r?\n?[ \t]*")

INLINE = InlineRules(
    *ROLES,
    (Role.CODE, r"`[^`'\s]{1,80}'"),  # as GNU quotes
    *CODE_SPAN,
    *TEMPLATES,
    (Role.CODE, r"\{[^{}\n]{1,200}\}"),
    (Role.CODE, r"<(?P<element>code|c|tt)>(?s:.{1,500}?)</(?P=element)>"),
    (Role.CODE, r"</?[A-Za-z][^<>\n]{0,200}>"),
    *LABELS,
    (Role.CODE, r"\[[\w.:*]{1,80}\](?!\()"),  # a link to an item
    (Role.CODE, r"'(?<![\w']')[\w.-]{1,60}'(?!\w)"),  # a value, or a word that is only mentioned
    (Role.CODE, r'"(?<![\w"]")[\w.-]{1,60}"'),
    (Role.CODE, r"\|(?<!\w\|)\w{1,60}\|"),
    *REFERENCES,
)


def read_comments(out: ProseWriter, comments: Spans) -> None:
    """Comments with their markers. Those on successive lines, with no code between them, are read as one."""
    source, lines, reached = out.source, list[tuple[int, int]](), 0
    for start, end in comments:
        if not (marker := _MARKER.match(source, start, end)):
            continue
        if not _BETWEEN_LINES.fullmatch(source, reached, start):
            write_lines(out, lines)
            lines = []
        position, reached = marker.end(), end
        while line := _LINE.match(source, position, end):
            closing = _CLOSING.search(line[2]) if line[2].endswith(("/", ")", "}", ">", "#", "]", " ")) else None
            lines.append((position, line.start(2) + closing.start() if closing else line.end(2)))
            if (position := line.end()) == end:
                break
            if marker := _LATER_MARKER.match(source, position, end):
                position = marker.end()
    write_lines(out, lines)


def read_comment_lines(out: ProseWriter, start: int, end: int) -> None:
    """A comment without markers, amid other prose."""
    out.end_paragraph()
    with out.marking(INLINE):
        write_lines(out, lines_in(out.source, start, end))


def lines_in(source: str, start: int, end: int) -> Spans:
    return [(line.start(), line.end(2)) for line in _LINE.finditer(source, start, end)]


def write_lines(out: ProseWriter, lines: Spans, first_indent: int = 0) -> None:
    """Write the lines of one comment that are prose. The caller looks for `INLINE` markup in them."""
    source, in_fence, in_example, runs_on = out.source, False, False, False
    block_indent: int | None = None  # lines that are indented further than this are a literal block
    for start, end in lines:
        unindented = source[start:end].lstrip()
        line, indent = unindented.rstrip(), end - start - len(unindented)
        first, indent, first_indent = start + indent, indent + first_indent, 0
        if block_indent is not None and line and indent <= block_indent:
            block_indent = None
        is_fence = bool(line) and _FENCE.match(line) is not None
        in_fence ^= is_fence
        in_example = bool(line) and (in_example or _EXAMPLE.match(line) is not None)
        is_code = in_fence or is_fence or in_example or block_indent is not None or _is_code(line)
        if not is_code and (_OPENS_BLOCK.match(line) or (line.endswith("::") and not line.startswith(".. "))):
            block_indent, is_code = indent, line.startswith(".. ")
        if is_code:
            out.end_paragraph()
            runs_on = False
            continue
        if label := _LABEL.match(line):
            out.end_paragraph()
        elif runs_on:
            out.put("\n")
        out.copy(first + (label.end() if label else 0), first + len(line))
        runs_on = True
    out.end_paragraph()


def _is_code(line: str) -> bool:
    return not _HAS_WORD.search(line) or bool(_FOR_A_TOOL.match(line) or _CODE_LINE.match(line))
