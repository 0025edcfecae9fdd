"""A CTC model's saved output and its labels."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError

import numpy as np

from rescorer.errors import InputError
from rescorer.files import PathArg, read_lines
from rescorer.kernels import Array

_SUFFIXES = (".npy", ".npz")


def read_frames(path: PathArg) -> Iterator[tuple[str, Array]]:
    """The id and (frames, labels) matrix of each utterance in a .npy, .npz or .json file, or a folder of NumPy files.

    The id is the array's name in an archive, else the file's. The utterances of a 3-D array are numbered from 0.
    """
    location = Path(path).expanduser()
    if location.is_dir():
        files = sorted(file for file in location.iterdir() if file.suffix.lower() in _SUFFIXES)
        if not files:
            raise InputError.at(path, None, "this folder has no .npy or .npz file")
        for file in files:
            yield from read_frames(file)
        return
    for name, array in _json_arrays(location) if ".json" in location.name.lower() else _numpy_arrays(location):
        if array.ndim == 3:
            yield from ((f"{name}-{number}", matrix) for number, matrix in enumerate(array))
        else:
            yield name, array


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
    stored = _load_json("".join(read_lines(path)), path)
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


def read_labels(path: PathArg, encoding: str = "utf-8") -> list[str]:
    """Labels by column, from a JSON list, a `vocab.json`, or text with one label a line and perhaps its column."""
    lines = list(read_lines(path, encoding))
    text = "".join(lines)
    if ".json" in Path(path).name.lower() or "".join(text[:100].split()).startswith(('["', '{"')):
        stored = _load_json(text, path)
    else:
        stored = [label for line in lines if (label := line.rstrip("\r\n"))]
        while stored and stored[-1].isspace() and (len(stored[-1]) > 1 or "|" in stored):
            stored.pop()
        pairs = [label.rsplit(maxsplit=1) for label in stored if label.strip()]
        if len(pairs) > 1 and all(pair[-1].isdecimal() and len(pair[-1]) < 9 for pair in pairs) and pairs[0][1:]:
            stored = {pair[0].strip() if pair[1:] else " ": int(pair[-1]) for pair in pairs}
        else:
            stored = [label.strip() or " " for label in stored]
    if isinstance(stored, dict):
        if not all(isinstance(column, int) for column in stored.values()) or set(stored.values()) != set(
            range(len(stored))
        ):
            raise InputError.at(path, None, f"the {len(stored)} labels must be numbered 0 to {len(stored) - 1}")
        stored = sorted(stored, key=stored.__getitem__)
    if not stored or not isinstance(stored, list) or not all(isinstance(label, str) for label in stored):
        raise InputError.at(path, None, "expected a list of labels, or a mapping from label to column")
    return stored


def _load_json(text: str, path: PathArg) -> object:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError.at(path, error.lineno, f"not valid JSON ({error.msg})") from None
    except (ValueError, RecursionError):
        raise InputError.at(path, None, "the JSON is nested too deeply or holds too long a number") from None
