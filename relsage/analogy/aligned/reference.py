"""What the aligned engine computes, in plain NumPy.

Tests hold each compiled loop to these, and these to the general matcher. An `item` gives each
fact's probability, and a `probe` says whether each fact holds.
"""

import numpy as np

from relsage.arrays import Doubles, Flags


def similarity(item: Flags, probe: Flags, local_scores: Doubles) -> float:
    """SME's 2S / (B + T), by which SAGE merges."""
    shared = local_scores @ (item & probe)
    return float(2 * shared / (local_scores @ item + local_scores @ probe)) if shared else 0.0


def cosine(item: Flags, probe: Flags) -> float:
    """MAC's score. Where all local scores are equal, it is also SME's S / √(BT)."""
    return float((item & probe).sum() / np.sqrt(max(item.sum() * probe.sum(), 1)))


def fact_matches(
    item: Doubles, probe: Flags, matched: Doubles, extra: Doubles, missing: Doubles
) -> Doubles:
    """Each fact's part in a vote's match: a fact in both earns, and one on one side only costs."""
    return np.where(probe, item * matched - (1 - item) * extra, -item * missing)
