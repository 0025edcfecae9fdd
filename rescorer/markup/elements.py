"""HTML and XML."""

import html
import re
from html.parser import HTMLParser

from rescorer.markup.comments import read_comment_lines
from rescorer.markup.inline import CODE_SPAN, TEMPLATES, InlineRules, Role
from rescorer.markup.writer import ProseWriter


def _names(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


# HTML's names, then those of DocBook, DITA, JATS, TEI and Word.
_RUNNING = _names(
    "a abbr b bdi bdo big cite del dfn em font i ins mark q s small span strike strong u wbr"
    " emphasis link ulink phrase quote citetitle ph bold italic hi w:r w:t w:rpr w:b w:i w:u w:prooferr w:lang"
    " w:rfonts w:sz w:szcs w:color w:bookmarkstart w:bookmarkend w:hyperlink w:rstyle"
)
_CODE = _names(
    "code kbd samp tt var sub sup math svg pre script style textarea xmp"
    " literal command filename function parameter varname option envar classname constant type replaceable userinput"
    " computeroutput systemitem programlisting screen synopsis literallayout codeph codeblock filepath monospace c"
    " w:instrtext"
)
_PROSE = _names("p para simpara title subtitle caption entry td th li note abstract shortdesc head summary w:p")
_BLOCKS = _PROSE | _names(
    "address article aside blockquote body button center dd details dialog div dl dt fieldset figcaption figure footer"
    " form h1 h2 h3 h4 h5 h6 header hr html label legend main nav ol option section select table tbody tfoot thead"
    " tr ul meta"
)
_HEADING = re.compile(r"h[1-6]")
_NOT_TO_CHECK = re.compile(r"\s(?:translate=[\"']?no|spellcheck=[\"']?false)\b", re.IGNORECASE)
_SENTENCE = re.compile(r"(?:(?<!\S)[A-Za-z']{1,30}[,.]?\s+){3}[A-Za-z']")
_ENTITY = re.compile(r"&#?\w+;?")
_INLINE = InlineRules(*TEMPLATES, *CODE_SPAN, (Role.CODE, r"\\\((?s:.{1,1000}?)\\\)"), (Role.CODE, r"\{[^{}\n]*\}"))


class ElementReader:
    """What each tag does to the prose. `hidden` has the name of an open code element, once for each level."""

    def __init__(self, out: ProseWriter, *, is_xml: bool = False) -> None:
        self.hidden: list[str] = []
        self._out, self._is_xml = out, is_xml

    def open(self, name: str, start: int, end: int) -> None:
        out = self._out
        is_empty = out.source.endswith("/>", start, end)
        if self.hidden:
            self.hidden += [name] if name == self.hidden[0] and not is_empty else []
        elif not is_empty and (name in _CODE or _NOT_TO_CHECK.search(out.source, start, end)) and name != "input":
            out.code(start, end)
            self.hidden.append(name)
        else:
            self._pass(name, start, end)

    def close(self, name: str, start: int, end: int) -> None:
        if not self.hidden:
            self._pass(name, start, end)
        elif name == self.hidden[0]:
            self.hidden.pop()

    def _pass(self, name: str, start: int, end: int) -> None:
        if name in _RUNNING:
            return
        if name in _BLOCKS or self._is_xml:
            self._out.end_paragraph()
        elif name in ("br", "img"):
            self._out.put("\n", start)
        else:  # a placeholder, or a type's parameter
            self._out.code(start, end)


def read_html(out: ProseWriter, start: int, end: int) -> None:
    out.reserved += "<>&{}"
    read_elements(out, start, end)


def read_xml(out: ProseWriter, start: int, end: int) -> None:
    """XML is often data, so outside the known elements for prose a text must look like a sentence."""
    out.reserved += "<>&{}"
    read_elements(out, start, end, is_xml=True)


def read_elements(out: ProseWriter, start: int, end: int, *, is_xml: bool = False) -> None:
    with out.marking(_INLINE):
        parser = _Parser(out, start, end, is_xml)
        # The parser of older Pythons fails on a marked section that it does not know; a comment is passed over.
        parser.feed(re.sub(r"<!\[(?!CDATA\[)", "<! ", _before_unclosed(out.source[start:end])))
        parser.close()
    out.end_paragraph()


def _before_unclosed(text: str) -> str:
    """A tag or comment that never closes hides the rest. The parser would search that again at every `<`."""
    for opening, closing in ((r"<!--", "-->"), (r"<[A-Za-z/!?]", ">")):
        if unclosed := re.compile(opening).search(text, text.rfind(closing) + 1):
            text = text[: unclosed.start()]
    return text


class _Parser(HTMLParser):
    def __init__(self, out: ProseWriter, start: int, end: int, is_xml: bool) -> None:
        super().__init__(convert_charrefs=False)
        self._out, self._is_xml, self._elements = out, is_xml, ElementReader(out, is_xml=is_xml)
        self._line_starts = [start, *(line.end() for line in re.compile("\n").finditer(out.source, start, end))]
        self._prose_depth = 0
        self._heading: tuple[int, int] | None = None  # where it begins in the text and in the source

    def _offset(self) -> int:
        line, column = self.getpos()
        return self._line_starts[line - 1] + column

    def _is_prose(self, text: str) -> bool:
        is_data = self._is_xml and not self._prose_depth and not _SENTENCE.search(text)
        return not (self._elements.hidden or is_data)

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_startendtag(tag, attrs)
        self._prose_depth += tag in _PROSE
        if _HEADING.fullmatch(tag):
            self._heading = self._out.length, self._offset()

    def handle_startendtag(self, tag: str, attrs: object) -> None:
        start = self._offset()
        self._elements.open(tag, start, start + len(self.get_starttag_text() or ""))

    def handle_endtag(self, tag: str) -> None:
        start = self._offset()
        if _HEADING.fullmatch(tag) and self._heading:
            self._out.anchor(self._heading[0], self._out.source[self._heading[1] : start])
            self._heading = None
        self._prose_depth = max(self._prose_depth - (tag in _PROSE), 0)
        self._elements.close(tag, start, start + len(f"</{tag}>"))

    def handle_data(self, data: str) -> None:
        start = self._offset()
        if self._is_prose(data) and self._out.source.startswith(data, start):
            self._out.copy(start, start + len(data))
        elif not self._elements.hidden:
            self._out.end_paragraph()

    def handle_entityref(self, name: str) -> None:
        start = self._offset()
        if not self._elements.hidden and (entity := _ENTITY.match(self._out.source, start)):
            if (text := html.unescape(entity[0])) == entity[0]:
                self._out.code(*entity.span())
            else:
                self._out.put(text, start)

    handle_charref = handle_entityref

    def handle_comment(self, data: str) -> None:
        start = self._offset() + len("<!--")
        if not self._elements.hidden and self._out.source.startswith(f"<!--{data}", self._offset()):
            read_comment_lines(self._out, start, start + len(data))

    def handle_pi(self, data: str) -> None:
        if not self._elements.hidden:
            self._out.put(" ", self._offset())
