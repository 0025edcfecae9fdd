"""A profile: the user's own rules, and the counts of all that was learned."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

from rescorer.errors import InputError
from rescorer.files import PathArg
from rescorer.profiles.changes import MISHEARINGS, STYLE, TURNED_DOWN, Change, Tally

if TYPE_CHECKING:
    from rescorer.profiles.advice import Advice

ProfileOption: TypeAlias = "Profile | PathArg | None"

OWN_WORDS, OWN_RULES = ("terms", "accept"), ("always", "never")
LEARNED_WORDS, LEARNED_CHANGES = ("names", "jargon", "words", "pairs"), (MISHEARINGS, STYLE, TURNED_DOWN)


@dataclass(frozen=True, repr=False)
class Profile:
    """What `learn` returns, and what `profile=` takes. `dataclasses.replace` gives a changed copy.

    The user's own: `terms` as in a glossary, words to `accept`, and the changes to make `always` or `never`.
    Learned: `names`, `jargon`, other `words` and recurring `pairs` of words, with their uses; `mishearings`, `style`
    and the edits that were `turned_down`, with what editors did; and checksums of the `sources`.
    `report` says what the last `learn` found.
    """

    terms: Sequence[str] = ()
    accept: Sequence[str] = ()
    always: Sequence[Change] = ()
    never: Sequence[Change] = ()
    names: Mapping[str, int] = field(default_factory=dict)
    jargon: Mapping[str, int] = field(default_factory=dict)
    words: Mapping[str, int] = field(default_factory=dict)
    pairs: Mapping[str, int] = field(default_factory=dict)
    mishearings: Mapping[Change, Tally] = field(default_factory=dict)
    style: Mapping[Change, Tally] = field(default_factory=dict)
    turned_down: Mapping[Change, Tally] = field(default_factory=dict)
    sources: Sequence[str] = ()
    report: str = field(default="", compare=False)
    own_text: str = field(default="", compare=False)  # the user's part of the file, with their comments
    files: Sequence[PathArg] = field(default=(), compare=False)  # that it was read or learned from

    def __post_init__(self) -> None:
        for name in OWN_WORDS:
            given = getattr(self, name)
            if not isinstance(given, list | tuple) or not all(isinstance(word, str) for word in given):
                raise InputError(f"{name} must be a list of strings, not {given!r:.80}")
            object.__setattr__(self, name, tuple(given))
        for name in OWN_RULES:
            object.__setattr__(self, name, _checked_rules(name, getattr(self, name)))
        object.__setattr__(self, "sources", tuple(self.sources))

    @classmethod
    def load(cls, path: PathArg) -> "Profile":
        from rescorer.profiles.storage import read_profile

        return read_profile(path, cls)

    def save(self, path: PathArg) -> None:
        """Whoever may not read one of the files that it was learned from may not read the profile either."""
        from rescorer.profiles.storage import write_profile

        write_profile(self, path)

    @cached_property
    def advice(self) -> "Advice":
        """The profile in the form that the pipeline asks."""
        from rescorer.profiles.advice import Advice

        return Advice(self)

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def __repr__(self) -> str:
        names = (*OWN_WORDS, *OWN_RULES, *LEARNED_WORDS, *LEARNED_CHANGES)
        sizes = [f"{name} {len(getattr(self, name)):,}" for name in names if getattr(self, name)]
        return f"<Profile: {', '.join(sizes) or 'empty'}>"


def profile_for(option: ProfileOption) -> Profile | None:
    """The `profile` option as an object. A string is a path."""
    if option is None or isinstance(option, Profile):
        return option
    if not isinstance(option, str | os.PathLike):
        raise InputError(f"profile must be a Profile or its path, not {option!r:.80}")
    return Profile.load(option)


def _checked_rules(name: str, given: Any) -> tuple[Change, ...]:
    from rescorer.profiles.phrases import WORD, Words

    rules = []
    for rule in given.items() if isinstance(given, Mapping) else given:
        is_strings = isinstance(rule, list | tuple) and all(isinstance(part, str) for part in rule)
        if not is_strings or not 2 <= len(rule) <= len(Change._fields):
            raise InputError(f"{name} must hold pairs of old and new words, not {rule!r:.80}")
        change = Change(*(part.strip() for part in rule))
        old = Words.of(change.old)
        if (change.old or name == "always" or not change.new) and not (
            old.keys and old.written(0, len(old.keys)) == change.old
        ):
            raise InputError(f"{name}: the old words must begin and end with a letter or digit, not {change.old!r}")
        if not all(WORD.fullmatch(word) for word in (change.after, change.before) if word):
            raise InputError(f"{name}: `after` and `before` take one word each, in the rule for {change.old!r}")
        if not change.new.isprintable():
            raise InputError(f"{name}: the new words for {change.old!r} hold a line end or a control character")
        rules.append(change)
    return tuple(rules)
