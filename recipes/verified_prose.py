"""Prose that counts as right has typos of its own. The judges must not learn to leave those."""

from collections.abc import Sequence
from itertools import chain

from recipes.english_lexicon import WordLists
from recipes.english_text import CODE, Document
from recipes.english_words import Usage, looks_like_a_typo
from recipes.synthetic_errors import WORD

_LONGEST_SENTENCE = 400
_FEWEST_DOCUMENTS, _FEWEST_USES = 3, 6  # either vouches for a word that no list has


def words_of(sentence: str) -> list[str]:
    return [word.replace("’", "'") for word in WORD.findall(CODE.sub(" ", sentence))]


def verified(documents: Sequence[Document], lists: WordLists) -> list[Document]:
    """The sentences whose words are all listed, or used again and again. A name need only not look like a typo."""
    usage = Usage.of(documents)
    counts = usage.lower + usage.named + usage.capitals

    def is_suspect(written: str) -> bool:
        word = written.lower().removesuffix("'s")
        if word in lists.flags or not written[1:].islower():
            return False
        lost_apostrophe = any(counts[f"{word[:-cut]}'{word[-cut:]}"] > counts[word] for cut in (1, 2))
        if word in lists.misspelled or lost_apostrophe:
            return True
        if word in lists.rare or usage.documents[word] >= _FEWEST_DOCUMENTS or counts[word] >= _FEWEST_USES:
            return False
        return written.islower() or looks_like_a_typo(word, counts)

    suspects = set(filter(is_suspect, {word for sentence in chain(*documents) for word in words_of(sentence)}))
    return [
        [one for one in document if len(one) < _LONGEST_SENTENCE and suspects.isdisjoint(words_of(one))]
        for document in documents
    ]
