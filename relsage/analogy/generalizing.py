"""SME's default scores and SAGE's rules, which both engines follow."""

from typing import Any

from relsage.arrays import Indices
from relsage.compiled import inlined

SAME_FUNCTOR, TRICKLE_DOWN = 0.0005, 8.0
ROUNDING = 1e-9  # a similarity of 4/5 reaches a threshold of 0.8


@inlined
def is_likely(count: Any, examples: Any, cutoff: float) -> Any:
    """Whether a fact that `count` of an item's `examples` had takes part in matches."""
    return (count > 0) & (count >= (cutoff - ROUNDING) * examples)


@inlined
def note_source(sources: Indices, item: int, earlier_examples: int, source: int) -> None:
    """An item remembers where its first few examples came from. `sources` is [item, example]."""
    if earlier_examples < sources.shape[1]:
        sources[item, earlier_examples] = source
