"""LaTeX. A macro may do anything with its arguments, so only those of the known ones are prose."""

import re

from rescorer.markup.writer import ProseWriter

# How many arguments come before the prose.
_RUNNING = {
    **dict.fromkeys(("emph", "textbf", "textit", "textsl", "textsc", "textrm", "textsf", "textup", "textmd"), 0),
    **dict.fromkeys(("textnormal", "text", "underline", "uline", "mbox", "enquote", "hl", "alert", "hyperref"), 0),
    **dict.fromkeys(("href", "textcolor", "colorbox", "hyperlink"), 1),
}
_SET_APART = {
    **dict.fromkeys(("part", "chapter", "section", "subsection", "subsubsection", "paragraph", "subparagraph"), 0),
    **dict.fromkeys(("title", "subtitle", "caption", "subcaption", "footnote", "footnotetext", "thanks"), 0),
    **dict.fromkeys(("abstract", "marginpar", "frametitle", "framesubtitle", "epigraph", "todo", "fbox"), 0),
    **dict.fromkeys(("parbox", "captionof"), 1),
    **dict.fromkeys(("multicolumn", "multirow"), 2),
}
_SWITCH = re.compile(
    r"em|bf|it|sl|sc|rm|sf|\w+(?:shape|series)|(?:rm|sf)family|tiny|small|\w+size|[lL]arge|LARGE|[hH]uge"
    r"|noindent|centering|protect|relax"
)
_BREAKS = frozenset(("item", "par", "newline", "newpage", "hline", "toprule", "midrule", "bottomrule", "maketitle"))
_UNSEEN = frozenset(("label", "index", "vspace", "hspace", "color"))
_NOT_PROSE = re.compile(
    r"(?i).*(?:verb|listing|lst|code|minted|picture|tikz|math|matrix|algorithmic|filecontents).*"
    r"|(?:equation|align|alignat|flalign|gather|multline|eqnarray|array|alltt|comment|thebibliography|axis)\*?"
)
_DEFINES_LISTING = re.compile(r"\\(?:lstnewenvironment|DefineVerbatimEnvironment|newtcblisting)\s*\{([^{}]+)\}")
_NEAR = r"(?:[^\\$\n]|\\(?s:.)|\n(?![ \t\r]*\n))"
_MARKUP = re.compile(
    r"(?P<comment>%[^\r\n]*(?:(?:\r\n?|\n)[ \t]*+(?![\r\n]))?)"
    rf"|(?P<code>\$\$(?s:.{{1,20000}}?)\$\$|\${_NEAR}++\$|\\\((?s:.{{0,20000}}?)\\\)|\\\[(?s:.{{0,20000}}?)\\\]"
    r"|\\(?:verb\*?|lstinline(?:\[[^\]\n]*\])?|mintinline\{\w+\})(?P<bar>[^\w\s{\[])[^\r\n]*?(?P=bar)"
    r"|\\(?:url|path)\{[^{}\n]*\}|\\input\s+[^\s{]+|\{\\(?:tt|ttfamily)\b[^{}]*\}"
    r"|\\(?:['`^\"~=.]|[cuvHkr](?![A-Za-z]))\s?(?:\{\\?\w?\}|\\?\w))"  # an accent
    r"|(?P<definition>\\[egx]?def\s*\\[A-Za-z@]+[^{}\n]*)"
    r"|\\begin\s*\{(?P<begin>[^{}]+)\}|(?P<end>\\end\s*\{[^{}]+\})|\\(?P<macro>[A-Za-z@]+)\*?"
    r"|(?P<row>\\\\\*?(?:\[[^\]\n]*\])?|&)|\\(?P<escaped>(?s:.))|(?P<brace>[{}])|(?P<tie>~)|(?P<quote>``|''|`)"
)
_BRACKET = re.compile(r"\\(?s:.)|[{}\]]")
_BEFORE_ARGUMENT = re.compile(r"[ \t]*(?:%[^\r\n]*)?\r?\n?[ \t]*(?=\{)")


def read_latex(out: ProseWriter, start: int, end: int) -> None:
    out.reserved += "\\{}$%&#_^~"
    _LatexReader(out, start, end).read()
    out.end_paragraph()


class _LatexReader:
    def __init__(self, out: ProseWriter, start: int, end: int) -> None:
        self._out, self._source, self._position, self._end = out, out.source, start, end
        self._listings = set(_DEFINES_LISTING.findall(out.source, start, end))
        self._groups: list[bool] = []  # whether each open group is set apart

    def read(self) -> None:
        while match := _MARKUP.search(self._source, self._position, self._end):
            self._out.copy(self._position, match.start())
            self._position = match.end()
            self._take(match)
        self._out.copy(self._position, self._end)

    def _take(self, match: re.Match[str]) -> None:
        out = self._out
        if match["macro"]:
            self._macro(match["macro"], match.start())
        elif match["begin"]:
            self._environment(match["begin"], match.start())
        elif match["code"]:
            out.code(*match.span())
        elif match["brace"] == "{":
            self._groups.append(False)
        elif match["brace"]:
            if self._groups and self._groups.pop():
                out.end_paragraph()
        elif match["definition"]:
            self._skip_arguments()
        elif match["end"] or match["row"]:
            out.end_paragraph()
        elif match["escaped"] not in (None, "-", "/", "@"):
            out.put(match["escaped"] if match["escaped"] in "%&$#_" else " ", match.start())
        elif match["tie"] or match["quote"]:
            out.put(" " if match["tie"] else '"', match.start())

    def _macro(self, name: str, start: int) -> None:
        if name in _RUNNING or name in _SET_APART:
            self._skip_arguments((_RUNNING | _SET_APART)[name])
            if name in _SET_APART:
                self._out.end_paragraph()
            if self._source.startswith("{", self._position, self._end):
                self._position += 1
                self._groups.append(name in _SET_APART)
        elif name in _BREAKS:
            self._skip_arguments(0)
            self._out.end_paragraph()
        elif not _SWITCH.fullmatch(name):
            self._skip_arguments()
            if name in _UNSEEN:
                self._out.put(" ", start)
            else:
                self._out.code(start, self._position)

    def _environment(self, name: str, start: int) -> None:
        self._out.end_paragraph()
        if name in self._listings or _NOT_PROSE.fullmatch(name):
            closing = re.compile(rf"\\end\s*\{{{re.escape(name)}\}}").search(self._source, self._position, self._end)
            self._position = closing.end() if closing else self._end
            self._out.examples.append((start, self._position))
        elif name == "frame":  # its argument is a title
            self._skip_arguments(0)
        elif name != "document" and self._source.startswith(("{", "["), self._position):
            self._skip_arguments()

    def _skip_arguments(self, count: int | None = None) -> None:
        """Go past optional arguments, and past `count` others or all of them."""
        while self._position < self._end:
            if self._source[self._position] == "[":
                self._skip_group(self._position, "]")
            elif count != 0 and (gap := _BEFORE_ARGUMENT.match(self._source, self._position, self._end)):
                self._skip_group(gap.end(), "}")
                count = count and count - 1
            else:
                return

    def _skip_group(self, start: int, closing: str) -> None:
        depth = 0
        for bracket in _BRACKET.finditer(self._source, start + 1, self._end):
            if bracket[0] == closing and depth == 0:
                self._position = bracket.end()
                return
            depth += (bracket[0] == "{") - (bracket[0] == "}")
        self._position = self._end
