"""Finding, when a lexicon is built, the words that each word may stand for."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
from symspellpy import SymSpell, Verbosity
from symspellpy.editdistance import DistanceAlgorithm, EditDistance

from rescorer.kernels import Array, kernel
from rescorer.lexicon.edit_costs import DISTANCE_SCRATCH, MAX_LETTERS, UNIT, edit_costs, letter_distances
from rescorer.lexicon.phones import phone_costs, phone_distance
from rescorer.lexicon.tables import NEIGHBOUR, WordTables

MOST_NEIGHBOURS, MOST_FOR_RARE_WORDS, RARE_LOGPROB = 24, 6, -15.5
_HIGHEST_COST, _IRREGULAR_COST = 9.5, 0.5
_AS_MISSPELLING = 1  # the column of `_pair_costs`


def near_pairs(
    typed: Iterable[tuple[int, bytes]], meant: Iterable[tuple[int, bytes]], distance: int
) -> Iterator[tuple[int, int]]:
    """The ids of every typed and meant string, of letters or of phones, that are within so many edits."""
    index = SymSpell(distance, 7, distance_comparer=EditDistance(DistanceAlgorithm.DAMERAU_OSA_FAST))
    owners: dict[str, list[int]] = {}
    for word, key in meant:
        owners.setdefault(key.decode("latin-1"), []).append(word)
    for text in owners:
        index.create_dictionary_entry(text, 1)
    for word, key in typed:
        for found in index.lookup(key.decode("latin-1"), Verbosity.ALL, distance):
            yield from ((word, other) for other in owners[found.term])


def link_neighbours(
    tables: WordTables,
    pairs: Sequence[tuple[int, int]] | Array,
    attested: Mapping[tuple[int, int], int],
    irregular: Iterable[tuple[int, int]] = (),
) -> Array:
    """NEIGHBOUR records for the likeliest (typed, meant) pairs. Fills in where each word of `tables` finds its own.

    The `irregular` pairs, such as "goed" and "went", must be among the attested. They are cheap whatever their letters.
    """
    words = tables.words
    known = np.array([typed << 32 | meant for typed, meant in sorted(attested)], np.int64)
    keys = np.union1d(np.asarray(pairs, np.int64).reshape(-1, 2) @ [1 << 32, 1], known)
    lists = np.zeros(len(keys))
    lists[np.searchsorted(keys, known)] = [count for _, count in sorted(attested.items())]
    typed, meant = keys >> 32, keys & 0xFFFFFFFF
    costs = _pair_costs(tables, edit_costs().rules, phone_costs(), typed, meant)
    forms = np.isin(keys, [one << 32 | other for one, other in irregular])
    costs[forms, _AS_MISSPELLING] = _IRREGULAR_COST
    cost = (costs + np.array([0, 0, 1.5])).min(1) - np.minimum(lists, 2)
    lift = words["logprob"][meant] - words["logprob"][typed]
    remoteness = cost - np.where(lift > 0, 0.5, 0.6) * lift
    order = np.lexsort((remoteness, typed))
    order = order[((typed != meant) & (cost <= _HIGHEST_COST) & (0.5 * lift - cost > -9.5))[order]]
    rank = np.arange(len(order)) - np.searchsorted(typed[order], typed[order])
    order = order[rank < np.where(words["logprob"][typed[order]] > RARE_LOGPROB, MOST_NEIGHBOURS, MOST_FOR_RARE_WORDS)]

    neighbours = np.empty(len(order), NEIGHBOUR)
    neighbours["word"], neighbours["attested"] = meant[order], lists[order]
    neighbours["remoteness"] = np.clip(np.round(remoteness[order] * UNIT), 0, 255)
    for column, name in enumerate(("slip", "spelling", "sound")):
        neighbours[name] = np.minimum(np.round(costs[order, column] * UNIT), 255)
    words["neighbours"] = np.searchsorted(typed[order], np.arange(len(words)))
    words["neighbour_count"] = np.bincount(typed[order], minlength=len(words))
    return neighbours


@kernel
def _pair_costs(tables: WordTables, rules: Array, costs: Array, typed: Array, meant: Array) -> Array:
    """float64 (pairs, 3): as a slip, as a misspelling, and by the closest two pronunciations."""
    result = np.empty((len(typed), 3))
    table, scratch = np.empty(DISTANCE_SCRATCH, np.int32), np.empty(2 * MAX_LETTERS + 1, np.float32)
    for pair in range(len(typed)):
        one, other = tables.words[typed[pair]], tables.words[meant[pair]]
        spelled, wanted = tables.letters[one["letters"] :], tables.letters[other["letters"] :]
        slip, spelling = letter_distances(rules, spelled, one["letter_count"], wanted, other["letter_count"], table)
        sound = np.inf
        for heard_at, heard in ((0, one["phone_count"] + 0), (one["phone_count"] + 0, one["other_phone_count"] + 0)):
            for said_at, said in (
                (0, other["phone_count"] + 0),
                (other["phone_count"] + 0, other["other_phone_count"] + 0),
            ):
                if heard and said:
                    first, second = (
                        tables.phones[one["phones"] + heard_at :],
                        tables.phones[other["phones"] + said_at :],
                    )
                    sound = min(sound, phone_distance(costs, first, heard, second, said, scratch))
        result[pair, 0], result[pair, 1], result[pair, 2] = slip, spelling, min(sound, slip + spelling + 4)
    return result
