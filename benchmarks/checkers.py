"""The spelling checkers that correction is compared with."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from importlib.resources import files
from pathlib import Path

from symspellpy import SymSpell, Verbosity
from symspellpy.editdistance import DistanceAlgorithm, EditDistance

Checker = Callable[[Sequence[str]], list[str]]
_FIXERS = {"codespell": "--write-changes", "typos": "--write-changes"}
# The guard that the dictionary checkers get: only plain lower-case words, and words that open a text, may change.
PLAIN_WORD = re.compile(r"(?:^[A-Z]|(?<![^\s(\"“])[a-z])[a-z]*(?:['’][a-z]+)?(?=[.,;:!?)\"”]*(?:\s|$))")


def load_symspell(bigrams: bool = False) -> SymSpell:
    """With its bundled dictionary and its fast distance back end."""
    checker = SymSpell(2, 7, distance_comparer=EditDistance(DistanceAlgorithm.DAMERAU_OSA_FAST))
    checker.load_dictionary(str(files("symspellpy") / "frequency_dictionary_en_82_765.txt"), 0, 1)
    if bigrams:
        checker.load_bigram_dictionary(str(files("symspellpy") / "frequency_bigramdictionary_en_243_342.txt"), 0, 2)
    return checker


def checkers() -> dict[str, Checker]:
    """symspellpy, and aspell, hunspell, codespell and typos if they are installed. Each takes its first suggestion."""
    symspell = load_symspell()

    def look_up(words: Sequence[str]) -> list[str]:
        return [symspell.lookup(word.lower(), Verbosity.TOP, 2, include_unknown=True)[0].term for word in words]

    found = {"symspellpy": _guarded(look_up)}
    for program in filter(shutil.which, ("aspell", "hunspell")):
        found[program] = _guarded(lambda words, program=program: _ask(program, words))
    for program in filter(shutil.which, _FIXERS):
        found[program] = lambda texts, program=program: _fix(program, texts)
    return found


def _fix(program: str, texts: Sequence[str]) -> list[str]:
    """These know only listed misspellings, and so need no guard. They leave a word that has several fixes."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "text.txt")
        path.write_text("\n".join(text.replace("\n", " ") for text in texts), encoding="utf-8")
        subprocess.run([program, _FIXERS[program], path], capture_output=True, cwd=folder)
        return path.read_text(encoding="utf-8").split("\n")


def _ask(program: str, words: Sequence[str]) -> list[str]:
    lines = "".join(f"^{word}\n" for word in words)
    answer = subprocess.run([program, "-a", "-d", "en_US"], input=lines, capture_output=True, text=True, check=True)
    suggested = dict(re.findall(r"^& (\S+) \d+ \d+: ([^,\n]+)", answer.stdout, re.MULTILINE))
    return [suggested.get(word, word) for word in words]


def _guarded(suggest: Checker) -> Checker:
    def correct(texts: Sequence[str]) -> list[str]:
        words = sorted({word.replace("’", "'") for text in texts for word in PLAIN_WORD.findall(text)})
        changed = {word: new for word, new in zip(words, suggest(words), strict=True) if new.lower() != word.lower()}

        def replace(match: re.Match[str]) -> str:
            new = changed.get(match[0].replace("’", "'"), match[0])
            return new[0].upper() + new[1:] if match[0][0].isupper() else new

        return [PLAIN_WORD.sub(replace, text) for text in texts]

    return correct
