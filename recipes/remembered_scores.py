"""The default neural model with a memory on disk, so that fitting again costs seconds rather than an hour."""

import sqlite3
import threading
from collections.abc import Mapping
from pathlib import Path

from rescorer.lm.neural import DEFAULT_MODEL, NeuralModel
from rescorer.lm.remembering import Asked, Remembering


class RememberedScores(Remembering):
    def __init__(self, path: Path) -> None:
        super().__init__(NeuralModel.load(DEFAULT_MODEL, threads=1))
        self._store, self._lock = sqlite3.connect(path, timeout=600, check_same_thread=False), threading.Lock()
        self._store.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF;"
            "CREATE TABLE IF NOT EXISTS scores (question TEXT PRIMARY KEY, score REAL) WITHOUT ROWID"
        )

    def recall(self, asked: Asked) -> float | None:
        with self._lock:
            found = self._store.execute("SELECT score FROM scores WHERE question = ?", [_key(asked)]).fetchone()
        return found[0] if found else None

    def keep(self, scores: Mapping[Asked, float]) -> None:
        with self._lock, self._store:
            self._store.executemany("REPLACE INTO scores VALUES (?, ?)", [(_key(one), scores[one]) for one in scores])


def _key(asked: Asked) -> str:
    context, text, end = asked
    return f"{end:d}{context}\n{text}"
