"""Reading ARPA files as the various toolkits write them."""

import re
import warnings
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np

from rescorer.errors import LimitError, ModelError, RescorerWarning
from rescorer.kernels import Array
from rescorer.lm.arpa import entries
from rescorer.lm.building.new_words import GrowingVocabulary
from rescorer.lm.building.unpacked_model import UnpackedModel
from rescorer.lm.tokenization import Tokenization
from rescorer.lm.training_options import MAX_ORDER
from rescorer.lm.vocabulary import END, MARKERS, START, UNKNOWN, Vocabulary
from rescorer.threads import map_in_order

DEFAULT_UNKNOWN_LOGPROB = -100 * entries.LN_10
_SETTINGS = re.compile(rb"^# rescorer 1 tokens=(words|whitespace|characters) smoothing=([a-z-]+)\s*$", re.MULTILINE)
_IRSTLM = re.compile(rb"^([iq]ARPA)[ \d]*\r?$", re.MULTILINE)
_COUNT = re.compile(rb"\s*ngrams?\s+(\d{1,9})\s*=\s*(\d{1,18})\s*", re.IGNORECASE)
_SECTION = re.compile(rb"\\(?:data\\|end\\|\d{1,9}-grams:)")
_MAX_PREAMBLE_BYTES = 1 << 24
_PROBLEMS = {
    entries.BAD_NUMBER: "expected a log probability at the start of",
    entries.TOO_FEW_WORDS: "too few words for a {order}-gram in",
    entries.TOO_MANY_FIELDS: "expected at most a back-off weight after the {order}-gram in",
    entries.UNLISTED_WORD: "a word is not among the 1-grams in",
}


class ArpaModel(NamedTuple):
    vocabulary: Vocabulary
    unpacked: UnpackedModel
    tokenization: Tokenization
    smoothing: str | None


class _Heading(NamedTuple):
    text: str
    line: int


class _Stretch(NamedTuple):
    """Whole lines under one heading."""

    heading: _Heading
    line: int
    content: bytes


def read_arpa(chunks: Iterable[bytes], name: str, unknown_logprob: float | None, threads: int | None) -> ArpaModel:
    """Each chunk is whole lines of UTF-8. `unknown_logprob` replaces what the file gives <unk>."""
    return _Reader(name, threads).read(chunks, unknown_logprob)


def _stretches(chunks: Iterable[bytes]) -> Iterator[_Stretch]:
    heading, line = _Heading("", 0), 1
    for chunk in chunks:
        start = search = 0
        while (slash := chunk.find(b"\\", search)) >= 0:
            line_start, search = chunk.rfind(b"\n", 0, slash) + 1, chunk.index(b"\n", slash) + 1
            text = chunk[line_start:search].strip().lower()
            if _SECTION.fullmatch(text):
                yield _Stretch(heading, line, chunk[start:line_start])
                line += chunk.count(b"\n", start, search)
                heading, start = _Heading(text.decode(), line - 1), search
        yield _Stretch(heading, line, chunk[start:])
        line += chunk.count(b"\n", start)


class _Reader:
    def __init__(self, name: str, threads: int | None) -> None:
        self._name, self._threads, self._words = name, threads, GrowingVocabulary()
        self._warnings: dict[str, str] = {}

    def read(self, chunks: Iterable[bytes], unknown_logprob: float | None) -> ArpaModel:
        sections = groupby(_stretches(chunks), key=lambda stretch: stretch.heading)
        settings, declared = self._read_header(sections)
        unpacked, order, last = UnpackedModel(len(MARKERS), len(declared)), 0, _Heading("", 0)
        shortfall: ModelError | None = None  # it waits, since a missing end mark explains it better
        for last, stretches in sections:
            if last.text == "\\end\\":
                break
            order += 1
            if last.text != f"\\{order}-grams:" or order > len(declared):
                expected = f"\\{order}-grams:" if order <= len(declared) else "\\end\\"
                raise self._error(last.line, f"found {last.text} where the header calls for {expected}")
            rows, values = self._read_section(stretches, order, order == len(declared))
            if order == 1:
                unpacked = UnpackedModel(len(self._words), len(declared))
            numbers = unpacked.add_rows(rows)
            unpacked.logprobs[order - 1][numbers], unpacked.backoffs[order - 1][numbers] = values
            absent_markers = int(np.isnan(unpacked.logprobs[0]).sum()) * (order == 1)
            mismatch = f"the header promises {declared[order - 1]:,} {order}-grams, and there are {len(rows):,}"
            if len(rows) + absent_markers < declared[order - 1]:
                shortfall = shortfall or self._error(last.line, mismatch)
            elif len(rows) > declared[order - 1]:
                self._warn("surplus", last.line, mismatch)
        if last.text != "\\end\\":
            raise self._error(None, "the file is cut off: it stops before \\end\\")
        if shortfall or any(declared[order:]) or not declared[0]:
            raise shortfall or self._error(last.line, f"the file ends without its {order + 1}-grams")
        self._supply_markers(unpacked.logprobs[0], unknown_logprob)
        unpacked.fill(unpacked.logprobs, unpacked.backoffs)
        unpacked.drop_empty_orders()
        for message in self._warnings.values():
            warnings.warn(message, RescorerWarning, stacklevel=2)
        if settings is None:
            return ArpaModel(self._words.freeze(), unpacked, Tokenization.WHITESPACE, None)
        smoothing = None if settings[2] == b"unknown" else settings[2].decode()
        return ArpaModel(self._words.freeze(), unpacked, Tokenization(settings[1].decode()), smoothing)

    def _read_header(
        self, sections: Iterator[tuple[_Heading, Iterator[_Stretch]]]
    ) -> tuple[re.Match[bytes] | None, list[int]]:
        """Our own comment if there is one, and the number of n-grams of each order."""
        settings, skipped = None, 0
        strange = self._error(
            None, "not a language model: expected a rescorer model, or ARPA text with a \\data\\ line"
        )
        for heading, stretches in sections:
            if heading.text == "\\data\\":
                # Some toolkits explain the format above the real header, which is the one with counts.
                if declared := self._read_counts(stretches):
                    return settings, declared
                continue
            for stretch in stretches:
                if unfinished := _IRSTLM.search(stretch.content):
                    problem = f"this is IRSTLM's {unfinished[1].decode()}, whose numbers are not ARPA's"
                    raise self._error(None, f"{problem}; convert it with `compile-lm --text=yes`")
                settings, skipped = settings or _SETTINGS.search(stretch.content), skipped + len(stretch.content)
                if skipped > _MAX_PREAMBLE_BYTES:
                    raise strange
        raise strange

    def _read_counts(self, stretches: Iterable[_Stretch]) -> list[int]:
        declared: list[int] = []
        for stretch in stretches:
            for line, text in enumerate(stretch.content.split(b"\n"), stretch.line):
                count = _COUNT.fullmatch(text)
                if count and int(count[1]) == len(declared) + 1:
                    declared.append(int(count[2]))
                elif count or (declared and text.strip()):
                    raise self._error(line, f"expected 'ngram {len(declared) + 1}=COUNT', found {_shown(text)}")
                if len(declared) > MAX_ORDER:
                    raise LimitError.at(self._name, line, f"the order can be at most {MAX_ORDER}")
        return declared

    def _read_section(self, stretches: Iterable[_Stretch], order: int, is_top: bool) -> tuple[Array, Array]:
        """Rows of word ids, and [log probabilities, back-offs]."""
        all_rows, all_values = [], []
        # Unigrams add to the vocabulary, so they take turns.
        for rows, values, lines in map_in_order(
            partial(self._parse, order=order), stretches, self._threads if order > 1 else 1
        ):
            if (positive := values[0] > 0).any():
                self._warn("positive", lines[positive.argmax()], "a log probability above 0 is read as 0")
                values[0, positive] = 0
            if is_top and (weighted := values[1] != 0).any():
                self._warn("top", lines[weighted.argmax()], "back-off weights of the highest order are ignored")
                values[1] = 0
            all_rows.append(rows)
            all_values.append(values)
        return np.concatenate(all_rows), np.concatenate(all_values, axis=1)

    def _parse(self, stretch: _Stretch, order: int) -> tuple[Array, Array, Array]:
        words, content = self._words, stretch.content
        size = len(content) // (2 * order + 2) + 1
        if order == 1:
            words.reserve(content.count(b"\n"), len(content))
            try:
                content.decode()
            except UnicodeDecodeError as error:
                problem = "this is not UTF-8 text; `rescorer lm convert --encoding` reads other encodings"
                raise self._error(stretch.line + content.count(b"\n", 0, error.start), problem) from None
        rows, values, lines = (
            np.empty((size, order), np.int32),
            np.empty((2, size), np.float32),
            np.empty(size, np.int64),
        )
        buffer = np.frombuffer(content, np.uint8)
        count, code = entries.parse_entries(words.index, words.used, buffer, rows, values, lines)
        if code:
            text = content.split(b"\n")[lines[count]]
            hint = "; is the file cut off?" if content.endswith(text + b"\n") else ""
            raise self._error(
                stretch.line + lines[count], f"{_PROBLEMS[code].format(order=order)} {_shown(text)}{hint}"
            )
        return rows[:count].copy(), values[:, :count].copy(), lines[:count] + stretch.line

    def _supply_markers(self, logprobs: Array, unknown_logprob: float | None) -> None:
        if unknown_logprob is not None:
            logprobs[UNKNOWN] = unknown_logprob
        for marker, value, effect in (
            (UNKNOWN, DEFAULT_UNKNOWN_LOGPROB, "unknown words get a log10 probability of -100 (see unknown_logprob)"),
            (START, entries.LOG_ZERO * entries.LN_10, "it is added"),
            (END, None, "the end of a sentence is scored as an unknown word"),
        ):
            if np.isnan(logprobs[marker]):
                logprobs[marker] = logprobs[UNKNOWN] if value is None else value
                self._warn(MARKERS[marker], None, f"the 1-grams lack {MARKERS[marker]}, so {effect}")

    def _place(self, line: int | None) -> str:
        return self._name if line is None else f"{self._name}:{line}"

    def _error(self, line: int | None, problem: str) -> ModelError:
        return ModelError(f"{self._place(line)}: {problem}")

    def _warn(self, kind: str, line: int | None, problem: str) -> None:
        self._warnings.setdefault(kind, f"{self._place(line)}: {problem}")


def _shown(line: bytes) -> str:
    return repr(line.strip()[:80].decode(errors="replace"))
