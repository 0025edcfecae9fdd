"""How hot loops are compiled: cached on disk, and free of the interpreter lock."""

import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from rescorer.errors import RescorerError
from rescorer.kernels.caching import CheckedCache

if numba.config.DISABLE_JIT:
    raise RescorerError("rescorer's kernels run only when compiled; unset NUMBA_DISABLE_JIT")

Array: TypeAlias = NDArray[Any]
Struct: TypeAlias = Any  # one record of a structured array
Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, or that allocates arrays."""
    # numba checks only the kernel's own file for changes. The name decides the cache file, so it carries the rest.
    function.__qualname__ += f"_{_imported_code_stamp(function.__module__):08x}"
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=True)(function)
    with suppress(RuntimeError):  # no folder is writable, so each process compiles
        dispatcher._cache = CheckedCache(function)
    return cast(Function, dispatcher)


def fixed_kernel(function: Function) -> Function:
    """A `kernel` that only Python calls, always with the types of its first call, which nothing checks again.

    Working out the types of many named tuples takes longer than correcting a short sentence.
    """
    dispatcher: Any = kernel(function)
    compiled = None

    @wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal compiled
        compiled = compiled or dispatcher.compile(tuple(map(numba.typeof, arguments)))
        return compiled(*arguments)

    return cast(Function, call)


def step(function: Function, inline: bool = False) -> Function:
    """Compile a function that only kernels call, and that neither allocates nor returns arrays.

    It counts no references, which otherwise costs more than a small function's work.
    """
    options = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    dispatcher = numba.njit(forceinline=inline, **options)(function)
    resolve = dispatcher.get_call_template
    # Otherwise every constant and every width of integer passed in would compile one more copy.
    dispatcher.get_call_template = lambda arguments, named: resolve(tuple(map(_widened, arguments)), named)
    return cast(Function, dispatcher)


def inlined_step(function: Function) -> Function:
    """A `step` that takes many arrays, which a call would copy to the stack field by field."""
    return step(function, inline=True)


@step
def widen(number: int) -> int:
    """A narrow integer, such as a record's field, as the 64 bits that a kernel's other integers have."""
    return number


def read_only(array: Array) -> Array:
    """A view that numba types like a memory-mapped array, so that one compiled kernel serves both."""
    view = array.view()
    view.flags.writeable = False
    return view


def _widened(argument: Any) -> Any:
    argument = numba.types.unliteral(argument)
    return numba.int64 if isinstance(argument, numba.types.Integer) and argument.bitwidth < 64 else argument


@cache
def _imported_code_stamp(module: str) -> int:
    """A checksum of the kernels and constants that a module imported from others, which numba freezes in."""
    stamp = 0
    for name, value in sorted(vars(sys.modules[module]).items()):
        if isinstance(value, numba.core.dispatcher.Dispatcher) and (home := value.py_func.__module__) != module:
            stamp = zlib.crc32(Path(str(sys.modules[home].__file__)).read_bytes(), stamp ^ _imported_code_stamp(home))
        elif name.isupper() and isinstance(value, int | float | np.dtype):
            stamp = zlib.crc32(repr(value).encode(), stamp)
    return stamp
