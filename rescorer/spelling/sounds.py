"""Candidates by sound, across word boundaries: one word for several, several for one, and boundaries moved."""

from rescorer.kernels import step
from rescorer.lexicon.phones import PHONES
from rescorer.lexicon.tables import CandidateTables, follow_sound
from rescorer.spelling.records import SOUNDED, Candidates, Effort, add_candidate
from rescorer.spelling.spellings import joins_on
from rescorer.spelling.token_facts import SUSPECT, TokenFacts
from rescorer.text.trie import ABSENT, ROOT

LONGEST_SPAN = 4
# How much likelier than out of context a phrase and the word after it are ever taken to be, less the least cost.
_BEST_LIFT = -2.0
_H = PHONES.index("HH")


@step
def add_sound_alikes(
    index_of_sounds: CandidateTables, facts: TokenFacts, index: int, effort: Effort, found: Candidates, count: int
) -> int:
    """The words and word pairs that share a sound key with the tokens from `index` on.

    A thorough search tries a second time without the h of later words, which is often not said: "must heard".
    A hasty one looks only for one word in place of several, unless one of those is a suspect.
    """
    tokens, records, trie = facts.tokens, facts.records, index_of_sounds.sound_trie
    for drops_h in range(2 if effort.is_thorough else 1):
        node, stop, score, is_new = ROOT, index, 0.0, not drops_h
        surprising, merges_only = not records[index]["pair_seen"], effort.is_hasty
        while node != ABSENT and stop < index + LONGEST_SPAN and (stop == index or joins_on(tokens, records, stop)):
            record, stop = records[stop], stop + 1
            alone, first = stop == index + 1, record["phones"]
            dropped = drops_h > 0 and not alone and record["phone_count"] > 1 and facts.phones[first] == _H
            is_new |= dropped
            for place in range(first + dropped, first + record["phone_count"]):
                node = follow_sound(trie, node, facts.phones[place]) if node != ABSENT else ABSENT
            score += record["pair"] + record["keep_bonus"]
            surprising |= not record["next_seen"]
            merges_only &= not record["marks"] & SUSPECT
            entry = trie.values[node] if node != ABSENT and is_new and not (merges_only and alone) else ABSENT
            while entry != ABSENT and (surprising or (effort.is_thorough and not alone)):
                phrase = index_of_sounds.phrases[entry]
                if phrase["logprob"] + _BEST_LIFT < score + record["next_pair"] - effort.slack:
                    break
                entry = ABSENT if phrase["last"] else entry + 1
                if phrase["second"] == ABSENT:  # a common word's sound-alikes are among its neighbours already
                    wanted, last = not alone or record["marks"] & SUSPECT != 0, phrase["first"]
                else:  # a doubled sound is cheap, but "I I" is never meant
                    wanted = surprising and not merges_only and phrase["first"] != phrase["second"]
                    last = phrase["second"]
                # With a word in common at either end, a shorter edit does the same.
                if wanted and phrase["first"] != records[index]["word"] and last != record["word"]:
                    count = add_candidate(found, count, (index, stop), SOUNDED, phrase["first"], phrase["second"])
    return count
