"""Records as bytes: MessagePack with arrays of plain numbers. Reading one never runs code."""

from typing import Any, TypeVar

import msgspec
import numpy as np

Record = TypeVar("Record")


def pack(record: object) -> bytes:
    """Anything that msgspec can encode, with NumPy arrays anywhere in it."""
    return msgspec.msgpack.encode(record, enc_hook=_pack_array)


def unpack(data: bytes | memoryview | msgspec.Raw, kind: type[Record]) -> Record:
    return msgspec.msgpack.decode(data, type=kind, dec_hook=_unpack_array)


def _pack_array(array: Any) -> Any:
    if isinstance(array, np.generic):
        return array.item()
    return array.dtype.str, array.shape, array.tobytes()


def _unpack_array(_: type, packed: Any) -> np.ndarray:
    dtype, shape, data = packed
    return np.ndarray(shape, _plain(dtype), bytearray(data))  # numba wants it writable.


def _plain(dtype: str) -> str:
    if dtype[1:2] not in ("b", "i", "u", "f"):
        raise ValueError(f"an array of {dtype} is not plain numbers")
    return dtype
