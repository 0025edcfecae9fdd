"""Candidate edits, as the kernels hand them on."""

from typing import NamedTuple

import numpy as np

from rescorer.kernels import Array, Struct, step

# Where a candidate came from.
SEARCHED, NEIGHBOURING, SPLIT, MERGED, SOUNDED = range(5)

MOST_WORDS = 12  # in one replacement
MOST_PER_TOKEN = 16  # that start at one token and are kept
MOST_RAW = 400  # before the screen
SCREENED_TOGETHER = 64  # raw candidates, at least, unless the tokens end
NOT_YET = -1.0

CANDIDATE = np.dtype(
    [
        ("first", "i4"),  # it replaces the tokens `first:stop`
        ("stop", "i4"),
        ("word_count", "i2"),
        ("origin", "i2"),
        ("attested", "i2"),
        ("apostrophe", "i2"),  # 1 if nothing else differs
        ("slip", "f4"),  # costs in nats, or NOT_YET
        ("spelling", "f4"),
        ("sound", "f4"),
        ("cost", "f4"),  # what the lattice charges
        ("rough_gain", "f4"),  # the gain in bigram score, less the cost
        ("posterior", "f4"),  # its log share of the lattice
        ("odds", "f4"),  # its log odds in the lattice against leaving the tokens alone
    ]
)


class Candidates(NamedTuple):
    """In order of first token."""

    records: Array  # CANDIDATE
    words: Array  # int32 (candidates, MOST_WORDS): lexicon ids


class Effort(NamedTuple):
    """How widely to look. Costs are in nats."""

    slack: float  # how much worse than the original a candidate's bigrams and cost may be
    margin: float  # how much worse than the best spelling another may be
    ceiling: float  # the most that a spelling may cost, rarity included
    reach: float  # the most that edits to a word's first letters may cost; later ones may cost more
    lowest_odds: float  # in the lattice, for a candidate to be judged
    steps: int = 1500  # through the trie, for one spelling
    is_thorough: bool = True  # whether sounds are searched where the words are at home together, too
    is_hasty: bool = False  # whether to pass over the kinds of candidate that hardly ever win without a neural model
    ease: float = np.inf  # an ordinary word with a better `fit_of` is not searched for sounds
    split_ease: float = np.inf  # nor for splits
    # The most that a neighbour's remoteness and the word's fit may add up to, beyond the slack: if the two sound the
    # same or are a known mistake, and otherwise.
    likely_reach: float = 3.5
    plain_reach: float = 3.5


MODERATE = Effort(slack=3.5, margin=4.5, ceiling=17.0, reach=7.0, lowest_odds=-4.5, steps=120, is_thorough=False)
# It finds nearly all the edits that the n-gram pass would make by itself, but fewer of those that it would not.
FAST = MODERATE._replace(
    margin=2.5, lowest_odds=-3.0, steps=70, is_hasty=True, ease=1.5, split_ease=-2.0, likely_reach=2.5, plain_reach=0.0
)
THOROUGH = Effort(slack=8.0, margin=7.0, ceiling=21.0, reach=9.0, lowest_odds=-9.0)
# The proofreader can pick out a right word that the n-gram model thinks very unlikely, as "shoulders" for "soldiers".
WIDE = THOROUGH._replace(slack=12.0, margin=8.0, lowest_odds=-14.0)
# Several words seldom sound just like one by chance, so such a match is kept though the n-gram model dislikes it.
COINCIDENCE_SOUND, COINCIDENCE_SLACK = 2.5, 0.6


@step
def leeway(candidate: Struct, slack: float) -> float:
    """`slack`, widened for a candidate that may be a coincidence of sounds."""
    fewer_words = candidate["stop"] - candidate["first"] > candidate["word_count"]
    return slack * (1 + COINCIDENCE_SLACK) if fewer_words and candidate["sound"] <= COINCIDENCE_SOUND else slack


@step
def add_candidate(found: Candidates, count: int, span: tuple[int, int], origin: int, word: int, second: int) -> int:
    """Append a candidate for a span of tokens: one word, or two if `second` is an id. Returns the new count."""
    record = found.records[count]
    record["first"], record["stop"] = span
    record["origin"], record["attested"] = origin, 0
    record["slip"] = record["spelling"] = record["sound"] = NOT_YET
    record["word_count"] = 1 if second < 0 else 2
    found.words[count, 0], found.words[count, 1] = word, second
    return count + 1
