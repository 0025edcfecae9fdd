"""The markup of a text whose kind nobody has named."""

import re

from rescorer.text.hints import Markup

_MARKUP = re.compile(
    r"(?P<fence>^[ \t>]{0,12}(?P<bar>`{3,20}(?![^\n]{0,500}`)|~{3,20})(?s:.*?)(?:\n[ \t>]{0,12}(?P=bar)|\Z))"
    r"|(?<![`A-Za-z])(?P<ticks>`{1,3})(?!`)(?:[^\n]|\n(?![ \t\r]*\n)){1,500}?(?<!`)(?P=ticks)(?!`)"
    # An indented block may be a quotation, so it must also look like code.
    r"|(?:\A|(?<=\n\n)|(?<=\n\r\n))(?= {4}|\t)(?=(?:[^\n]|\n(?: {4}|\t)){0,2000}?(?:[={}]|\w[_(]|;\r?$|\$ |>>>))"
    r"(?: {4}|\t)[^\n]*(?:\n(?: {4}|\t)[^\n]*)*"
    r"|<(?P<element>code|pre|script|style)\b(?s:.{0,5000}?)</(?P=element)>"
    r"|(?P<tag></?[A-Za-z][\w:.-]{0,60}(?:\s[^<>\n]{0,500})?/?>|(?<=\])\([^()\n]{1,500}\)|(?<=\])\[[^\[\]\n]{1,100}\]"
    r"|^ {0,3}\[[^\[\]\n]{1,100}\]:[ \t]*\S+[ \t\r]*$)",
    re.MULTILINE,
)
_MAY_HOLD_MARKUP = re.compile(r"[`<\]~\t]|    ")
_NONE = Markup()


def guess_markup(text: str) -> Markup:
    """What is plainly code or a tag, in Markdown or HTML."""
    if not _MAY_HOLD_MARKUP.search(text):
        return _NONE
    found = list(_MARKUP.finditer(text))
    return Markup(
        [match.span() for match in found if not match["tag"]], [match.span() for match in found if match["tag"]]
    )


def open_fence(text: str) -> int | None:
    """Where a fenced code block begins that runs to the end of `text`."""
    fences = [match for match in _MARKUP.finditer(text) if match["fence"]] if "```" in text or "~~~" in text else []
    return fences[-1].start() if fences and fences[-1].end() == len(text) else None
