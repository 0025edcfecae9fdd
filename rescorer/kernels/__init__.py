"""How hot loops are compiled: cached on disk, and free of the interpreter lock."""

import sys
import zlib
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from rescorer.errors import RescorerError
from rescorer.kernels.caching import KernelCache
from rescorer.kernels.compiling import StepCompiler
from rescorer.kernels.helper import Wanted, compile_shared
from rescorer.threads import thread_count

if numba.config.DISABLE_JIT:
    raise RescorerError("rescorer's kernels run only when compiled; unset NUMBA_DISABLE_JIT")

Array: TypeAlias = NDArray[Any]
Struct: TypeAlias = Any  # one record of a structured array
Function = TypeVar("Function", bound=Callable[..., Any])
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_rehearsal: ContextVar[list[Wanted] | None] = ContextVar("rehearsal", default=None)
_rehearsed: set[object] = set()


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, or that allocates arrays."""
    dispatcher = numba.njit(nogil=True, _nrt=True, **_OPTIONS)(function)
    dispatcher._cache = KernelCache(dispatcher, _source_stamp(function))
    # Another kernel gets a copy to merge into itself, which needs no way in from Python.
    callee = cache(lambda: _callee(function, _nrt=True))
    dispatcher.get_call_template = lambda arguments, named: callee().get_call_template(arguments, named)
    dispatcher.get_overload = lambda signature: callee().get_overload(signature)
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
        if (noted := _rehearsal.get()) is not None:
            return noted.append(Wanted(dispatcher, tuple(map(numba.typeof, arguments))))
        compiled = compiled or dispatcher.compile(tuple(map(numba.typeof, arguments)))
        return compiled(*arguments)

    cast(Any, call).dispatcher = dispatcher
    return cast(Function, call)


def compile_ahead(rehearse: Callable[..., None], *arguments: object, threads: int | None) -> None:
    """Compile the `fixed_kernel`s that `rehearse` calls, on two cores if `threads` allows that.

    It is called at most once. Its kernels only note their types then, and return None.
    """
    if rehearse in _rehearsed or thread_count(threads) < 2:
        return
    noted: list[Wanted] = []
    token = _rehearsal.set(noted)
    try:
        rehearse(*arguments)
    finally:
        _rehearsal.reset(token)
    compile_shared(noted)
    _rehearsed.add(rehearse)


def step(function: Function, inline: bool = False) -> Function:
    """Compile a function that only kernels call, and that neither allocates nor returns arrays.

    It counts no references, which otherwise costs more than a small function's work.
    """
    dispatcher = _callee(function, forceinline=inline, _nrt=False, pipeline_class=StepCompiler)
    resolve = dispatcher.get_call_template
    # Otherwise every constant and every width of integer passed in would compile one more copy.
    dispatcher.get_call_template = lambda arguments, named: resolve(tuple(map(_widened, arguments)), named)
    return cast(Function, dispatcher)


def inlined_step(function: Function) -> Function:
    """A `step` that takes many arrays, which a call would copy to the stack field by field."""
    return step(function, inline=True)


def _callee(function: Callable[..., Any], **options: object) -> Any:
    return numba.njit(no_cpython_wrapper=True, **_OPTIONS, **options)(function)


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


def _source_stamp(function: Callable[..., Any]) -> int:
    return zlib.crc32(Path(function.__code__.co_filename).read_bytes(), _imported_code_stamp(function.__module__))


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
