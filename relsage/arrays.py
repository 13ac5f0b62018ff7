"""The array types that all parts share, and tables: named tuples of arrays with a row an entry."""

import math
from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

Indices = NDArray[np.int64]
Flags = NDArray[np.bool_]
Singles = NDArray[np.float32]
Doubles = NDArray[np.float64]

Table = TypeVar("Table", bound=tuple[NDArray[Any], ...])

_CACHE_LINE = 64  # bytes


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """An array of zeros that starts on a cache line."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.zeros(size + _CACHE_LINE, np.uint8)
    return room[-room.ctypes.data % _CACHE_LINE :][:size].view(dtype).reshape(shape)


def grown(array: NDArray[Any], rows: int) -> NDArray[Any]:
    """The array if it has so many rows, and otherwise a copy with room to spare, in zeros."""
    if len(array) >= rows:
        return array
    larger = np.zeros((max(rows, len(array) * 3 // 2), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


def rows_of(table: Table, chosen: NDArray[Any] | slice) -> Table:
    return type(table)(*(column[chosen] for column in table))


def joined(tables: Iterable[Table]) -> Table:
    first, *others = tables
    return type(first)(*map(np.concatenate, zip(first, *others, strict=True)))


def spans(starts: Indices, ends: Indices) -> Indices:
    """The numbers from each start up to its end, one range after another."""
    sizes = ends - starts
    return np.asarray(np.arange(sizes.sum()) + (ends - sizes.cumsum()).repeat(sizes))


def within(numbers: NDArray[Any], first: int, end: int) -> bool:
    """Whether all are whole numbers in `range(first, end)`."""
    return numbers.dtype.kind == "i" and bool(((numbers >= first) & (numbers < end)).all())
