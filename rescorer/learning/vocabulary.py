"""The names, jargon and other words of some documents, without their typos and their stray capitals."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from rescorer.correction.corrector import Corrector
from rescorer.evaluation.normalisation import FILLERS
from rescorer.lexicon.drugs import drug_of
from rescorer.lexicon.lexicon import english_lexicon
from rescorer.lexicon.tables import (
    EVERYDAY_LEVEL,
    IN_DICTIONARY,
    KNOWN,
    MISSPELLING,
    NAME,
    RECURRING_LEVEL,
    SPOKEN,
    VALID,
)
from rescorer.markup.guessing import guess_markup
from rescorer.profiles.phrases import WORD, opens_sentence
from rescorer.profiles.profile import Profile
from rescorer.text.edits import Edit
from rescorer.text.words import fold

MOST_PAIRS = 20_000
_SHORTEST, _LONGEST = 3, 30  # letters of a name or of jargon
_SHORTEST_ONE_OFF = 5
_OFTEN = 0.5  # a word that is written apart so often, for each use, has no settled spelling
_LONGEST_BARE_NAME, _LONGEST_NAME = 2, 4  # words; a longer run of capitals than the first may be a title
_NEARLY_ALWAYS, _MOSTLY = 0.9, 0.7  # the share of uses that must have a capital: of a dictionary word, of another
_HEADING_WORDS, _MINOR_WORD = 20, 3
_SUSPECT, _SURE, _CERTAIN = 0.05, 0.5, 0.9  # the corrector's confidence that a word is a slip
_USES_OF_JARGON = {_SUSPECT: 2, _SURE: 4, _CERTAIN: 25}  # with so many uses, it is jargon all the same
_DOMINANT = 3  # a spelling that is used so many times as often as a close one makes that a slip
_TERM = re.compile(r"(?=.*[^\W\d_]{2})[a-zÀ-ɏ0-9]+(?:[-'][a-zÀ-ɏ0-9]+){0,2}|[a-z]{1,2}&[a-z]{1,2}")
_CODE = re.compile(r"(?<!\S)\S{0,200}?(?:[\\=_{}<>]|\w[(\[]|://|\w\.\w\w)\S*|(?<!\S)[-$#@/.~]{1,2}\w\S*")
_SOUND = re.compile(r"(.)\1\1|\A(..)\2+\Z|\A[iy]'|'(?:d|ll|ve|re|t|m)\Z")  # "hmmm", "haha", "what'd"
_MID_PHRASE = re.compile(r"""[^\W\d_][.,]?["'”’]? (?:& |["“‘(])?\Z""")
_HUMP = re.compile(r"[A-Za-z][a-z]+")
_ENDING = re.compile(r"e?s|e?d|e?r|ing|'s")


class Vocabulary(NamedTuple):
    """The profile's earlier counts are included. `typos` were left out."""

    names: dict[str, int]
    jargon: dict[str, int]
    words: dict[str, int]
    pairs: dict[str, int]
    typos: list[str]


class _Counts:
    """`forms` count only where a capital says something: not at the start of a sentence, nor in a heading."""

    def __init__(self) -> None:
        self.uses = Counter[str]()
        self.forms = defaultdict[str, Counter[str]](Counter)
        self.in_titles: dict[str, str] = {}
        self.alone = set[str]()  # the words that had a capital outside a quoted title
        self.capitalised_runs = Counter[tuple[str, ...]]()
        self.pairs = Counter[tuple[str, str]]()

    def add(self, line: str) -> None:
        found = list(WORD.finditer(line))
        words = [word[0].replace("’", "'").removesuffix("'s") for word in found]
        keys, is_heading = list(map(fold, words)), _is_heading(line, words)
        self.uses.update(keys)
        self.pairs.update(pairwise(keys))
        run, run_end = list[str](), 0
        for word, key, place in zip(words, keys, found, strict=True):
            is_plain = word[1:] == key[1:]
            if word == key or not (line.isupper() or (is_plain and (is_heading or _opens_item(line, place.start())))):
                self.forms[key][word] += 1
                if word != key and is_heading:  # capitals inside a word, which no heading asks for
                    self.alone.add(key)
                elif word != key:
                    if line[run_end : place.start()] != " ":
                        self._add_run(run)
                    run.append(word)
                    run_end = place.start() + len(word)
            elif is_plain:
                self.in_titles[key] = word
        self._add_run(run)

    def written_apart(self) -> Counter[str]:
        """How often the letters of a word stand as two words, or with a hyphen."""
        apart = Counter[str]()
        for (first, second), uses in self.pairs.items():
            apart[first + second] += uses
        for key, uses in self.uses.items():
            if "-" in key:
                apart[key.replace("-", "")] += uses
        return apart

    def _add_run(self, run: list[str]) -> None:
        if 1 < len(run) <= _LONGEST_NAME:
            self.capitalised_runs[tuple(run)] += 1
        is_title = len(run) > _LONGEST_BARE_NAME and not _has_first_name(tuple(run))
        self.alone.update(fold(word) for word in run if not (is_title and word.istitle()))
        run.clear()


def learn_vocabulary(texts: Sequence[str], earlier: Profile, corrector: Corrector) -> Vocabulary:
    counts, lexicon = _Counts(), english_lexicon()
    for line in (line for text in texts for line in _without_code(text).splitlines()):
        counts.add(line)
    known = {fold(word): word for word in (*earlier.words, *earlier.jargon, *earlier.names)}
    names, jargon, words = (Counter(own) for own in (earlier.names, earlier.jargon, earlier.words))
    apart = counts.written_apart()
    keys = _with_parts(counts)
    # A word that the built-in corpora capitalise may only have stood in their lists and titles.
    by_use = lexicon.tables.words["level"][lexicon.find(keys)] == RECURRING_LEVEL
    flags = dict(zip(keys, (lexicon.flags(keys) & ~(NAME * by_use)).tolist(), strict=True))
    unlisted = [key for key in keys if not flags[key] & KNOWN and key not in known and _may_be_term(key, flags[key])]
    typos = _typos(unlisted, counts.uses, _slips(texts, unlisted, corrector), flags)
    for key in keys:
        uses, written = counts.uses[key], known.get(key)
        if written is not None:
            (names if written in names else jargon if written in jargon else words)[written] += uses
        elif not _may_be_term(key, flags[key]):
            words[key] += uses if flags[key] & (KNOWN | SPOKEN) else 0
        elif key not in typos and apart[key] < _OFTEN * uses:
            written = _usual_form(key, counts.forms[key], flags[key])
            if _attracts_nothing(written, uses, flags[key]):
                words[key] += uses
            elif written != key:  # jargon gives its spelling, but adds no capital to a word that is spelt right
                (names if key in counts.alone or flags[key] & NAME else jargon)[written] += uses
            elif flags[key] & KNOWN:
                words[key] += uses
            else:  # a word that is only ever seen with a capital, as on an agenda, is likely to be a name
                is_word = drug_of(key) is not None or lexicon.listed([key])[0] >= IN_DICTIONARY
                is_likely_name = not counts.forms[key] and not is_word
                jargon[counts.in_titles.get(key, key) if is_likely_name else key] += uses
    names.update(_longer_names(counts, names))
    learned = {fold(word) for word in (*names, *jargon, *+words)}
    pairs = _recurring_pairs(counts, learned, earlier.pairs)
    return Vocabulary(dict(names), dict(jargon), dict(+words), pairs, sorted(typos))


def _recurring_pairs(counts: _Counts, learned: Container[str], earlier: Mapping[str, int]) -> dict[str, int]:
    pairs = Counter(earlier)
    for (first, second), uses in counts.pairs.items():
        if first in learned and second in learned:
            pairs[f"{first} {second}"] += uses
    return {pair: uses for pair, uses in pairs.most_common(MOST_PAIRS) if uses > 1}


def _without_code(text: str) -> str:
    pieces, done = [], 0
    for start, end in sorted((*(markup := guess_markup(text)).code, *markup.tags)):
        pieces.append(text[done:start])
        done = end
    return _CODE.sub("|", " | ".join([*pieces, text[done:]]))


@lru_cache(maxsize=10_000)
def _has_first_name(run: tuple[str, ...]) -> bool:
    """As "Chief Executive Anna Voskuil" has, and "Restrict Struct Initializers" has not."""
    return bool(english_lexicon().flags(run[-2:-1])[0] & NAME)


def _opens_item(line: str, start: int) -> bool:
    """Whether a sentence begins here, or perhaps a cell or an item of a list that has lost its lines."""
    return opens_sentence(line, start) or not _MID_PHRASE.search(line, max(start - _LONGEST, 0), start)


def _is_heading(line: str, words: Sequence[str]) -> bool:
    """Whether all the longer words of a line have capitals, and it is no sentence."""
    if len(words) > _HEADING_WORDS or line.rstrip().endswith((".", ",")):
        return False
    return not any(len(word) > _MINOR_WORD and word.islower() and word not in ("with", "from") for word in words)


def _with_parts(counts: _Counts) -> list[str]:
    """All words. One with a hyphen gives way to its parts, unless it recurs and some part is no word on its own."""
    lexicon = english_lexicon()
    for key in [key for key in counts.uses if "-" in key]:
        parts = key.split("-")
        is_odd = any(len(part) == 1 or part.isdigit() for part in parts) and not key[0].isdigit()
        if not (is_odd and counts.uses[key] > 1):
            uses = counts.uses.pop(key)
            for part, own in zip(parts, lexicon.flags(parts), strict=True):
                counts.uses[part] += uses if own & KNOWN or part in counts.uses else 0
    return [key for key, uses in counts.uses.items() if uses]


def _may_be_term(key: str, flags: int) -> bool:
    is_spoken = flags & SPOKEN or key in FILLERS or _SOUND.search(key)
    return _SHORTEST <= len(key) <= _LONGEST and not is_spoken and not key[0].isdigit() and bool(_TERM.fullmatch(key))


def _attracts_nothing(written: str, uses: int, flags: int) -> bool:
    """A rare scrap of letters, or a rare name from code that is made of plain words, as in "bytesSent"."""
    if flags & KNOWN or uses >= _DOMINANT:
        return False
    humps = _HUMP.findall(written)
    if len(humps) > 1 and "".join(humps) == written and all(english_lexicon().flags(humps) & VALID):
        return True
    return uses == 1 and len(written) < _SHORTEST_ONE_OFF and written.isalpha() and not written[:2].isupper()


def _usual_form(key: str, forms: Counter[str], flags: int) -> str:
    """With capitals only if the documents leave no doubt of them."""
    if not forms:
        return key.capitalize() if flags & NAME and not flags & VALID else key
    form, uses = forms.most_common(1)[0]
    if not flags & VALID:
        return form if forms[key] <= (1 - _MOSTLY) * forms.total() else key
    is_firm = uses >= _NEARLY_ALWAYS * forms.total() and (uses > 1 or flags & NAME)
    return form if is_firm and may_have_capitals(form) else key


@lru_cache(maxsize=10_000)
def may_have_capitals(form: str) -> bool:
    """An everyday word may have them in a title or for emphasis, but is right without them elsewhere."""
    lexicon = english_lexicon()
    word = lexicon.find([form])[0]
    if word < 0 or form.split("'")[0] == "I" or not (form.istitle() or form.isupper()):
        return True
    facts = lexicon.tables.words[word]
    return len(form) > 1 and not (facts["flags"] & VALID and facts["level"] <= EVERYDAY_LEVEL)


def _slips(texts: Sequence[str], unlisted: Iterable[str], corrector: Corrector) -> dict[str, Edit]:
    """For each unlisted word that the corrector doubts, its surest edit. Only lines with such a word are read."""
    wanted = frozenset(unlisted)
    lines = (line for text in texts for line in text.splitlines() if not wanted.isdisjoint(WORD.findall(fold(line))))
    edits = (edit for result in corrector.correct_stream(lines) for edit in (*result.edits, *result.rejected))
    doubts = sorted((edit for edit in edits if edit.confidence >= _SUSPECT), key=lambda edit: edit.confidence)
    return {fold(edit.original): edit for edit in doubts}


def _typos(
    unlisted: Sequence[str], uses: Counter[str], slips: Mapping[str, Edit], flags: Mapping[str, int]
) -> set[str]:
    frequent = sorted((key for key, count in uses.items() if count >= _DOMINANT), key=len)
    by_length = {size: list(keys) for size, keys in groupby(frequent, len)}

    def has_dominant_twin(key: str) -> bool:
        rivals = [rival for size in range(len(key) - 1, len(key) + 2) for rival in by_length.get(size, ())]
        twins = (twin for twin, *_ in process.extract(key, rivals, scorer=OSA.distance, score_cutoff=1, limit=None))
        return any(uses[twin] >= _DOMINANT * uses[key] and not _is_inflection(key, twin) for twin in twins)

    def is_typo(key: str, listed: int) -> bool:
        if flags[key] & MISSPELLING and key in slips:
            return True
        if drug_of(key) is not None or not key.isalpha():
            return False
        if slip := slips.get(key):
            needed = max(uses for least, uses in _USES_OF_JARGON.items() if slip.confidence >= least)
            if uses[key] < needed or (slip.confidence >= _SURE and uses[fold(slip.replacement)] > uses[key]):
                return True
        return not listed and len(key) > _SHORTEST + 1 and has_dominant_twin(key)

    return {
        key for key, listed in zip(unlisted, english_lexicon().listed(unlisted), strict=True) if is_typo(key, listed)
    }


def _is_inflection(word: str, stem: str) -> bool:
    return word.startswith(stem) and bool(_ENDING.fullmatch(word, len(stem))) and word[-1] != word[-2]


def _longer_names(counts: _Counts, names: Mapping[str, int]) -> dict[str, int]:
    """Runs of capitalised words with a name among them. With an everyday word, a run must recur, and always so."""
    longer, lexicon = {}, english_lexicon()
    for run, uses in counts.capitalised_runs.items():
        if names.keys().isdisjoint(run):
            continue
        unlearned = [word for word in run if word not in names]
        others = [word for word, flags in zip(unlearned, lexicon.flags(unlearned), strict=True) if not flags & NAME]
        in_any_case = min(counts.pairs[pair] for pair in pairwise(map(fold, run)))
        is_firm = uses > 1 and uses >= _MOSTLY * in_any_case and all(lexicon.flags(others) & VALID)
        if not others or (is_firm and all(len(word) > 1 for word in others)):
            longer[" ".join(run)] = uses
    return longer
