"""In each sample, both placeholders become the same typo. Only the one in prose may be mended."""

import json

import pytest

import rescorer
from rescorer.errors import InputError
from rescorer.formats.marked_up import read_prose
from rescorer.markup.kinds import KINDS, markup_of_file, prose_of

SAMPLES = {
    "markdown": """---
slug: KEEPTHIS
---
# We FIX_THIS it {#KEEPTHIS}

Café 😀: we *FIX_THIS* the [FIX_THIS mail](KEEPTHIS "KEEPTHIS") and [KEEPTHIS] and [mail we FIX_THIS][KEEPTHIS].
> It was `KEEPTHIS` and <code>KEEPTHIS</code>, $a KEEPTHIS$, [[KEEPTHIS]], {{ KEEPTHIS }} and {% if KEEPTHIS %}
> was FIX_THIS.[^KEEPTHIS]

- An item was FIX_THIS

      we KEEPTHIS it

|What|When|
|-|-|
|It was FIX_THIS|`KEEPTHIS`|

<p class="KEEPTHIS">We FIX_THIS it.</p>

~~~
we KEEPTHIS it
~~~

[KEEPTHIS]: KEEPTHIS
[^KEEPTHIS]: We FIX_THIS it.
""",
    "rst": """Author: KEEPTHIS
Status: KEEPTHIS

We FIX_THIS ``the
KEEPTHIS mail``, :func:`KEEPTHIS`, KEEPTHIS_, `mail we KEEPTHIS`_, |KEEPTHIS| and :ref:`mail we FIX_THIS <KEEPTHIS>`::

    we KEEPTHIS it

.. _KEEPTHIS:

.. note:: We FIX_THIS it.

   .. code:: text

      we KEEPTHIS it

   We FIX_THIS it.

:KEEPTHIS: We FIX_THIS it.

>>> we KEEPTHIS it

- We FIX_THIS it [#KEEPTHIS]_.

.. [#KEEPTHIS] We FIX_THIS it.
""",
    "latex": r"""\newcommand{\x}[1]{we KEEPTHIS it}
\section[KEEPTHIS]{What we FIX_THIS}\label{KEEPTHIS} % we KEEPTHIS it
We \emph{FIX_THIS} it~\cite[KEEPTHIS]{KEEPTHIS}, \verb|KEEPTHIS|, $a KEEPTHIS$ and \href{KEEPTHIS}{mail we FIX_THIS}.
\begin{align} we KEEPTHIS it \end{align}
\begin{tabular}{KEEPTHIS} a & we FIX_THIS it \\ \end{tabular}
""",
    "html": """<title>We FIX_THIS it</title><script>we KEEPTHIS it</script>
<p id="KEEPTHIS">We&nbsp;<b>FIX_THIS</b> <kbd>KEEPTHIS</kbd> <span translate="no">KEEPTHIS</span> {{ KEEPTHIS }}
<!-- We FIX_THIS it. --><pre>we <b>KEEPTHIS</b> it</pre><td>it</td><td>FIX_THIS</td>""",
    "xml": "<a><id>KEEPTHIS</id><para>We FIX_THIS <literal>KEEPTHIS</literal></para><![CDATA[we KEEPTHIS it]]></a>",
    "python": '''#!/usr/bin/env python
"""We FIX_THIS it."""
text = """we KEEPTHIS it"""  # we FIX_THIS it
call(
    """we KEEPTHIS it""",
    f"{table["#"]} we KEEPTHIS it",
)
if text:
    """we KEEPTHIS it"""
def take(a="):", b=(
    1)):  # type: KEEPTHIS
    r"""We FIX_THIS `KEEPTHIS`, as here::

        we KEEPTHIS it

    :param KEEPTHIS: what we FIX_THIS

    >>> take()
    we KEEPTHIS it
    """
    # count = KEEPTHIS + 1
    # send(KEEPTHIS, a)
    # send() says what we FIX_THIS (if any)
''',
    "c": '#include "KEEPTHIS"\n/* We\n * FIX_THIS it. */\nchar *a = "// we KEEPTHIS it"; // we FIX_THIS it\n',
    "rust": '/// We FIX_THIS it.\n/// ```\n/// we KEEPTHIS it\n/// ```\nlet a = r#"" // we KEEPTHIS it"#;\n',
    "go": "// We FIX_THIS it.\nvar a = `\n// we KEEPTHIS it\n`\n// Output:\n// we KEEPTHIS it\n",
    "javascript": "/** We FIX_THIS it.\n * @param {A} KEEPTHIS what we FIX_THIS */\nlet a = `\n// we KEEPTHIS it`;\n",
    "shell": "# We FIX_THIS it.\ncat <<END\n# we KEEPTHIS it\nEND\n",
    "yaml": "# We FIX_THIS it.\na: we KEEPTHIS it  # we FIX_THIS it\nb: |\n  # we KEEPTHIS it\n",
    "toml": '# We FIX_THIS it.\na = "# we KEEPTHIS it"\n',
    "plain": "We `FIX_THIS` it.",
}
CELLS = [
    {"source": ['A "😀" was\n', "FIX_THIS, `KEEPTHIS`."], "cell_type": "markdown"},
    {"cell_type": "code", "source": "a = 'we KEEPTHIS it'  # we FIX_THIS it", "outputs": [{"source": "KEEPTHIS"}]},
    {"cell_type": "raw", "source": ["we KEEPTHIS it"]},
]
SAMPLES["notebook"] = json.dumps({"cells": CELLS, "metadata": {"source": "we KEEPTHIS it"}}, indent=1)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("markup", SAMPLES)
def test_only_prose_is_corrected(fast, markup, line_end):
    sample = "\ufeff" + SAMPLES[markup].replace("KEEPTHIS", "recieved").replace("\n", line_end)
    source = sample.replace("FIX_THIS", "recieved")
    result = fast.correct(source, markup=markup)
    assert result.text == sample.replace("FIX_THIS", "received") == rescorer.apply_edits(source, result.edits)


def test_files_are_read_by_their_kind(fast, tmp_path):
    names = {f"a{KINDS[markup].files.split()[0]}": sample for markup, sample in SAMPLES.items() if markup != "plain"}
    names["title.rst"] = "We FIX_THIS it\n==============\n"
    (tmp_path / "in").mkdir()
    for name, sample in names.items():
        (tmp_path / "in" / name).write_text(sample.replace("KEEPTHIS", "recieved").replace("FIX_THIS", "recieved"))
        rescorer.correct_files(fast, tmp_path / "in" / name, tmp_path / "out")
        rescorer.correct_file(fast, tmp_path / "in" / name, tmp_path / name, review=tmp_path / "edits.csv")
        rescorer.apply_review(tmp_path / "edits.csv", tmp_path / "applied")
        written = {path.read_text() for path in (tmp_path / name, tmp_path / "out" / name, tmp_path / "applied")}
        assert written == {sample.replace("KEEPTHIS", "recieved").replace("FIX_THIS", "received")}


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("html", "<p><b>W</b>elcome to the shop, and don&#39;t go.</p>"),
        (
            "xml",
            "<w:p><w:r><w:t>We recei</w:t></w:r><w:r><w:t>ved the docum</w:t></w:r><w:r><w:t>ent.</w:t></w:r></w:p>",
        ),
        ("markdown", "It is **un**believable that some `fn`s fail, [b]ecause they are the `n`th."),
        ("latex", r"It is \textbf{un}believable that G\"odel was hyphen\-ated."),
        ("python", "# The recieved count is too high.\nrecieved = 1\n"),
        (None, "Do you want to (o)verwrite it? Use the <u>S</u>earch box, or see [[meetng log]].[^longnote]"),
        (None, "{% include sidbar %} Since [unsized rvalues] wait.\n\n[unsized rvalues]: https://example.org"),
        (None, "from pprint import pformat\nimport typing as t"),
        (None, "It was a very diffic\nult decision for the govern\nment, says runtime/pprof."),
    ],
)
def test_cut_words_labels_and_names_stay(fast, markup, text):
    assert fast.correct(text, markup=markup).text == text


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("Check the input/ouput settings first.", "Check the input/output settings first."),
        ("|Name|Descripton|\n|---|---|\n", "|Name|Description|\n|---|---|\n"),
        ("Title\n~~~~~\n\nThe weathr is bad.", "Title\n~~~~~\n\nThe weather is bad."),
        ("<td>Tea</td><td>recieved</td>", "<td>Tea</td><td>received</td>"),
    ],
)
def test_typos_beside_guessed_markup(fast, text, right):
    assert fast.correct(text).text == right


def test_context_runs_across_markup():
    assert prose_of("> It is *not*\n> [so](x).", "markdown").text == "It is not\nso.\n\n"
    assert prose_of("a()\n// It is\n// so.\nb() // Next.", "c").text == "It is\nso.\n\nNext.\n\n"


@pytest.mark.parametrize(
    ("markup", "linked"),
    [
        ("markdown", "## What we recieved!\n\nSee [above](#what-we-recieved)."),
        ("rst", "What we recieved\n================\n\nSee `What we recieved`_."),
        ("rst", "See `what we recieved <https://example.org>`_, and `what we recieved`_."),
        ("html", '<h2>What we recieved</h2><a href="#what-we-recieved">Up</a>'),
    ],
)
def test_a_heading_that_links_name_stays(fast, markup, linked):
    assert fast.correct(linked, markup=markup).text == linked
    alone = linked.replace("#what", "#other").replace("See `What we recieved`_", "").replace("`what we recieved`_", "")
    assert "received" in fast.correct(alone, markup=markup).text


def test_a_heading_that_another_file_links_to_stays(fast, tmp_path):
    (tmp_path / "a.md").write_text("# What we recieved\n\n# Why we recieved it\n")
    (tmp_path / "b.md").write_text("See [this](a.md#what-we-recieved).")
    rescorer.correct_files(fast, tmp_path, tmp_path / "out")
    assert (tmp_path / "out/a.md").read_text() == "# What we recieved\n\n# Why we received it\n"


def test_underlines_and_columns_stay_in_line(fast):
    table = "+------------------+-------------+\n| {} |the goverment|\n+------------------+-------------+\n"
    before = "=============\nThe goverment\n=============\n\n" + table.format("the goverment   ")
    after = "==============\nThe government\n==============\n\n" + table.format("the government  ")
    assert fast.correct(before, markup="rst").text == after


def test_a_replacement_brings_no_markup(fast):
    text = "I called A T and T today."
    assert fast.correct(text, ["AT&T"], markup="plain").text == "I called AT&T today."
    assert fast.correct(text, ["AT&T"], markup="latex").text == text


def test_protected_spans_count_in_the_source(fast):
    source = "<p>We recieved it, and they recieved it.</p>"
    result = fast.correct(source, markup="html", protected=[(6, 14)])
    assert result.text == "<p>We recieved it, and they received it.</p>"


@pytest.mark.parametrize(
    ("comment", "mended"),
    [
        ("{0} <!-- rescorer: ignore -->\n{0}", 1),
        ("<!-- rescorer: ignore-next-line -->\n{0}\n{0}", 1),
        ("{0}\n<!-- rescorer: ignore-begin -->\n{0}\n\n{0}\n<!-- rescorer: ignore-end -->\n{0}", 2),
        ("{0}\n\n<!-- rescorer: ignore-file -->", 0),
        ("{0}\n\n<!-- rescorer: accept other, Recieved -->", 0),
        ("{0}\n\n`rescorer: ignore-file`", 1),
        (
            "{0} <!-- codespell:ignore -->\n{0} <!-- codespell:ignore a -->\n{0} <!-- codespell:ignore recieved -->",
            1,
        ),
        ("<!-- cSpell:disable -->\n{0}\n<!-- cspell:enable -->\n{0} <!-- spell-checker: disable-line -->\n{0}", 1),
        ("<!-- cspell:words recieved -->\n{0}", 0),
    ],
)
def test_ignore_comments(fast, comment, mended):
    assert fast.correct(comment.format("We recieved it."), markup="markdown").text.count("received") == mended


def test_kinds_of_files(tmp_path):
    names = ["A.MD", "a.py.gz", "CMakeLists.txt", "dev-requirements.txt", "README", "a.rst.txt", "a.png"]
    assert list(map(markup_of_file, names)) == ["markdown", "python", "cmake", "ini", "text", "rst", None]
    (tmp_path / "tool").write_text("#!/usr/bin/env -S python3 -u\nx = 1  # Use `x` here.\n")
    assert read_prose(tmp_path / "tool").readable().split() == ["Use", "here."]
    (tmp_path / "a.ipynb").write_text("{")
    with pytest.raises(InputError, match=r"a\.ipynb: this notebook is not valid JSON"):
        read_prose(tmp_path / "a.ipynb")
    with pytest.raises(InputError, match="markup must be one of"):
        prose_of("", "word")
