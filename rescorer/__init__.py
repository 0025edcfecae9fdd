"""Repair speech-recognition output and spelling in context."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Names load on first use, so that importing the package costs no NumPy or numba.
_HOMES = {
    "NeuralModel": "lm.neural",
    "RescorerError": "errors",
    "RescorerWarning": "errors",
    "Weights": "weights",
    "cer": "evaluation.rates",
    "evaluate": "evaluation.scoring",
    "wer": "evaluation.rates",
}
__all__ = [
    "NeuralModel",
    "RescorerError",
    "RescorerWarning",
    "Weights",
    "cer",
    "evaluate",
    "wer",
]

if TYPE_CHECKING:
    from rescorer.errors import RescorerError, RescorerWarning
    from rescorer.evaluation.rates import cer, wer
    from rescorer.evaluation.scoring import evaluate
    from rescorer.lm.neural import NeuralModel
    from rescorer.weights import Weights


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rescorer' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"rescorer.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
