"""A CTC model's saved output."""

import json
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError

import numpy as np

from rescorer.errors import InputError, json_error
from rescorer.files import PathArg, read_lines
from rescorer.kernels import Array

_SUFFIXES = (".npy", ".npz")


def read_frames(path: PathArg, on_error: Callable[[InputError], None] | None = None) -> Iterator[tuple[str, Array]]:
    """The id and (frames, labels) matrix of each utterance in a .npy, .npz or .json file, or a folder of NumPy files.

    The id is the array's name in an archive, else the file's. The utterances of a 3-D array are numbered from 0.
    With `on_error`, a damaged file is passed over.
    """
    for file in frame_files(path):
        try:
            for name, array in _json_arrays(file) if ".json" in file.name.lower() else _numpy_arrays(file):
                if array.ndim == 3:
                    yield from ((f"{name}-{number}", matrix) for number, matrix in enumerate(array))
                else:
                    yield name, array
        except InputError as error:
            if on_error is None:
                raise
            on_error(error)


def frame_files(path: PathArg) -> list[Path]:
    location = Path(path).expanduser()
    if not location.is_dir():
        return [location]
    if not (files := sorted(file for file in location.iterdir() if file.suffix.lower() in _SUFFIXES)):
        raise InputError.at(path, None, "this folder has no .npy or .npz file")
    return files


def _numpy_arrays(path: Path) -> Iterator[tuple[str, Array]]:
    with _named_errors(path):
        stored = np.load(path, mmap_mode="r", allow_pickle=False)
    if isinstance(stored, np.ndarray):
        yield path.stem, stored
        return
    with stored:
        for name in stored.files:
            with _named_errors(path):
                array = np.asarray(stored[name])
            yield name, array


def _json_arrays(path: Path) -> Iterator[tuple[str, Array]]:
    text = "".join(read_lines(path))
    try:
        stored = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise json_error(path, error) from None
    for name, rows in stored.items() if isinstance(stored, dict) else [(path.name.split(".")[0], stored)]:
        try:
            array = np.array(rows, np.float32)
        except (ValueError, TypeError, OverflowError):
            raise InputError.at(path, None, f"{name} is not rows of numbers, all of one length") from None
        yield name, array


@contextmanager
def _named_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError.at(path, None, f"cannot be read ({error.strerror or error})") from None
    except (ValueError, EOFError, TokenError, SyntaxError, MemoryError, RuntimeError, zipfile.BadZipFile, zlib.error):
        problem = "expected whole arrays of numbers, saved by numpy.save or numpy.savez; pickles are not read"
        raise InputError.at(path, None, problem) from None
