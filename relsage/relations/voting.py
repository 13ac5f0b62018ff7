"""The vote's FAC stage: match a pair with each retrieved item, and add up their votes by pool.

An item's vote is its weight times exp(match). With the roles fixed, the match is the labels' local
scores plus, for each fact with probability p in the item,

    p × matched − (1 − p) × extra   if the pair has the fact,
    − p × missing                   if it has not.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from relsage.analogy.aligned import Bits, Indices, holds
from relsage.compiled import vectorized
from relsage.relations.memory import Memory
from relsage.relations.pairs import UNRELATED
from relsage.relations.retrieval import Cells, Retrieved
from relsage.relations.weights import EXTRA, MATCHED, MISSING, Floats, Weights

Votes = NDArray[np.float64]

_UNPREPARED = 1.0  # no floor is above 0
_LANES = 32  # rows of facts are padded to a multiple of this, so that no sum has a scalar tail


class Voters(NamedTuple):
    """The items in the order of their cells."""

    counts: Floats  # [item, fact]
    sizes: Floats
    pools: Indices
    ids: Indices
    boosts: Floats  # the log of the weight that teaching gave
    cell_starts: Indices


class Scores(NamedTuple):
    """The weights, as the vote uses them."""

    facts: Floats  # [pool, MATCHED | EXTRA | MISSING, fact]
    label_costs: Floats  # [pool, role]
    log_weights: Floats  # [item]


class Probes(NamedTuple):
    cases: Bits
    rows: Indices  # into what was retrieved
    label_costs: Floats  # [probe, role]: a factor on the pools' own


class Ballots(NamedTuple):
    """Room for one probe's matches, a row for each item that votes."""

    items: Indices
    votes: Votes
    label_costs: Floats  # [ballot, role]
    facts: Floats  # [fact]: the probe, as ones and zeros
    slopes: Floats  # [pool, fact]: what the match gains for each unit of a fact's probability
    floors: Floats  # [pool]: the match with an item that has no fact


def line_up(memory: Memory, cells: Cells, *, raw: bool = False) -> Voters:
    """`raw` leaves out what was taught or edited."""
    groups, order = memory.groups, cells.order
    sizes = memory.pools.items.sizes * (1 - groups.taught * raw)
    boosts = groups.taught[order] * np.log(memory.taught_weight)
    return Voters(
        padded(memory.pools.counts(order) if raw else memory.edited_counts(order)),
        sizes[order].astype(np.float32),
        groups.pool[order],
        memory.pools.items.ids[order],
        boosts.astype(np.float32),
        cells.starts,
    )


def score_with(weights: Weights, voters: Voters) -> Scores:
    support = (1 + weights.support) * np.log(np.maximum(voters.sizes, 1))
    log_weights = support + weights.pools[voters.pools] + weights.items[voters.ids] + voters.boosts
    return Scores(padded(weights.fact_scores()), weights.label_costs(), log_weights)


def padded(rows: NDArray[Any]) -> Floats:
    wide = np.zeros((*rows.shape[:-1], -(-rows.shape[-1] // _LANES) * _LANES), np.float32)
    wide[..., : rows.shape[-1]] = rows
    return wide


def blank_ballots(voters: Voters, scores: Scores) -> Ballots:
    items, (pools, _, facts) = len(voters.sizes), scores.facts.shape
    floats = (np.empty(shape, np.float32) for shape in ((items, 2), facts, (pools, facts), pools))
    return Ballots(np.empty(items, np.int64), np.empty(items), *floats)


def tally(
    voters: Voters, scores: Scores, retrieved: Retrieved, probes: Probes
) -> tuple[Votes, Ballots]:
    """The votes, [probe, pool], and the ballots of the last probe to be matched."""
    votes, ballots = np.zeros((len(probes.rows), len(scores.facts))), blank_ballots(voters, scores)
    # Probes with the same labels find their items still in the cache.
    count = _cast_all(voters, scores, retrieved, probes, np.argsort(probes.rows), ballots, votes)
    return votes, Ballots._make([*(column[:count] for column in ballots[:3]), *ballots[3:]])


@vectorized
def _cast_all(
    voters: Voters,
    scores: Scores,
    retrieved: Retrieved,
    probes: Probes,
    order: Indices,
    ballots: Ballots,
    votes: Votes,
) -> int:
    count = 0
    for probe in order:
        count = cast(
            voters, scores, retrieved, probes, probe, np.bool_(True), ballots, votes[probe]
        )
    return count


@vectorized
def cast(
    voters: Voters,
    scores: Scores,
    retrieved: Retrieved,
    probes: Probes,
    probe: int,
    with_unrelated: np.bool_,
    ballots: Ballots,
    votes: Votes,
) -> int:
    """Fill in one probe's ballots, add them to its `votes`, and say how many they are."""
    facts, case = ballots.facts, probes.cases[probe]
    for fact in range(len(facts)):
        facts[fact] = holds(case, fact)
    count = _call_voters(voters, scores, retrieved, probes, probe, with_unrelated, ballots)
    _match_facts(voters, scores.facts, ballots, count)
    for ballot in range(count):
        ballots.votes[ballot] = np.exp(ballots.votes[ballot])
        votes[voters.pools[ballots.items[ballot]]] += ballots.votes[ballot]
    return count


@vectorized
def _call_voters(
    voters: Voters,
    scores: Scores,
    retrieved: Retrieved,
    probes: Probes,
    probe: int,
    with_unrelated: np.bool_,
    ballots: Ballots,
) -> int:
    """Start a ballot for each retrieved item, with the log of its weight less its label costs."""
    row, count = probes.rows[probe], 0
    for place in range(retrieved.counts[row]):
        cell = retrieved.cells[row, place]
        subject_gap = retrieved.gaps[row, place, 0] * probes.label_costs[probe, 0]
        object_gap = retrieved.gaps[row, place, 1] * probes.label_costs[probe, 1]
        for item in range(voters.cell_starts[cell], voters.cell_starts[cell + 1]):
            pool = voters.pools[item]
            subject_cost = scores.label_costs[pool, 0] * subject_gap
            object_cost = scores.label_costs[pool, 1] * object_gap
            ballots.items[count] = item
            ballots.label_costs[count, 0], ballots.label_costs[count, 1] = subject_cost, object_cost
            ballots.votes[count] = scores.log_weights[item] - subject_cost - object_cost
            count += (voters.sizes[item] > 0) & (with_unrelated | (pool != UNRELATED))
    return count


@vectorized
def _match_facts(voters: Voters, scores: Floats, ballots: Ballots, count: int) -> None:
    slopes, floors, counts = ballots.slopes, ballots.floors, voters.counts
    for pool in range(len(floors)):
        floors[pool] = _UNPREPARED
    for ballot in range(count):
        pool = voters.pools[ballots.items[ballot]]
        if floors[pool] == _UNPREPARED:
            floors[pool] = _prepare_pool(scores, pool, ballots.facts, slopes)
    for ballot in range(count):
        item = ballots.items[ballot]
        pool, overlap = voters.pools[item], np.float32(0)
        for fact in range(counts.shape[1]):
            overlap += counts[item, fact] * slopes[pool, fact]
        ballots.votes[ballot] += floors[pool] + overlap / voters.sizes[item]


@vectorized
def _prepare_pool(scores: Floats, pool: int, facts: Floats, slopes: Floats) -> np.float32:
    floor = np.float32(0)
    for fact in range(len(facts)):
        extra, missing = scores[pool, EXTRA, fact], scores[pool, MISSING, fact]
        slopes[pool, fact] = facts[fact] * (scores[pool, MATCHED, fact] + extra + missing) - missing
        floor -= facts[fact] * extra
    return floor
