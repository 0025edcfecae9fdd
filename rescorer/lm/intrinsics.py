"""The few machine operations that kernels need and numba lacks. None of them checks bounds."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_I32, _I64 = ir.IntType(32), ir.IntType(64)
STACK_ITEMS = 64


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(data, [context.cast(builder, arguments[1], signature.args[1], types.int64)])


def _load_eight(_: Any, array: Any, index: Any) -> Any:
    """The eight bytes from `array[index]` on, as an int64."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return builder.load(builder.bitcast(address, _I64.as_pointer()), align=1)

    return types.int64(array, index), generate


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start fetching `array[index]` into the cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = builder.bitcast(_address(context, builder, signature, arguments), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _I32, _I32, _I32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _I32(0), _I32(3), _I32(1)])
        return context.get_dummy_value()

    return types.none(array, index), generate


def _float_from_bits(_: Any, bits: Any) -> Any:
    """The float32 that the low 32 bits of an int64 spell, widened."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fpext(builder.bitcast(builder.trunc(arguments[0], _I32), ir.FloatType()), ir.DoubleType())

    return types.float64(types.int64), generate


def _trailing_zeros(_: Any, bits: Any) -> Any:
    """The number of zero bits below the lowest one of an int64; 64 for zero."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.int64), generate


def _stack_integers(_: Any) -> Any:
    """A pointer to `STACK_ITEMS` int64 on the stack."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.alloca_once(builder, _I64, size=STACK_ITEMS)

    return types.CPointer(types.int64)(), generate


load_eight: Any = intrinsic(_load_eight)
prefetch: Any = intrinsic(_prefetch)
float_from_bits: Any = intrinsic(_float_from_bits)
trailing_zeros: Any = intrinsic(_trailing_zeros)
stack_integers: Any = intrinsic(_stack_integers)
