"""The command as a process: how it ends, what it imports, and what a terminal sees."""

import os
import select
import signal
import subprocess
import sys

import pytest

from rescorer.cli.main import COMMANDS, run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals and devices")

CORRECT = [sys.executable, "-m", "rescorer", "correct", "--fast"]
TEXT = b"We recieved the report.\n" * 20_000
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def said(stderr):
    return [line for line in stderr.decode().splitlines() if "compiling" not in line]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(name, capsys):
    assert run([name, "--help"]) == 0
    assert capsys.readouterr().out.startswith(f"Usage: rescorer {name}")


def test_the_fast_path_imports_nothing_heavy():
    done = subprocess.run([sys.executable, "-X", "importtime", *CORRECT[1:], "We recieved it."], capture_output=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}
    assert done.stdout == b"We received it.\n"
    assert not imported & {"onnxruntime", "rich", "jiwer", "symspellpy", "huggingface_hub", "torch", "pyarrow"}


@pytest.mark.parametrize(("sent", "message"), [(signal.SIGINT, ["rescorer: interrupted"]), (signal.SIGTERM, [])])
def test_an_interruption_leaves_the_old_file(tmp_path, sent, message):
    (tmp_path / "out.txt").write_text("old")
    heed = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731 (a background job inherits "ignore")
    with subprocess.Popen([*CORRECT, "-o", tmp_path / "out.txt"], preexec_fn=heed, **PIPES) as process:
        process.stdin.write(TEXT)  # more than a pipe holds, so this returns only once the work is under way
        process.stdin.flush()
        process.send_signal(sent)
        assert process.wait(120) == 128 + sent
        assert said(process.stderr.read()) == message
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.txt", "old")]


def test_a_closed_pipe_ends_quietly(tmp_path):
    (tmp_path / "a.txt").write_bytes(TEXT)
    with subprocess.Popen([*CORRECT, "-i", tmp_path / "a.txt"], **PIPES) as process:
        assert process.stdout.readline() == b"We received the report.\n"
        process.stdout.close()
        assert (said(process.stderr.read()), process.wait(120)) == ([], 141)


def test_a_full_disk_is_one_line(tmp_path):
    import resource

    with open("/dev/full", "wb") as full:
        done = subprocess.run([*CORRECT, "Short."], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, said(done.stderr)) == (1, ["rescorer: error: <stdout>: No space left on device"])
    cap = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4_000_000, 4_000_000))  # noqa: E731
    done = subprocess.run(
        [*CORRECT, "-o", "out.txt"], input=b" " * 5_000_000, capture_output=True, cwd=tmp_path, preexec_fn=cap
    )
    assert (done.returncode, said(done.stderr)) == (1, ["rescorer: error: out.txt: File too large"])
    assert not list(tmp_path.iterdir())


def test_long_work_shows_progress_in_a_terminal(tmp_path):
    screen, terminal = os.openpty()
    options = {"stdin": subprocess.PIPE, "stderr": terminal, "env": {**os.environ, "TERM": "xterm"}}
    with subprocess.Popen([*CORRECT, "-o", tmp_path / "out.txt"], **options) as process:
        process.stdin.write(TEXT)
        shown = b""
        while b" words" not in shown and select.select([screen], [], [], 120)[0]:
            shown += os.read(screen, 4096)
        process.stdin.close()
        while process.poll() is None:  # a terminal that nobody reads would hold the command up
            if select.select([screen], [], [], 0.1)[0]:
                os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert b" words" in shown and process.returncode == 0


def test_compiling_is_announced_once(capsys):
    import numba

    from rescorer.cli.terminal import announce_compiling

    with announce_compiling():
        assert [numba.njit(lambda: 1)(), numba.njit(lambda: 2)()] == [1, 2]
    assert capsys.readouterr().err.count("compiling") == 1
