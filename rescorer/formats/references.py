"""The right texts to tune on, matched with the input's utterances."""

from collections.abc import Sequence

from rescorer.errors import InputError
from rescorer.files import PathArg, read_lines
from rescorer.formats.utterances import matched, read_utterances


def references_for(names: Sequence[str], source: str, path: PathArg, encoding: str) -> list[str]:
    """For the utterances of `source`: by id, or by position if the file has no ids. Others' references are left out."""
    keys = {words[0] for line in read_lines(path, encoding) if (words := line.split(maxsplit=1))}
    is_keyed = keys.issuperset(names) and not all(map(str.isdecimal, names))
    file = read_utterances(path, is_reference=True, encoding=encoding, layout="kaldi" if is_keyed else None)
    as_key = str.casefold if file.ignores_id_case else str
    texts: dict[str, str] = {}
    for line, utterance in file.entries:
        if as_key(utterance.id) in texts:
            raise InputError.at(path, line, f"the id {utterance.id!r} occurs twice")
        text = utterance.text
        texts[as_key(utterance.id)] = text if isinstance(text, str) else " ".join(slot[0] for slot in text)
    if not file.has_ids:
        lines = list(texts.values())
        if len(lines) < len(names) or any(map(str.strip, lines[len(names) :])):
            raise InputError.at(path, None, f"{len(lines):,} references, but {source} has {len(names):,} utterances")
        return lines[: len(names)]
    for name in names:
        if as_key(name) not in texts:
            raise InputError.at(path, None, f"there is no reference for {name!r} of {source}")
    return [texts[as_key(name)] for name in names]


def texts_and_references(path: PathArg, references: PathArg | None, encoding: str) -> tuple[list[str], list[str]]:
    """Lines or a table's `text`, and those of `references` or else the table's `reference`."""
    given = read_utterances(path, is_reference=False, encoding=encoding, field="text")
    field = None if references else "reference"
    wanted = read_utterances(references or path, is_reference=True, encoding=encoding, field=field)
    rows = [[str(utterance.text).rstrip("\r\n") for utterance in row] for row in matched(wanted, [given])]
    return [text for _, text in rows], [reference for reference, _ in rows]
