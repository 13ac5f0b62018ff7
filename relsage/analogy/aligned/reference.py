"""What the aligned engine computes, in plain NumPy.

Tests hold each compiled loop to these, and these to the general matcher. An `item` gives each
fact's probability, and a `probe` says whether each fact holds.
"""

import numpy as np

from relsage.arrays import Doubles, Flags


def similarity(item: Flags, probe: Flags, local_scores: Doubles, by_probe: bool = False) -> float:
    """SME's 2S / (B + T), by which SAGE merges; or S / T."""
    shared, own, probes = (local_scores @ facts for facts in (item & probe, item, probe))
    return float(shared / (probes if by_probe else (own + probes) / 2)) if shared else 0.0


def closeness(item: Flags, probe: Flags, times: Doubles, *, unit_vectors: bool) -> float:
    """MAC's score, if each fact is stated so many `times`."""
    lengths = np.sqrt(max((times @ item) * (times @ probe), 1)) if unit_vectors else 1
    return float(times @ (item & probe) / lengths)


def cosine(item: Flags, probe: Flags) -> float:
    """Plain `closeness`. Where all local scores are equal, it is also SME's S / √(BT)."""
    return float((item & probe).sum() / np.sqrt(max(item.sum() * probe.sum(), 1)))


def fact_matches(
    item: Doubles, probe: Flags, matched: Doubles, extra: Doubles, missing: Doubles
) -> Doubles:
    """Each fact's part in a vote's match: a fact in both earns, and one on one side only costs."""
    return np.where(probe, item * matched - (1 - item) * extra, -item * missing)
