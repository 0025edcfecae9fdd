"""Python's comments and docstrings.

Only strings and comments have to be found, which one pattern does for every version of the language, and for code that
is still being typed. `tokenize` stops at the first error, and takes many times as long.
"""

import re

from rescorer.markup.comments import INLINE, lines_in, read_comments, write_lines
from rescorer.markup.writer import ProseWriter


def _string(quote: str) -> str:
    """A string's pattern. Between the braces of an f-string, its own quotes may be used again."""
    triple = rf"{quote * 3}(?:[^{quote}\\]++|\\(?s:.)|{quote}(?!{quote * 2}))*+(?:{quote * 3}|\\?\Z)"
    escape = r"\\(?:\r\n|(?s:.))"
    field = r"\{\{|\{(?:[^{}\r\n\"']|\"[^\"\r\n]*\"|'[^'\r\n]*')*+\}|\{"
    is_formatted = rf"(?:(?<=[fF]{quote})|(?<=[fF][rR]{quote}))"
    formatted = rf"{quote}{is_formatted}(?:[^{quote}\\\r\n{{]++|{escape}|{field})*+{quote}"
    return rf"{triple}|{formatted}|{quote}(?:[^{quote}\\\r\n]++|{escape})*+{quote}?"


_COMMENT_OR_STRING = re.compile("|".join([r"#[^\r\n]*", _string('"'), _string("'")]))
_DEFINITION = re.compile(r"[ \t]*(?:async[ \t]+)?(?:def|class)[ \t]")
_ENDS_LINE = re.compile(r"[ \t]*(?:[#\r\n]|\Z)")
_PLAIN_PREFIXES = "rRuU"
_MOST_HEADER_PARTS = 100


def read_python(out: ProseWriter, start: int, end: int) -> None:
    out.reserved += '\\"`'
    source, reached, comments = out.source, start, list[tuple[int, int]]()
    code = ["\n"]  # so far, without comments and strings
    is_first = True
    with out.marking(INLINE):
        for match in _COMMENT_OR_STRING.finditer(source, start, end):
            before, reached = source[reached : match.start()], match.end()
            if before.strip():
                code.append(before)
                is_first = is_first and not before.strip().rstrip(_PLAIN_PREFIXES)
            if source[match.start()] == "#":
                comments.append(match.span())
                continue
            unindented = before.rstrip(_PLAIN_PREFIXES).rstrip(" \t")
            stands_alone = (is_first or unindented.endswith(("\n", "\r"))) and _ENDS_LINE.match(source, reached, end)
            if stands_alone and (is_first or _follows_header(code)):
                read_comments(out, comments)
                comments = []
                _read_docstring(out, match, len(before) - len(unindented))
            is_first = False
            code.append('""')
        read_comments(out, comments)
    out.program += [*code, source[reached:end]]


def _follows_header(code: list[str]) -> bool:
    """Whether the code so far ends with the colon of a `def` or `class`."""
    if not "".join(code[-2:]).rstrip(_PLAIN_PREFIXES).rstrip().endswith(":"):
        return False
    header, depth = "".join(code[-_MOST_HEADER_PARTS:]), 0
    end = header.rindex(":")
    while end > 0:
        start = header.rfind("\n", 0, end) + 1
        start = max(start, header.rfind("\r", start, end) + 1)
        line = header[start:end]
        depth += sum(map(line.count, ")]}")) - sum(map(line.count, "([{"))
        if depth <= 0:
            return depth == 0 and _DEFINITION.match(line) is not None
        end = start - 1
    return False


def _read_docstring(out: ProseWriter, string: re.Match[str], indent: int) -> None:
    quote = string[0][:3] if string[0].startswith(('"""', "'''")) else string[0][0]
    # An apostrophe would end a string in single quotes.
    if quote != "'" and len(string[0]) >= 2 * len(quote) and string[0].endswith(quote):
        write_lines(out, lines_in(out.source, string.start() + len(quote), string.end() - len(quote)), indent)
