"""Processor instructions that numba has no name for. None of them checks a bound."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe import numbers
from numba.extending import intrinsic

_BYTE, _INT, _LONG = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_BYTES = ir.VectorType(_BYTE, 64)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, kind: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), kind.as_pointer())


def _load8(context: Any, data: Any, at: Any) -> Any:
    """Eight bytes from any place in a byte array, as a little-endian integer."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, _LONG), align=1)

    return types.uint64(data, types.int64), generate


def _matches(context: Any, data: Any, at: Any, wanted: Any) -> Any:
    """A bit for each of 64 bytes from `at`: whether it is in the tuple `wanted`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        chunk = builder.load(_address(context, builder, signature, arguments, _BYTES), align=1)
        found, everywhere = _LONG(0), ir.Constant(ir.VectorType(_INT, 64), None)
        for byte in cgutils.unpack_tuple(builder, arguments[2]):
            first = builder.insert_element(_BYTES(None), builder.trunc(byte, _BYTE), _INT(0))
            same = builder.icmp_unsigned(
                "==", chunk, builder.shuffle_vector(first, first, everywhere)
            )
            found = builder.or_(found, builder.bitcast(same, _LONG))
        return found

    return types.uint64(data, types.int64, wanted), generate


def _prefetch(context: Any, array: Any, at: Any) -> Any:
    """Start to bring an item, counted through all dimensions, into the cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments, _BYTE)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])
        return context.get_dummy_value()

    return types.none(array, types.int64), generate


load8: Any = intrinsic(_load8)
matches: Any = intrinsic(_matches)
prefetch: Any = intrinsic(_prefetch)
trailing_zeros: Any = numbers.trailing_zeros
