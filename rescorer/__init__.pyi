# The public names. Each is imported on first use, so that importing the package costs no NumPy or numba.

from .combining.doubts import Doubt as Doubt
from .correction.combination import Combination as Combination
from .correction.corrector import Corrector as Corrector
from .correction.corrector import correct as correct
from .correction.results import Correction as Correction
from .ctc.decoder import CtcDecoder as CtcDecoder
from .errors import InputError as InputError
from .errors import LimitError as LimitError
from .errors import ModelError as ModelError
from .errors import RescorerError as RescorerError
from .errors import RescorerWarning as RescorerWarning
from .evaluation.rates import cer as cer
from .evaluation.rates import wer as wer
from .evaluation.scoring import evaluate as evaluate
from .formats.combining import combine_files as combine_files
from .formats.correcting import correct_file as correct_file
from .formats.correcting import correct_transcript as correct_transcript
from .formats.correcting import find_edits as find_edits
from .formats.many import correct_files as correct_files
from .formats.nbest_files import read_lattices as read_lattices
from .formats.nbest_files import write_lattice as write_lattice
from .formats.reviewing.applying import apply_review as apply_review
from .glossary.glossary import Glossary as Glossary
from .glossary.terms import Term as Term
from .lattice.graph import Lattice as Lattice
from .learning.learner import learn as learn
from .lexicon.dictionary import Dictionary as Dictionary
from .lm.ensemble import Ensemble as Ensemble
from .lm.generation import generate as generate
from .lm.generation import predict as predict
from .lm.neural import NeuralModel as NeuralModel
from .lm.ngram import NgramModel as NgramModel
from .profiles.profile import Profile as Profile
from .rescoring.hypotheses import Hypothesis as Hypothesis
from .rescoring.rescorer import Rescorer as Rescorer
from .rescoring.templates import fill_template as fill_template
from .text.edits import Edit as Edit
from .text.edits import apply_edits as apply_edits
from .weights import Weights as Weights

__version__: str
