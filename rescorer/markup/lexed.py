"""The comments of any other language, as Pygments finds them."""

import re
from functools import cache

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Name, String, _TokenType, is_token_subtype

from rescorer.markup.comments import INLINE, read_comments
from rescorer.markup.writer import ProseWriter

_NOT_COMMENTS = (Comment.Preproc, Comment.PreprocFile, Comment.Hashbang)
_CGO_IMPORT = re.compile(r'^import "C"', re.MULTILINE)
_LONGEST_LINE = 5_000  # no person wrote a longer one, and lexers may take minutes over it
_LONG_LINE = re.compile(rf"^[^\n]{{{_LONGEST_LINE}}}", re.MULTILINE)


def read_lexed(lexer: str, out: ProseWriter, start: int, end: int) -> None:
    out.reserved += "\\*/`<>{}"
    if lexer == "go" and (cgo := _CGO_IMPORT.search(out.source, start, end)):
        start = cgo.end()  # the comments above it are C code
    text = re.sub(r"\r(?!\n)", "\n", out.source[start:end]) + "\n"
    if long_line := _LONG_LINE.search(text):
        text = text[: long_line.start()]
    comments: list[tuple[int, int]] = []
    for offset, kind, value in _lexer(lexer).get_tokens_unprocessed(text):
        role = _role(kind)
        if role is Name and value.isidentifier():
            out.program.append(value)
        elif role is Comment and text.startswith(value, offset) and (kind is not String.Doc or lexer == "rust"):
            first, last = start + offset, min(start + offset + len(value), end)
            if comments and comments[-1][1] == first:  # nested comments come in parts
                first = comments.pop()[0]
            comments.append((first, last))
    with out.marking(INLINE):
        read_comments(out, comments)


@cache
def _lexer(name: str) -> Lexer:
    return get_lexer_by_name(name)


@cache
def _role(kind: _TokenType) -> _TokenType | None:
    if kind is String.Doc or (is_token_subtype(kind, Comment) and kind not in _NOT_COMMENTS):
        return Comment
    return Name if is_token_subtype(kind, Name) else None
