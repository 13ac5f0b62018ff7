"""Cases as rows of bits, one for each fact that could be stated."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from relsage.arrays import Flags
from relsage.compiled import compiled

Bits = NDArray[np.uint64]
"""Packed cases, [case, word]: fact f is bit f % 64 of word f // 64."""


def pack(facts: Flags) -> Bits:
    """[case, fact] to [case, word]."""
    packed = np.zeros((len(facts), -(-facts.shape[1] // 64) * 8), np.uint8)
    packed[:, : -(-facts.shape[1] // 8)] = np.packbits(facts, axis=1, bitorder="little")
    return packed.view(np.uint64)


def unpack(bits: Bits, fact_count: int) -> Flags:
    octets = np.ascontiguousarray(bits).view(np.uint8)
    return np.unpackbits(octets, axis=1, count=fact_count, bitorder="little").view(np.bool_)


@intrinsic  # type: ignore[untyped-decorator]
def popcount(context: Any, word: Any) -> Any:
    """The bits set in a uint64, for compiled code."""
    return types.int64(types.uint64), lambda _, builder, __, values: builder.ctpop(values[0])


@compiled
def holds(case: Bits, fact: int) -> bool:
    return bool((case[fact >> 6] >> np.uint64(fact & 63)) & np.uint64(1))
