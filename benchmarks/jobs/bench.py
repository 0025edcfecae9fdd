"""What the jobs share: their texts, their folder and their tool."""

import json
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from timing import read_jsonl

Item = TypeVar("Item")
Work = Callable[[], object]


@dataclass(frozen=True)
class Ways:
    """The same job through each interface that offers it. A `driver` is a program that runs the command."""

    words: int
    single: Work | None
    batch: Work | None
    command: list[Any]
    driver: tuple[Any, ...] = ()
    statuses: tuple[int, ...] = (0,)


class Bench:
    def __init__(self, data: Path, folder: Path, threads: int | None) -> None:
        self.data, self.folder, self.threads = data, folder, threads
        self.tools: dict[str, Any] = {}
        self._records: dict[str, list[dict[str, Any]]] = {}
        self._taken = 0

    @cached_property
    def sentences(self) -> list[dict[str, Any]]:
        """Without repeats, and shuffled so that every size has the same mix."""
        files = [*sorted((self.data / "spelling").iterdir()), *sorted(self.data.glob("onebest/rnnt*"))]
        given = (row for file in files for row in read_jsonl(file) if "reference" in row)
        rows = {" ".join(row["text"].split()): row["reference"] for row in given}
        pairs = [{"text": text, "reference": reference} for text, reference in rows.items()]
        return [pairs[place] for place in np.random.default_rng(0).permutation(len(pairs))]

    def texts(self, count: int) -> list[str]:
        return [row["text"] for row in self.take(self.sentences, count)]

    def take(self, items: Sequence[Item], count: int) -> list[Item]:
        """Other items at each call, while they last, so that nothing is timed on text that a tool remembers."""
        self._taken += count
        return [items[place % len(items)] for place in range(self._taken - count, self._taken)]

    def records(self, name: str) -> list[dict[str, Any]]:
        if name not in self._records:
            self._records[name] = read_jsonl(self.data / f"{name}.jsonl")
        return self._records[name]

    def write(self, name: str, content: str) -> Path:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(content, encoding="utf-8")
        return self.folder / name

    def write_folder(self, name: str, suffix: str, texts: Iterable[str]) -> Path:
        for number, text in enumerate(texts):
            self.write(f"{name}/{number}.{suffix}", text)
        return self.folder / name

    def tool(self, kind: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        if not self.tools:
            self.tools["only"] = kind(*arguments, threads=self.threads, **options)
        return self.tools["only"]

    def flags(self, **options: Any) -> list[Any]:
        given = {**options, "threads": self.threads}
        return [f"--{name}" if value is True else f"--{name}={value}" for name, value in given.items() if value]


def words_in(texts: list[str]) -> int:
    return sum(len(text.split()) for text in texts)


def each(call: Callable[[Any], object], items: list[Any]) -> Work:
    return lambda: deque(map(call, items), maxlen=0)


def json_lines(records: Any) -> str:
    return "".join(json.dumps(record) + "\n" for record in records)
