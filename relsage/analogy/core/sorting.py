"""A stable sort of 64-bit keys, each a rank and a value, that allocates nothing."""

import numpy as np

from relsage.analogy.core.layout import Array
from relsage.analogy.core.workspace import SPARE, Work
from relsage.compiled import inlined, step


@inlined
def best_first(score: float, value: int) -> int:
    """A key that sorts by falling score."""
    bits = np.int64(np.float32(score + 0.0).view(np.int32))
    return int((~bits if bits >= 0 else bits & 0x7FFFFFFF) << 32 | value)


@step
def sort_keys(work: Work, row: int, count: int) -> None:
    """Sort the start of a row by rank, keeping the order of equals."""
    keys = work.keys
    if count > 40:
        for shift in range(32, 64, 16):
            _spread_by_byte(keys[row], keys[SPARE], count, shift)
            _spread_by_byte(keys[SPARE], keys[row], count, shift + 8)
        return
    for position in range(1, count):
        key, place = keys[row, position], position
        while place > 0 and keys[row, place - 1] >> 32 > key >> 32:
            keys[row, place] = keys[row, place - 1]
            place -= 1
        keys[row, place] = key


@step
def _spread_by_byte(source: Array, sink: Array, count: int, shift: int) -> None:
    """One pass of a radix sort. The last 256 places of `sink` count the bytes."""
    starts = sink[len(sink) - 256 :]
    sign = 128 if shift == 56 else 0
    for byte in range(256):
        starts[byte] = 0
    for position in range(count):
        starts[(source[position] >> shift & 255) ^ sign] += 1
    total = 0
    for byte in range(256):
        starts[byte], total = total, total + starts[byte]
    for position in range(count):
        byte = (source[position] >> shift & 255) ^ sign
        sink[starts[byte]] = source[position]
        starts[byte] += 1
