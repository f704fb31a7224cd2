"""Records as bytes: MessagePack with arrays of plain numbers. Reading one never runs code."""

from typing import Any, TypeVar

import msgspec
import numpy as np

Record = TypeVar("Record")


def pack(record: object) -> bytes:
    """Anything that msgspec can encode, with NumPy arrays anywhere in it.

    Whole numbers are stored in the narrowest type that holds them.
    """
    return msgspec.msgpack.encode(record, enc_hook=_pack_array)


def unpack(data: bytes | memoryview | msgspec.Raw, kind: type[Record]) -> Record:
    return msgspec.msgpack.decode(data, type=kind, dec_hook=_unpack_array)


def _pack_array(array: Any) -> Any:
    if isinstance(array, np.generic):
        return array.item()
    stored = array
    if array.dtype.kind == "i" and array.size and array.min() >= 0:
        stored = array.astype(np.min_scalar_type(array.max()))
    return array.dtype.str, array.shape, stored.dtype.str, stored.tobytes()


def _unpack_array(_: type, packed: Any) -> np.ndarray:
    dtype, shape, stored_dtype, data = packed
    return np.frombuffer(data, _plain(stored_dtype)).reshape(shape).astype(_plain(dtype))


def _plain(dtype: str) -> str:
    if dtype[1:2] not in ("b", "i", "u", "f"):
        raise ValueError(f"an array of {dtype} is not plain numbers")
    return dtype
