"""What one call of `learn` found, for a person to read."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rescorer.learning.lessons import Lesson
from rescorer.profiles.changes import MISHEARINGS, STYLE, Change
from rescorer.profiles.holding import holds
from rescorer.profiles.profile import Profile

_SHOWN = 6


class HeldOut(NamedTuple):
    """Word errors in `words` words: as they came, and after fast correction without and with the profile."""

    words: int
    before: int
    without: int
    with_profile: int


class Findings(NamedTuple):
    typos: Sequence[str]
    refused: Sequence[Change]
    lessons: Sequence[Lesson] = ()
    repeated: Sequence[str] = ()
    held_out: HeldOut | None = None


def describe(earlier: Profile, profile: Profile, findings: Findings) -> str:
    lessons = findings.lessons
    corrected = sum(lesson.before is not None and lesson.review is None for lesson in lessons)
    counts = {
        "document": sum(lesson.before is None for lesson in lessons),
        "corrected text": corrected,
        "reviewed list": sum(lesson.review is not None for lesson in lessons),
    }
    read = ", ".join(f"{count:,} {name}{'s' * (count > 1)}" for name, count in counts.items() if count)
    lines = [f"Learned from {read or 'nothing new'}."]
    for (title, items), (_, old) in zip(_contents(profile), _contents(earlier), strict=True):
        known = set(old)
        new = [item for item in items if item not in known]
        lines += _line(title, new, f" new of {len(items):,}" * bool(old))
    lines += _line("Left out as typos", findings.typos)
    lines += _line("Left out, as they change what is said", list(map(str, findings.refused)))
    lines += _line("Passed over, as the profile has them", findings.repeated)
    if own := findings.held_out:
        rates = [f"{100 * errors / own.words:.1f}%" for errors in (own.before, own.without, own.with_profile)]
        lines.append(
            f"Word errors in the last {own.words:,} words, with only the rest learned: {rates[0]} as they came, "
            f"{rates[1]} after fast correction, {rates[2]} with the profile."
        )
    elif corrected:
        lines.append("There is too little corrected text to measure the gain on a part of it.")
    return "\n".join(lines)


def _contents(profile: Profile) -> Iterator[tuple[str, list[str]]]:
    """Each list has the most frequent first."""
    topical = [term.text for term in profile.advice.expected.glossary if term.text in profile.words]
    yield "Names", sorted(profile.names, key=lambda name: -profile.names[name])
    yield "Jargon", sorted(profile.jargon, key=lambda word: -profile.jargon[word])
    yield "Words to expect", topical
    for title, kind, tallies in (("Mishearings", MISHEARINGS, profile.mishearings), ("Style", STYLE, profile.style)):
        ordered = sorted(tallies.items(), key=lambda item: -item[1].made)
        yield title, [str(change) for change, tally in ordered if holds(change, tally, kind)]
    refusals = (change.anywhere for change, tally in profile.turned_down.items() if tally.kept)
    yield "Turned down", list(map(str, dict.fromkeys(refusals)))


def _line(title: str, items: Sequence[str], of_all: str = "") -> list[str]:
    shown = "; ".join([*items[:_SHOWN], *["…"] * (len(items) > _SHOWN)])
    return [f"{title} ({len(items):,}{of_all}): {shown}"] if items else []
