"""The files of n-gram models: our own binary form and ARPA, told apart by content."""

import mmap
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from rescorer.archive import MAGIC, load_archive, save_archive
from rescorer.errors import InputError, LimitError, ModelError
from rescorer.files import STANDARD_STREAM, PathArg, display_name, open_input, read_lines
from rescorer.kernels import Array
from rescorer.lm.layout import LevelSize, open_tables
from rescorer.lm.tokenization import Tokenization
from rescorer.lm.vocabulary import MARKERS, NEWLINE, Vocabulary

KIND, VERSION = "n-gram model", 1
_CHUNK_BYTES = 1 << 21
_MAX_LINE_BYTES = 1 << 24
_UNREADABLE = {
    b"mmap lm http://kheafield.com": "a KenLM binary, which only KenLM reads; give the ARPA file it was built from",
    b"blmt": "an IRSTLM binary; convert it with `compile-lm --text=yes`",
    b"Trie Language Model": "a Sphinx binary; convert it to ARPA with sphinx_lm_convert",
    b"\x11\0\0\0Darpa Trigram LM": "a Sphinx binary; convert it to ARPA with sphinx_lm_convert",
    b"version https://git-lfs": "a Git LFS pointer; fetch the model with `git lfs pull`",
    b"BZh": "compressed with bzip2; unpack it first",
    b"\xfd7zXZ": "compressed with xz; unpack it first",
    b"\xff\xfe": "UTF-16 text; `rescorer lm convert --encoding utf-16` reads it",
    b"\xfe\xff": "UTF-16 text; `rescorer lm convert --encoding utf-16` reads it",
}


class StoredModel(NamedTuple):
    """The arguments of `NgramModel`."""

    vocabulary: Vocabulary
    cells: Array
    sizes: list[LevelSize]
    tokens: str
    smoothing: str | None


def read_model(
    path: PathArg, unknown_logprob: float | None, encoding: str, threads: int | None
) -> tuple[StoredModel, int | None]:
    """A model, and the checksum that its file states, if any."""
    name = display_name(path)
    if unknown_logprob is not None and not unknown_logprob <= 0:
        raise InputError(f"unknown_logprob is a natural log, so at most 0, not {unknown_logprob}")
    if path != STANDARD_STREAM and not os.path.exists(os.path.expanduser(path)):
        raise ModelError(f"{name}: there is no such model file")
    if encoding.lower().replace("-", "") != "utf8":
        return _read_arpa(_recoded(read_lines(path, encoding)), name, unknown_logprob, threads), None
    with open_input(path) as stream:
        opening = stream.read(64)
        if not opening.startswith(MAGIC):
            for signature, what in _UNREADABLE.items():
                if opening.startswith(signature):
                    raise ModelError(f"{name}: this is {what}")
            chunks = _chunks(opening.removeprefix(b"\xef\xbb\xbf"), stream, name)
            return _read_arpa(chunks, name, unknown_logprob, threads), None
    if unknown_logprob is not None:
        raise InputError.at(name, None, "unknown_logprob can be set only when an ARPA file is read")
    return _read_binary(path)


def write_model(path: PathArg, model: StoredModel, threads: int | None) -> None:
    check_model_name(path)
    if _is_arpa_name(path):
        from rescorer.lm.arpa.writing import write_arpa
        from rescorer.lm.building.unpacked_model import UnpackedModel

        unpacked = UnpackedModel.of(open_tables(model.cells, model.sizes))
        write_arpa(path, model.vocabulary, unpacked, Tokenization(model.tokens), model.smoothing, threads)
    else:
        settings = {"levels": model.sizes, "tokens": model.tokens, "smoothing": model.smoothing}
        arrays = {"words": model.vocabulary.text, "cells": model.cells}
        save_archive(path, KIND, VERSION, settings, arrays, after_piece=lambda: _release_pages(model.cells))


def check_model_name(path: PathArg) -> None:
    if Path(path).suffix.lower() == ".gz" and not _is_arpa_name(path):
        raise InputError.at(path, None, "a binary model is memory-mapped, so it cannot be gzipped; use .arpa.gz")


def _release_pages(array: Array) -> None:
    """Stop holding the pages of a mapped array, so that copying it takes no memory."""
    owner: object = array
    while isinstance(owner, np.ndarray | memoryview):
        owner = owner.base if isinstance(owner, np.ndarray) else owner.obj
    if isinstance(owner, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
        owner.madvise(mmap.MADV_DONTNEED)


def _is_arpa_name(path: PathArg) -> bool:
    return path == STANDARD_STREAM or os.fspath(path).lower().endswith((".arpa", ".arpa.gz"))


def _read_binary(path: PathArg) -> tuple[StoredModel, int]:
    archive = load_archive(path, KIND, VERSION)
    try:
        settings, text, cells = archive.settings, archive.arrays["words"], archive.arrays["cells"]
        sizes = [LevelSize(*size) for size in settings["levels"]]
        open_tables(cells, sizes)
        markers = "\n".join((*MARKERS, "")).encode()
        if text.dtype != "u1" or text.ndim != 1 or text[: len(markers)].tobytes() != markers or text[-1] != NEWLINE:
            raise ValueError("not a list of words")
        vocabulary = Vocabulary(text)
        if len(vocabulary) != sizes[0].slots:
            raise ValueError("the words do not fit the tables")
        return StoredModel(
            vocabulary, cells, sizes, Tokenization(settings["tokens"]), settings["smoothing"]
        ), archive.checksum
    except (ValueError, KeyError, TypeError, OverflowError):
        raise ModelError(f"{path}: the file is damaged; copy or build it again") from None


def _read_arpa(chunks: Iterator[bytes], name: str, unknown_logprob: float | None, threads: int | None) -> StoredModel:
    from rescorer.lm.arpa.reading import read_arpa

    vocabulary, unpacked, tokenization, smoothing = read_arpa(chunks, name, unknown_logprob, threads)
    return StoredModel(vocabulary, *unpacked.pack(None, threads), tokenization, smoothing)


def _chunks(opening: bytes, stream: IO[bytes], name: str) -> Iterator[bytes]:
    """Runs of whole lines."""
    while chunk := opening + stream.read(_CHUNK_BYTES):
        opening, rest = b"", stream.readline(_MAX_LINE_BYTES)
        if len(rest) == _MAX_LINE_BYTES:
            raise LimitError.at(name, None, f"not an ARPA file: a line is longer than {_MAX_LINE_BYTES:,} bytes")
        chunk += rest
        if b"\n" not in chunk:
            chunk = chunk.replace(b"\r", b"\n")
        yield chunk if chunk.endswith(b"\n") else chunk + b"\n"


def _recoded(lines: Iterator[str]) -> Iterator[bytes]:
    while batch := list(islice(lines, 1 << 15)):
        yield "".join(line.rstrip("\r\n") + "\n" for line in batch).encode()
