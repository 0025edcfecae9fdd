import io
import json
import sys
from pathlib import Path

import pytest

from rescorer.cli.main import run


@pytest.fixture
def tree(tmp_path, monkeypatch):
    """Writes files into the current folder, which is the top of a repository."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".git").mkdir()

    def write(files):
        for name, content in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())

    return write


@pytest.fixture
def command(tree, monkeypatch, capsys):
    """Gives the status and both streams."""

    def start(*arguments, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        status = run(arguments)
        out, err = capsys.readouterr()
        return status, out, "".join(line for line in err.splitlines(True) if "compiling" not in line)

    return start


@pytest.fixture
def check(command):
    return lambda *arguments, **named: command("check", "--fast", *arguments, **named)


@pytest.fixture
def found(check):
    """One field of each finding."""
    return lambda *arguments, field="original": [
        json.loads(line)[field] for line in check("--json", *arguments)[1].splitlines()
    ]
