"""A glossary's terms, and reading them from a list, a text file or a table."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from rescorer.errors import InputError, LimitError
from rescorer.files import BYTE_ORDER_MARK, PathArg, display_name, read_lines
from rescorer.tables import Table, parse_table

MAX_TERMS, MAX_LINES = 200_000, 1_000_000
MAX_CHARACTERS, MAX_WORDS, MAX_FORMS = 120, 12, 1000

TERM_COLUMNS = ("term", "terms", "correct", "correct spelling", "word", "words", "phrase", "name", "glossary")
MISHEARING_COLUMNS = ("mishearings", "mishearing", "known mishearings", "misheard", "misheard as", "heard as", "wrong")
HINT_COLUMNS = ("sounds like", "hint", "hints", "pronunciation", "pronounced")
_COLUMNS = TERM_COLUMNS + MISHEARING_COLUMNS + HINT_COLUMNS

_PLAIN = re.compile(r"[A-Za-z][A-Za-z']{1,29}(?: [A-Za-z']{1,29}){0,3}")
_LATIN = re.compile(r"[A-Za-zÀ-ÖØ-öø-ɏ]")
_INVISIBLE = dict.fromkeys(map(ord, f"{BYTE_ORDER_MARK}\xad\u200b\u2060")) | {ord("’"): "'"}
_COMMENT = re.compile(r"\s*#(?:[\s#]|$)")
_LIST_MARKS = re.compile(r'\s*(?:[-*•]\s+|\d{1,4}[.)]\s+)?("?)(.*?)\1[,;]?', re.DOTALL)
_ITEM_BREAK = re.compile(r"[;|,\r\n]")


@dataclass(frozen=True, slots=True)
class Term:
    """A term as it should be written, what recognisers are known to write for it, and how it is said."""

    text: str
    mishearings: Sequence[str] = ()
    sounds_like: Sequence[str] = ()


def usable_terms(given: Iterable[tuple[int, object]], source: str, problems: list[str]) -> list[Term]:
    """The distinct terms among numbered items. What is wrong with the others is added to `problems`."""
    terms: dict[str, Term] = {}

    def usable(line: int, kind: str, item: object) -> str:
        if isinstance(item, str) and _PLAIN.fullmatch(item):
            return item
        text = (
            " ".join(unicodedata.normalize("NFC", item).translate(_INVISIBLE).split()) if isinstance(item, str) else ""
        )
        problem = _problem(text) if isinstance(item, str) else "it is not a string"
        if problem:
            problems.append(f"{source}:{line}: the {kind} {item!r:.60} is left out: {problem}")
        return "" if problem else text

    def forms(line: int, kind: str, known: Sequence[str], items: Sequence[str]) -> tuple[str, ...]:
        added = (usable(line, kind, item) for item in ([items] if isinstance(items, str) else items))
        found = tuple(dict.fromkeys(filter(None, (*known, *added))))
        if len(found) > MAX_FORMS:
            raise LimitError.at(source, line, f"a term may have at most {MAX_FORMS:,} {kind}s")
        return found

    for line, item in given:
        if text := usable(line, "term", item.text if isinstance(item, Term) else item):
            term = terms.setdefault(text, Term(text))
            if isinstance(item, Term):
                mishearings = forms(line, "mishearing", term.mishearings, item.mishearings)
                terms[text] = Term(text, mishearings, forms(line, "hint", term.sounds_like, item.sounds_like))
            if len(terms) > MAX_TERMS:
                raise LimitError.at(source, line, f"a glossary may hold at most {MAX_TERMS:,} terms")
    return list(terms.values())


def _problem(text: str) -> str | None:
    if len(text) > MAX_CHARACTERS or text.count(" ") >= MAX_WORDS:
        return f"it is longer than {MAX_CHARACTERS} characters or {MAX_WORDS} words; give one term a line"
    if not text.isprintable():
        return "it holds a control character"
    if text.count(",") > 1 or re.search(r"[;|]|[-=]>|→", text):
        return "it looks like several terms; give one a line, or use a CSV file with a 'mishearings' column"
    if text and not _LATIN.search(text):
        return "it has no Latin letters"
    return "one letter is too little to match" if len(text) == 1 else None


def read_terms(path: PathArg, encoding: str, problems: list[str]) -> Iterator[tuple[int, Term | str]]:
    """Numbered terms: of a table if the file is named or laid out like one, else one a line."""
    source = display_name(path)
    suffix = Path(source.lower().removesuffix(".gz")).suffix
    if suffix in (".json", ".jsonl", ".xlsx", ".xls", ".ods", ".docx"):
        raise InputError.at(source, None, "a glossary is a text file with one term a line, or CSV; save it as either")
    lines = _lines(path, encoding)
    table = _table(lines, source)
    columns = table.header is not None and table.column(*MISHEARING_COLUMNS, *HINT_COLUMNS) is not None
    if suffix in (".csv", ".tsv") or columns or any("\t" in line.strip() for line in lines):
        yield from _table_terms(table, problems)
        return
    for number, line in enumerate(lines, 1):
        match = _LIST_MARKS.fullmatch(line.rstrip()) if len(line) < 10 * MAX_CHARACTERS else None
        yield number, match[2] if match else line


def _lines(path: PathArg, encoding: str) -> list[str]:
    """The file's lines, with comments blanked."""
    advice = "save the glossary as UTF-8; --encoding is for the input alone"
    lines = list(islice(read_lines(path, encoding, advice=advice), MAX_LINES + 1))
    if len(lines) > MAX_LINES:
        raise LimitError.at(display_name(path), len(lines), f"a glossary may have at most {MAX_LINES:,} lines")
    return ["\n" if _COMMENT.match(line) else line for line in lines]


def _table(lines: Sequence[str], source: str) -> Table:
    table = parse_table(lines, source, _COLUMNS)
    # Far down a list, "Word" is a term and not the header.
    if table.header and table.above.strip() and table.column(*_COLUMNS[:2], *_COLUMNS[len(TERM_COLUMNS) :]) is None:
        return parse_table(lines, source, ())
    return table


def _table_terms(table: Table, problems: list[str]) -> Iterator[tuple[int, Term]]:
    term, misheard, hint = (table.column(*names) for names in (TERM_COLUMNS, MISHEARING_COLUMNS, HINT_COLUMNS))
    if table.header and term is None:
        raise InputError.at(table.source, table.header.line, "no column is called 'term'")
    warned = table.header is not None
    for row in table.rows:
        text = row.cell(term or 0)
        if row.problem or (not text.strip() and not row.is_empty):
            problems.append(f"{table.source}:{row.line}: the row is left out: {row.problem or 'it has no term'}")
            continue
        if not warned and "".join(row.cells[1:]).strip():
            warned = True
            advice = "without a header, only the first column is read; name the columns term, mishearings, sounds_like"
            problems.append(f"{table.source}:{row.line}: {advice}")
        # Unquoted commas between mishearings spill into cells past the header's last.
        last = len(table.header.cells) - 1 if table.header else -1
        cells = (",".join(row.cells[last:]) if column == last else row.cell(column) for column in (misheard, hint))
        yield row.line, Term(text, *map(_ITEM_BREAK.split, cells))
