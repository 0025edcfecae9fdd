"""Candidates by sound, across word boundaries: one word for several, several for one, and boundaries moved."""

from rescorer.kernels import step
from rescorer.lexicon.tables import CandidateTables, follow_sound
from rescorer.spelling.records import SOUNDED, Candidates, add_candidate
from rescorer.spelling.spellings import joins_on
from rescorer.spelling.token_facts import SUSPECT, TokenFacts
from rescorer.text.trie import ABSENT, ROOT

LONGEST_SPAN = 4
# How much likelier than out of context a phrase and the word after it are ever taken to be, less the least cost.
_BEST_LIFT = -2.0


@step
def add_sound_alikes(
    index_of_sounds: CandidateTables, facts: TokenFacts, index: int, slack: float, found: Candidates, count: int
) -> int:
    """The words and word pairs that share a sound key with the tokens from `index` on."""
    tokens, records, trie = facts.tokens, facts.records, index_of_sounds.sound_trie
    node, stop, score = ROOT, index, 0.0
    surprising = not records[index]["pair_seen"]
    while stop < index + LONGEST_SPAN and (stop == index or joins_on(tokens, records, stop)):
        record, stop = records[stop], stop + 1
        for place in range(record["phones"], record["phones"] + record["phone_count"]):
            node = follow_sound(trie, node, facts.phones[place])
            if node == ABSENT:
                return count
        score += record["pair"] + record["keep_bonus"]
        surprising |= not record["next_seen"]
        entry, alone = trie.values[node], stop == index + 1
        while entry != ABSENT and surprising:
            phrase = index_of_sounds.phrases[entry]
            if phrase["logprob"] + _BEST_LIFT < score + record["next_pair"] - slack:
                break
            entry = ABSENT if phrase["last"] else entry + 1
            # A common word's sound-alikes are among its neighbours already.
            wanted = phrase["second"] != ABSENT or not alone or record["marks"] & SUSPECT != 0
            wanted &= phrase["first"] != phrase["second"]  # a doubled sound is cheap, but "I I" is never meant
            last = phrase["first"] if phrase["second"] == ABSENT else phrase["second"]
            # With a word in common at either end, a shorter edit does the same.
            if wanted and phrase["first"] != records[index]["word"] and last != record["word"]:
                count = add_candidate(found, count, (index, stop), SOUNDED, phrase["first"], phrase["second"])
    return count
