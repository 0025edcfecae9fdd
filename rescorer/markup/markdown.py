"""Markdown: CommonMark with GitHub's additions, as pulldown-cmark parses it."""

import html
import re
from typing import Any

import pyromark

from rescorer.markup.elements import ElementReader, read_elements
from rescorer.markup.inline import LABELS, NEAR, TEMPLATES, InlineRules, Role
from rescorer.markup.writer import ProseWriter

_PARSER = pyromark.Markdown(
    options=pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_OLD_FOOTNOTES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_TASKLISTS
    | pyromark.Options.ENABLE_MATH
    | pyromark.Options.ENABLE_GFM
)
# What sites add to CommonMark.
_EXTENSIONS = InlineRules(
    (Role.CODE, rf"```(?:(?s:.{{1,20000}}?)```|{NEAR}*)"),  # a fence whose indentation is off
    *TEMPLATES,
    *LABELS,
    (Role.CODE, r"\{[^{}\n]{1,200}\}"),  # attributes, and MDX's expressions
    (Role.CODE, rf"<(?=[A-Z/]){NEAR}{{1,500}}?>"),  # MDX's elements
    (Role.TAG, r":(?<!\S:)::+ ?[\w.-]+"),  # a container
    (Role.TAG, r"!(?<!\S!)!! [\w-]+"),  # an admonition
    (Role.TAG, r"\[[^\[\]\n]{1,200}\]:[ \t]*\S*[/#.]\S+"),  # a link's definition in the midst of a paragraph
)
_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*[\r\n]+[^\s](?s:.*?)[\r\n](?:\1|\.\.\.)[ \t]*(?![^\r\n])")
_MODULE_LINE = re.compile(r"import [^\n]*['\"{]|export (?:const|default|function|\{)")  # of MDX
_TAG = re.compile(r"<(/?)([A-Za-z][\w:.-]*)")
_EMPHASIS = frozenset(("Emphasis", "Strong", "Strikethrough"))
# In the others, the text is the label or the address.
_LINKS_WITH_TEXT = ("Inline", "Reference")


def read_markdown(out: ProseWriter, start: int, end: int) -> None:
    out.reserved += "*_`[]<>|\\$"
    if front_matter := _FRONT_MATTER.match(out.source, start, end):
        start = front_matter.end()
    with out.marking(_EXTENSIONS):
        _MarkdownReader(out, start, end).read()
    out.end_paragraph()


class _MarkdownReader:
    def __init__(self, out: ProseWriter, start: int, end: int) -> None:
        self._out, self._shift = out, start
        # With one byte to a character, the parser's offsets are ours.
        ascii_text = out.source[start:end].encode("ascii", "replace").decode()
        self._events: Any = _PARSER.events_with_range(re.sub(r"\r(?!\n)", "\n", ascii_text))
        self._elements = ElementReader(out)
        self._heading_begin = 0

    def read(self) -> None:
        out, shift, elements = self._out, self._shift, self._elements
        first = reached = 0  # of the plain lines that are not copied yet; most events are those
        for event, place in self._events:
            start, end = place["start"] + shift, place["end"] + shift
            is_break = type(event) is str
            is_plain = end - start == 1 if is_break else "Text" in event and len(event["Text"]) == end - start
            if is_plain and start == reached and first < reached:
                reached = end
                continue
            if first < reached:
                out.copy(first, reached)
                first = reached = 0
            if is_plain:
                if not elements.hidden:
                    first, reached = start, end
            elif event == "Rule":
                out.end_paragraph()
            elif is_break:
                out.put("\n", start)
            elif "Start" in event:
                self._open(event["Start"], start, end)
            elif "End" in event:
                self._close(event["End"], start, end)
            elif "Text" in event:
                if not elements.hidden:
                    out.put(html.unescape(out.source[start:end]), start)
            elif "InlineHtml" in event:
                self._tag(start, end)
            elif "Code" in event or "InlineMath" in event or "DisplayMath" in event:
                out.code(start, end)
                out.examples.append((start, end))
            elif "FootnoteReference" in event:
                out.put(" ", start)

    def _open(self, element: Any, start: int, end: int) -> None:
        out, name = self._out, element if type(element) is str else next(iter(element))
        if name == "Link" or name == "Image":
            if element[name]["link_type"] not in _LINKS_WITH_TEXT:
                out.code(start, end)
                self._pass_over(name)
            elif name == "Image":
                out.put(" ", start)
        elif name not in _EMPHASIS:
            out.end_paragraph()
            if name == "Heading":
                self._heading_begin = out.length
            elif name == "CodeBlock" or (name == "Paragraph" and _MODULE_LINE.match(out.source, start, end)):
                out.examples.append((start, end))
                self._pass_over(name)
            elif name == "HtmlBlock":
                read_elements(out, start, end)
                self._pass_over(name)

    def _close(self, element: Any, start: int, end: int) -> None:
        name = element if type(element) is str else next(iter(element))
        if name == "Image":
            self._out.put(" ")
        elif name != "Link" and name not in _EMPHASIS:
            if name == "Heading":
                self._out.anchor(self._heading_begin, self._out.source[start:end])
            self._elements.hidden.clear()
            self._out.end_paragraph()

    def _tag(self, start: int, end: int) -> None:
        if not (tag := _TAG.match(self._out.source, start, end)):
            self._out.put(" ", start)  # a comment
        elif tag[1]:
            self._elements.close(tag[2].lower(), start, end)
        else:
            self._elements.open(tag[2].lower(), start, end)

    def _pass_over(self, name: str) -> None:
        for event, _ in self._events:
            if type(event) is dict and event.get("End") == name:
                return
