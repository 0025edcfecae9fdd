"""The default neural model with a memory on disk, so that fitting again costs seconds rather than an hour."""

import sqlite3
import threading
from collections.abc import Sequence
from pathlib import Path

from rescorer.lm.neural import DEFAULT_MODEL, NeuralModel


class RememberedScores:
    def __init__(self, path: Path) -> None:
        self._model, self._lock = NeuralModel.load(DEFAULT_MODEL, threads=1), threading.Lock()
        self._store = sqlite3.connect(path, timeout=600, check_same_thread=False)
        self._store.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF;"
            "CREATE TABLE IF NOT EXISTS scores (question TEXT PRIMARY KEY, score REAL) WITHOUT ROWID"
        )

    def score(self, texts: Sequence[str], context: str | None = None, *, end: bool = True) -> list[float]:
        questions = {text: f"{end:d}{context or ''}\n{text}" for text in texts}
        with self._lock:
            rows = (self._store.execute("SELECT score FROM scores WHERE question = ?", [q]) for q in questions.values())
            known = {text: found[0] for text, row in zip(questions, rows, strict=True) if (found := row.fetchone())}
        if new := [text for text in questions if text not in known]:
            known.update(zip(new, map(float, self._model.score(new, context, end=end)), strict=True))
            with self._lock, self._store:
                self._store.executemany("REPLACE INTO scores VALUES (?, ?)", [(questions[t], known[t]) for t in new])
        return [known[text] for text in texts]
