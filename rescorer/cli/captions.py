"""`rescorer correct --live`: captions from a pipe, passed on as soon as they are final."""

import codecs
import os
import sys
import threading
from collections.abc import Iterator
from io import BufferedReader
from queue import Empty, Queue
from typing import TYPE_CHECKING

from rescorer.files import STANDARD_STREAM, decode_lines, display_name, read_lines
from rescorer.formats.blocks import PAUSE_SECONDS

if TYPE_CHECKING:
    from rescorer.correction.corrector import Corrector

_LINES_AHEAD = 1_000


def correct_live(corrector: "Corrector", path: str, encoding: str) -> None:
    live, encode = corrector.live(), codecs.getincrementalencoder(encoding)("replace").encode
    corrector.correct("Teh first caption should not wait for the models to load.")

    def write(text: str) -> None:
        if text:
            sys.stdout.buffer.write(encode(text))
            sys.stdout.buffer.flush()

    try:
        for line in _lines_and_pauses(path, encoding):
            write(live.finish() if line is None else live.feed(line))
    finally:  # what came before a bad line or an interruption is not lost
        write(live.finish())


def _lines_and_pauses(path: str, encoding: str) -> Iterator[str | None]:
    """None stands for a pause, in which no words should be kept from the reader."""
    waiting: Queue[str | Exception] = Queue(_LINES_AHEAD)

    def read() -> None:
        try:
            for line in _lines(path, encoding):
                waiting.put(line)
            waiting.put("")
        except Exception as error:  # raised again in the main thread
            waiting.put(error)

    threading.Thread(target=read, daemon=True).start()
    while True:
        try:
            line = waiting.get(timeout=PAUSE_SECONDS)
        except Empty:
            yield None
            continue
        if isinstance(line, Exception):
            raise line
        if not line:
            return
        yield line


def _lines(path: str, encoding: str) -> Iterator[str]:
    if path != STANDARD_STREAM or not isinstance(sys.stdin.buffer, BufferedReader):
        return read_lines(path, encoding, keep_mark=True)
    # A reader of our own, since Python cannot shut down while a thread waits in its standard input.
    stream = open(os.dup(sys.stdin.fileno()), "rb")  # noqa: SIM115
    return decode_lines(stream, display_name(path), encoding, keep_mark=True)
