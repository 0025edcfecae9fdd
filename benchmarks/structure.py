"""What must not change in a corrected file, as parsers other than ours see it."""

import ast
import io
import re
from itertools import pairwise

import docutils.core
from docutils import nodes
from markdown_it import MarkdownIt

from rescorer.markup.kinds import prose_of
from rescorer.text.edits import Edit
from rescorer.text.tokens import CODE, DIGITS, tokenize

_MARKDOWN = MarkdownIt("commonmark").enable("table")
_QUIET = {"report_level": 5, "halt_level": 5, "file_insertion_enabled": False, "syntax_highlight": "none"}
_LITERAL = (nodes.literal, nodes.literal_block, nodes.doctest_block, nodes.math, nodes.math_block)


def python_structure(source):
    """The syntax tree without docstrings."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        may_have_one = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef)
        if may_have_one and ast.get_docstring(node) is not None:
            node.body[0].value.value = ""
    return ast.dump(tree)


def markdown_structure(source):
    """Every element, all code and every address."""
    tokens = [token for block in _MARKDOWN.parse(source) for token in (block, *(block.children or ()))]
    is_code = ("fence", "code_block", "code_inline")
    return [
        (token.type, token.content * (token.type in is_code), token.attrGet("href"), token.attrGet("src"))
        for token in tokens
        if token.type != "text"
    ]


def markdown_anchors(source):
    """The headings' fragments, as GitHub makes them."""
    tokens = _MARKDOWN.parse(source)
    titles = [inline for opening, inline in pairwise(tokens) if opening.type == "heading_open"]
    texts = [
        "".join(part.content for part in title.children if part.type in ("text", "code_inline")) for title in titles
    ]
    return {re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-") for text in texts}


def rst_structure(source):
    """Every element, all code and every address. A reference that no longer resolves shows as an error element."""
    tree = docutils.core.publish_doctree(source, settings_overrides=_QUIET | {"warning_stream": io.StringIO()})
    for message in list(tree.findall(nodes.system_message)):
        if message["level"] < 2:  # such as two titles being alike
            message.parent.remove(message)
        message.children = []
    return [
        (node.tagname, node.astext() * isinstance(node, _LITERAL), node.get("refuri"))
        for node in tree.findall(nodes.Element)
    ]


STRUCTURES = {"python": python_structure, "markdown": markdown_structure, "rst": rst_structure}


def with_every_word_changed(source, markup):
    """The worst that a corrector could do: each word that it may edit gains a letter."""
    prose = prose_of(source, markup)
    tokens = tokenize([prose.text], [prose.markup]).tokens
    spans = tokens[tokens["flags"] & (CODE | DIGITS) == 0][["start", "end"]].tolist()
    words = [(start, end, prose.text[start:end]) for start, end in spans]
    edits = [Edit(start, end, word, word + "q", 1.0, "spelling") for start, end, word in words if len(word) > 1]
    return prose.render(filter(prose.can_hold, edits))
