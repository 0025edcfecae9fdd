"""A change of words, and what editors did where it could have been made."""

from typing import NamedTuple

# The kinds of learned change, by their names in a profile.
MISHEARINGS, STYLE, TURNED_DOWN = "mishearings", "style", "turned_down"


class Change(NamedTuple):
    """`old` becomes `new`, if it stands right `after` one word and right `before` another. "" is any word."""

    old: str
    new: str
    after: str = ""
    before: str = ""

    @property
    def anywhere(self) -> "Change":
        return Change(self.old, self.new)

    @property
    def has_context(self) -> bool:
        return bool(self.after or self.before)

    def suits(self, previous: str, following: str) -> bool:
        return self.after.lower() in ("", previous) and self.before.lower() in ("", following)

    def __str__(self) -> str:
        context = "".join(
            f" {name} {word!r}" for name, word in (("after", self.after), ("before", self.before)) if word
        )
        return f"{self.old} → {self.new or '(nothing)'}{context}"


class Tally(NamedTuple):
    """How often editors `made` a change, `kept` its old words, and wrote something else for them."""

    made: int = 0
    kept: int = 0
    other: int = 0

    def plus(self, more: "Tally") -> "Tally":
        return Tally(self.made + more.made, self.kept + more.kept, self.other + more.other)
