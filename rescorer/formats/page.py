"""The frame of our HTML pages: one file, with no scripts and nothing to fetch."""

from html import escape

_STYLE = """
:root { color-scheme: light dark; --paper: light-dark(#fff, #16181d); --ink: light-dark(#1d2129, #e3e5ea);
  --faint: light-dark(#5f6673, #9aa1ad); --rule: light-dark(#dfe2e8, #333842);
  --red: light-dark(#ffd9d6, #66262a); --green: light-dark(#cdefd4, #1d4d2e);
  --amber: light-dark(#ffe9b3, #5a4512); --blue: light-dark(#d3e5ff, #1f3d6b); }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 68rem; margin: 2rem auto; padding: 0 1rem;
  background: var(--paper); color: var(--ink); overflow-wrap: anywhere; }
h1 { font-size: 1.6rem; } h2 { font-size: 1.15rem; margin-top: 2.2rem; }
.note { color: var(--faint); font-size: .875rem; }
del { background: var(--red); } ins { background: var(--green); text-decoration: none; }
"""


def page_start(title: str, style: str) -> str:
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
        f"<title>{as_html(title)}</title><style>{_STYLE}{style}</style></head>\n<body><h1>{as_html(title)}</h1>\n"
    )


PAGE_END = "</body></html>\n"


def as_html(text: str) -> str:
    """Text that stays text, in an element or an attribute. Half of a surrogate pair becomes a question mark."""
    return escape(text if text.isascii() else text.encode(errors="replace").decode())
