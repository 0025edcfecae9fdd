"""The errors and warnings that users can act on."""

import re
from json import JSONDecodeError
from os import PathLike

# Control codes but tab and line feed, the marks that reorder a line, and halves of surrogate pairs.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class RescorerError(Exception):
    """Base of every error that names a cause; the command prints these without a traceback."""


class InputError(RescorerError, ValueError):
    """A text, record, file or option that cannot be used."""

    @classmethod
    def at(cls, source: str | PathLike[str], line: int | None, problem: str) -> "InputError":
        """An error that opens with `file:line`, or with the file alone."""
        return cls(f"{source}: {problem}" if line is None else f"{source}:{line}: {problem}")


class LimitError(InputError):
    """Input past one of the documented size limits."""


class ModelError(RescorerError):
    """A model that is missing, damaged or of an unsupported kind."""


class RescorerWarning(UserWarning):
    """Work goes on, but not quite as asked."""


def json_error(source: str | PathLike[str], error: ValueError | RecursionError, line: int | None = None) -> InputError:
    """Why `json` refused a text, in our words. `line` is the text's place, if it is one line of the file."""
    if not isinstance(error, JSONDecodeError):
        return InputError.at(source, line, "the JSON is nested too deeply or holds too long a number")
    column = error.colno if line is None else min(error.pos + 1, len(error.doc))
    problem = f"not valid JSON ({error.msg.removesuffix(' at')} at column {column})"
    return InputError.at(source, error.lineno if line is None else line, problem)


def printable(text: str) -> str:
    """Text from a file, with its control codes spelt out as `\\x1b`, so that it cannot steer a terminal."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)
