"""A language: an n-gram model with the lexicon, sounds and costs that were built for it."""

from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

from rescorer.errors import ModelError
from rescorer.kernels import Array
from rescorer.lexicon.build import lexicon_for
from rescorer.lexicon.context import ContextTables, english_context
from rescorer.lexicon.edit_costs import EditCosts, edit_costs
from rescorer.lexicon.letter_to_sound import SoundModel, sound_model
from rescorer.lexicon.lexicon import Lexicon
from rescorer.lexicon.phones import parted_phone_costs, phone_costs
from rescorer.lexicon.tables import CandidateTables, WordTables
from rescorer.lm.lookup import NgramTables
from rescorer.lm.ngram import NgramModel
from rescorer.lm.vocabulary import START

_WORDS_CHECKED = 16


class WordModels(NamedTuple):
    """What kernels need to tell what a token is."""

    lexicon: WordTables
    alphabet: Array
    rare: Array
    floors: Array
    spelling: NgramTables  # of letters
    spelling_ids: Array
    spelling_state: int
    sounds: SoundModel
    model: NgramTables
    start_state: int
    start_id: int
    end_id: int
    number_id: int  # stands in for digits
    is_english: bool


class CandidateModels(NamedTuple):
    """What kernels need to find and price the words that a token may stand for."""

    lexicon: WordTables
    tables: CandidateTables
    model: NgramTables
    edit_costs: EditCosts
    phone_costs: Array
    parted_phone_costs: Array


@dataclass(frozen=True, eq=False)
class Language:
    lexicon: Lexicon
    word_models: WordModels
    candidate_models: CandidateModels
    context: ContextTables

    @classmethod
    def of(cls, model: NgramModel, lexicon: Lexicon, context: ContextTables) -> "Language":
        costs = edit_costs(), phone_costs(), parted_phone_costs()
        candidates = CandidateModels(lexicon.tables, lexicon.candidates, model.tables, *costs)
        return cls(lexicon, word_models(model, lexicon), candidates, context)


_opened: WeakKeyDictionary[NgramModel, Language] = WeakKeyDictionary()


def english() -> Language:
    return language_of(NgramModel.builtin())


def language_of(model: NgramModel) -> Language:
    if model not in _opened:
        lexicon, context = lexicon_for(model), english_context()
        if not lexicon.is_english:
            context = context._replace(classes=context.classes[:0], topics=context.topics[:0])
        if model is NgramModel.builtin():
            _check_built_together(model, lexicon, context)
        _opened[model] = Language.of(model, lexicon, context)
    return _opened[model]


def word_models(model: NgramModel, lexicon: Lexicon) -> WordModels:
    return WordModels(
        lexicon=lexicon.tables,
        alphabet=lexicon.alphabet,
        rare=lexicon.rare,
        floors=lexicon.candidates.floors,
        spelling=lexicon.spelling.tables,
        spelling_ids=lexicon.spelling_ids,
        spelling_state=lexicon.spelling.start_state,
        sounds=sound_model(),
        model=model.tables,
        start_state=model.start_state,
        start_id=START,
        end_id=model.end_id,
        number_id=int(max(model.word_ids(["two", "TWO"]))),
        is_english=lexicon.is_english,
    )


def _check_built_together(model: NgramModel, lexicon: Lexicon, context: ContextTables) -> None:
    """Kernels check no bounds, so one file's ids must hold in the others."""
    words = lexicon.tables.words
    sample = range(0, len(words), len(words) // _WORDS_CHECKED)
    same_ids = model.word_ids([lexicon.text(word) for word in sample]).tolist() == words["lm_id"][sample].tolist()
    if not same_ids or len(context.classes) != len(words):
        raise ModelError("the built-in English files were not built for each other; install rescorer again")
