"""The kinds of marked-up text, which one a file has, and its prose."""

import re
from functools import partial
from importlib import import_module
from pathlib import PurePath
from typing import NamedTuple

from rescorer.errors import InputError, LimitError
from rescorer.files import BYTE_ORDER_MARK, PathArg
from rescorer.markup.guessing import guess_markup
from rescorer.markup.prose import Prose
from rescorer.markup.writer import ProseWriter, Reader

TEXT, PLAIN, NOTEBOOK = "text", "plain", "notebook"
MAX_PARSED_CHARACTERS = 10_000_000


class Kind(NamedTuple):
    """`files` are suffixes and whole names. `reader` is a function of this package, or else `lexer` is Pygments'."""

    files: str
    reader: str | None = None
    lexer: str | None = None


KINDS = {
    TEXT: Kind(".txt .text readme changelog changes news history contributing install todo faq commit_editmsg"),
    PLAIN: Kind(""),
    "markdown": Kind(".md .markdown .mdx .mdown .mkd .qmd .rmd", "markdown.read_markdown"),
    "rst": Kind(".rst .rest .rst.txt", "rst.read_rst"),
    "latex": Kind(".tex .ltx .latex", "latex.read_latex"),
    "html": Kind(".html .htm .xhtml .vue .svelte", "elements.read_html"),
    "xml": Kind(".xml .dita .docbook .xsd .xsl .xslt", "elements.read_xml"),
    NOTEBOOK: Kind(".ipynb"),
    "python": Kind(".py .pyi .pyw .pyx .pxd .bzl", "python.read_python"),
    "c": Kind(".c", lexer="c"),
    "cpp": Kind(".h .cc .cpp .cxx .hh .hpp .hxx .cu .cuh", lexer="cpp"),
    "csharp": Kind(".cs", lexer="csharp"),
    "java": Kind(".java", lexer="java"),
    "kotlin": Kind(".kt .kts", lexer="kotlin"),
    "scala": Kind(".scala .sbt", lexer="scala"),
    "groovy": Kind(".groovy .gradle jenkinsfile", lexer="groovy"),
    "go": Kind(".go", lexer="go"),
    "rust": Kind(".rs", lexer="rust"),
    "swift": Kind(".swift", lexer="swift"),
    "dart": Kind(".dart", lexer="dart"),
    "zig": Kind(".zig", lexer="zig"),
    "javascript": Kind(".js .mjs .cjs .jsonc", lexer="javascript"),
    "typescript": Kind(".ts .mts .cts", lexer="typescript"),
    "jsx": Kind(".jsx", lexer="jsx"),
    "tsx": Kind(".tsx", lexer="tsx"),
    "css": Kind(".css", lexer="css"),
    "scss": Kind(".scss .less", lexer="scss"),
    "php": Kind(".php", lexer="php"),
    "ruby": Kind(".rb .rake .gemspec gemfile rakefile", lexer="ruby"),
    "perl": Kind(".pl .pm", lexer="perl"),
    "lua": Kind(".lua", lexer="lua"),
    "r": Kind(".r", lexer="r"),
    "julia": Kind(".jl", lexer="julia"),
    "haskell": Kind(".hs", lexer="haskell"),
    "elixir": Kind(".ex .exs", lexer="elixir"),
    "solidity": Kind(".sol", lexer="solidity"),
    "sql": Kind(".sql", lexer="sql"),
    "protobuf": Kind(".proto", lexer="protobuf"),
    "shell": Kind(".sh .bash .zsh", lexer="bash"),
    "powershell": Kind(".ps1 .psm1", lexer="powershell"),
    "make": Kind(".mk makefile gnumakefile", lexer="make"),
    "cmake": Kind(".cmake cmakelists.txt", lexer="cmake"),
    "docker": Kind(".dockerfile dockerfile containerfile", lexer="docker"),
    "terraform": Kind(".tf .hcl", lexer="terraform"),
    "yaml": Kind(".yaml .yml .cff", lexer="yaml"),
    "toml": Kind(".toml", lexer="toml"),
    "ini": Kind(".ini .cfg .conf .properties requirements.txt constraints.txt robots.txt", lexer="ini"),
}

_KIND_OF_FILE = {file: name for name, kind in KINDS.items() for file in kind.files.split()}
# As interpreters, notebooks and editors say.
_OTHER_NAMES = {
    **dict.fromkeys(("sh", "bash", "zsh", "shellscript"), "shell"),
    **dict.fromkeys(("plaintext", "gitcommit", "git-commit"), TEXT),
    **{"c++": "cpp", "c#": "csharp", "node": "javascript", "javascriptreact": "jsx", "typescriptreact": "tsx"},
    **{"restructuredtext": "rst", "tex": "latex", "makefile": "make", "dockerfile": "docker"},
}
_INTERPRETER = re.compile(r"#!\s*\S*/(?:env\s+(?:-\S+\s+)*)?([a-z]+)")
_REQUIREMENTS = re.compile(r".*requirements.*\.txt")


def markup_of_file(path: PathArg, start: str = "") -> str | None:
    """The kind that a file's name says, or else the `#!` line at its `start`. None if it is of no known kind."""
    name = PurePath(PurePath(path).name.lower().removesuffix(".gz"))
    whole = "requirements.txt" if _REQUIREMENTS.fullmatch(name.name) else name.name
    for file in (whole, "".join(name.suffixes[-2:]), name.suffix):
        if file in _KIND_OF_FILE:
            return _KIND_OF_FILE[file]
    interpreter = _INTERPRETER.match(start)
    return markup_called(interpreter[1]) if interpreter else None


def markup_called(language: str) -> str | None:
    return language if language in KINDS else _OTHER_NAMES.get(language)


def known_markup(markup: str) -> str:
    if markup not in KINDS:
        raise InputError(f"markup must be one of {', '.join(KINDS)}, not {markup!r}")
    return markup


def prose_of(source: str, markup: str) -> Prose:
    """In "text", what plainly is code or a tag is guessed. In "plain", everything is prose."""
    start = len(BYTE_ORDER_MARK) if source.startswith(BYTE_ORDER_MARK) else 0
    if known_markup(markup) == NOTEBOOK:
        from rescorer.markup.notebook import notebook_prose

        return notebook_prose(source, start, _reader)
    out = ProseWriter(source)
    if reader := _reader(markup):
        if len(source) > MAX_PARSED_CHARACTERS:
            raise LimitError(f"{markup} may have at most {MAX_PARSED_CHARACTERS:,} characters; text has no such limit")
        reader(out, start, len(source))
    else:
        out.copy(start, len(source))
        if markup == TEXT:
            out.mark(guess_markup(source[start:]))
    return out.finish()


def _reader(markup: str) -> Reader | None:
    """Parsers are imported when they are needed, since a short run spends most of its time on imports."""
    kind = KINDS[markup_called(markup) or PLAIN]
    if kind.lexer:
        from rescorer.markup.lexed import read_lexed

        return partial(read_lexed, kind.lexer)
    if kind.reader is None:
        return None
    module, function = kind.reader.split(".")
    reader: Reader = getattr(import_module(f"rescorer.markup.{module}"), function)
    return reader
