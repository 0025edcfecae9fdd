"""Scores as users give them, and tuned weights with their JSON file."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from rescorer.errors import InputError, json_error
from rescorer.files import PathArg, open_output, read_lines

FORMAT, VERSION = "rescorer-weights", 1
LARGEST_SCORE = 1e30


@dataclass(frozen=True)
class Weights:
    """A weight for each named feature.

    `task` says what they were tuned for ("correction", "nbest", "lattice" or "ctc"), and `report` what tuning measured.
    """

    task: str
    values: Mapping[str, float]
    report: Mapping[str, Any] = field(default_factory=dict, compare=False)

    def __post_init__(self) -> None:
        for name, value in self.values.items():
            if isinstance(value, bool) or not isinstance(value, int | float) or not math.isfinite(value):
                raise InputError(f"the weight of {name!r} must be a finite number, not {value!r}")

    def save(self, path: PathArg) -> None:
        fields = {"format": FORMAT, "version": VERSION, "task": self.task}
        with open_output(path) as stream:
            text = json.dumps({**fields, "values": dict(self.values), "report": dict(self.report)}, indent=2)
            stream.write(f"{text}\n".encode())

    @classmethod
    def load(cls, path: PathArg) -> "Weights":
        text = "".join(read_lines(path))
        try:
            stored = json.loads(text)
            if stored["format"] != FORMAT:
                raise KeyError("format")
            if stored["version"] > VERSION:
                raise InputError(f"format version {stored['version']} needs a newer rescorer")
            return cls(str(stored["task"]), dict(stored["values"]), dict(stored.get("report", {})))
        except json.JSONDecodeError as error:
            raise json_error(path, error) from None
        except InputError as error:
            raise InputError.at(path, None, str(error)) from None
        except (KeyError, TypeError, ValueError, OverflowError, RecursionError):
            raise InputError.at(path, None, "not a weights file; `rescorer tune` writes one") from None


def weights_for(given: Weights | PathArg | None, *tasks: str) -> Weights | None:
    """The `weights` option as an object, refused if it was tuned for a task other than these."""
    weights = given if given is None or isinstance(given, Weights) else Weights.load(given)
    if weights is not None and weights.task not in tasks:
        raise InputError(f"these weights were tuned for {weights.task}, not for {' or '.join(tasks)}")
    return weights


def as_score(value: Any, what: str = "the score") -> float:
    """A finite number, from anything that `float` takes: text and tensors too."""
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not abs(number) <= LARGEST_SCORE:
        shown = value if isinstance(value, Real) else repr(value)
        raise InputError(f"{what} must be a finite number, not {shown!s:.40}")
    return number
