"""A match's score as a share of what its two cases would score against themselves."""

import math
from typing import get_args

from relsage.analogy.layout import Array, entry, inlined
from relsage.analogy.settings import Normalization, check_choice

MEAN, GEOMETRIC, BASE, TARGET, MAX, EVEN, RAW = range(7)


def normalization_number(name: Normalization) -> int:
    check_choice("normalization", name, get_args(Normalization))
    return get_args(Normalization).index(name)


@inlined
def _ratio(score: float, divisor: float) -> float:
    return score / divisor if divisor else 1.0


@inlined
def normalize(kind: int, score: float, base: float, target: float) -> float:
    if kind == RAW:
        return score
    if kind == GEOMETRIC:
        return score / math.sqrt(base * target) if base * target > 0 else 0.0
    if kind == EVEN:
        return (_ratio(score, base) + _ratio(score, target)) / 2
    if kind == MEAN:
        return _ratio(2 * score, base + target)
    return _ratio(score, base if kind == BASE else target if kind == TARGET else max(base, target))


@entry
def normalize_all(kind: int, scores: Array, bases: Array, targets: Array, out: Array) -> None:
    for row in range(len(scores)):
        out[row] = normalize(kind, scores[row], bases[row], targets[row])
