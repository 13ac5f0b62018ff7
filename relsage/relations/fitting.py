"""Fitting the weights to the stored sample.

A few scenes at a time are taken out of the counts, voted on by what remains, and put back. Adam
then moves the weights toward the right predicate, and toward related or unrelated.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relsage.analogy.aligned import Bits, Indices
from relsage.compiled import compiled, in_slices, vectorized
from relsage.relations.likeness import Likeness
from relsage.relations.memory import SAMPLE_UNRELATED, Memory
from relsage.relations.pairs import UNRELATED
from relsage.relations.retrieval import Retrieved, retrieve, shelve
from relsage.relations.voting import (
    Ballots,
    Probes,
    Scores,
    Voters,
    Votes,
    blank_ballots,
    cast,
    line_up,
    score_with,
)
from relsage.relations.weights import EXTRA, MATCHED, MISSING, Floats, Weights

ROUNDS = 3
BATCHES = 24
# For each field of Weights: Adam's step, and the precision of its prior around neutral.
STEPS = {
    "facts": (0.001, 500.0),
    "pool_facts": (0.009, 50.0),
    "pools": (0.03, 24.0),
    "support": (0.01, 50.0),
    "roles": (0.02, 20.0),
    "pool_roles": (0.015, 70.0),
    "label_roles": (0.015, 70.0),
    "aloofness": (0.03, 10.0),
    "calibration": (0.02, 10.0),
}
DAMPING = 2.4

_FLOOR = 1e-4  # an answer less likely than this is given up on
_NEGLIGIBLE = 2e-4


class _Truth(NamedTuple):
    pools: Indices
    complete: NDArray[np.bool_]  # whether the sample also has the scene's unrelated pairs


class _Gradient(NamedTuple):
    facts: Floats  # as Scores.facts
    label_costs: Floats  # of their logs, [pool, role]
    log_weights: Floats
    calibration: Floats
    probes: Floats  # [probe]: the logs of its two label costs, then its aloofness


def fit(weights: Weights, memory: Memory, likeness: Likeness | None) -> None:
    """Move `weights` in place."""
    symbols, sample = memory.symbols, memory.sample
    cells, groups, homes = shelve(memory), memory.groups, memory.positions(sample.ids)
    voters = line_up(memory, cells, raw=True)
    items = np.argsort(cells.order)[homes]
    labels = np.stack([groups.subject[homes], groups.object[homes]], axis=1)
    used, words = np.unique(labels, return_inverse=True)
    gaps = np.zeros((1, 2, 1), np.float32)
    if likeness is not None:
        gaps = likeness.gaps([symbols.labels.words[label] for label in used])
    retrieved = retrieve(cells, gaps, words)
    truth = _truth(groups.pool[homes], sample.lots)
    adam = _Adam(weights)
    for batch in _batches(sample.lots):
        probes = Probes(
            sample.cases[batch],
            retrieved.rows[batch],
            np.exp(weights.label_roles[labels[batch], (0, 1)]),
            weights.aloofness[labels[batch], (0, 1)].sum(axis=1),
        )
        answers = _Truth(truth.pools[batch], truth.complete[batch])
        _shift_counts(voters, items[batch], probes.cases, -1)
        adam.step(_gradient(weights, voters, retrieved, probes, answers, labels[batch]))
        _shift_counts(voters, items[batch], probes.cases, 1)


def _truth(pools: Indices, lots: Indices) -> _Truth:
    unrelated = lots[pools == UNRELATED]
    last = unrelated[-1] if len(unrelated) == SAMPLE_UNRELATED else lots[-1]
    return _Truth(pools, lots <= last)


def _batches(lots: Indices) -> Iterator[Indices]:
    scenes = np.unique(lots, return_inverse=True)[1]
    random = np.random.default_rng(0)
    for _ in range(ROUNDS):
        turns = random.permutation(scenes[-1] + 1)[scenes] % BATCHES
        yield from (np.flatnonzero(turns == turn) for turn in range(BATCHES))


class _Adam:
    def __init__(self, weights: Weights) -> None:
        self._weights, self._steps = weights, 0
        self._moments = [np.zeros((2, *array.shape), np.float32) for array in weights]

    def step(self, gradient: Weights) -> None:
        self._steps += 1
        pace = min(1, 2 * (1 - self._steps / (ROUNDS * BATCHES + 1)))
        for name, (mean, square) in zip(Weights._fields, self._moments, strict=True):
            values, (size, precision) = getattr(self._weights, name), STEPS[name]
            slope = getattr(gradient, name) * BATCHES + precision * values
            mean += 0.2 * (slope - mean)
            square += 0.02 * (slope * slope - square)
            spread = np.sqrt(square / (1 - 0.98**self._steps)) + DAMPING
            values -= pace * size / (1 - 0.8**self._steps) * mean / spread
        own = self._weights.pool_facts
        np.maximum(own, -self._weights.shared_fact_scores(), out=own)


def _gradient(
    weights: Weights,
    voters: Voters,
    retrieved: Retrieved,
    probes: Probes,
    truth: _Truth,
    labels: Indices,
) -> Weights:
    scores = score_with(weights, voters)
    by_probe = np.zeros((len(labels), 3), np.float32)

    def accumulate(part: slice) -> _Gradient:
        found = _Gradient(*map(np.zeros_like, (*scores, weights.calibration)), by_probe)
        if part.stop > part.start:
            ballots = blank_ballots(voters, scores)
            state = voters, scores, retrieved, probes
            _accumulate(state, truth, weights.calibration, ballots, found, part.start, part.stop)
        return found

    # Lots sort the slower, complete scenes first, so halves would be uneven.
    parts = in_slices(accumulate, len(labels), size=512) or [accumulate(slice(0, 0))]
    facts, label_costs, log_weights, calibration = (sum(p[i] for p in parts) for i in range(4))
    facts = facts[..., : weights.facts.shape[1]]
    label_roles, aloofness = np.zeros((2, *weights.aloofness.shape), np.float32)
    np.add.at(label_roles, (labels, (0, 1)), by_probe[:, :2])
    np.add.at(aloofness, (labels, (0, 1)), by_probe[:, 2:])
    return Weights(
        facts.sum(axis=0),
        facts,
        np.bincount(voters.pools, log_weights, len(weights.pools)).astype(np.float32),
        (log_weights * np.log(np.maximum(voters.sizes, 1))).sum(keepdims=True),
        label_costs.sum(axis=0),
        label_costs,
        label_roles,
        aloofness,
        calibration,
    )


@compiled
def _shift_counts(voters: Voters, items: Indices, cases: Bits, sign: int) -> None:
    for example in range(len(items)):
        voters.sizes[items[example]] += sign
        counts = voters.counts[items[example]]
        for fact in range(len(counts)):
            counts[fact] += sign * np.int64(
                cases[example, fact >> 6] >> np.uint64(fact & 63) & np.uint64(1)
            )


@vectorized
def _accumulate(
    state: tuple[Voters, Scores, Retrieved, Probes],
    truth: _Truth,
    calibration: Floats,
    ballots: Ballots,
    gradient: _Gradient,
    first: int,
    end: int,
) -> None:
    voters, scores, retrieved, probes = state
    votes, blame = np.zeros(len(scores.facts)), np.zeros(len(scores.facts))
    pulls = np.zeros((len(votes), len(ballots.facts)), np.float32)
    for probe in range(first, end):
        complete = truth.complete[probe]
        count = cast(voters, scores, retrieved, probes, probe, complete, ballots, votes)
        _blame_pools(votes, truth.pools[probe], calibration, blame, gradient.calibration)
        gradient.probes[probe, 2] = blame[UNRELATED] * votes[UNRELATED]
        for ballot in range(count):
            item = ballots.items[ballot]
            pool = voters.pools[item]
            slope = blame[pool] * ballots.votes[ballot]
            gradient.log_weights[item] += slope
            for role in range(2):
                gradient.label_costs[pool, role] -= slope * ballots.label_costs[ballot, role]
                gradient.probes[probe, role] -= slope * ballots.label_costs[ballot, role]
            if abs(slope) > _NEGLIGIBLE:
                pull = np.float32(slope / voters.sizes[item])
                for fact in range(pulls.shape[1]):
                    pulls[pool, fact] += pull * voters.counts[item, fact]
        for pool in range(len(votes)):
            if votes[pool] > 0:
                total = np.float32(blame[pool] * votes[pool])
                _blame_facts(ballots.facts, pulls, pool, total, gradient.facts)
                votes[pool] = 0


@compiled
def _blame_pools(
    votes: Votes,
    answer: int,
    calibration: Floats,
    blame: Votes,
    calibration_slope: Floats,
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
        blame[answer] = -1 / (votes[answer] + _FLOOR * related)
        common = -blame[answer] * votes[answer] / related
    if votes[UNRELATED] > 0:
        steepness, odds = np.exp(calibration[0]), np.log(related / votes[UNRELATED])
        error = 1 / (1 + np.exp(-steepness * odds - calibration[1])) - (answer != UNRELATED)
        calibration_slope[0] += error * steepness * odds
        calibration_slope[1] += error
        blame[UNRELATED] = -error * steepness / votes[UNRELATED]

    for pool in range(UNRELATED + 1, len(votes)):
        blame[pool] += common


@vectorized
def _blame_facts(
    facts: Floats, pulls: Floats, pool: int, total: np.float32, slopes: Floats
) -> None:
    """Turn a pool's pull on each fact's probability into slopes in its three scores, and reset it."""
    if abs(total) > _NEGLIGIBLE:
        for fact in range(len(facts)):
            matched = pulls[pool, fact] * facts[fact]
            slopes[pool, MATCHED, fact] += matched
            slopes[pool, EXTRA, fact] += matched - total * facts[fact]
            slopes[pool, MISSING, fact] += matched - pulls[pool, fact]
        for fact in range(len(facts)):
            pulls[pool, fact] = 0
