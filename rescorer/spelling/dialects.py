"""Writing a fix in the text's own dialect."""

import re

from rescorer.kernels import Array, step
from rescorer.lexicon.lexicon import Lexicon
from rescorer.lexicon.tables import AMERICAN, BRITISH

_AMERICAN_AND_BRITISH = (
    *(("or", "our"), ("iz", "is"), ("yz", "ys"), ("er", "re"), ("ered", "red"), ("l", "ll"), ("ll", "l")),
    *(("e", "ae"), ("e", "oe"), ("se", "ce"), ("og", "ogue"), ("ay", "ey"), ("m", "mme"), ("gm", "gem")),
)


@step
def dialect_of(records: Array) -> int:
    """AMERICAN or BRITISH if a text's words clearly are, and else 0."""
    american = british = 0
    for record in records:
        american += record["flags"] & AMERICAN != 0
        british += record["flags"] & BRITISH != 0
    return AMERICAN if american > 2 * british else BRITISH if british > 2 * american else 0


def in_dialect(word: str, dialect: int, lexicon: Lexicon) -> str:
    """A word of the other dialect as this one spells it, or as it is if no rule tells."""
    rules = (pair if dialect == BRITISH else pair[::-1] for pair in _AMERICAN_AND_BRITISH)
    forms = [word[: at.start()] + new + word[at.end() :] for old, new in rules for at in re.finditer(old, word)]
    return next((form for form, flags in zip(forms, lexicon.flags(forms), strict=True) if flags & dialect), word)
