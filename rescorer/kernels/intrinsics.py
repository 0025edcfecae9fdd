"""The few machine operations that kernels need and numba lacks. None of them checks bounds."""

from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from rescorer.kernels import Function, step

_I32, _I64 = ir.IntType(32), ir.IntType(64)
STACK_ITEMS = 64
BLOCK_ITEMS = 1024
EQUAL_BYTES = 32


def inlined(function: Function) -> Function:
    """A `step` that is always merged into its caller. Passing arrays to a real call costs more than these do."""
    compiled = step(function)
    cast(Any, compiled).targetoptions["forceinline"] = True
    return compiled


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(data, [context.cast(builder, arguments[1], signature.args[1], types.int64)])


def _load_eight(_: Any, array: Any, index: Any) -> Any:
    """The eight bytes from `array[index]` on, as an int64."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return builder.load(builder.bitcast(address, _I64.as_pointer()), align=1)

    return types.int64(array, index), generate


def _bytes_between(_: Any, array: Any, index: Any, first: Any, last: Any) -> Any:
    """A bit for each of the 64 bytes from `array[index]` on, set if the byte is from `first` to `last`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), 64)
        address = builder.bitcast(_address(context, builder, signature, arguments), vector.as_pointer())
        low, high = signature.args[2].literal_value, signature.args[3].literal_value
        above = builder.sub(builder.load(address, align=1), vector([low] * 64))
        return builder.bitcast(builder.icmp_unsigned("<=", above, vector([high - low] * 64)), _I64)

    return types.int64(array, index, first, last), generate


def _bytes_equal(_: Any, array: Any, index: Any, wanted: Any) -> Any:
    """A bit for each of the `EQUAL_BYTES` bytes from `array[index]` on, set if the byte is `wanted`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), EQUAL_BYTES)
        address = builder.bitcast(_address(context, builder, signature, arguments), vector.as_pointer())
        byte = context.cast(builder, arguments[2], signature.args[2], types.uint8)
        first = builder.insert_element(vector(None), byte, _I32(0))
        copies = builder.shuffle_vector(first, first, ir.VectorType(_I32, EQUAL_BYTES)(None))
        equal = builder.icmp_unsigned("==", builder.load(address, align=1), copies)
        return builder.zext(builder.bitcast(equal, ir.IntType(EQUAL_BYTES)), _I64)

    return types.int64(array, index, wanted), generate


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


def _stack_block(_: Any, kind: Any) -> Any:
    """A pointer to `BLOCK_ITEMS` numbers on the stack. Unlike an array, it is known to overlap nothing else."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.alloca_once(builder, context.get_value_type(kind.instance_type), size=BLOCK_ITEMS)

    return types.CPointer(kind.instance_type)(kind), generate


load_eight: Any = intrinsic(_load_eight)
bytes_between: Any = intrinsic(prefer_literal=True)(_bytes_between)
bytes_equal: Any = intrinsic(_bytes_equal)
prefetch: Any = intrinsic(_prefetch)
float_from_bits: Any = intrinsic(_float_from_bits)
trailing_zeros: Any = intrinsic(_trailing_zeros)
stack_integers: Any = intrinsic(_stack_integers)
stack_block: Any = intrinsic(_stack_block)
