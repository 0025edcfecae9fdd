"""Putting errors of known kinds into clean prose, as further examples for the judges."""

import math
import random
import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from recipes.datasets import PAIR_LISTS, read_pairs
from recipes.edit_costs import KEY_ROWS
from recipes.english_lexicon import regularised_forms
from recipes.english_text import Sources
from rescorer.lexicon.edit_costs import UNIT
from rescorer.lexicon.lexicon import english_lexicon
from rescorer.lexicon.phones import phone_costs
from rescorer.lexicon.tables import NAME, PROPOSED, VALID, sound_key
from rescorer.text.casing import match_case

WORD = re.compile(r"(?<![\w'’./@`-])[A-Za-z]+(?:['’][a-z]+)?(?![\w/@`-]|\.\w)")
Options = tuple[list[str], list[float]]


class Corrupter:
    def __init__(self, sources: Sources, seed: int) -> None:
        self.random, lexicon = random.Random(seed), english_lexicon()
        words, self._phone_costs = lexicon.tables.words, phone_costs().tolist()
        self.listed: dict[str, Options] = defaultdict(_no_options)
        self.confused: dict[str, Options] = defaultdict(_no_options)
        self.homophones: dict[str, Options] = defaultdict(_no_options)
        self.near_sounds: dict[str, Options] = defaultdict(_no_options)
        self.phones: dict[str, bytes] = {}
        self.by_sound: dict[bytes, list[tuple[str, float]]] = defaultdict(list)
        for name in PAIR_LISTS:
            for typed, meant, count in read_pairs(sources.data, name):
                if typed.isalpha() and typed.isascii():
                    _add(self.listed[meant], typed, count**0.5 * (0.15 if name == "birkbeck" else 1))
        for regular, forms in regularised_forms(sources).items():
            for form in forms:
                _add(self.listed[form], regular, 0.5)
        for number in np.flatnonzero((words["flags"] & (VALID | NAME) > 0) & (words["logprob"] > -17)).tolist():
            word, record = lexicon.text(number), words[number]
            self.phones[word] = lexicon.tables.phones[record["phones"] :][: record["phone_count"]].tobytes()
            if not record["flags"] & VALID or record["level"] > 50:
                continue
            familiarity = math.exp(0.2 * (float(record["logprob"]) + 10))
            if record["level"] <= 35 and (record["flags"] & PROPOSED or len(word) < 3) and "'" not in word:
                self.by_sound[sound_key(self.phones[word])].append((word, familiarity))
            neighbours = lexicon.candidates.neighbours[record["neighbours"] :][: record["neighbour_count"]]
            for other, slip, spelling, sound, attested, _ in neighbours.tolist():
                meant = lexicon.text(other)
                chance = math.exp(-slip / UNIT) + math.exp(-spelling / UNIT) + 0.1 * math.exp(-sound / UNIT)
                _add(self.confused[meant], word, min(chance, 0.1) * familiarity * (1 + 2 * attested))
                _add(self.near_sounds[meant], word, math.exp(-0.6 * sound / UNIT) * familiarity**2)
                if sound <= UNIT // 2 and not word.endswith("'s") and not meant.endswith("'s"):
                    _add(self.homophones[meant], word, familiarity**2)

    def mistype(self, text: str, rate: float, real_word_share: float = 0.25) -> str:
        """`text` with about `rate` of its words wrong, in the ways that typists go wrong."""
        pieces, done = [], 0
        for match in WORD.finditer(text):
            word, end = match[0].lower().replace("’", "'"), match.end()
            if match.start() < done or (match[0][0].isupper() and match.start() and self.random.random() < 0.7):
                continue
            wrong, draw = None, self.random.random() / max(rate, 1e-9)
            options = self.confused.get(word)
            real = real_word_share * (0.4 + 3 * min(sum(options[1]), 0.6)) if options else 0
            if draw < real:
                wrong = self.pick(options)
            elif draw < real + (1 - real_word_share) * min(0.015 * len(word) ** 2, 2):
                wrong = self.pick(self.listed[word]) if word in self.listed and self.chance(0.55) else self.slip(word)
            elif "'" in word and self.chance(min(5 * rate, 0.7) * (0.3 if word.endswith("'s") else 1)):
                wrong = word.replace("'", "" if self.chance(0.93) else " ")
            elif self.chance(rate * 0.03) and (following := WORD.match(text, end + 1)) and text[end] == " ":
                wrong, end = word + following[0].lower(), following.end()
            elif len(word) > 4 and self.chance(rate * 0.25):
                wrong = self.broken(word)
            if wrong:
                pieces += [text[done : match.start()], match_case(wrong, match[0])]
                done = end
        return "".join([*pieces, text[done:]])

    def run_together(self, words: Sequence[str]) -> str:
        start = self.random.randrange(max(1, len(words) - 3))
        stop = start + self.random.randint(3, 8)
        return " ".join([*words[:start], "".join(words[start:stop]), *words[stop:]])

    def mishear(self, words: Sequence[str], rate: float) -> str:
        """The words with about `rate` of those that have a sound-alike replaced by it, across word boundaries too."""
        heard, place = [], 0
        while place < len(words):
            word, taken, other = words[place], 1, None
            if self.chance(rate):
                if word in self.homophones and self.chance(0.85):
                    other = self.pick(self.homophones[word])
                elif len(word) > 4:
                    other = self.broken(word, at_random=False) or self.resegment([word], self.random.choice([2, 2, 3]))
                if other is None and place + 1 < len(words) and self.chance(0.15):
                    other = self.resegment(words[place : place + 2], self.random.choice([1, 2]))
                    taken += other is not None
            heard.append(other or word)
            place += taken
        return " ".join(heard)

    def resegment(self, words: Sequence[str], parts: int) -> str | None:
        phones = b"".join(self.phones.get(word, b"") for word in words)
        for _ in range(12 if len(phones) > parts and all(word in self.phones for word in words) else 0):
            cuts = [0, *sorted(self.random.sample(range(1, len(phones)), parts - 1)), len(phones)]
            # A consonant at a cut may be heard on both sides of it.
            starts = [0, *(cut - self.chance(0.2) for cut in cuts[1:-1])]
            found = [self._sounding_like(phones[start:stop]) for start, stop in zip(starts, cuts[1:], strict=True)]
            if all(found) and sum(cost for cost, _ in found) < 5 and not {word for _, word in found} & set(words):
                return " ".join(word for _, word in found)
        return None

    def _sounding_like(self, phones: bytes) -> tuple[float, str] | None:
        options = []
        for word, familiarity in self.by_sound.get(sound_key(phones), ()):
            if len(self.phones[word]) == len(phones):
                cost = sum(
                    self._phone_costs[meant][heard] for meant, heard in zip(phones, self.phones[word], strict=True)
                )
                options.append((cost - 2 * math.log(familiarity) + self.random.random(), cost, word))
        return min(options)[1:] if options else None

    def broken(self, word: str, at_random: bool = True) -> str | None:
        cuts = [cut for cut in range(2, len(word) - 2) if self._is_common(word[:cut]) and self._is_common(word[cut:])]
        if not cuts and not (at_random and self.chance(0.05)):
            return None
        cut = self.random.choice(cuts or range(1, len(word)))
        return f"{word[:cut]} {word[cut:]}"

    def _is_common(self, word: str) -> bool:
        return word in self.phones and any(
            word == other for other, _ in self.by_sound.get(sound_key(self.phones[word]), ())
        )

    def slip(self, word: str) -> str:
        at, draw = self.random.randrange(len(word)), self.random.random()
        row = next((row for row in KEY_ROWS if word[at] in row), word[at])
        beside = row[min(max(row.index(word[at]) + self.random.choice([-1, 1]), 0), len(row) - 1)]
        letter = self.random.choice("aeiou" if word[at] in "aeiou" else [beside, beside, self.random.choice("tnsrldc")])
        if draw < 0.4 and len(word) > 2:
            return word[:at] + word[at + 1 :]
        if draw < 0.58:
            return word[:at] + word[at + 1 : at + 2] + word[at] + word[at + 2 :]
        return (
            word[:at] + letter + word[at + 1 :]
            if draw < 0.8
            else word[:at] + self.random.choice([letter, word[at]]) + word[at:]
        )

    def pick(self, options: Options) -> str:
        return self.random.choices(*options)[0]

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability


def _no_options() -> Options:
    return [], []


def _add(options: Options, word: str, weight: float) -> None:
    options[0].append(word)
    options[1].append(weight)
