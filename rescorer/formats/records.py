"""JSON Lines. A record is written back as it was read, with new fields spliced in before its closing brace."""

import json
import warnings
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from rescorer.errors import InputError, RescorerWarning, json_error
from rescorer.files import BYTE_ORDER_MARK
from rescorer.tables import name_key

to_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


@dataclass(slots=True)
class Record:
    """One line. `raw` is the line as read; `problem` is set, and `fields` empty, if it holds no JSON object."""

    source: str
    line: int
    raw: str
    fields: dict[str, Any]
    problem: InputError | None = None
    is_blank: bool = False

    def error(self, problem: str) -> InputError:
        return InputError.at(self.source, self.line, problem)

    def find(self, name: str) -> str | None:
        """The record's own spelling of a field's name, which may differ in case or padding."""
        if name in self.fields:
            return name
        wanted = name_key(name)
        return next((field for field in self.fields if name_key(field) == wanted), None)

    def text(self, name: str) -> str | None:
        """A field that must be there, as a string or null."""
        if (field := self.find(name)) is None:
            present = ", ".join(list(self.fields)[:12]) or "none"
            raise self.problem or self.error(f"there is no field {name!r} (the fields: {present})")
        value = self.fields[field]
        if value is None or isinstance(value, str):
            return value
        if isinstance(value, float) and value != value:  # how Python's json module saves a data frame's null
            return None
        raise self.error(f"{field!r} must be text, not {to_json(value)[:40]}")

    def extended(self, added: Mapping[str, Any]) -> str:
        """The line with these fields added, numbered (`corrected_2`) where the record has one of that name."""
        if not self.fields.keys().isdisjoint(added):
            added = dict(zip(free_names(added, self.fields), added.values(), strict=True))
        close = self.raw.rindex("}")
        return f"{self.raw[:close]}{', ' if self.fields else ''}{to_json(added)[1:-1]}{self.raw[close:]}"


def free_names(names: Iterable[str], taken: Container[str]) -> list[str]:
    """The names, all with the lowest number added that keeps them from overwriting a field of the input."""
    wanted = free = list(names)
    number = 1
    while any(name in taken for name in free):
        number += 1
        free = [f"{name}_{number}" for name in wanted]
    if number > 1:
        clash = next(name for name in wanted if name in taken)
        message = f"the input already has {clash!r}, which is kept; the results are in {' and '.join(free)}"
        warnings.warn(message, RescorerWarning, stacklevel=1)
    return free


def parse_records(lines: Iterable[str], source: str, *, strict: bool = True, blanks: bool = False) -> Iterator[Record]:
    """A record for each line, or without `blanks` for each that is not blank.

    A bad line raises, or unless `strict` comes with its `problem`.
    """
    for number, raw in enumerate(lines, 1):
        body = raw.removeprefix(BYTE_ORDER_MARK)
        try:
            fields = json.loads(body)
            if isinstance(fields, dict):
                yield Record(source, number, raw, fields)
                continue
            failure = InputError.at(source, number, "a record must be a JSON object, {...}, on a line of its own")
        except (ValueError, RecursionError) as error:
            if not body.strip():
                if blanks:
                    yield Record(source, number, raw, {}, is_blank=True)
                continue
            failure = json_error(source, error, number)
            if body.strip() in ("[", "{"):
                problem = "this JSON is spread over several lines; JSON Lines has one record on each"
                failure = InputError.at(source, number, problem)
        if strict:
            raise failure
        yield Record(source, number, raw, {}, failure)


def json_line(fields: Mapping[str, Any]) -> str:
    """A new record, with its line end."""
    return to_json(fields) + "\n"
