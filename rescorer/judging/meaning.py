"""Edits that would change what a text says. A plausible wrong word is worse than a garbled one: nobody checks it."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product

from rapidfuzz.distance import OSA, Prefix

from rescorer.lexicon.drugs import drug_of, drugs_near
from rescorer.lexicon.lexicon import Lexicon
from rescorer.lexicon.tables import IN_DICTIONARY, KNOWN, NAME, NEGATION, VALID
from rescorer.text.words import normalised_words

# Kinds of edit that bring a word because it is at hand, not because it suits the sentence.
_ATTRACTING = ("glossary", "consistency")
_STRETCHED = re.compile(r"([aeiou])\1\1", re.IGNORECASE)  # as a writer stresses it: "sooo", "reeeally"
_POSSESSIVE = ("'s", "’s")
_FILLERS = frozenset(("um", "umm", "uh", "uhh", "uhm", "er", "erm", "ah", "hm", "hmm", "mm", "mhm"))
SMALL_WORD = -7.0  # the log probability of the hundred or so commonest words

# Within each group, one prefix in place of another makes a different word. "" is no prefix at all.
_SIBLING_PREFIXES = [
    group.split("|")
    for group in (
        *("|a", "|an|un|non|in|im|il|ir|dis|de|anti|dys|mis|counter", "|hyper|hypo", "inter|intra|extra|intro"),
        *("ab|ad", "micro|macro", "pre|post|peri", "ante|anti|pro", "tachy|brady", "endo|exo|ecto", "over|under"),
        *("homo|hetero", "sub|super|supra", "in|ex|out|de", "im|ex", "up|down", "min|max", "uni|bi|tri|multi"),
        *("mono|di|poly", "milli|micro|kilo|centi|nano|mega|giga|tera", "en|de|dis"),
    )
]
_PREFIXED = re.compile("|".join(sorted({prefix for group in _SIBLING_PREFIXES for prefix in group if prefix})))
_SHORTEST_STEM, _LONG_STEM, _LONGEST_ENDING = 4, 6, 2
_INFLECTIONS = r"|e|y|e?s|e?d|ing|ie[sd]"
_DERIVATIONS = (
    r"e?rs?|e?st|i?ly|ier|i?ness|less|ful|al|t?ic|ions?|ment|ia|is|ive|i?ous|ity|able|ations?|[ae]n(?:t|c[ey])"
)
# A last consonant may be doubled before an ending, as in "stopped".
_INFLECTION = re.compile(rf"{_INFLECTIONS}|(?<=([^aeiou]))\1(?:ed|ing|y)")
_ENDING = re.compile(f"{_INFLECTION.pattern}|{_DERIVATIONS}")
_VERB_ENDING = re.compile(r"(?:ed|ing)\Z")
_VARIANT = re.compile(r"([^aeious])(?=\1)|[ae](?=n(?:t|c[ey])\Z)")  # travel(l)ing, depend(a)nt
_HISS = re.compile(r"(?:[sxz]|[cs]h|[cgsz]e)\Z")
_LONG_TERM = 3  # words
# Spellings of one sound. What is left of a word is its consonants, and where vowels stand between them.
_SOUND_SPELLINGS = [
    (re.compile(spelling), sound)
    for spelling, sound in (("ph", "f"), ("c(?=[eiy])|z", "s"), ("ck?|q", "k"), (r"(.)\1", r"\1"), ("[aeiouy]+", "a"))
]
_SIBLING_ENDINGS = (
    ("phasia", "phagia", "plasia", "phonia", "praxia"),
    ("phasic", "phagic", "plastic"),
    ("ectomy", "otomy", "ostomy", "oscopy", "oplasty"),
    ("itis", "osis", "oma", "algia", "opathy"),
    ("philia", "phobia", "penia"),
    ("philic", "phobic"),
    ("plegia", "paresis"),
    ("ful", "less"),
)
_SHORTEST_DRUG, _LONG_DRUG = 6, 8


def words_of(text: str) -> list[str]:
    """In lower case, without a possessive's ending."""
    if text.isalpha() and text.isascii():
        return [text.lower()]
    return [word.removesuffix("'s") for word in normalised_words(text)]


@lru_cache(maxsize=10_000)
def changes_meaning(original: str, replacement: str, kind: str, source: str | None, lexicon: Lexicon) -> bool:
    old, new = words_of(original), words_of(replacement)
    lost, gained = [word for word in old if word not in new], [word for word in new if word not in old]
    if source == "speech" and "no" in lost and not _spells_out(old, new, "no"):
        return True
    if not lexicon.is_english:
        return False
    attracts = kind in _ATTRACTING
    if not attracts and _STRETCHED.search(original):
        return True
    if _swaps_drug(old, new, attracts, lexicon) or any(_drops_broken_not(word, gained, lexicon) for word in lost):
        return True
    pairs = list(zip(lost, gained, strict=True)) if len(lost) == len(gained) else []
    joined = [("".join(lost), gained[0])] if attracts and len(lost) > len(gained) == 1 else []  # as in "giga watts"
    if any(_is_sibling(word, other, attracts, lexicon) for word, other in pairs or joined):
        return True
    if not attracts or not old:
        return False
    if lost and _FILLERS.issuperset(lost) and "".join(old) != "".join(new):
        return True
    # A name in which another word is garbled too was misheard as a whole.
    is_garbled_name = len(gained) > 1 and replacement[0].isupper()
    if not is_garbled_name and _changes_ending(original, replacement, pairs, lexicon):
        return True
    if replacement.islower() and any(_inflects(word, other, source) for word, other in pairs):
        return True
    if _loses_negation(old, new, lost, lexicon):
        return True
    return _swallows_word(old[:-1] if _ends_in_own_syllable(old, new, source) else old, new, lexicon)


def _changes_ending(original: str, replacement: str, pairs: Sequence[tuple[str, str]], lexicon: Lexicon) -> bool:
    last, new = words_of(original)[-1], words_of(replacement)
    is_name = not replacement.islower() or lexicon.flags([last + "s"])[0] & (VALID | NAME) == NAME  # as Collins is
    if new[-1:] == [last + "s"] and not is_name:
        return not original.endswith(_POSSESSIVE) or _is_word(last, lexicon)
    # No sentence inflects the inner words of "Securities and Exchange Commission", or the first of "Lloyd's List".
    if len(new) >= _LONG_TERM or _bare(original) == _bare(replacement):
        pairs = [pair for pair in pairs if pair[0] == last]
    only_adds_apostrophe = replacement.lower().endswith(_POSSESSIVE) and original.lower().endswith("s")
    return not only_adds_apostrophe and any(_is_another_form(word, other, lexicon) for word, other in pairs)


def _bare(text: str) -> str:
    return text.lower().replace("'", "").replace("’", "")


def _inflects(word: str, term: str, source: str | None) -> bool:
    """Whether they are forms of one verb, which no dictionary need have. A recogniser may also cut a word short."""
    stems = {_VERB_ENDING.sub("", side).removesuffix("e") for side in (word, term)}
    if len(stems) > 1 or len(min(stems)) < _SHORTEST_STEM:
        return False
    return bool(_VERB_ENDING.search(word) or (source != "speech" and _VERB_ENDING.search(term)))


def _ends_in_own_syllable(old: Sequence[str], new: Sequence[str], source: str | None) -> bool:
    """Whether a last "is" was heard for the "-es" of a term of several words, as in "energy resource is"."""
    if source != "speech" or len(new) < 2 or len(old) < 2 or old[-1] != "is":
        return False
    return new[-1] in (old[-2] + "s", old[-2] + "es") and _HISS.search(old[-2]) is not None


def _is_word(word: str, lexicon: Lexicon) -> bool:
    """Whether a dictionary has it in lower case."""
    flags = lexicon.flags([word])[0]
    return bool(flags & VALID or (not flags & KNOWN and lexicon.listed([word])[0] >= IN_DICTIONARY))


def _drops_broken_not(word: str, gained: Sequence[str], lexicon: Lexicon) -> bool:
    """Whether what is left of a negation becomes its verb, as in "I don smoke" and "I cant"."""
    stump = word.removesuffix("t")
    if not stump.endswith("n") or {stump, stump[:-1]}.isdisjoint(gained):
        return False
    return bool(lexicon.flags([stump + "'t"])[0] & NEGATION) and not (lexicon.flags(gained) & NEGATION).any()


def _spells_out(old: Sequence[str], new: Sequence[str], word: str) -> bool:
    """Whether a word lives on as the letters of a longer one, as in "no vartis" for "Novartis"."""
    return len(old) > len(new) and word in "".join(new) and OSA.distance("".join(old), "".join(new)) <= 1


def _swaps_drug(old: Sequence[str], new: Sequence[str], attracts: bool, lexicon: Lexicon) -> bool:
    """Whether a drug, spelt right or nearly so, would give way to anything but its own name."""
    written, meant = "".join(old), "".join(new)
    new_drugs = {drug_of(word): word for word in (*new, meant) if drug_of(word) is not None}
    for word in old:
        drug = None if word in new or (len(old) > 1 and word in meant) else drug_of(word)
        if drug is None or (drug in new_drugs and OSA.distance(word, new_drugs[drug]) <= 2):
            continue
        # Some brands are everyday words or first names, which other words may well replace.
        if new_drugs or len(word) > _LONG_DRUG or (len(old) == 1 and not lexicon.flags([word])[0] & KNOWN):
            return True
    if len(written) < (_SHORTEST_DRUG if new_drugs else _LONG_DRUG) or (len(old) > 1 and not new_drugs):
        return False
    # Between two drugs that are as near, only the user's list may decide.
    reach = min(OSA.distance(written, meant) - (attracts or not new_drugs), 1 if len(written) < _LONG_DRUG else 2)
    if reach < 1 or (len(old) == 1 and lexicon.flags(old)[0] & KNOWN):
        return False
    names = drugs_near(written, reach)
    if not attracts:
        return any(drug_of(name) not in new_drugs for name in names)
    # Among so many names, one is often near by chance. It has no claim if it sounds less like the word than the term.
    furthest = _sounds_apart(written, meant) if new_drugs else min(_sounds_apart(written, meant), 1)
    rivals = {drug_of(name) for name in names if _sounds_apart(written, name) <= furthest}
    return bool(rivals) and rivals.isdisjoint(new_drugs)


def _sounds_apart(word: str, other: str) -> int:
    """Roughly how many sounds differ. Vowels are all alike, since few of a long name's are heard clearly."""
    for spelling, sound in _SOUND_SPELLINGS:
        word, other = spelling.sub(sound, word), spelling.sub(sound, other)
    return OSA.distance(word, other)


def _is_sibling(word: str, other: str, attracts: bool, lexicon: Lexicon) -> bool:
    """Whether two words differ in a part that carries their meaning, as hypo- and hyper- do."""
    if _PREFIXED.match(word) or _PREFIXED.match(other):
        for stem, is_bare in _stems_under_sibling_prefixes(word, other):
            if is_bare and not (len(stem) >= _LONG_STEM or (attracts and _is_word(stem, lexicon))):
                continue  # "aware" is not the opposite of "ware"
            if attracts or _is_word(word, lexicon) or OSA.distance(word, other) > 1:
                return True
    for endings in _SIBLING_ENDINGS:
        if word.endswith(endings) and other.endswith(endings):
            own, new = (next(filter(side.endswith, endings)) for side in (word, other))
            return own != new and OSA.distance(word.removesuffix(own), other.removesuffix(new)) <= 1
    return False


def _stems_under_sibling_prefixes(word: str, other: str) -> Iterator[tuple[str, bool]]:
    """Each stem that the words share, and whether one has it bare. Long stems may differ a little, as dialects do."""
    for group in _SIBLING_PREFIXES:
        for own, new in product(filter(word.startswith, group), filter(other.startswith, group)):
            stem, rival, is_bare = word[len(own) :], other[len(new) :], not (own and new)
            slack = 0 if is_bare else len(stem) // _LONG_STEM
            if len(own) != len(new) and not is_bare and not _sounds_apart(word, other):
                continue  # "despatch" is no de- to the dis- of "dispatch"
            if own != new and len(stem) >= _SHORTEST_STEM and OSA.distance(stem, rival) <= slack:
                yield stem, is_bare


def _is_another_form(word: str, other: str, lexicon: Lexicon) -> bool:
    """Whether both are right, and differ in their endings alone."""
    if _VARIANT.sub("", word) == _VARIANT.sub("", other):
        return False
    shared = Prefix.similarity(word, other)
    for size in range(max(shared - 3, _SHORTEST_STEM - 1), shared + 1):
        # So short a stem is often shared by chance.
        ending = _ENDING if size >= _SHORTEST_STEM else _INFLECTION
        if ending.fullmatch(word, size) and ending.fullmatch(other, size):
            return _is_word(word, lexicon) and _is_word(other, lexicon)
    return False


def _loses_negation(old: Sequence[str], new: Sequence[str], lost: Sequence[str], lexicon: Lexicon) -> bool:
    if "".join(old).replace("'", "") == "".join(new).replace("'", ""):
        return False
    return ("no" in lost and not _spells_out(old, new, "no")) or bool((lexicon.flags(lost) & NEGATION).any())


def _swallows_word(old: Sequence[str], new: Sequence[str], lexicon: Lexicon) -> bool:
    """Whether a word at either end is no part of the term: the rest is at least as close to it."""
    if len(old) < 2:
        return False
    meant = "".join(new)
    distance = OSA.distance("".join(old), meant)
    for word, rest in ((old[0], old[1:]), (old[-1], old[:-1])):
        without = OSA.distance("".join(rest), meant)
        if word in new or distance == 0 or word == "s":
            continue
        if without == 0 or (word in _FILLERS and without <= distance):
            return True
        is_suffix = meant == "".join(rest) + word[-1]  # "impl is" is no plural
        if (without < distance or is_suffix) and lexicon.logprobs([word])[0] > SMALL_WORD:
            return True
        if without <= min(_LONGEST_ENDING, distance - _LONGEST_ENDING):  # "struct size" is not "structs"
            return True
    return False
