"""Processor instructions that numba has no name for. None of them checks a bound."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe import numbers
from numba.extending import intrinsic

LANES, STRIP = 16, 32

_BYTE, _INT, _LONG = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_BYTES, _FLOATS = ir.VectorType(_BYTE, 64), ir.VectorType(ir.FloatType(), LANES)
_STRIP = ir.VectorType(ir.FloatType(), STRIP)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, kind: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), kind.as_pointer())


def _repeated(builder: Any, value: Any, kind: Any) -> Any:
    first = builder.insert_element(kind(None), value, _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, kind.count)(None))


def _load8(context: Any, data: Any, at: Any) -> Any:
    """Eight bytes from any place in a byte array, as a little-endian integer."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, _LONG), align=1)

    return types.uint64(data, types.int64), generate


def _matches(context: Any, data: Any, at: Any, wanted: Any) -> Any:
    """A bit for each of 64 bytes from `at`: whether it is in the tuple `wanted`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        chunk = builder.load(_address(context, builder, signature, arguments, _BYTES), align=1)
        found = _LONG(0)
        for byte in cgutils.unpack_tuple(builder, arguments[2]):
            everywhere = _repeated(builder, builder.trunc(byte, _BYTE), _BYTES)
            same = builder.icmp_unsigned("==", chunk, everywhere)
            found = builder.or_(found, builder.bitcast(same, _LONG))
        return found

    return types.uint64(data, types.int64, wanted), generate


def _exceeding(context: Any, values: Any, at: Any, bound: Any) -> Any:
    """A bit for each of `LANES` adjacent float32 values from `at`: whether it is above `bound`."""
    if values.layout != "C" or values.dtype != types.float32:
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        chunk = builder.load(_address(context, builder, signature, arguments, _FLOATS), align=4)
        above = builder.fcmp_ordered(">", chunk, _repeated(builder, arguments[2], _FLOATS))
        return builder.zext(builder.bitcast(above, ir.IntType(LANES)), _LONG)

    return types.uint64(values, types.int64, types.float32), generate


def _sum_strips(
    context: Any, sums: Any, at: Any, matrix: Any, first: Any, offsets: Any, scales: Any, span: Any
) -> Any:
    """Set `STRIP` float32 `sums` from `at` to a weighted sum of rows of the matrix.

    The entries within `span` give each row's offset from `first`, and its weight. Places count
    through all dimensions. The sum stays in registers; a compiled loop stores it for every row.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        out, rows, places, weights = (
            context.make_array(signature.args[each])(context, builder, arguments[each]).data
            for each in (0, 2, 4, 5)
        )
        total = cgutils.alloca_once_value(builder, _STRIP(None))
        rows = builder.gep(rows, [arguments[3]])
        start, stop = cgutils.unpack_tuple(builder, arguments[6])
        with cgutils.for_range(builder, stop, start) as loop:
            place, weight = (builder.load(builder.gep(x, [loop.index])) for x in (places, weights))
            row = builder.bitcast(builder.gep(rows, [place]), _STRIP.as_pointer())
            factors = builder.load(row, align=4), _repeated(builder, weight, _STRIP)
            product = builder.fmul(*factors, flags=["contract"])
            builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
        target = builder.bitcast(builder.gep(out, [arguments[1]]), _STRIP.as_pointer())
        builder.store(builder.load(total), target, align=4)
        return context.get_dummy_value()

    pair = types.UniTuple(types.int64, 2)
    return types.none(sums, types.int64, matrix, types.int64, offsets, scales, pair), generate


def _prefetch(context: Any, array: Any, at: Any) -> Any:
    """Start to bring an item, counted through all dimensions, into the cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments, _BYTE)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])
        return context.get_dummy_value()

    return types.none(array, types.int64), generate


def _ones(context: Any, bits: Any) -> Any:
    """How many bits are set."""
    return types.int64(types.uint64), lambda context, builder, _, given: builder.ctpop(given[0])


exceeding: Any = intrinsic(_exceeding)
ones: Any = intrinsic(_ones)
load8: Any = intrinsic(_load8)
matches: Any = intrinsic(_matches)
prefetch: Any = intrinsic(_prefetch)
sum_strips: Any = intrinsic(_sum_strips)
trailing_zeros: Any = numbers.trailing_zeros
