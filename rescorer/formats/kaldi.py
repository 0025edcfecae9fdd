"""Kaldi's text files: tables of `key value` lines, symbol tables, and archives of lattices, compact or plain."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from rescorer.errors import InputError, LimitError
from rescorer.files import PathArg, display_name, read_lines
from rescorer.formats.slf import USUAL_ACOUSTIC_SCALE, spoken_word, unscaled_if_posteriors
from rescorer.lattice.graph import MAX_ARCS, Lattice
from rescorer.weights import as_score

_FINAL = -1
ARC_LINE = re.compile(r"\d+\s+(\d+\s+\S.*|\S+,\S+)")


def parse_table(lines: Iterable[str], source: str) -> dict[str, tuple[int, str]]:
    """For each key, in order: its line number and the rest of its line."""
    table: dict[str, tuple[int, str]] = {}
    for number, line in enumerate(lines, 1):
        if parts := line.split(maxsplit=1):
            if parts[0] in table:
                raise InputError.at(source, number, f"{parts[0]!r} is already on line {table[parts[0]][0]}")
            table[parts[0]] = number, parts[1].strip() if parts[1:] else ""
    return table


def read_symbols(path: PathArg, encoding: str = "utf-8") -> dict[str, str]:
    """From a `words.txt`: the symbol for each number."""
    symbols: dict[str, str] = {}
    for symbol, (line, number) in parse_table(read_lines(path, encoding), display_name(path)).items():
        if not number.isdecimal() or symbols.setdefault(number, symbol) != symbol:
            raise InputError.at(display_name(path), line, f"{symbol[:40]!r} needs a number of its own after it")
    return symbols


def word_for(label: str, symbols: Mapping[str, str] | None) -> str:
    if symbols is None or not label.isdecimal():
        return "" if label == "0" else spoken_word(label)
    if label not in symbols and label != "0":
        raise InputError(f"word {label} is not in the symbol table")
    return spoken_word(symbols.get(label, "<eps>"))


def parse_kaldi_lattices(
    lines: Iterable[str], source: str, symbols: Mapping[str, str] | None, acoustic_scale: float | None = None
) -> Iterator[tuple[str, Lattice]]:
    """The key and lattice of each entry of a text archive.

    The features are `old_lm`, the negated graph cost, and `first_pass`, which adds the scaled acoustic score.
    """
    draft, after_blank = None, True
    for number, line in enumerate(lines, 1):
        if not (line := line.strip()):
            after_blank = True
            continue
        if "\0B" in line:
            raise InputError.at(source, number, "this archive is binary; convert it: lattice-copy ark:IN ark,t:OUT")
        if line.isdecimal():  # a key, or a final state without a weight
            is_key = draft is None or (after_blank and (draft.has_final or not draft.arcs))
        else:
            is_key = not ARC_LINE.fullmatch(line) and (after_blank or len(line.split()) == 1)
        after_blank = False
        if is_key:
            if draft:
                yield draft.finish(source, acoustic_scale, symbols)
            draft = _Draft(line, number)
            continue
        try:
            if draft is None:
                raise InputError("a lattice must open with its key, on a line of its own")
            draft.add(line.split(), symbols)
        except InputError as error:
            raise type(error).at(source, number, str(error)) from None
    if draft:
        yield draft.finish(source, acoustic_scale, symbols)


@dataclass
class _Draft:
    key: str
    line: int
    arcs: list[tuple[int, int, str, float, float]] = field(default_factory=list)  # start, end, word, graph, acoustic
    has_final: bool = False

    def add(self, parts: list[str], symbols: Mapping[str, str] | None) -> None:
        if len(self.arcs) >= MAX_ARCS:
            raise LimitError(f"a lattice may have {MAX_ARCS:,} arcs")
        weighted = len(parts) in (2, 5) or (len(parts) == 4 and "," in parts[3][:-1])
        costs = parts.pop().split(",") if weighted else ["0", "0"]
        states = parts[:2]
        if len(parts) > 4 or len(costs) not in (2, 3) or not all(s.isdecimal() and len(s) < 18 for s in states):
            raise InputError("expected `from to word graph,acoustic,` or a final state")
        if "Infinity" in costs:  # how Kaldi says that there is no such arc
            return
        graph, acoustic = as_score(costs[0], "the graph cost"), as_score(costs[1], "the acoustic cost")
        if len(parts) == 1:
            self.has_final = True
            self.arcs.append((int(parts[0]), _FINAL, "", graph, acoustic))
        else:
            self.arcs.append((int(parts[0]), int(parts[1]), word_for(parts[-1], symbols), graph, acoustic))

    def finish(
        self, source: str, acoustic_scale: float | None, symbols: Mapping[str, str] | None
    ) -> tuple[str, Lattice]:
        if not self.arcs:
            return self.key, Lattice.from_arcs([], [], [], {"first_pass": []})
        starts, ends, words, graph, acoustic = zip(*self.arcs, strict=True)
        scale = USUAL_ACOUSTIC_SCALE if acoustic_scale is None else acoustic_scale
        features = {"first_pass": -np.array(graph) - scale * np.array(acoustic)}
        if any(graph):
            features["old_lm"] = -np.array(graph)
        try:
            if symbols is None and "".join(words).isdecimal():
                raise InputError("its words are numbers; give the symbol table with --words")
            if not self.has_final:
                raise InputError("it has no final state; is it cut off?")
            lattice = Lattice.from_arcs(starts, ends, words, features, first=starts[0], last=_FINAL)
        except InputError as error:
            raise type(error).at(source, self.line, f"lattice {self.key[:60]}: {error}") from None
        return self.key, unscaled_if_posteriors(lattice) if acoustic_scale is None else lattice
