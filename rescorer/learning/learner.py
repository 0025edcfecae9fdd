"""`learn`: from lessons to a profile, with a report on what it holds and what it gains."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from rescorer.correction.corrector import Corrector
from rescorer.errors import InputError, LimitError
from rescorer.files import PathArg
from rescorer.formats.documents import ReadOptions
from rescorer.learning.alignment import Edited
from rescorer.learning.corrections import learn_changes
from rescorer.learning.lessons import (
    MAX_CHARACTERS,
    Lesson,
    TextOrPath,
    correction_lessons,
    document_lessons,
    is_table,
    review_lessons,
)
from rescorer.learning.report import Findings, HeldOut, describe
from rescorer.learning.turned_down import editors_verdicts, reviewers_verdicts, with_verdicts
from rescorer.learning.vocabulary import learn_vocabulary
from rescorer.profiles.profile import Profile, ProfileOption, profile_for
from rescorer.text.words import normalised_words

MAX_PAIR_CHARACTERS = 2_000_000  # some 40 hours of speech; aligning takes more than linear time
_LEAST_SHARED, _LEAST_TO_COMPARE = 0.25, 40  # the share of words that two versions have in common, from so many words
_HELD_OUT, _LEAST_HELD_OUT = 0.25, 50  # a share of the corrected words, and their number
_CHECKSUM_DIGITS = 16


class _Taught(NamedTuple):
    texts: Sequence[str]  # in which every word is right
    pairs: Sequence[Edited]


def learn(
    documents: Iterable[TextOrPath] = (),
    corrections: Iterable[tuple[TextOrPath, TextOrPath]] = (),
    reviews: Iterable[PathArg] = (),
    *,
    profile: ProfileOption = None,
    corrector: Corrector | None = None,
    column: str | None = None,
    encoding: str = "utf-8",
) -> Profile:
    """Learn from `documents`, from `corrections` as (before, after), and from the paths of `reviews`.

    A string is a text, and a `Path` is a file or a folder. The result holds all of an earlier `profile` too.
    `corrector` has the settings that the review lists were made with. `column` and `encoding` are those of the files.
    """
    earlier, reading = profile_for(profile) or Profile(), ReadOptions(column=column, encoding=encoding)
    given = chain(
        document_lessons(documents, reading, earlier.files[:1] if earlier.own_text else ()),
        correction_lessons(corrections, reading),
        review_lessons(reviews),
    )
    lessons, checksums, repeated = _new_lessons(given, frozenset(earlier.sources))
    if column is not None and lessons and not any(is_table(file) for lesson in lessons for file in lesson.files):
        raise InputError(f"the column {column!r} was asked for, but no file's name shows a table")
    proofread = [_aligned(lesson) for lesson in lessons if lesson.before is not None and lesson.review is None]
    reviewed = [_aligned(lesson) for lesson in lessons if lesson.review is not None]
    texts = [lesson.after for lesson in lessons if lesson.before is None]
    texts += ["\n".join(row.replacement for row in lesson.review.edits) for lesson in lessons if lesson.review]

    quick = Corrector(fast=True)
    if corrector is not None:
        quick = Corrector(True, corrector.source, corrector.glossary, lm=corrector.lm, threads=corrector.threads)
    based_on = earlier
    for lesson in lessons:
        if lesson.review is not None:
            corrector = corrector or Corrector(profile=earlier)
            verdicts = reviewers_verdicts(lesson.review, lesson.files[-1], corrector)
            based_on = replace(based_on, turned_down=with_verdicts(based_on.turned_down, verdicts))
    learned, findings = _learned(based_on, _Taught(texts, reviewed), proofread, quick)
    held_out = _held_out(based_on, _Taught(texts, reviewed), proofread, quick)
    report = describe(earlier, learned, findings._replace(lessons=lessons, repeated=repeated, held_out=held_out))
    files = [*earlier.files, *(file for lesson in lessons for file in lesson.files)]
    return replace(learned, sources=[*earlier.sources, *dict.fromkeys(checksums)], report=report, files=files)


def _new_lessons(given: Iterable[Lesson], known: frozenset[str]) -> tuple[list[Lesson], list[str], list[str]]:
    """The lessons that the profile has not had, their checksums, and the names of the others."""
    lessons, checksums, repeated, size = [], [], [], 0
    for lesson in given:
        content = lesson.after if lesson.before is None else f"{lesson.before}\0{lesson.after}"
        if (size := size + len(content)) > MAX_CHARACTERS:
            raise LimitError.at(lesson.name, None, f"learn from at most {MAX_CHARACTERS:,} characters at a time")
        checksum = hashlib.sha256(content.encode(errors="surrogatepass")).hexdigest()[:_CHECKSUM_DIGITS]
        if checksum in known:
            repeated.append(lesson.name)
        else:
            lessons.append(lesson)
            checksums.append(checksum)
    return lessons, checksums, repeated


def _aligned(lesson: Lesson) -> Edited:
    before = lesson.before or ""
    if max(len(before), len(lesson.after)) > MAX_PAIR_CHARACTERS and lesson.review is None:
        raise LimitError.at(lesson.name, None, f"a transcript may have at most {MAX_PAIR_CHARACTERS:,} characters")
    pair = Edited(before, lesson.after)
    if max(len(pair.old.keys), len(pair.new.keys)) >= _LEAST_TO_COMPARE and pair.shared < _LEAST_SHARED:
        problem = f"only {pair.shared:.0%} of the words agree, so these are not one text before and after editing"
        raise InputError.at(lesson.name, None, problem)
    return pair


def _learned(
    earlier: Profile, rest: _Taught, proofread: Sequence[Edited], quick: Corrector
) -> tuple[Profile, Findings]:
    vocabulary = learn_vocabulary([*rest.texts, *(pair.new.text for pair in proofread)], earlier, quick)
    changes = learn_changes([*rest.pairs, *proofread], earlier)
    profile = replace(
        earlier,
        names=vocabulary.names,
        jargon=vocabulary.jargon,
        words=vocabulary.words,
        pairs=vocabulary.pairs,
        mishearings=changes.mishearings,
        style=changes.style,
        turned_down=with_verdicts(earlier.turned_down, editors_verdicts(proofread, set(vocabulary.typos), quick)),
    )
    return profile, Findings(typos=vocabulary.typos, refused=changes.refused)


def _held_out(earlier: Profile, rest: _Taught, proofread: Sequence[Edited], quick: Corrector) -> HeldOut | None:
    """Word errors in the last part of the corrections, with what the other part teaches."""
    first, last = _divided(proofread)
    references = [normalised_words(pair.new.text) for pair in last]
    if sum(map(len, references)) < _LEAST_HELD_OUT:
        return None
    profile, _ = _learned(earlier, rest, first, quick)
    taught = Corrector(True, quick.source, quick.glossary, lm=quick.lm, profile=profile, threads=quick.threads)
    texts = [pair.old.text for pair in last]

    def errors(versions: Iterable[object]) -> int:
        pairs = zip(versions, references, strict=True)
        return sum(Levenshtein.distance(normalised_words(str(text)), reference) for text, reference in pairs)

    counts = errors(texts), errors(quick.correct_stream(texts)), errors(taught.correct_stream(texts))
    return HeldOut(sum(map(len, references)), *counts)


def _divided(pairs: Sequence[Edited]) -> tuple[list[Edited], list[Edited]]:
    """Whole transcripts are held out where that is possible, since one transcript's errors resemble each other."""
    first, last = list(pairs), list[Edited]()
    wanted = _HELD_OUT * sum(len(pair.old.keys) for pair in pairs)
    while len(first) > 1 and wanted > 0 and len(first[-1].old.keys) <= 2 * wanted:
        last.append(first.pop())
        wanted -= len(last[-1].old.keys)
    if first and not last:
        pair = first.pop()
        places = range(len(pair.old.keys) - round(wanted), len(pair.old.keys))
        word = next((word for word in places if pair.partners[word] is not None), None)
        if word is not None:
            old, new = pair.old.spans[word][0], pair.new.spans[pair.became(word, word + 1).start][0]
            first.append(Edited(pair.old.text[:old], pair.new.text[:new]))
            last.append(Edited(pair.old.text[old:], pair.new.text[new:]))
    return first, last
