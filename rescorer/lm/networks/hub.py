"""Finding a pretrained model's files: in a folder, in the hub's cache, or by downloading them."""

import hashlib
import json
import os
import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from rescorer.errors import ModelError
from rescorer.files import PathArg, user_cache

SECONDS_TO_ANSWER = 5.0
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")


class PinnedModel(NamedTuple):
    name: str
    commit: str
    sha256: dict[str, str]  # by file


# The judges and the default weights were fitted to this very model.
DEFAULT = PinnedModel(
    "HuggingFaceTB/SmolLM2-135M",
    "93efa2f097d58c2a74874c7e644dbc9b0cee75a2",
    {
        "config.json": "1d556eab73b69c7f11f64c557a2f9c6f440bd4c6b89bb2584a6b498c92603843",
        "model.safetensors": "80521b40281d6ce74e35c9282c22539e75aa0ac8578892b2a59955ef78d55da1",
        "tokenizer.json": "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c",
    },
)


class UnavailableError(ModelError):
    """The model's files cannot be had. For the default model, this alone lets the work go on without it."""


class DamagedFileError(UnavailableError):
    """One of a model's files is not what its name says."""

    path: Path

    @classmethod
    def of(cls, path: Path, kind: str) -> "DamagedFileError":
        error = cls(
            f"{path}: not a whole {kind} file; it is cut off, damaged, or a web page saved in its place. Delete it and "
            "download it again, or to work offline, copy the model's folder to this machine and name that"
        )
        error.path = path
        return error


class ModelFiles:
    """The files of one model. Those that are already on disk cost no network call."""

    def __init__(self, name: PathArg) -> None:
        location = Path(name).expanduser()
        self.folder = location.resolve() if os.fspath(name) and location.is_dir() else None
        self.name = os.fspath(self.folder or name)
        self.commit = DEFAULT.commit if self.name == DEFAULT.name else None
        self._downloaded: list[Path] = []
        self._announced = False
        if self.folder is None and not (isinstance(name, str) and _HUB_NAME.fullmatch(name)):
            raise ModelError(f"{name}: there is no such model file or folder")

    def find(self, *files: str) -> Path | None:
        """The first of these files that the model has, downloaded if need be."""
        if self.folder is not None:
            return next((self.folder / file for file in files if (self.folder / file).is_file()), None)
        from huggingface_hub import try_to_load_from_cache

        try:  # each is a path, None if never asked for, or a note that the model has no such file
            cached = {file: try_to_load_from_cache(self.name, file, revision=self.commit) for file in files}
        except (ValueError, OSError) as error:
            raise self._unavailable(error) from None
        on_disk = next((Path(path) for path in cached.values() if isinstance(path, str)), None)
        if on_disk is None:
            return next(filter(None, (self._download(file) for file, path in cached.items() if path is None)), None)
        if self._is_sound(on_disk):
            return on_disk
        print(f"rescorer: {on_disk} is damaged, so it is fetched again", file=sys.stderr)
        _discard(on_disk)
        return self._download(on_disk.name)

    def require(self, file: str) -> Path:
        if path := self.find(file):
            return path
        raise UnavailableError(f"{self.name}: the model has no {file}")

    def checksum(self, path: Path) -> str | None:
        """Of a file that `find` gave, if it is pinned."""
        return DEFAULT.sha256.get(path.name) if self.commit else None

    @contextmanager
    def discarding_bad_downloads(self) -> Iterator[None]:
        """Forget a file that has just come and proves damaged, so that the next attempt fetches it again."""
        try:
            yield
        except DamagedFileError as error:
            if error.path in self._downloaded:
                _discard(error.path)
            raise

    def _is_sound(self, path: Path) -> bool:
        """A pinned file is read through once, before it is converted; a note beside the graphs remembers that."""
        if (expected := self.checksum(path)) is None:
            return True
        status = path.stat()
        times = status.st_mtime_ns, status.st_mtime_ns // 10**9 * 10**9  # an image keeps only whole seconds
        notes = [user_cache() / f"checked-{expected[:20]}-{status.st_size}-{time}" for time in times]
        if os.path.exists(notes[0]):
            return True
        with path.open("rb") as stream:
            if hashlib.file_digest(stream, "sha256").hexdigest() != expected:
                return False
        with suppress(OSError):
            user_cache().mkdir(parents=True, exist_ok=True)
            for note in notes:
                note.touch()
        return True

    def _download(self, file: str) -> Path | None:
        from huggingface_hub import hf_hub_download, hf_hub_url

        try:
            _require_answers(hf_hub_url(self.name, file, revision=self.commit))
            if not self._announced:
                self._announced = True
                notice = f"rescorer: downloading {self.name} from the Hugging Face hub; this happens once"
                print(notice, file=sys.stderr)
            path = Path(hf_hub_download(self.name, file, revision=self.commit))
        except Exception as error:  # the client's errors differ with its HTTP library
            if _is_absent(error):
                return None
            raise self._unavailable(error) from None
        self._downloaded.append(path)
        if not self._is_sound(path):
            raise DamagedFileError.of(path, path.suffix.removeprefix("."))
        return path

    def _unavailable(self, cause: Exception) -> UnavailableError:
        from huggingface_hub.errors import GatedRepoError, RepositoryNotFoundError

        if isinstance(cause, GatedRepoError):
            problem = "the model is gated; ask for access on its page on the hub, then log in or set HF_TOKEN"
        elif isinstance(cause, RepositoryNotFoundError):
            problem = "no such folder, nor such a model on the hub; check the spelling, or log in if it is private"
        else:
            reason = (str(cause).strip() or type(cause).__name__).splitlines()[0].rstrip(".")
            problem = (
                f"no such folder, and it cannot be downloaded ({reason}). "
                "To work offline, copy the model's folder to this machine and name that instead"
            )
        return UnavailableError(f"{self.name}: {problem}")


def _require_answers(url: str) -> None:
    """Give up within seconds where the client, which retries, would take minutes."""
    from huggingface_hub import get_hf_file_metadata, get_session
    from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

    def start_download(seconds: float) -> None:
        session: Any = get_session()  # of httpx, or in older releases of requests
        options = {"headers": {**build_hf_headers(), "Range": "bytes=0-0"}, "timeout": seconds}
        streams = callable(session.stream)
        with session.stream("GET", url, **options) if streams else session.get(url, stream=True, **options):
            pass

    try:
        _in_time(lambda seconds: get_hf_file_metadata(url, timeout=seconds), "the hub", "HF_HUB_ETAG_TIMEOUT")
    except Exception as error:
        if _is_absent(error):
            return  # the client will note that in its cache
        raise
    _in_time(start_download, "the hub's download host", "HF_HUB_DOWNLOAD_TIMEOUT")


def _in_time(ask: Callable[[float], object], host: str, setting: str) -> None:
    """On a thread, since the client's time-out does not cover looking up the host's name."""
    given = os.environ.get(setting, "")
    seconds = min(int(given), threading.TIMEOUT_MAX) if given.isdecimal() and int(given) else SECONDS_TO_ANSWER
    failures: list[Exception] = []

    def attempt() -> None:
        try:
            ask(seconds + 1)  # so that silence is always reported in our words
        except Exception as error:
            failures.append(error)

    asking = threading.Thread(target=attempt, daemon=True)
    asking.start()
    asking.join(seconds)
    if asking.is_alive():
        raise TimeoutError(f"{host} did not answer within {seconds:g} seconds; {setting} allows more")
    if failures:
        raise failures[0]


def _is_absent(error: Exception) -> bool:
    """Whether the hub says that the model has no such file."""
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    return isinstance(error, EntryNotFoundError) and not isinstance(error, LocalEntryNotFoundError)


def _discard(path: Path) -> None:
    with suppress(OSError):
        path.resolve().unlink()
        path.unlink()


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise ModelError(f"{path}: cannot be read ({error.strerror})") from None
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, dict):
        raise DamagedFileError.of(path, "JSON")
    return content
