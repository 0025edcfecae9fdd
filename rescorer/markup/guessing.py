"""The markup of a text whose kind nobody has named."""

import re

from rescorer.text.hints import Markup

STATEMENT = (
    r"from [\w.]+ import [\w*(]|import [\w.]+(?: as \w+|(?:, [\w.]+)*);?[ \t\r]*$|#include [<\"]"
    r"|(?:async )?def \w+\(|class \w+(?:\([\w., ]*\))?:[ \t\r]*$"
)
"""The start of a line that is code, whatever stands around it."""

_TAG = r"</?[A-Za-z][\w:.-]{0,60}(?:\s[^<>\n]{0,500})?/?>"
_PARTING_TAG = r"</?(?i:p|br|div|li|t[dhr]|d[dt]|h[1-6r]|option|title|label|button|img|w:p|w:br|w:tab)\b"
_MARKUP = re.compile(
    r"(?=^|[`<\[({])(?:"  # where any of it can begin; one test passes over the rest
    # Tildes below a line of text and above a blank one underline a title.
    r"(?P<underline>(?:(?<=\S\n)|(?<=\S\r\n))~{3,}(?=\r?\n\r?\n))"
    r"|(?P<fence>^[ \t>]{0,12}(?P<bar>`{3,20}(?![^\n]{0,500}`)|~{3,20})(?s:.*?)(?:\n[ \t>]{0,12}(?P=bar)|\Z))"
    r"|(?<![`A-Za-z])(?P<ticks>`{1,3})(?!`)(?:[^\n]|\n(?![ \t\r]*\n)){1,500}?(?<!`)(?P=ticks)(?!`)"
    # An indented block may be a quotation, so it must also look like code.
    r"|(?:\A|(?<=\n\n)|(?<=\n\r\n))(?= {4}|\t)(?=(?:[^\n]|\n(?: {4}|\t)){0,2000}?(?:[={}]|\w[_(]|;\r?$|\$ |>>>))"
    r"(?: {4}|\t)[^\n]*(?:\n(?: {4}|\t)[^\n]*)*"
    rf"|^[ \t]{{0,40}}(?:{STATEMENT})[^\n]*"
    r"|<(?P<element>code|pre|script|style)\b(?s:.{0,5000}?)</(?P=element)>"
    rf"|(?<=[^\W_])(?:(?!{_PARTING_TAG}){_TAG}){{1,8}}(?=[^\W_])"  # tags within a word
    r"|\[\[[^\[\]\n]{1,200}\]\]|\{\{(?s:.{0,500}?)\}\}"
    rf"|(?P<tag>{_TAG}|(?<=\])\([^()\n]{{1,500}}\)|(?<=\])\[[^\[\]\n]{{1,100}}\]|\[\^[^\[\]\n]{{1,100}}\]"
    r"|\{%(?s:.{0,500}?)%\}|^ {0,3}\[(?!\^)(?P<label>[^\[\]\n]{1,100})\]:[ \t]*\S+[ \t\r]*$))",
    re.MULTILINE,
)
_MAY_HOLD_MARKUP = re.compile(r"[`<\]~\t{]")
_BRACKETED = re.compile(r"\[([^\[\]]{1,100})\](?![(\[:])")
_NONE = Markup()


def guess_markup(text: str) -> Markup:
    """What is plainly code, a label or a tag, in Markdown, HTML or a template."""
    may_be_code = "    " in text or "import " in text or "def " in text or "class " in text  # quicker than a pattern
    if not may_be_code and not _MAY_HOLD_MARKUP.search(text):
        return _NONE
    found = [match for match in _MARKUP.finditer(text) if not match["underline"]]
    code = [match.span() for match in found if not match["tag"]]
    if labels := {_label(match["label"]) for match in found if match["label"]}:
        code += [link.span() for link in _BRACKETED.finditer(text) if _label(link[1]) in labels]
    return Markup(code, [match.span() for match in found if match["tag"]])


def _label(text: str) -> str:
    return " ".join(text.casefold().split())


def open_fence(text: str) -> int | None:
    """Where a fenced code block begins that runs to the end of `text`."""
    fences = [match for match in _MARKUP.finditer(text) if match["fence"]] if "```" in text or "~~~" in text else []
    return fences[-1].start() if fences and fences[-1].end() == len(text) else None
