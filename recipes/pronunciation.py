"""Rebuild english.sounds.bin: the letter-to-sound network and the phone costs. Needs pocketsphinx and torch.

python -m recipes.pronunciation --data DIR
"""

import argparse
import re
import zlib
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from recipes.datasets import fitted_part
from recipes.phone_confusions import fit_phone_costs
from recipes.sound_network import fit_sound_model
from rescorer.archive import save_archive
from rescorer.lexicon.letter_to_sound import SoundModel, pronounce_words
from rescorer.lexicon.phones import SOUNDS_FILE, SOUNDS_KIND, SOUNDS_VERSION, encode

SEED = 1
HELD_OUT_WORDS = 25  # one in this many
LONGEST_CONFUSION = 3  # words on either side
PLAIN_WORD = re.compile(r"[a-z']+")
Dictionary = Mapping[str, list[bytes]]


def read_dictionary() -> dict[str, list[bytes]]:
    """The CMU pronouncing dictionary as the pocketsphinx package ships it: phone ids by word, the usual form first."""
    package = find_spec("pocketsphinx")
    if package is None or package.origin is None:
        raise SystemExit("this recipe reads the dictionary in the pocketsphinx package; pip install pocketsphinx")
    dictionary: dict[str, list[bytes]] = {}
    for line in (Path(package.origin).parent / "model/en-us/cmudict-en-us.dict").read_text("utf-8").splitlines():
        word, _, phones = line.partition(" ")
        dictionary.setdefault(re.sub(r"\(\d+\)$", "", word), []).append(encode(phones))
    return dictionary


def misheard_words(data: Path) -> list[tuple[str, str]]:
    """The distinct (heard, meant) stretches between words that a recogniser got right."""
    found = set()
    for path in sorted((data / "onebest").glob("*.jsonl.gz")):
        for record in fitted_part(data, f"onebest/{path.name.removesuffix('.jsonl.gz')}"):
            heard, meant = (re.findall(r"\w+(?:'\w+)*", record[side].lower()) for side in ("text", "reference"))
            row = column = 0
            for block in Levenshtein.opcodes(heard, meant).as_matching_blocks():
                sides = heard[row : block.a], meant[column : block.b]
                if all(0 < len(side) <= LONGEST_CONFUSION and all(map(PLAIN_WORD.fullmatch, side)) for side in sides):
                    found.add((" ".join(sides[0]), " ".join(sides[1])))
                row, column = block.a + block.size, block.b + block.size
    return sorted(found)


def misheard_phones(data: Path, dictionary: Dictionary, model: SoundModel) -> list[tuple[bytes, bytes]]:
    pairs = misheard_words(data)
    words = sorted({word for pair in pairs for side in pair for word in side.split()})
    guessed = zip(words, pronounce_words(words, model), strict=True)
    phones = {word: dictionary.get(word, [guess])[0] for word, guess in guessed}

    def spoken(phrase: str) -> bytes:
        return b"".join(phones[word] for word in phrase.split())

    return [(spoken(heard), spoken(meant)) for heard, meant in pairs]


def report(dictionary: Dictionary, model: SoundModel) -> None:
    guesses = zip(pronounce_words(dictionary, model), dictionary.values(), strict=True)
    errors = [min(Levenshtein.distance(guess, form) for form in forms) for guess, forms in guesses]
    phones = sum(len(forms[0]) for forms in dictionary.values())
    wrong = sum(map(bool, errors)) / len(errors)
    print(f"{len(errors):,} held-out words: {wrong:.1%} have a wrong phone; {sum(errors) / phones:.1%} of phones wrong")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    data = parser.parse_args().data
    dictionary = {word: forms for word, forms in read_dictionary().items() if PLAIN_WORD.fullmatch(word)}
    held_out = {word: forms for word, forms in dictionary.items() if zlib.crc32(word.encode()) % HELD_OUT_WORDS == 0}
    model = fit_sound_model({word: forms[0] for word, forms in dictionary.items() if word not in held_out}, SEED)
    report(held_out, model)
    costs = fit_phone_costs(misheard_phones(data, dictionary, model))
    save_archive(SOUNDS_FILE, SOUNDS_KIND, SOUNDS_VERSION, {}, {**model._asdict(), "phone_costs": costs})


if __name__ == "__main__":
    main()
