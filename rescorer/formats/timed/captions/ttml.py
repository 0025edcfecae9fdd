"""TTML, which is also DFXP, IMSC and iTT, and YouTube's timed text. Each `p` is a cue."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from xml.parsers import expat

from rescorer.errors import InputError
from rescorer.formats.blocks import Block, Verbatim
from rescorer.formats.source import Source
from rescorer.formats.timed.captions.conventions import cue_block
from rescorer.formats.timed.captions.cues import GONE, Cue, Dialect, is_foreign, lines_between
from rescorer.formats.timed.captions.recutting import Frame
from rescorer.formats.timed.captions.subtitles import seconds, shown_entity

_INSIDE_TAG = r"""(?:[^<>"']|"[^"]*"|'[^']*')*+"""
_UNSEEN = r"<!--.*?-->|<\?.*?\?>|<!\[CDATA\[.*?\]\]>"
_PREFIX = r"(?:[\w.-]+:)?"
_TAG = re.compile(rf"{_UNSEEN}|<(?P<closes>/?){_PREFIX}(?P<name>[\w.-]+)(?P<rest>{_INSIDE_TAG})>", re.DOTALL)
_ATTRIBUTE = re.compile(rf"""{_PREFIX}(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_ROOT = re.compile(rf"(?:\s|<[?!][^>]*>)*+<{_PREFIX}(tt|timedtext)[\s>]")
_NOTE = rf"<(?P<note>{_PREFIX}(?:metadata|desc|title))\b{_INSIDE_TAG}(?<!/)>.*?</(?P=note)>"
_BREAK = re.compile(rf"<{_PREFIX}br\b{_INSIDE_TAG}>(?:</{_PREFIX}br>)?")
_CLOCK_TIME = re.compile(r"(\d{1,9}):(\d\d):(\d\d(?:\.\d{1,9})?)(:[\d.]+)?")
_OFFSET_TIME = re.compile(r"(\d{1,18}(?:\.\d{1,9})?)(h|ms|m|s|f|t|)")
_USUAL_FRAME_RATE = 30
_DEEPEST_INDENT = 40
_DIALECT = Dialect(
    re.compile(rf"{_UNSEEN}|{_NOTE}|<{_INSIDE_TAG}>|&#?\w{{1,20}};", re.DOTALL),
    shown_entity,
    escaped=lambda text: html.escape(text, quote=False),
    leftovers=re.compile(rf"<({_PREFIX}(?:span|s))\b{_INSIDE_TAG}(?<!/)>{GONE}+</\1>"),
    collapses_space=True,
)


@dataclass
class _Element:
    """`start` is where its content begins, and `opening` where its tag does."""

    name: str
    opening: int
    start: int
    attributes: dict[str, str]
    language: str


def is_ttml(source: Source) -> bool:
    return source.first_line.startswith("<") and _ROOT.match("".join(source.peek())) is not None


def read_ttml(source: Source) -> Iterator[Block]:
    mark, raw = source.whole()
    if raw.strip():
        _check(raw, source.name)
    root, cues, foreign = _cues(raw)
    if raw.strip() and (root is None or root.name not in ("tt", "timedtext")):
        raise InputError.at(source.name, None, "this is XML, but not TTML, whose outermost element is `tt`")
    yield from (Verbatim(mark), cue_block(raw, cues, _DIALECT, foreign))


def _check(raw: str, name: str) -> None:
    """Expat vouches for the tags, which are then found by their places in the text."""
    parser = expat.ParserCreate()

    def refuse_entity(*_: object) -> None:
        raise InputError.at(name, parser.CurrentLineNumber, "captions that declare their own entities are not read")

    parser.EntityDeclHandler = refuse_entity
    try:
        parser.Parse(raw.lstrip(), True)
    except expat.ExpatError as error:
        line = error.lineno + raw.count("\n", 0, len(raw) - len(raw.lstrip()))
        raise InputError.at(name, line, f"not valid XML ({expat.errors.messages[error.code]})") from None


def _cues(raw: str) -> tuple[_Element | None, list[Cue], list[tuple[int, int]]]:
    """The outermost element, the cues, and the spans in another language."""
    root: _Element | None = None
    paragraph: _Element | None = None
    cues, foreign, done = [], [], 0
    inside: list[_Element] = []
    for tag in _TAG.finditer(raw):
        if paragraph and root and is_foreign(inside[-1].language, root.language):
            foreign.append((done, tag.start()))
        done = tag.end()
        if tag["name"] is None or tag["rest"].endswith("/"):
            continue
        if not tag["closes"]:
            attributes = {name: double or single for name, double, single in _ATTRIBUTE.findall(tag["rest"])}
            language = attributes.get("lang") or (inside[-1].language if inside else "en")
            inside.append(_Element(tag["name"], tag.start(), tag.end(), attributes, language))
            root = root or inside[0]
            paragraph = paragraph or (inside[-1] if tag["name"] == "p" else None)
        elif inside and root:
            element = inside.pop()
            if element is paragraph:
                cues.append(_cue(raw, element, tag, root))
                paragraph = None
    return root, cues, foreign


def _cue(raw: str, paragraph: _Element, closing: re.Match[str], root: _Element) -> Cue:
    lines, attributes = lines_between(raw, paragraph.start, closing.start(), _BREAK, _DIALECT), paragraph.attributes
    begin = _seconds(attributes.get("begin") or attributes.get("t", ""), root)
    length = _seconds(attributes.get("dur") or attributes.get("d", ""), root)
    # A cue whose times are given elsewhere must not be taken for the momentary repeat of another.
    stop = _seconds(attributes.get("end", ""), root) or begin + (length or 1)
    return Cue(begin, stop, lines, attributes.get("agent"), _frame(raw, paragraph, closing).flat())


def _frame(raw: str, paragraph: _Element, closing: re.Match[str]) -> Frame:
    found = {each[1]: each for each in _ATTRIBUTE.finditer(raw, paragraph.opening, paragraph.start)}
    spans = [found[name].span(2 if found[name][2] else 3) for name in ("begin", "end") if name in found]
    times = (spans[0], spans[1]) if len(spans) > 1 and "dur" not in found else None
    name = (found["id"].start() - 1, found["id"].end()) if "id" in found else None
    whole, body = (paragraph.opening, closing.end()), (paragraph.start, closing.start())
    before = raw[max(paragraph.opening - _DEEPEST_INDENT, 0) : paragraph.opening]
    line_break, indent = f"<{closing[0][2:].rpartition('p')[0]}br/>", before[len(before.rstrip(" \t")) :]
    return Frame(whole, body, times, name, line_break, between="\n" + indent)


def _seconds(time: str, root: _Element) -> float:
    if found := _CLOCK_TIME.fullmatch(time.strip()):
        return seconds(*found.group(1, 2, 3)) + _seconds(f"{(found[4] or ':0')[1:]}f", root)
    if not (found := _OFFSET_TIME.fullmatch(time.strip())):
        return 0
    rates = (root.attributes.get(name, "") for name in ("frameRate", "tickRate"))
    frames, ticks = (float(rate) if rate.isdecimal() else 0 for rate in rates)
    units = {"h": 3600, "m": 60, "s": 1, "f": 1 / (frames or _USUAL_FRAME_RATE), "t": 1 / (ticks or 1)}
    return float(found[1]) * units.get(found[2], 1e-3)
