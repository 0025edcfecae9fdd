"""Tokens that may be only a part of something longer: of a word that a line end cuts, or of a path."""

import re

from rescorer.lexicon.lexicon import Lexicon
from rescorer.lexicon.tables import VALID
from rescorer.text.edits import Edit

_REACH = 40  # characters
_BEFORE_CUT, _AFTER_CUT = re.compile(r"([^\W\d_]+)\r?\n\Z"), re.compile(r"\r?\n([^\W\d_]+)")
_SURE_BESIDE_SLASH = 0.9
_EVERYDAY_LEVEL = 20


def breaks_a_whole(text: str, edit: Edit, lexicon: Lexicon) -> bool:
    neighbours = text[max(edit.start - 1, 0) : edit.start] + text[edit.end : edit.end + 1]
    if "/" in neighbours and not _is_plain_typo(edit, lexicon):
        return True
    if "\n" not in neighbours and "\r" not in neighbours:
        return False
    words, wholes = edit.original.split(), []
    if head := _BEFORE_CUT.search(text, max(edit.start - _REACH, 0), edit.start):
        wholes += [head[1] + word for word in words[:1]]
    if tail := _AFTER_CUT.match(text, edit.end):
        wholes += [word + tail[1] for word in words[-1:]]
    return bool(wholes) and bool((lexicon.flags(wholes) & VALID).any())


def _is_plain_typo(edit: Edit, lexicon: Lexicon) -> bool:
    """As in "input/ouput", and not in "runtime/pprof"."""
    if edit.kind != "spelling" or edit.confidence < _SURE_BESIDE_SLASH:
        return False
    word = lexicon.find([edit.replacement])[0]
    return bool(word >= 0 and lexicon.tables.words["level"][word] <= _EVERYDAY_LEVEL)
