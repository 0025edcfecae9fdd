"""English as it would be without one source, so that the judges meet words and phrases that it has never seen."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from recipes.english_lexicon import WordLists, rare_table, word_records
from recipes.english_ngram import left_out_file
from recipes.english_text import Sources
from rescorer.kernels import read_only
from rescorer.lexicon.build import trie_floors
from rescorer.lexicon.context import english_context
from rescorer.lexicon.language import Language, english
from rescorer.lexicon.tables import MISSPELLING
from rescorer.lm.ngram import NgramModel
from rescorer.text.trie import ABSENT


@cache
def language_without(source: str | None, sources: Sources, folder: Path) -> Language:
    """Half of the rare words are hidden too, since no list will hold next year's."""
    if source is None:
        return english()
    full, model = english().lexicon, NgramModel.load(left_out_file(folder, source))
    lists, words = WordLists.of(sources, source), full.tables.words.copy()
    texts = [full.text(word) for word in range(len(words))]
    records = word_records(texts, model, lists)
    for field in ("lm_id", "logprob", "flags", "level"):
        words[field] = records[field]
    is_absent = np.array([text not in lists.always for text in texts]) & (words["lm_id"] == 0)
    words["flags"][is_absent] &= MISSPELLING
    trie = full.tables.trie
    values = np.where((trie.values != ABSENT) & is_absent[trie.values], ABSENT, trie.values).astype(np.int32)
    tables = full.tables._replace(words=read_only(words), trie=trie._replace(values=read_only(values)))
    candidates = full.candidates._replace(floors=trie_floors(tables))
    lexicon = replace(full, tables=tables, candidates=candidates, rare=read_only(rare_table(lists)))
    return Language.of(model, lexicon, english_context())
