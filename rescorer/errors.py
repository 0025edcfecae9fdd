"""The errors and warnings that users can act on."""

from os import PathLike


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
