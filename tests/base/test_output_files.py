import os
import stat
import subprocess
import sys

import pytest

import rescorer
from rescorer.files import open_output


def write(path, **options):
    with open_output(path, **options) as stream:
        stream.write(b"new")


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old").write_text("old")
    return tmp_path / "old"


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "link"])
@pytest.mark.parametrize("redirection", [">", ">>"])
def test_a_named_descriptor_goes_on_where_the_shell_left_off(old, name, redirection):
    (old.parent / "link").symlink_to("/dev/stdout")
    program = f"from rescorer.files import open_output\nwith open_output({name!r}) as stream: stream.write(b'2')"
    script = f'{{ printf 1; "$0" -c "$1"; printf 3; }} {redirection} old'
    subprocess.run(["sh", "-c", script, sys.executable, program], cwd=old.parent, check=True)
    assert old.read_text() == ("123" if redirection == ">" else "old123")


def test_a_replaced_file_keeps_its_owner_group_and_mode(old):
    owner = (1234, 4321) if os.geteuid() == 0 else (os.geteuid(), os.getgroups()[-1])
    os.chown(old, *owner)
    old.chmod(0o664)
    os.utime(old, (0, 0))
    (old.parent / "link").symlink_to(old)
    write(old.parent / "link")
    assert (old.read_text(), mode_of(old), old.stat().st_uid, old.stat().st_gid) == ("new", 0o664, *owner)
    assert old.stat().st_mtime > 0


@pytest.mark.parametrize(
    ("prepare", "problem"),
    [
        (lambda path: path.chmod(0o444), "write-protected"),
        (lambda path: path.with_name("twin").hardlink_to(path), "hard links"),
    ],
)
def test_what_cannot_be_kept_is_refused(old, prepare, problem):
    prepare(old)
    with pytest.raises(rescorer.InputError, match=problem):
        write(old)
    assert {path.read_text() for path in old.parent.iterdir()} == {"old"}


def test_an_owner_that_cannot_be_given_is_refused(old, monkeypatch):
    def refuse(*arguments):
        raise PermissionError

    class OfAnotherOwner(type(old)):
        def stat(self, **options):
            mode, inode, device, links, owner, *rest = super().stat(**options)
            return os.stat_result((mode, inode, device, links, owner + (self.name == "old"), *rest))

    monkeypatch.setattr("rescorer.files.Path", OfAnotherOwner)
    monkeypatch.setattr("shutil.chown", refuse)
    with pytest.raises(rescorer.InputError, match="lose its owner"):
        write(old)
    assert old.read_text() == "old"


@pytest.mark.parametrize(("source_mode", "expected"), [(0o600, 0o600), (0o440, 0o640), (0o444, 0o644), (0o777, 0o644)])
@pytest.mark.parametrize("exists", [False, True])
def test_reports_are_no_more_widely_readable_than_their_input(fast, old, source_mode, expected, exists):
    review, page = old.with_name("review.csv"), old.with_name("page.html")
    old.chmod(source_mode)
    if exists:
        review.touch()
        page.touch()
    rescorer.correct_file(fast, old, review=review, html=page)
    assert mode_of(review) == mode_of(page) == expected
