"""Repair speech-recognition output and spelling in context."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Names load on first use, so that importing the package costs no NumPy or numba.
_HOMES = {
    "Correction": "correction.results",
    "Corrector": "correction.corrector",
    "Edit": "text.edits",
    "Lattice": "lattice.graph",
    "apply_edits": "text.edits",
    "correct": "correction.corrector",
    "CtcDecoder": "ctc.decoder",
    "Glossary": "glossary.glossary",
    "Term": "glossary.terms",
    "Hypothesis": "rescoring.hypotheses",
    "Rescorer": "rescoring.rescorer",
    "read_lattices": "formats.nbest_files",
    "write_lattice": "formats.nbest_files",
    "Ensemble": "lm.ensemble",
    "NeuralModel": "lm.neural",
    "NgramModel": "lm.ngram",
    "RescorerError": "errors",
    "RescorerWarning": "errors",
    "Weights": "weights",
    "apply_review": "formats.reviewing.applying",
    "cer": "evaluation.rates",
    "correct_file": "formats.correcting",
    "correct_transcript": "formats.correcting",
    "evaluate": "evaluation.scoring",
    "fill_template": "rescoring.templates",
    "find_edits": "formats.correcting",
    "generate": "lm.generation",
    "predict": "lm.generation",
    "wer": "evaluation.rates",
}
__all__ = [
    "Correction",
    "Corrector",
    "CtcDecoder",
    "Edit",
    "Ensemble",
    "Glossary",
    "Hypothesis",
    "Lattice",
    "NeuralModel",
    "NgramModel",
    "Rescorer",
    "RescorerError",
    "RescorerWarning",
    "Term",
    "Weights",
    "apply_edits",
    "apply_review",
    "cer",
    "correct",
    "correct_file",
    "correct_transcript",
    "evaluate",
    "fill_template",
    "find_edits",
    "generate",
    "predict",
    "read_lattices",
    "wer",
    "write_lattice",
]

if TYPE_CHECKING:
    from rescorer.correction.corrector import Corrector, correct
    from rescorer.correction.results import Correction
    from rescorer.ctc.decoder import CtcDecoder
    from rescorer.errors import RescorerError, RescorerWarning
    from rescorer.evaluation.rates import cer, wer
    from rescorer.evaluation.scoring import evaluate
    from rescorer.formats.correcting import correct_file, correct_transcript, find_edits
    from rescorer.formats.nbest_files import read_lattices, write_lattice
    from rescorer.formats.reviewing.applying import apply_review
    from rescorer.glossary.glossary import Glossary
    from rescorer.glossary.terms import Term
    from rescorer.lattice.graph import Lattice
    from rescorer.lm.ensemble import Ensemble
    from rescorer.lm.generation import generate, predict
    from rescorer.lm.neural import NeuralModel
    from rescorer.lm.ngram import NgramModel
    from rescorer.rescoring.hypotheses import Hypothesis
    from rescorer.rescoring.rescorer import Rescorer
    from rescorer.rescoring.templates import fill_template
    from rescorer.text.edits import Edit, apply_edits
    from rescorer.weights import Weights


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rescorer' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"rescorer.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
