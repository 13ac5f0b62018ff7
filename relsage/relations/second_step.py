"""The second step: full cases, matched by SME, share out what the leading predicates have."""

from typing import NamedTuple

import numpy as np

from relsage.analogy import Case, CaseBatch, RetrievalSettings
from relsage.analogy.aligned import Indices
from relsage.relations.full_cases import VOCABULARY
from relsage.relations.juries import SHARPNESS, Vote
from relsage.relations.memory import Memory
from relsage.relations.pairs import UNRELATED
from relsage.relations.shapes import Example, Shapes
from relsage.relations.voting import Votes

_FROM_EACH_POOL = RetrievalSettings(top=3, band=1)
_LEAST_CHANCE = 1e-3  # a predicate less likely than this is not passed on
_SHARPNESSES = np.array([0, 2, 4, 7, 10, 15, 20, 30, 45, 70, 100, 150])


class Finalists(NamedTuple):
    """[pair, place]: the predicates passed on, and their best full items; -1 for none."""

    pools: Indices
    items: Indices
    similarities: Votes


class SecondStep:
    def __init__(self, memory: Memory, shapes: Shapes, sharpness: float) -> None:
        self.shapes, self._settings, self._owners = shapes, memory.settings, shapes.owners
        self.sharpness = sharpness
        self._has_items = np.isin(np.arange(len(memory.symbols.pools)), self._owners)

    def finalists(
        self, chances: Votes, cases: CaseBatch, spare: list[Example] | None = None
    ) -> Finalists:
        """`chances` is [pair, pool]. Items made mostly of a pair's `spare` example are unseen."""
        pools = np.argsort(-chances, axis=1, kind="stable")[:, : self._settings.reminded]
        least = 0 if self._settings.judge == "best" else _LEAST_CHANCE
        pools[(np.take_along_axis(chances, pools, 1) <= least) | ~self._has_items[pools]] = -1
        pools[(pools >= 0).sum(axis=1) < 2] = -1  # nothing to decide
        chosen = (pools[:, :, None] == self._owners) & (
            self._owners >= 0
        )  # [pair, place, full pool]
        if self._settings.judge == "best":
            found = [self.shapes.pools.retrieve(cases, chosen.any(axis=1))]
        else:
            found = [
                self.shapes.pools.retrieve(cases, chosen[:, place], retrieval=_FROM_EACH_POOL)
                for place in range(pools.shape[1])
            ]
        items, similarities, owners = (
            np.hstack([getattr(part, field) for part in found])
            for field in ("items", "similarities", "pools")
        )
        seen = items >= 0
        if spare is not None:
            own = (items == [[example.full_item] for example in spare]) | (similarities > 0.999)
            seen &= ~(own & (self.shapes.pools.counts[items] * self._settings.full_cutoff <= 1))
        fitting = seen[:, None, :] & (self._owners[owners][:, None, :] == pools[:, :, None])
        ranks = np.where(fitting, similarities[:, None, :], -1)
        best, any_found = ranks.argmax(axis=2), fitting.any(axis=2)
        if self._settings.judge == "vote":
            pools[~any_found] = -1
        return Finalists(
            pools, np.where(any_found, np.take_along_axis(items, best, 1), -1), ranks.max(axis=2)
        )

    def share_out(self, chances: Votes, finalists: Finalists, sharpness: float) -> Votes:
        """A finalist claims its rough chance (1 in the paper) × exp(sharpness × similarity)."""
        passed = finalists.pools >= 0
        rough = np.take_along_axis(chances, finalists.pools, 1) * passed
        claims = np.exp(sharpness * finalists.similarities) * (finalists.items >= 0)
        claims *= rough if self._settings.judge == "vote" else passed
        pairs, places = np.nonzero(passed & claims.any(axis=1, keepdims=True))
        shared = chances.copy()
        scale = rough.sum(axis=1)[pairs] / claims.sum(axis=1)[pairs]
        shared[pairs, finalists.pools[pairs, places]] = claims[pairs, places] * scale
        return shared


def fit_sharpness(memory: Memory, shapes: Shapes, jury: Vote) -> float:
    """How far shapes are to be trusted: 0 if, on the sample, they add nothing to the boxes."""
    sample, item_pools = shapes.records.sample, memory.groups.pool
    if not sample or not len(shapes.pools):
        return SHARPNESS
    homes = memory.positions(np.array([example.rough_item for example in sample]))
    chances = np.zeros((len(sample), len(memory.symbols.pools)))
    for row, example, home in zip(chances, sample, homes, strict=True):
        case = np.zeros_like(memory.pools.items.visible[:1])
        case[0, : len(example.rough_case)] = np.array(example.rough_case, np.uint64)
        heard = jury.hear(case, example.words, np.array([[0, 1]]))
        without_itself = 1 - (heard.items == home) / memory.pools.items.sizes[home]
        np.add.at(row, item_pools[heard.items], heard.votes * without_itself)
    chances[:, UNRELATED] = 0
    chances /= np.maximum(chances.sum(axis=1, keepdims=True), 1e-300)
    step = SecondStep(memory, shapes, SHARPNESS)
    cases = CaseBatch.of(Case.from_facts(e.full_case, vocabulary=VOCABULARY) for e in sample)
    finalists, truth = (
        step.finalists(chances, cases, sample),
        (range(len(sample)), item_pools[homes]),
    )
    fits = [np.log(step.share_out(chances, finalists, s)[truth] + 0.01).sum() for s in _SHARPNESSES]
    prior = -(((_SHARPNESSES - SHARPNESS) / 50) ** 2)
    return float(_SHARPNESSES[np.argmax(fits + prior)])
