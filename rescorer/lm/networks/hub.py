"""Finding a pretrained model's files: in a folder, in the hub's cache, or by downloading them."""

import json
import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from rescorer.errors import ModelError
from rescorer.files import PathArg

SECONDS_TO_ANSWER = 5.0
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")


class ModelFiles:
    """The files of one model. Those that are already on disk cost no network call."""

    def __init__(self, name: PathArg) -> None:
        location = Path(name).expanduser()
        self.folder = location.resolve() if os.fspath(name) and location.is_dir() else None
        self.name = os.fspath(self.folder or name)
        self._downloaded: list[Path] = []
        self._hub_answers = False
        if self.folder is None and not (isinstance(name, str) and _HUB_NAME.fullmatch(name)):
            raise ModelError(f"{name}: there is no such model file or folder")

    def find(self, *files: str) -> Path | None:
        """The first of these files that the model has, downloaded if need be."""
        if self.folder is not None:
            return next((self.folder / file for file in files if (self.folder / file).is_file()), None)
        from huggingface_hub import try_to_load_from_cache

        try:  # each is a path, None if never asked for, or a note that the model has no such file
            cached = {file: try_to_load_from_cache(self.name, file) for file in files}
        except (ValueError, OSError) as error:
            raise self._unavailable(error) from None
        on_disk = (Path(path) for path in cached.values() if isinstance(path, str))
        downloaded = (self._download(file) for file, path in cached.items() if path is None)
        return next(on_disk, None) or next(filter(None, downloaded), None)

    def require(self, file: str) -> Path:
        if path := self.find(file):
            return path
        raise ModelError(f"{self.name}: the model has no {file}")

    @contextmanager
    def discarding_bad_downloads(self) -> Iterator[None]:
        """Forget a file that has just come and proves damaged, so that the next attempt fetches it again."""
        try:
            yield
        except DamagedFileError as error:
            if error.path in self._downloaded:
                with suppress(OSError):
                    error.path.resolve().unlink()
                    error.path.unlink()
            raise

    def _unavailable(self, cause: object) -> ModelError:
        reason = (str(cause).strip() or type(cause).__name__).splitlines()[0].rstrip(".")
        return ModelError(
            f"{self.name}: no such folder, and it cannot be downloaded ({reason}). "
            "To work offline, copy the model's folder to this machine and name that instead"
        )

    def _download(self, file: str) -> Path | None:
        from huggingface_hub import hf_hub_download
        from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

        self._require_hub()
        try:
            path = Path(hf_hub_download(self.name, file))
        except Exception as error:  # the client's errors differ with its HTTP library
            if isinstance(error, EntryNotFoundError) and not isinstance(error, LocalEntryNotFoundError):
                return None
            raise self._unavailable(error) from None
        self._downloaded.append(path)
        return path

    def _require_hub(self) -> None:
        """Give up within seconds where the client, which retries, would take minutes."""
        if self._hub_answers:
            return
        from huggingface_hub import get_hf_file_metadata, hf_hub_url

        outcome: list[object] = [f"the hub did not answer within {SECONDS_TO_ANSWER:g} seconds"]

        def ask() -> None:
            try:
                get_hf_file_metadata(hf_hub_url(self.name, "config.json"), timeout=SECONDS_TO_ANSWER)
                outcome[0] = None
            except Exception as error:
                outcome[0] = error

        # A thread, since the timeout does not cover looking up the host's name.
        asking = threading.Thread(target=ask, daemon=True)
        asking.start()
        asking.join(SECONDS_TO_ANSWER)
        if outcome[0] is not None:
            raise self._unavailable(outcome[0])
        self._hub_answers = True
        print(f"rescorer: downloading {self.name} from the Hugging Face hub; this happens once", file=sys.stderr)


class DamagedFileError(ModelError):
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
