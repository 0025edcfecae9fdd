"""The profile's file: TOML, with the user's own rules at the top and what was learned below."""

import re
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from rescorer.errors import InputError
from rescorer.files import PathArg, display_name, open_output, read_text
from rescorer.profiles.changes import TURNED_DOWN, Change, Tally
from rescorer.profiles.holding import holds
from rescorer.profiles.profile import LEARNED_CHANGES, LEARNED_WORDS, OWN_RULES, OWN_WORDS

if TYPE_CHECKING:
    from rescorer.profiles.profile import Profile

Built = TypeVar("Built")

VERSION = 1
MAX_CHARACTERS = 50_000_000
_MOST_COUNT = 10**12

_CHANGE_KEYS = ("from", "to", "after", "before")
_LEARNED = re.compile(r"^[ \t]*\[learned\]", re.MULTILINE)
_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")
_NEEDS_ESCAPE = re.compile(r'["\\\x00-\x1f\x7f]')
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_NOTES = {
    "terms": 'Names and jargon to find by sound, as in a glossary: "Grafana", "P&L".',
    "accept": "Words that always stay.",
    "always": 'Changes to make wherever the words stand: { from = "e mail", to = "email" }.\n'
    '# With `after = "word"` or `before = "word"`, only next to that word. `to = ""` drops the words.',
    "never": 'Edits never to make: { from = "per se" }, { from = "form", to = "from" } or { to = "damn" }.',
    "mishearings": "How often editors made each change, kept the old words, or wrote something else.",
    "style": "Other ways to write the same words.",
    "turned_down": "Edits that rescorer would have made.",
    "sources": "Checksums of the texts that are counted here, so that none counts twice.",
    "pairs": "Words that recur side by side. A name is likelier next to its usual neighbours.",
    "names": "How often each was used. Delete one to forget it.",
}


def read_profile(path: PathArg, build: Callable[..., Built]) -> Built:
    name, text = display_name(path), read_text(path, MAX_CHARACTERS, "a profile")
    try:
        return build(**_fields(tomllib.loads(text)), own_text=_LEARNED.split(text, maxsplit=1)[0], files=[path])
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"line (\d+)", str(error))
        raise InputError.at(name, line and int(line[1]), f"not a profile, or not valid TOML: {error}") from None
    except RecursionError:
        raise InputError.at(name, None, "not a profile: it is nested too deeply") from None
    except ValueError as error:
        raise InputError.at(name, _line_quoted(str(error), text), str(error)) from None


def _line_quoted(problem: str, text: str) -> int | None:
    """TOML's reader keeps no places, so look for the last thing that the message quotes."""
    quoted = re.findall(r"'([^']+)'", problem)
    place = re.search(rf"^[^#\n]*?(?<!\w){re.escape(quoted[-1])}(?!\w)", text, re.MULTILINE) if quoted else None
    return place and text.count("\n", 0, place.end()) + 1


def _fields(table: dict[str, Any]) -> dict[str, Any]:
    version = table.get("version")
    if version != VERSION:
        is_newer = isinstance(version, int) and version > VERSION
        found = "is missing" if version is None else f"is wanted in place of {version!r:.80}"
        raise InputError("this profile needs a newer rescorer" if is_newer else f"not a profile: `version = 1` {found}")
    _check_keys(table, ("version", *OWN_WORDS, *OWN_RULES, "learned"), "a profile")
    learned = _of_type(table, "learned", dict)
    _check_keys(learned, (*LEARNED_WORDS, *LEARNED_CHANGES, "sources"), "[learned]; your own rules go above it, and it")
    fields: dict[str, Any] = {name: _of_type(table, name, list) for name in OWN_WORDS}
    fields["sources"] = list(map(str, _of_type(learned, "sources", list)))
    for name in OWN_RULES:
        fields[name] = [_change(entry, name, ()) for entry in _of_type(table, name, list)]
    for name in LEARNED_WORDS:
        fields[name] = {word: _count(uses, word) for word, uses in _of_type(learned, name, dict).items()}
    for name in LEARNED_CHANGES:
        fields[name] = {
            _change(entry, name, Tally._fields): Tally(
                *(_count(entry.get(key, 0), entry["from"]) for key in Tally._fields)
            )
            for entry in _of_type(learned, name, list)
        }
    return fields


def _check_keys(table: Mapping[str, Any], allowed: Sequence[str], owner: str) -> None:
    if strange := table.keys() - set(allowed):
        raise InputError(f"{owner} takes {', '.join(allowed)}, but not {min(strange)!r}")


def _of_type(table: Mapping[str, Any], key: str, kind: type[Built]) -> Built:
    value = table.get(key, kind())
    if not isinstance(value, kind):
        raise InputError(f"there must be a {'list' if kind is list else 'table'} under {key!r}")
    return value


def _change(entry: Any, owner: str, counts: Sequence[str]) -> Change:
    if not isinstance(entry, dict):
        raise InputError(f'{owner} holds rules such as {{ from = "e mail", to = "email" }}, not {entry!r:.80}')
    _check_keys(entry, (*_CHANGE_KEYS, *counts), f"a rule under {owner}")
    if owner != "never" and not ("from" in entry and "to" in entry):
        raise InputError(f"a rule under {owner} needs both `from` and `to`: {entry!r:.80}")
    parts = [entry.get(key, "") for key in _CHANGE_KEYS]
    if not all(isinstance(part, str) for part in parts):
        raise InputError(f"the words of a rule under {owner} go in quotes: {entry!r:.80}")
    return Change(*(part.strip() for part in parts))


def _count(value: Any, owner: str) -> int:
    if isinstance(value, list) and owner in (*OWN_WORDS, *OWN_RULES):
        raise InputError(f"your own rules go above [learned], and so does this list of {owner}")
    if type(value) is not int or not 0 <= value <= _MOST_COUNT:
        raise InputError(f"a count must be a whole number from 0 up, as it is not for {owner!r}")
    return value


def write_profile(profile: "Profile", path: PathArg) -> None:
    text = _own_part(profile) + "\n".join(_learned_lines(profile)) + "\n"
    with open_output(path, sources=profile.files) as stream:
        stream.write(_SURROGATE.sub("\ufffd", text).encode())


def _own_part(profile: "Profile") -> str:
    """As the user left it, unless a program has changed their rules since."""
    try:
        table = tomllib.loads(profile.own_text)
        read = type(profile)(**_fields(table))
        if "learned" not in table and all(getattr(read, key) == getattr(profile, key) for key in OWN_WORDS + OWN_RULES):
            return profile.own_text.rstrip() + "\n\n"
    except ValueError:
        pass
    lines = ["# A profile for rescorer. This part is yours: learning more keeps it as it is.", f"version = {VERSION}"]
    for name in OWN_WORDS:
        lines += _array(name, list(map(_string, getattr(profile, name))))
    for name in OWN_RULES:
        lines += _array(name, [_inline(change, needs_both=name == "always") for change in getattr(profile, name)])
    return "\n".join(lines) + "\n\n"


def _learned_lines(profile: "Profile") -> Iterator[str]:
    yield "[learned]\n# Learning more rewrites all below. Your changes to its entries are kept, but comments are not."
    for name in LEARNED_CHANGES:
        tallies: Mapping[Change, Tally] = getattr(profile, name)
        entries = {True: list[str](), False: list[str]()}
        for change, tally in sorted(tallies.items(), key=lambda item: (-item[1].made, item[0])):
            entries[name == TURNED_DOWN or holds(change, tally, name)].append(_inline(change, tally))
        waiting = ["# Not in force: too rare so far, or exceptions to the above", *entries[False]]
        yield from _array(name, entries[True] + waiting * bool(entries[False]))
    yield from _array("sources", list(map(_string, profile.sources)))
    for name in LEARNED_WORDS:
        yield f"\n[learned.{name}]" + (f"\n# {_NOTES[name]}" if name in _NOTES else "")
        for word, uses in sorted(getattr(profile, name).items(), key=lambda item: (-item[1], item[0])):
            yield f"{word if _BARE_KEY.fullmatch(word) else _string(word)} = {uses}"


def _array(name: str, items: Sequence[str]) -> list[str]:
    body = [f"    {item}" + "," * (not item.startswith("#")) for item in items]
    return [f"\n# {_NOTES[name]}", f"{name} = [", *body, "]"]


def _inline(change: Change, tally: Tally | None = None, *, needs_both: bool = True) -> str:
    given = zip(_CHANGE_KEYS, change, strict=True)
    parts = [f"{key} = {_string(words)}" for key, words in given if words or (key == "to" and needs_both)]
    parts += [f"{key} = {count}" for key, count in tally._asdict().items() if count or key != "other"] if tally else []
    return f"{{ {', '.join(parts)} }}"


def _string(text: str) -> str:
    return '"' + _NEEDS_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", text) + '"'
