"""Arithmetic for compiled loops, in forms that run along many values at once."""

import math
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from relsage.compiled import inlined

ROWS, BLOCK = 16, 160
"""The rows that `add_dots` takes at a time, and their length."""

_EXP2_SERIES = tuple(np.float32(math.log(2) ** n / math.factorial(n)) for n in range(6, -1, -1))
_LOG2_SERIES = tuple(np.float32(2 / math.log(2) / n) for n in (9, 7, 5, 3, 1))
_FRACTION_BITS, _BIAS = 23, 127  # of a float32
_HALF_ROOT = int(np.float32(0.5**0.5).view(np.int32))


@inlined
def exp2(x: np.float32) -> np.float32:
    """To six digits, from 2 ** -120 to 2 ** 110. The library's takes one value at a time."""
    x = min(max(x, np.float32(-120)), np.float32(110))
    whole, power = np.rint(x), np.float32(0)
    for coefficient in _EXP2_SERIES:
        power = power * (x - whole) + coefficient
    return power * np.int32((np.int32(whole) + _BIAS) << _FRACTION_BITS).view(np.float32)


@inlined
def log2(x: np.float32) -> np.float32:
    """Of a positive number, to six decimals."""
    bits = np.float32(x).view(np.int32)
    whole = np.int32(bits - _HALF_ROOT) >> _FRACTION_BITS
    rest = np.int32(bits - (whole << _FRACTION_BITS)).view(np.float32)
    ratio, series = (rest - np.float32(1)) / (rest + np.float32(1)), np.float32(0)
    for coefficient in _LOG2_SERIES:
        series = series * ratio * ratio + coefficient
    return np.float32(np.int32(whole)) + series * ratio


@intrinsic  # type: ignore[untyped-decorator]
def add_dots(context: Any, table: Any, rows: Any, other: Any, sums: Any) -> Any:
    """`sums[:ROWS] += table[rows[:ROWS]] @ other`, from contiguous int16s into int32s.

    A plain loop takes twice as long, since it adds up the lanes of each row by themselves.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        int32, int64 = ir.IntType(32), ir.IntType(64)
        narrow, wide = ir.VectorType(ir.IntType(16), 2 * ROWS), ir.VectorType(int32, 2 * ROWS)
        table, rows, other, sums = (
            context.make_array(kind)(context, builder, array).data
            for kind, array in zip(signature.args, arguments, strict=True)
        )

        def parts(row: Any) -> list[Any]:
            places = (builder.gep(row, [int64(start)]) for start in range(0, BLOCK, 2 * ROWS))
            pointers = (builder.bitcast(place, narrow.as_pointer()) for place in places)
            return [builder.sext(builder.load(pointer, align=2), wide) for pointer in pointers]

        def add_neighbors(*vectors: Any) -> Any:
            """Of the 2 × ROWS lanes of one wide vector, or of two narrower ones."""
            picks = (ir.VectorType(int32, ROWS)([*range(n, 2 * ROWS, 2)]) for n in (0, 1))
            return builder.add(*(builder.shuffle_vector(vectors[0], vectors[-1], p) for p in picks))

        others, totals = parts(other), []
        for place in range(ROWS):
            row = builder.zext(builder.load(builder.gep(rows, [int64(place)])), int64)
            own = parts(builder.gep(table, [builder.mul(row, int64(BLOCK))]))
            totals.append(reduce(builder.add, map(add_neighbors, map(builder.mul, own, others))))
        while len(totals) > 1:
            totals = list(map(add_neighbors, totals[::2], totals[1::2]))
        sums = builder.bitcast(sums, totals[0].type.as_pointer())
        builder.store(builder.add(builder.load(sums, align=4), totals[0]), sums, align=4)

    return types.void(table, rows, other, sums), build
