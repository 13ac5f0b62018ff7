"""The second step: full cases, matched by SME, share out what the leading predicates have."""

from typing import NamedTuple

import numpy as np

from relsage.analogy import CaseBatch, RetrievalSettings
from relsage.arrays import Doubles, Indices
from relsage.relations.pools.full import Example
from relsage.relations.pools.store import RelationPools

_FROM_EACH_POOL = 3
_LEAST_CHANCE = 1e-3  # a predicate less likely than this is not passed on


class Finalists(NamedTuple):
    """[pair, place]: the predicates passed on, and their best full items; -1 for none."""

    pools: Indices
    items: Indices
    similarities: Doubles


class SecondStep:
    """In the paper's way, all of a pair's finalists are searched together, and start level."""

    def __init__(self, pools: RelationPools, sharpness: float) -> None:
        self.full, self.sharpness, self._settings = pools.full_pools(), sharpness, pools.settings
        self._owners, self._as_in_paper = self.full.owners, pools.settings.judge == "best"
        self._has_items = np.isin(np.arange(len(pools.symbols.pools)), self._owners)
        self._retrieval = RetrievalSettings(
            top=pools.settings.reminded if self._as_in_paper else _FROM_EACH_POOL,
            band=1,
            normalization="target" if pools.settings.retrieve_by == "probe" else "mean",
        )

    def finalists(
        self, chances: Doubles, cases: CaseBatch, spare: list[Example] | None = None
    ) -> Finalists:
        """`chances` is [pair, pool]. Items made mostly of a pair's `spare` example are unseen."""
        pools = np.argsort(-chances, axis=1, kind="stable")[:, : self._settings.reminded]
        least = 0 if self._as_in_paper else _LEAST_CHANCE
        pools[(np.take_along_axis(chances, pools, 1) <= least) | ~self._has_items[pools]] = -1
        pools[(pools >= 0).sum(axis=1) < 2] = -1  # nothing to decide
        # [pair, place, full pool]
        chosen = (pools[:, :, None] == self._owners) & (self._owners >= 0)
        searches = [chosen.any(axis=1)] if self._as_in_paper else chosen.swapaxes(0, 1)
        found = [
            self.full.pools.retrieve(cases, own, retrieval=self._retrieval) for own in searches
        ]
        items, similarities, owners = (
            np.hstack([getattr(part, field) for part in found])
            for field in ("items", "similarities", "pools")
        )
        seen = items >= 0
        if spare is not None:
            own = (items == [[example.full_item] for example in spare]) | (similarities > 0.999)
            seen &= ~(own & (self.full.pools.counts[items] * self._settings.full_cutoff <= 1))
        fitting = seen[:, None, :] & (self._owners[owners][:, None, :] == pools[:, :, None])
        ranks = np.where(fitting, similarities[:, None, :], -1)
        best, any_found = ranks.argmax(axis=2), fitting.any(axis=2)
        if not self._as_in_paper:
            pools[~any_found] = -1
        return Finalists(
            pools, np.where(any_found, np.take_along_axis(items, best, 1), -1), ranks.max(axis=2)
        )

    def share_out(self, chances: Doubles, finalists: Finalists, sharpness: float) -> Doubles:
        """A finalist claims its rough chance (1 in the paper) × exp(sharpness × similarity)."""
        passed = finalists.pools >= 0
        rough = np.take_along_axis(chances, finalists.pools, 1) * passed
        claims = np.exp(sharpness * finalists.similarities) * (finalists.items >= 0)
        claims *= passed if self._as_in_paper else rough
        pairs, places = np.nonzero(passed & claims.any(axis=1, keepdims=True))
        shared = chances.copy()
        scale = rough.sum(axis=1)[pairs] / claims.sum(axis=1)[pairs]
        shared[pairs, finalists.pools[pairs, places]] = claims[pairs, places] * scale
        return shared
