"""Markup that stays in the running text, and is found there by pattern."""

import re
from enum import Enum, auto
from functools import cached_property
from typing import TypeAlias

from rescorer.text.hints import Markup

_LONGEST_WORD = 200
_WORD_BEFORE = re.compile(r"[\w.+:-]*\Z")


class Role(Enum):
    CODE = auto()  # read as one opaque word
    ENDING = auto()  # code, together with the word that it ends
    TAG = auto()  # not read


Rule: TypeAlias = tuple[Role, str]

# Within one paragraph.
NEAR = r"(?:[^\n]|\n(?![ \t\r]*\n))"
CODE_SPAN: list[Rule] = [
    (Role.CODE, rf"`(?<!``)(?P<ticks>`{{1,2}})(?!`){NEAR}{{1,500}}?(?<!`)`(?P=ticks)(?!`)"),
    (Role.CODE, rf"`(?<![`A-Za-z]`)(?!`){NEAR}{{1,500}}?(?<!`)`(?!`)"),
]
TEMPLATES: list[Rule] = [
    (Role.CODE, r"\{%-?\s*(?P<liquid>highlight|codeblock|capture)\b(?s:.{0,20000}?)end(?P=liquid)\s*-?%\}"),
    (Role.CODE, r"\{\{[<%]\s*(?P<hugo>highlight|code\w*|mermaid)\b(?s:.{0,20000}?)/\s*(?P=hugo)\s*[>%]\}\}"),
    (Role.CODE, r"\{\{(?s:.{0,1000}?)\}\}"),
    (Role.TAG, r"\{%(?s:.{0,1000}?)%\}"),
    (Role.TAG, r"\{#(?s:.{0,1000}?)#\}"),
    (Role.CODE, r"<%(?s:.{0,1000}?)%>"),
    (Role.CODE, r"\$\{[^{}\n]{1,200}\}"),
]
LABELS: list[Rule] = [
    (Role.CODE, r"\[\[[^\[\]\n]{1,200}\]\]"),
    (Role.TAG, r"\[[\^!@][^\[\]\n]{1,100}\]"),  # a footnote, an alert or a citation
    (Role.TAG, r"\[(?<=\]\[)[^\[\]\n]{1,100}\]"),
    (Role.TAG, r"\((?<=\]\()[^()\n]{1,500}\)"),
    (Role.CODE, r":(?<!\w:)[a-z_]{2,40}:(?![\w`])"),  # an emoji
]
ROLES: list[Rule] = [(Role.CODE, rf":(?<!\w:)[\w:.+-]{{1,40}}:`{NEAR}{{1,500}}?`")]
REFERENCES: list[Rule] = [(Role.ENDING, r"_(?<=[^\W_]_)_?(?!\w)")]


class InlineRules:
    """The first rule that matches wins. Each must begin with one fixed character, which lets the search skip ahead."""

    def __init__(self, *rules: Rule) -> None:
        self._rules = {f"rule{number}": rule for number, rule in enumerate(rules)}

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile("|".join(f"{pattern}(?P<{name}>)" for name, (_, pattern) in self._rules.items()))

    def find(self, text: str, shift: int = 0) -> Markup:
        code, tags = list[tuple[int, int]](), list[tuple[int, int]]()
        for match in self._pattern.finditer(text):
            role, (start, end) = self._rules[match.lastgroup or ""][0], match.span()
            if role is Role.ENDING and (word := _WORD_BEFORE.search(text, max(start - _LONGEST_WORD, 0), start)):
                start = word.start()
            (tags if role is Role.TAG else code).append((start + shift, end + shift))
        return Markup(code, tags)
