"""Which headings links point to. Sites make a heading's address in many ways, but all keep its letters."""

import re
from urllib.parse import unquote

_NOT_SHOWN = re.compile(r"\]\([^()]*\)|\]\[[^\[\]]*\]|</?[a-z]\w*(?:\s[^<>]*)?/?>|&\w+;|\{[#:][^{}]*\}|:[\w:]+:(?=`)")
_NOT_A_LETTER = re.compile(r"[^a-z]+")
_LINKS = re.compile(
    r"#([\w%.:-]+)"  # a fragment
    r"|\[\[[^\[\]#]*#([^\[\]|]+)"  # a wiki's link to a heading
    r"|\[([^\[\]#]{1,200})\](?![(:])"  # Pandoc's link to a heading
    r"|:(?:ref|any|numref):`(?:[^`<]*<)?(?:[\w/-]+:(?! ))?([^`<>]+)>?`"  # Sphinx
    r"|<([^<>`]{1,200})_>`"
    r"|`(?=([^`<]{1,200})`_)"
)
_SIMPLE_REFERENCE = re.compile(r"(?<![\w.-])([\w.-]{1,200})_(?!\w)")


def link_name(heading: str) -> str:
    """The ASCII letters of a heading or of a link to it, in lower case."""
    return _NOT_A_LETTER.sub("", _NOT_SHOWN.sub("", heading).lower())


def link_names(source: str) -> set[str]:
    """Every name that a file may be linking to. It is better to find too many."""
    targets = {match[match.lastindex or 0] for match in _LINKS.finditer(source)}
    targets.update(_SIMPLE_REFERENCE.findall(source))
    return {link_name(unquote(target)) for target in targets}
