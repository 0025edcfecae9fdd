"""Repair speech-recognition output and spelling in context."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Names load on first use, so that importing the package costs no NumPy or numba.
_HOMES = {
    "RescorerError": "errors",
    "RescorerWarning": "errors",
    "Weights": "weights",
}
__all__ = [
    "RescorerError",
    "RescorerWarning",
    "Weights",
]

if TYPE_CHECKING:
    from rescorer.errors import RescorerError, RescorerWarning
    from rescorer.weights import Weights


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rescorer' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"rescorer.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
