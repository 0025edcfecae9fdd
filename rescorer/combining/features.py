"""What the first judge knows of a reading: its votes, its words, and the habits of the transcripts that have it."""

import math
from typing import NamedTuple

import numpy as np

from rescorer.combining.alignment import NO_WORD
from rescorer.combining.network import Network
from rescorer.combining.spoken import CAPITAL, COMMA, CONTINUES, FULL_STOP, HESITATION, NUMBER
from rescorer.judging.network import feature_row
from rescorer.kernels import Array, Struct, kernel, step
from rescorer.lexicon.tables import NAME, VALID
from rescorer.lm.lookup import NgramTables, advance
from rescorer.lm.vocabulary import UNKNOWN

FEATURES = (
    *("vote_share", "votes", "independent_votes", "systems", "readings"),
    *("empty", "single", "words", "letters", "word_distance", "letter_distance", "nearest_letters", "same_letters"),
    *("within_rival", "ngram_own_context", "ngram_other_context", "ngram_per_word", "rarest", "mean_unigram"),
    *("unknown", "unlisted", "name", "number", "contracted", "one_letter"),
    *("least_agreed", "least_trusted", "topical", "pairs_agreed", "pairs_used", "repeats", "loops", "displaced"),
    *("silence", "touches_left", "touches_right", "dispute_density"),
    *("capital", "stop_before", "stop_after", "comma_before", "comma_after", "hesitation"),
    *("length", "agreement", "local_agreement", "adds", "drops", "hesitates", "punctuates"),
)
ROW = feature_row(FEATURES)
HABIT = feature_row(("length", "agreement", "adds", "drops", "hesitates", "punctuates"))
WORD = np.dtype([("lm_id", "i8"), ("flags", "i8"), ("common", "i8")])

CONTEXT = 3  # words on either side, for the n-gram model
MOST_GAIN = 15.0
_PRIOR_WORDS = 100  # habits are drawn towards the usual ones by this many imagined words
_USUAL_DISTANCE = 0.1
_NEAR, _LOOP_REACH, _LONGEST_REPEAT, _MOST_LETTERS = 8, 60, 4, 60
_PAIR_TABLE_ROOM, _MIXER = 16, 0x2545F4914F6CDD1D


class Lookups(NamedTuple):
    model: NgramTables
    words: Array  # WORD records, by the network's ids


class _Usage(NamedTuple):
    """What the recording as a whole says of words and transcripts."""

    agreed: Array  # by id: in how many columns all transcripts that have a word have this one
    used: Array  # by id: in how many columns any has it
    pairs_agreed: Array  # a hash table of the same for two words in a row
    pairs_used: Array
    habits: Array  # HABIT records by transcript
    distances: Array  # (transcripts, transcripts): the share of columns in which two differ
    differences: Array  # (columns + 1, transcripts): how far each has differed from the others so far
    silences: Array  # (columns, transcripts): the length of the run without words that a column is in


@kernel
def describe(network: Network, lookups: Lookups, rows: Array) -> None:
    """Fills a zeroed ROW for each reading."""
    usage = _usage(network, len(lookups.words))
    scratch = np.zeros((3, _MOST_LETTERS + 1), np.int64)
    for number in range(len(rows)):
        row, reading = rows[number], network.readings[number]
        _describe_words(network, lookups, usage, reading, row)
        _describe_rivalry(network, number, scratch, row)
        _describe_place(network, usage, reading["slot"], row)
        for system in range(network.columns.shape[1]):
            if network.reading_of[reading["slot"], system] == number:
                _add_supporter(network, usage, reading, system, row)
    scores = np.zeros(network.columns.shape[1])
    for slot in range(len(network.slots)):
        _add_ngram_gains(network, lookups, slot, scores, rows)


@kernel
def _usage(network: Network, vocabulary: int) -> _Usage:
    count, systems = network.columns.shape
    usage = _Usage(
        agreed=np.zeros(vocabulary),
        used=np.zeros(vocabulary),
        pairs_agreed=np.zeros(_PAIR_TABLE_ROOM * count + 1, np.float32),
        pairs_used=np.zeros(_PAIR_TABLE_ROOM * count + 1, np.float32),
        habits=np.zeros(systems, HABIT),
        distances=np.zeros((systems, systems)),
        differences=np.zeros((count + 1, systems)),
        silences=np.zeros((count, systems), np.int64),
    )
    for system in range(systems):
        _measure_silences(network.columns[:, system], usage.silences[:, system])
    for system in range(systems):
        _count_words(network, system, usage)
        _measure_habits(network, system, usage)
    return usage


@step
def _measure_silences(words: Array, silences: Array) -> None:
    begin = 0
    for column in range(len(words) + 1):
        if column == len(words) or words[column] != NO_WORD:
            for silent in range(begin, column):
                silences[silent] = column - begin
            begin = column + 1


@step
def _count_words(network: Network, system: int, usage: _Usage) -> None:
    previous, previous_agreed, systems = NO_WORD, False, network.columns.shape[1]
    for column in network.columns:
        word, votes = column[system], 0
        if word != NO_WORD:
            for other in column:
                votes += other == word
            agreed, pair = 2 * votes > systems, _pair(usage, previous, word)
            usage.used[word] += 1 / votes
            usage.agreed[word] += agreed / votes
            usage.pairs_used[pair] += 1 / systems
            usage.pairs_agreed[pair] += (agreed and previous_agreed) / systems
            previous, previous_agreed = word, agreed


@step
def _pair(usage: _Usage, first: int, second: int) -> int:
    return (((first << 24) + second) * _MIXER >> 20) % len(usage.pairs_used)


@step
def _measure_habits(network: Network, system: int, usage: _Usage) -> None:
    """Passages that a transcript skips say nothing of its habits elsewhere."""
    (count, systems), habits = network.columns.shape, usage.habits[system]
    weight = 1 / (count + _PRIOR_WORDS)
    for column in range(count):
        word, differing = network.columns[column, system], 0.0
        for other in range(systems):
            theirs = network.columns[column, other]
            if theirs != word:
                differing += 1 / (systems - 1)
                if max(usage.silences[column, system], usage.silences[column, other]) <= _NEAR:
                    usage.distances[system, other] += weight
                    habits["adds"] += (theirs == NO_WORD) * 20 * weight / (systems - 1)
                    habits["drops"] += (word == NO_WORD) * 20 * weight / (systems - 1)
                    habits["agreement"] -= 10 * weight / (systems - 1)
        usage.differences[column + 1, system] = usage.differences[column, system] + differing
    for other in range(systems):
        usage.distances[system, other] += (other != system) * _USUAL_DISTANCE * _PRIOR_WORDS * weight
    begin, stop = network.places[0, system], network.places[count, system]
    habits["length"] = 5 * math.log((stop - begin + _PRIOR_WORDS) / (len(network.words) / systems + _PRIOR_WORDS))
    for place in range(begin, stop):
        habits["hesitates"] += (network.marks[place] & HESITATION > 0) * 20 * weight
        habits["punctuates"] = max(habits["punctuates"], place > begin and network.marks[place] & FULL_STOP > 0)


@step
def _describe_words(network: Network, lookups: Lookups, usage: _Usage, reading: Struct, row: Struct) -> None:
    count = reading["stop"] - reading["begin"]
    row["empty"], row["single"], row["words"] = count == 0, count == 1, math.log1p(count)
    letters, least_agreed, least_trusted = 0, math.inf, 1.0
    for place in range(reading["begin"], reading["stop"]):
        word, marks = network.words[place], network.marks[place]
        facts, size = lookups.words[word], network.letter_bounds[word + 1] - network.letter_bounds[word]
        unigram = max(advance(lookups.model, 0, facts["lm_id"])[0], -MOST_GAIN - 3)
        # The reading itself is no evidence of what the recording is about.
        agreed = max(usage.agreed[word] - (2 * reading["votes"] > network.columns.shape[1]), 0)
        letters, least_agreed = letters + size, min(least_agreed, agreed)
        least_trusted = min(least_trusted, (agreed + 1) / (usage.used[word] + 1))
        row["rarest"] = max(row["rarest"], -unigram / 4)
        row["mean_unigram"] -= unigram / 4 / count
        row["topical"] += math.log1p(agreed / len(network.columns) / math.exp(unigram)) / count
        row["unknown"] += (facts["lm_id"] == UNKNOWN) / count
        row["unlisted"] += (not facts["flags"] & (VALID | NAME) and not marks & NUMBER) / count
        row["name"] += (facts["flags"] & (VALID | NAME) == NAME) / count
        row["number"] += (marks & NUMBER > 0) / count
        row["contracted"] += (marks & CONTINUES > 0) / count
        row["one_letter"] += (size == 1) / count
    if count:
        row["letters"], row["least_agreed"] = math.log1p(letters), math.log1p(least_agreed)
        row["least_trusted"] = math.log(least_trusted)


@step
def _describe_rivalry(network: Network, number: int, scratch: Array, row: Struct) -> None:
    reading, systems = network.readings[number], network.columns.shape[1]
    slot, words = network.slots[reading["slot"]], network.words[reading["begin"] : reading["stop"]]
    row["vote_share"], row["votes"] = reading["votes"] / systems, math.log(reading["votes"])
    row["systems"], row["readings"] = math.log(systems), math.log(slot["stop_reading"] - slot["first_reading"])
    letters, row["nearest_letters"] = _spelled(network, words, scratch[0]), 1
    for rival in range(slot["first_reading"], slot["stop_reading"]):
        if rival != number:
            other = network.readings[rival]
            their_words, share = network.words[other["begin"] : other["stop"]], other["votes"] / systems
            theirs = _spelled(network, their_words, scratch[1])
            distance = _distance(scratch[0, :letters], scratch[1, :theirs], scratch[2])
            row["letter_distance"] += share * distance / max(letters, theirs)
            row["nearest_letters"] = min(row["nearest_letters"], distance / max(letters, theirs))
            row["same_letters"] = max(row["same_letters"], distance == 0)
            row["within_rival"] = max(row["within_rival"], letters > 0 and distance == theirs - letters)
            distance = _distance(words[:_MOST_LETTERS], their_words[:_MOST_LETTERS], scratch[2])
            row["word_distance"] += share * math.log1p(distance)


@step
def _spelled(network: Network, words: Array, letters: Array) -> int:
    count = 0
    for word in words[:_MOST_LETTERS]:
        for place in range(network.letter_bounds[word], network.letter_bounds[word + 1]):
            if count < _MOST_LETTERS:
                letters[count], count = network.letters[place], count + 1
    return count


@step
def _distance(one: Array, other: Array, row: Array) -> int:
    """Levenshtein's."""
    for place in range(len(other) + 1):
        row[place] = place
    for item in one:
        diagonal, row[0] = row[0], row[0] + 1
        for place in range(1, len(other) + 1):
            least = min(diagonal + (item != other[place - 1]), row[place] + 1, row[place - 1] + 1)
            diagonal, row[place] = row[place], least
    distance: int = row[len(other)]
    return distance


@step
def _describe_place(network: Network, usage: _Usage, number: int, row: Struct) -> None:
    slots, slot = network.slots, network.slots[number]
    row["touches_left"] = number > 0 and slots[number - 1]["stop"] == slot["begin"]
    row["touches_right"] = number + 1 < len(slots) and slots[number + 1]["begin"] == slot["stop"]
    for system in range(network.columns.shape[1]):
        row["dispute_density"] += 3 * _differing_around(usage, slot, system) / network.columns.shape[1]


@step
def _differing_around(usage: _Usage, slot: Struct, system: int) -> float:
    so_far = usage.differences[:, system]
    before = so_far[slot["begin"]] - so_far[max(slot["begin"] - _NEAR, 0)]
    after = so_far[min(slot["stop"] + _NEAR, len(so_far) - 1)] - so_far[slot["stop"]]
    share: float = (before + after) / (2 * _NEAR)
    return share


@step
def _add_supporter(network: Network, usage: _Usage, reading: Struct, system: int, row: Struct) -> None:
    """Features that differ among the transcripts that have a reading are averaged."""
    slot, share, habits = network.slots[reading["slot"]], 1 / reading["votes"], usage.habits[system]
    first, last = network.places[0, system], network.places[-1, system]
    begin, stop = network.places[slot["begin"], system], network.places[slot["stop"], system]
    before = network.marks[begin] if begin < last else FULL_STOP
    after = network.marks[stop] if stop < last else FULL_STOP
    row["capital"] += share * (begin < stop and before & (CAPITAL | FULL_STOP) == CAPITAL)
    row["stop_before"] += share * (before & FULL_STOP > 0)
    row["stop_after"] += share * (after & FULL_STOP > 0)
    row["comma_before"] += share * (before & COMMA > 0)
    row["comma_after"] += share * (after & COMMA > 0)
    row["hesitation"] += share * ((before | after) & HESITATION > 0)
    row["silence"] += share * math.log1p(usage.silences[slot["begin"], system] * (begin == stop))
    row["local_agreement"] -= share * 3 * _differing_around(usage, slot, system)
    row["length"] += share * habits["length"]
    row["agreement"] += share * habits["agreement"]
    row["adds"] += share * habits["adds"]
    row["drops"] += share * habits["drops"]
    row["hesitates"] += share * habits["hesitates"]
    row["punctuates"] += share * habits["punctuates"]
    row["independent_votes"] += _independence(network, usage, reading["slot"], system)
    own = network.words[first:last]
    row["repeats"] += share * _repeats(own, begin - first, stop - first)
    row["loops"] += share * _looping(own, begin - first, stop - first)
    row["displaced"] += share * _displaced(network, slot, system)
    for place in range(max(begin, first + 1), min(stop + 1, last)):
        pair, weight = _pair(usage, network.words[place - 1], network.words[place]), share / (stop - begin + 1)
        own_use = reading["votes"] / network.columns.shape[1]
        row["pairs_agreed"] += weight * math.log1p(3 * max(usage.pairs_agreed[pair] - own_use * (own_use > 0.5), 0))
        row["pairs_used"] += weight * math.log1p(3 * max(usage.pairs_used[pair] - own_use, 0))


@step
def _independence(network: Network, usage: _Usage, slot: int, system: int) -> float:
    """Near 1 for a transcript that is unlike all others with its reading; two copies count a half each."""
    typical, likeness = 1e-6, 0.0
    for distance in usage.distances[system]:
        typical = max(typical, distance)
    for other in range(network.columns.shape[1]):
        if network.reading_of[slot, other] == network.reading_of[slot, system]:
            likeness += 1 - usage.distances[system, other] / typical
    return 1 / likeness / math.sqrt(network.columns.shape[1])


@step
def _repeats(words: Array, begin: int, stop: int) -> bool:
    """Whether the words say again what stands just before or after them, as in a stammer."""
    for period in range(1, _LONGEST_REPEAT + 1):
        for shift in (-period, period):
            same = begin + shift >= 0 and stop + shift <= len(words) and 0 < stop - begin <= period
            for place in range(begin, stop):
                same = same and words[place] == words[place + shift]
            if same:
                return True
    return False


@step
def _looping(words: Array, begin: int, stop: int) -> float:
    """The share of the words that end a phrase of three which stands shortly before or after too."""
    looping = 0
    for place in range(max(begin, 2), stop):
        for other in range(max(place - _LOOP_REACH, 2), min(place + _LOOP_REACH, len(words))):
            same = words[other] == words[place] and words[other - 1] == words[place - 1]
            if same and other != place and words[other - 2] == words[place - 2]:
                looping += 1
                break
    return looping / max(stop - begin, 1)


@step
def _displaced(network: Network, slot: Struct, system: int) -> float:
    """The share of the words that another transcript has nearby instead, as happens when two people talk at once."""
    begin, stop, found = network.places[slot["begin"], system], network.places[slot["stop"], system], 0
    for word in network.words[begin : min(stop, begin + _NEAR)]:
        seen = False
        for column in range(max(slot["begin"] - _NEAR, 0), slot["begin"]):
            seen |= _is_elsewhere(network.columns[column], system, word)
        for column in range(slot["stop"], min(slot["stop"] + _NEAR, len(network.columns))):
            seen |= _is_elsewhere(network.columns[column], system, word)
        found += seen
    share: float = found / max(min(stop - begin, _NEAR), 1)
    return share


@step
def _is_elsewhere(column: Array, system: int, word: int) -> bool:
    found = False
    for other in column:
        found |= other == word
    return found and column[system] != word


@step
def _add_ngram_gains(network: Network, lookups: Lookups, number: int, scores: Array, rows: Array) -> None:
    """Each reading is tried in the context that each transcript gives it, against the best there."""
    slot, systems = network.slots[number], network.columns.shape[1]
    first, stop = slot["first_reading"], slot["stop_reading"]
    for system in range(systems):
        begin, end = network.places[slot["begin"], system], network.places[slot["stop"], system]
        before = network.words[max(begin - CONTEXT, network.places[0, system]) : begin]
        after = network.words[end : min(end + CONTEXT, network.places[-1, system])]
        best = score_readings(network, lookups, number, before, after, scores)
        for reading in range(first, stop):
            row, own = rows[reading], network.readings[reading]
            gain = max(scores[reading - first] - best, -MOST_GAIN) / 4
            if network.reading_of[number, system] == reading:
                row["ngram_own_context"] += gain / own["votes"]
                words = own["stop"] - own["begin"] + len(after)
                row["ngram_per_word"] += scores[reading - first] / max(words, 1) / 2 / own["votes"]
            else:
                row["ngram_other_context"] += gain / (systems - own["votes"])


@step
def score_readings(network: Network, lookups: Lookups, slot: int, before: Array, after: Array, scores: Array) -> float:
    """Fills in the log probability of each reading of a slot with the words after it, and returns the highest."""
    first, stop = network.slots[slot]["first_reading"], network.slots[slot]["stop_reading"]
    state, best = _walk(lookups, 0, before)[1], -math.inf
    for reading in range(first, stop):
        own = network.readings[reading]
        logprob, reached = _walk(lookups, state, network.words[own["begin"] : own["stop"]])
        scores[reading - first] = logprob + _walk(lookups, reached, after)[0]
        best = max(best, scores[reading - first])
    return best


@step
def _walk(lookups: Lookups, state: int, words: Array) -> tuple[float, int]:
    total = 0.0
    for word in words:
        logprob, state = advance(lookups.model, state, lookups.words[word]["lm_id"])
        total += max(logprob, -2 * MOST_GAIN)
    return total, state
