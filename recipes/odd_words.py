"""Putting words that are odd but right into clean prose, so that the judges learn to leave them."""

import random
import re
from pathlib import Path

from recipes.synthetic_errors import WORD

_BINOMIAL = re.compile(r"\b([A-Z][a-z]{2,})_([a-z]{3,}(?:a|us|um|is|ii|ans|ens|e|or))\b")
_PLANTS_AND_ANIMALS = (" 05 n ", " 20 n ")  # WordNet's lexicographer files


class Oddities:
    def __init__(self, corpora: Path, seed: int) -> None:
        self.random = random.Random(seed)
        nouns = (corpora / "wordnet2021" / "data.noun").read_text("utf-8").splitlines()
        living = (line for line in nouns if line[8:14] in _PLANTS_AND_ANIMALS)
        self._species = [found for line in living for found in _BINOMIAL.findall(line)]
        declarations = (path.read_text("utf-8").lower().split() for path in sorted((corpora / "udhr2").glob("*.txt")))
        plain = ([word for word in words if word.isascii() and word.isalpha()] for words in declarations)
        self._languages = [words for words in plain if len(words) > 1000 and "the" not in words and "and" not in words]

    def stretched(self, text: str) -> str:
        def stretch(word: str) -> str:
            places = [place for place, letter in enumerate(word) if letter in "aeiou"] or [len(word) - 1]
            at = self.random.choice([*places, len(word) - 1])
            return word[:at] + word[at] * self.random.choice([3, 3, 3, 4, 5]) + word[at + 1 :]

        return self._with_one(text, stretch, shortest=2, longest=7)

    def abbreviated(self, text: str) -> str:
        def abbreviate(word: str) -> str:
            consonants = word[0] + re.sub(r"[aeiou]|(.)(?=\1)", "", word[1:])
            clipped = word[: self.random.choice([3, 4, 4, 5])].rstrip("aeiou") or word
            return self.random.choice([clipped, clipped, consonants[:3], consonants[:2] + consonants[-1]]) + "."

        return self._with_one(text, abbreviate, shortest=7, longest=20)

    def with_species(self, text: str) -> str:
        genus, species = self.random.choice(self._species)
        name = f"{genus[0]}. {species}" if self.random.random() < 0.3 else f"{genus} {species}"
        return self._with_one(text, lambda _: name, shortest=5, longest=20)

    def foreign(self, shortest: int, longest: int) -> str:
        words = self.random.choice(self._languages)
        start = self.random.randrange(len(words) - longest)
        return " ".join(words[start : start + self.random.randint(shortest, longest)])

    def mixed(self, text: str) -> str:
        """A few words of the text, with some of another language among them."""
        words = text.split()[: self.random.randint(2, 8)]
        at = self.random.randint(0, len(words))
        return " ".join([*words[:at], self.foreign(2, 6), *words[at:]])

    def _with_one(self, text: str, change, shortest: int, longest: int) -> str:
        fitting = [
            word
            for word in WORD.finditer(text)
            if shortest <= len(word[0]) <= longest and word[0].isalpha() and text[word.end() :].startswith(" ")
        ]
        if not fitting:
            return text
        word = self.random.choice(fitting)
        return text[: word.start()] + change(word[0]) + text[word.end() :]
