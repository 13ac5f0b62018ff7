"""The slope of the loss in each weight, for a batch of examples.

The loss is minus the log of the true predicate's share of the related votes, plus the log loss of
related against unrelated. The second part moves only the unrelated pool and the calibration.
"""

from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relsage.analogy.aligned import Indices
from relsage.compiled import compiled, in_slices, vectorized
from relsage.relations.pairs import UNRELATED
from relsage.relations.retrieval import Retrieved
from relsage.relations.voting import (
    Ballots,
    Probes,
    Scores,
    Voters,
    Votes,
    blank_ballots,
    cast,
    score_with,
)
from relsage.relations.weights import EXTRA, MATCHED, MISSING, Floats, Weights

_FLOOR = 1e-4  # an answer less likely than this is given up on
_NEGLIGIBLE = 2e-4
_SLICES = 4


class Truth(NamedTuple):
    labels: Indices  # [example, role]
    pools: Indices
    complete: NDArray[np.bool_]  # whether the sample also has the scene's unrelated pairs
    emphasis: Floats  # on getting the predicate right


class _Gradient(NamedTuple):
    facts: Floats  # as Scores.facts
    label_costs: Floats  # of their logs, [pool, role]
    log_weights: Floats
    odds: Floats
    probes: Floats  # [probe, role]: of the logs of its label costs


def gradient(
    weights: Weights, voters: Voters, retrieved: Retrieved, probes: Probes, truth: Truth
) -> Weights:
    scores, count = score_with(weights, voters), len(truth.pools)
    by_probe = np.zeros((count, 2), np.float32)

    def accumulate(part: slice) -> _Gradient:
        found = _Gradient._make([*map(np.zeros_like, (*scores, weights.odds)), by_probe])
        state, ballots = (voters, scores, retrieved, probes), blank_ballots(voters, scores)
        _accumulate(state, truth, weights.odds, ballots, found, part.start, part.stop)
        return found

    parts = in_slices(accumulate, count, size=max(-(-count // _SLICES), 128))
    facts, label_costs, log_weights, odds, _ = (
        reduce(np.add, own) for own in zip(*parts, strict=True)
    )
    facts = facts[..., : weights.facts.shape[1]]
    label_roles = np.zeros_like(weights.label_roles)
    np.add.at(label_roles, (truth.labels, np.arange(2)), by_probe)
    by_id = np.zeros_like(weights.items)
    by_id[voters.ids] = log_weights
    return Weights(
        facts=facts.sum(axis=0),
        pool_facts=facts,
        pools=np.bincount(voters.pools, log_weights, len(weights.pools)).astype(np.float32),
        items=by_id,
        support=(log_weights * np.log(np.maximum(voters.sizes, 1))).sum(keepdims=True),
        roles=label_costs.sum(axis=0),
        pool_roles=label_costs,
        label_roles=label_roles,
        odds=odds,
        confidence=np.zeros_like(weights.confidence),
    )


@vectorized
def _accumulate(
    state: tuple[Voters, Scores, Retrieved, Probes],
    truth: Truth,
    odds: Floats,
    ballots: Ballots,
    found: _Gradient,
    first: int,
    end: int,
) -> None:
    voters, scores, retrieved, probes = state
    votes, blame = np.zeros(len(scores.facts)), np.zeros(len(scores.facts))
    pulls = np.zeros((len(votes), len(ballots.facts)), np.float32)
    for probe in range(first, end):
        complete = truth.complete[probe]
        count = cast(voters, scores, retrieved, probes, probe, complete, ballots, votes)
        _blame_pools(votes, truth.pools[probe], truth.emphasis[probe], odds, blame, found.odds)
        for ballot in range(count):
            item = ballots.items[ballot]
            pool = voters.pools[item]
            slope = blame[pool] * ballots.votes[ballot]
            if slope == 0:
                continue
            found.log_weights[item] += slope
            for role in range(2):
                found.label_costs[pool, role] -= slope * ballots.label_costs[ballot, role]
                found.probes[probe, role] -= slope * ballots.label_costs[ballot, role]
            if abs(slope) > _NEGLIGIBLE:
                pull = np.float32(slope / voters.sizes[item])
                for fact in range(pulls.shape[1]):
                    pulls[pool, fact] += pull * voters.counts[item, fact]
        for pool in range(len(votes)):
            if votes[pool] > 0:
                total = np.float32(blame[pool] * votes[pool])
                _blame_facts(ballots.facts, pulls, pool, total, found.facts)
                votes[pool] = 0


@compiled
def _blame_pools(
    votes: Votes,
    answer: int,
    emphasis: float,
    odds: Floats,
    blame: Votes,
    odds_slope: Floats,
) -> None:
    """The slope of the loss in each pool's votes."""
    related = 0.0
    for pool in range(len(votes)):
        blame[pool] = 0
        related += votes[pool] * (pool != UNRELATED)
    if related == 0:
        return
    common = 0.0
    if answer != UNRELATED:
        blame[answer] = -emphasis / (votes[answer] + _FLOOR * related)
        common = -blame[answer] * votes[answer] / related
    if votes[UNRELATED] > 0:
        steepness, lead = np.exp(odds[0]), np.log(related / votes[UNRELATED])
        error = 1 / (1 + np.exp(-steepness * lead - odds[1])) - (answer != UNRELATED)
        odds_slope[0] += error * steepness * lead
        odds_slope[1] += error
        blame[UNRELATED] = -error * steepness / votes[UNRELATED]
    for pool in range(UNRELATED + 1, len(votes)):
        blame[pool] += common


@vectorized
def _blame_facts(
    facts: Floats, pulls: Floats, pool: int, total: np.float32, slopes: Floats
) -> None:
    """Turn a pool's pull on each fact into slopes in its three scores, and reset the pull."""
    if abs(total) > _NEGLIGIBLE:
        for fact in range(len(facts)):
            matched = pulls[pool, fact] * facts[fact]
            slopes[pool, MATCHED, fact] += matched
            slopes[pool, EXTRA, fact] += matched - total * facts[fact]
            slopes[pool, MISSING, fact] += matched - pulls[pool, fact]
        for fact in range(len(facts)):
            pulls[pool, fact] = 0
