import json
from pathlib import Path

import pytest

from rescorer.cli.main import run


@pytest.fixture
def wer(tmp_path, monkeypatch, capsys):
    """Run the command on these files, or on the folders that they lie in; gives its JSON, or its error."""
    monkeypatch.chdir(tmp_path)

    def score(files, *options):
        for name, content in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(content.encode())
        status = run(["wer", *dict.fromkeys(Path(name).parts[0] for name in files), "--json", *options])
        out, err = capsys.readouterr()
        return err if status else json.loads(out)

    return score
