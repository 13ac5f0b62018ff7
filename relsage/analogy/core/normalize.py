"""A match's score as a share of what its two cases would score against themselves."""

import math

from relsage.analogy.core.layout import Array
from relsage.compiled import entry, inlined

MEAN, GEOMETRIC, BASE, TARGET, MAX, EVEN, RAW = range(7)  # in the order of `Normalization`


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
