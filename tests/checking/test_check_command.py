import csv
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from rescorer.checking import reading
from rescorer.markup import kinds

ROOT = Path(__file__).parents[2]
WRONG = {
    "a.md": "\ufeff# Notes\r\n\r\n😀 We recieved the `recieved_at` field.\r\n",
    "docs/b c.rst": "The goverment\n=============\n\nIt is neccessary to ask",
    "src/d.py": 'name = "neccessary"  # Keep it in a seperate file.\n',
}
RIGHT = {
    "a.md": WRONG["a.md"].replace("We recieved", "We received"),
    "docs/b c.rst": "The government\n==============\n\nIt is necessary to ask",
    "src/d.py": WRONG["src/d.py"].replace("seperate", "separate"),
}
TYPO = "We recieved it.\n"


def contents(names=WRONG):
    return {name: Path(name).read_bytes().decode() for name in names}


def test_findings_have_their_place_and_line(tree, check):
    tree(WRONG)
    status, out, err = check()
    assert (status, err) == (1, "rescorer: 4 findings in 3 files checked; --write fixes 4\n")
    assert out.startswith("a.md:3:6: recieved -> received (spelling, ")
    assert out.splitlines()[1] == "    😀 We recieved the `recieved_at` field."
    assert contents() == WRONG
    tree(RIGHT)
    assert check() == (0, "", "")


def test_forms_for_programs(tree, check):
    tree({"a,b%.md": "😀 We recieved it.\n"})
    record = json.loads(check("--json")[1])
    assert [record[key] for key in ("file", "line", "column", "replacement")] == ["a,b%.md", 1, 6, "received"]
    annotation = "::warning file=a%2Cb%25.md,line=1,col=6,endColumn=14,title=rescorer::recieved -> received"
    assert check("--format", "github")[1].startswith(annotation)
    assert check("--format", "sarif", "-o", "found.sarif")[:2] == (1, "")
    (result,) = json.loads(Path("found.sarif").read_text())["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "a%2Cb%25.md"},
        "region": {"startLine": 1, "startColumn": 6, "endColumn": 14},
    }
    assert result["fixes"][0]["artifactChanges"][0]["replacements"][0]["insertedContent"] == {"text": "received"}


def test_write_a_patch_and_a_review_do_the_same(tree, check, command):
    tree(WRONG)
    assert check("--write")[0] == 1 and contents() == RIGHT
    tree(WRONG)
    assert check("--diff", "--review", "edits.csv", "-o", "fixes.patch")[0] == 1 and contents() == WRONG
    subprocess.run(["git", "apply", "fixes.patch"], check=True, env=os.environ | {"GIT_DIR": "none"})
    assert contents() == RIGHT
    tree(WRONG)
    assert "for 3 files" in command("apply", "edits.csv")[2]
    assert command("apply", "edits.csv", "--write") == (0, "", "") and contents() == RIGHT


def test_a_name_that_a_review_cannot_hold_costs_only_its_own_rows(tree, check):
    tree({"a.md": TYPO, os.fsdecode(b"caf\xe9.md"): TYPO})
    assert "its name is not UTF-8" in check("--review", "edits.csv")[2]
    assert [row.partition(",")[0] for row in Path("edits.csv").read_text().splitlines()[1:]] == ["a.md"]


def test_a_review_of_many_files_is_applied_whole_or_not_at_all(tree, check, command):
    tree(WRONG)
    check("--review", "edits.csv")
    with open("edits.csv", encoding="utf-8-sig", newline="") as sheet:
        first, _, third, fourth = csv.DictReader(sheet)
    with open("edits.csv", "w", newline="", encoding="utf-8") as sheet:
        writer = csv.DictWriter(sheet, list(first), delimiter=";")
        writer.writeheader()
        writer.writerows([fourth, third | {"replacement": "best"}, first])
    changed = WRONG | {"a.md": WRONG["a.md"] + "More."}
    tree(changed)
    assert "a.md: it has changed" in command("apply", "edits.csv", "-w")[2] and contents() == changed
    tree(WRONG)
    assert command("apply", "edits.csv", "-w")[0] == 0
    assert contents() == RIGHT | {"docs/b c.rst": WRONG["docs/b c.rst"].replace("neccessary", "best")}


def test_interactive_fixes_leaves_accepts_and_quits(tree, check, found):
    tree(WRONG)
    assert check("--interactive", stdin="y\nwhat\na\n1\nq\n")[0] == 1
    halfway = WRONG["docs/b c.rst"].replace("neccessary", "necessary")
    assert contents() == WRONG | {"a.md": RIGHT["a.md"], "docs/b c.rst": halfway}
    assert Path(".rescorer-words").read_text() == "goverment\n" and found() == ["seperate"]


def test_a_heading_that_another_file_links_to_is_reported_but_stays(tree, check, command):
    files = {"a.md": "# What we recieved\n\nWe recieved it.\n", "b.md": "See [this](a.md#what-we-recieved).\n"}
    tree(files)
    assert "links point here" in check("a.md", "--review", "edits.csv")[1]
    expected = files["a.md"].replace("We recieved", "We received")
    assert command("apply", "edits.csv")[1] == expected
    check("a.md", "--write")
    assert Path("a.md").read_text() == expected


def test_what_a_walk_passes_over(tree, found):
    skipped = ["build/a.md", "docs/old.md", ".hidden/a.md", "node_modules/a.md", "env/a.md", "a.json", "gone/a.md"]
    tree(dict.fromkeys([*skipped, "docs/a.md", "docs/kept.tmp.md", "old.md", "b.tmp.md", ".github/a.md"], TYPO))
    tree({".gitignore": "build/\n*.tmp.md\n[\n", "docs/.gitignore": "/old.md\n!kept.*\n", "env/pyvenv.cfg": ""})
    tree({"tool": "#!/bin/sh\n# We recieved it.\n"})
    Path("loop").symlink_to(".")
    names = {Path(name).as_posix() for name in found("--exclude", "gone", field="file")}
    assert names == {"docs/a.md", "docs/kept.tmp.md", "old.md", ".github/a.md", "tool"}
    assert found("build") == found("b.tmp.md") == ["recieved"]


def test_it_goes_on_past_files_that_it_cannot_read_or_write(tree, check, monkeypatch):
    monkeypatch.setattr(kinds, "MAX_PARSED_CHARACTERS", 100)
    tree({"a.md": b"\x89PNG\0", "b.md": b"caf\xe9", "c.ipynb": "{", "d.md": TYPO * 9, "e.md": TYPO, "f.md": TYPO})
    os.link("e.md", "e.copy")
    status, _, err = check("--write")
    causes = ["a.md: this seems to be an image", "b.md:1: this is not utf-8", "c.ipynb: this notebook is not valid"]
    causes += ["d.md: markdown may have at most 100 ", "e.md: has hard links", "1 fixed; 5 others could not"]
    assert status == 1 and all(cause in line for cause, line in zip(causes, err.splitlines(), strict=True))
    assert Path("f.md").read_text() == "We received it.\n"


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("nowhere", 1, "nowhere: there is no such file"),
        ("a.json --write", 1, "a.json: this is of no kind whose prose is known"),
        ("a.md -o a.md", 1, "would be overwritten"),
        ("--write --diff", 2, "only one of"),
        ("- --write", 2, "standard input"),
    ],
)
def test_refusals(tree, check, arguments, status, cause):
    tree({"a.md": TYPO, "a.json": '{"we recieved it": 1}'})
    done = check(*arguments.split())
    assert done[0] == status and cause in done[2]
    assert contents(["a.md", "a.json"]) == {"a.md": TYPO, "a.json": '{"we recieved it": 1}'}


def test_standard_input_encodings_and_control_codes(tree, check):
    assert check("-", "--markup", "c", stdin="int a; // We recieved it.")[1].startswith("<stdin>:1:14: ")
    tree({"a.md": "Café \x1b[2J: we recieved it.".encode("cp1252")})
    assert "Café \\x1b[2J" in check("--encoding", "cp1252", "--write")[1]
    assert Path("a.md").read_bytes() == "Café \x1b[2J: we received it.".encode("cp1252")


def test_other_processes_find_the_same(tree, found, monkeypatch):
    tree(WRONG | {f"more/{number}.md": TYPO for number in range(2)} | {"bad.md": b"\xff"})
    alone = found("--threads", "1", field="file")
    monkeypatch.setattr(reading, "_BYTES_PER_JOB", 1)
    assert found("--threads", "2", field="file") == alone and len(alone) == 6


def test_the_hook_takes_whatever_is_committed(tree):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    tree({"a.md": TYPO, "b.json": TYPO, "old/c.md": TYPO, "rescorer.toml": 'exclude = ["old/"]'})
    start = [sys.executable, "-m", *shlex.split(hook["entry"]), *hook["args"]]
    assert subprocess.run([*start, "b.json", "old/c.md"], capture_output=True).returncode == 0
    done = subprocess.run([*start, "a.md", "b.json"], capture_output=True, text=True)
    assert done.returncode == 1 and done.stdout.startswith("a.md:1:4: recieved")
