"""Where torch runs: its device and its threads."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from rescorer.errors import InputError
from rescorer.threads import thread_count

_FIRST_PROCESS = os.getpid()


def device_named(name: str | None) -> torch.device:
    try:
        device = torch.device(name or "cpu")
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"device {name!r} cannot be used ({str(error).splitlines()[0][:200]})") from None
    return device


@contextmanager
def torch_threads(threads: int | None) -> Iterator[None]:
    """Torch's own setting stands unless `threads` is given. Its threads hang in a forked child, which gets one."""
    before = torch.get_num_threads()
    wanted = 1 if os.getpid() != _FIRST_PROCESS else before if threads is None else thread_count(threads)
    if wanted != before:
        torch.set_num_threads(wanted)
    try:
        yield
    finally:
        if wanted != before:
            torch.set_num_threads(before)
