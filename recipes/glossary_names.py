"""Made-up names that sound like words of a real text: cases that recordings hold too few of to learn from.

A brand such as "Flickr" must not take over "flicker", yet a name that is always misspelt alike must always be mended.
"""

import random
import re
from collections.abc import Sequence

import numpy as np

from recipes.datasets import Record
from rescorer.lexicon.lexicon import english_lexicon
from rescorer.lexicon.tables import NAME, VALID
from rescorer.lm.ngram import NgramModel

# Ways to spell the same sounds, as brands and surnames do.
_RESPELLINGS = (
    (r"er\b", "a"),
    *((r"er\b", "r"), (r"le\b", "l"), (r"(?<=[^aeiou])i(?=[^aeiou])", "y"), (r"ck?(?=[aoulr]|\b)", "k"), ("ck", "q")),
    *((r"(?<=[aeiou])([lrtnpbdz])\b", r"\1\1"), (r"([^aeiou])\1", r"\1"), (r"(?<=[^s])s\b", "z"), ("ph", "f")),
    *(("igh(t)", r"i\1e"), ("ea", "ee"), ("ee", "ea"), ("oo", "u"), (r"(?<=[^aeiou])y\b", "i"), (r"ow\b", "o")),
    *((r"y\b", "ie"), (r"(?<=[aeiou])e\b", ""), (r"o\b", "oe"), (r"on\b", "en"), (r"[ae]n\b", "yn"), ("ai", "ay")),
    *((r"a\b", "ah"), (r"^c(?=[aoulr])", "k"), ("x", "xx"), ("ou", "ow"), (r"^k(?=[aoulr])", "c"), (r"el\b", "le")),
)
_LOWER_WORD = re.compile(r"(?<![\w'’-])[a-z]{4,}(?![\w'’-])")
_LOWER_PAIR = re.compile(r"(?<![\w'’-])(?=([a-z]{3,} [a-z]{3,})(?![\w'’-]))")
_ACROSS_COMMA = re.compile(r"(?<![\w'’-])([A-Za-z]{3,}), (?=([A-Za-z]{3,})(?![\w'’-]))")
_ACROSS_STOP = re.compile(r"(?<=[a-z,] )([A-Z][a-z]{2,})\. (?=([A-Z][a-z]{3,})(?![\w'’-]))")
_LONE_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{3,}(?![\w-]| [A-Z])")
_CONTENT_WORD = -7.5  # log probability
_BRAND_SHARES = {"word": 0.55, "phrase": 0.2, "any two words": 0.25}  # what a brand sounds like
_NAMESAKES = 100  # so that in a list of 1,000, "Jeoff" is mostly not the text's "Jeff", but "Monro" its "Monroe"
_COLLOCATION = 2.0  # nats by which a word is likelier after the other
_MENTIONED_SHARE = 0.25  # of brands, which the text also names, unrecognised
_PLURAL_SHARE = 0.15
_CAPITAL_SHARE = 0.35  # of such mentions, which the recogniser at least gives a capital


def with_brands(records: Sequence[Record], count: int, draw: random.Random) -> tuple[list[Record], list[str]]:
    """Clean records, and brands that sound like their everyday words. Some names become such a brand, misheard."""
    said = " ".join(record["reference"] for record in records)
    words, pairs = (_everyday(pattern.findall(said)) for pattern in (_LOWER_WORD, _LOWER_PAIR))
    pairs = _collocations(pairs)
    named = [number for number, record in enumerate(records) if _LONE_NAME.search(record["reference"])]
    draw.shuffle(named)
    changed, brands = list(records), []
    for _ in range(count if words else 0):
        kind = draw.choices(list(_BRAND_SHARES), list(_BRAND_SHARES.values()))[0]
        if kind == "phrase" and pairs:
            heard = draw.choice(pairs)
            brand = draw.choice((heard.title(), heard.capitalize())).replace(" ", "")
        elif kind == "any two words":
            parts = draw.choices(words, k=2)
            heard = " ".join(parts)
            brand = "".join(draw.choice((part, respelt(part, draw))) for part in parts).capitalize()
        else:
            heard = draw.choice(words)
            brand = respelt(heard, draw).capitalize()
        if english_lexicon().flags([brand])[0] & VALID:
            continue
        brands.append(brand)
        if named and draw.random() < _MENTIONED_SHARE:
            number = named.pop()
            sentence = records[number]["reference"]
            heard = heard.title() if draw.random() < _CAPITAL_SHARE else heard
            ending = "s" * (draw.random() < _PLURAL_SHARE and brand[-1] not in "sxyz" and heard[-1] not in "sxyz")
            text, reference = (_LONE_NAME.sub(name + ending, sentence, count=1) for name in (heard, brand))
            changed[number] = records[number] | {"text": text, "reference": reference}
    return changed, brands


def names_across_marks(records: Sequence[Record], count: int, draw: random.Random) -> list[str]:
    """Names that sound like the words on both sides of a comma or full stop, which are right as they stand."""
    said = " ".join(record["reference"] for record in records)
    across_commas = _everyday([" ".join(pair).lower() for pair in _ACROSS_COMMA.findall(said)])
    across_stops = sorted({" ".join(pair).lower() for pair in _ACROSS_STOP.findall(said)})
    names = []
    for pair in (own for pairs in (across_commas, across_stops) for own in draw.sample(pairs, min(count, len(pairs)))):
        words, changed = pair.split(), draw.randrange(2)
        words[changed] = respelt(respelt(words[changed], draw), draw)
        names.append(" ".join(words).title())
    return names


def with_respelt_names(
    records: Sequence[Record], count: int, list_size: int, draw: random.Random
) -> tuple[list[Record], list[str]]:
    """Other spellings of some names of the text, and records whose references have those throughout.

    The longer the list and the commoner the name, the likelier it is that the list means someone else.
    """
    lexicon = english_lexicon()
    names = sorted({name for record in records for name in _LONE_NAME.findall(record["reference"])})
    names = [name for name, flags in zip(names, lexicon.flags(names), strict=True) if flags & (VALID | NAME) == NAME]
    names = draw.sample(names, min(count, len(names)))
    spellings = {name: respelt(name.lower(), draw).capitalize() for name in names}
    namesake_odds = _NAMESAKES * (list_size + count) * np.exp(lexicon.logprobs(names))
    meant = {
        name: spellings[name] for name, odds in zip(names, namesake_odds, strict=True) if draw.random() < 1 / (1 + odds)
    }

    def rewritten(reference: str) -> str:
        return re.sub(r"[A-Z][a-z]+", lambda word: meant.get(word[0], word[0]), reference)

    return [record | {"reference": rewritten(record["reference"])} for record in records], list(spellings.values())


def respelt(word: str, draw: random.Random) -> str:
    """Another spelling of about the same sounds, or the word itself if there is none."""
    others = sorted({re.sub(old, new, word, count=1) for old, new in _RESPELLINGS} - {word})
    return draw.choice(others) if others else word


def _collocations(pairs: Sequence[str]) -> list[str]:
    """The pairs that go together, as "sales force" does. Any other is too unlikely to be both a brand and in a text."""
    model = NgramModel.builtin()
    seconds = [pair.split()[1] for pair in pairs]
    after = np.array([model.word_scores(pair, end=False)[1].logprob for pair in pairs])
    fits = after - english_lexicon().logprobs(seconds)
    return [pair for pair, fit in zip(pairs, fits, strict=True) if fit > _COLLOCATION]


def _everyday(phrases: Sequence[str]) -> list[str]:
    """Each once, so that a brand is no likelier for its word being common, while the word's own uses are."""
    lexicon, distinct = english_lexicon(), sorted(set(phrases))
    words = sorted({word for phrase in distinct for word in phrase.split()})
    is_content = (lexicon.flags(words) & VALID > 0) & (lexicon.logprobs(words) < _CONTENT_WORD)
    content = {word for word, kept in zip(words, is_content, strict=True) if kept}
    return [phrase for phrase in distinct if content.issuperset(phrase.split())]
