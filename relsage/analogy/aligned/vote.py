"""Match each probe with the items retrieved for it, and add up their votes by pool.

An item votes its weight times exp(match). The match is the sum of `reference.fact_matches`, less a
cost in each role for the gap between the item's label and the probe's. Items with the same labels
share a *cell*, and are retrieved together.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from relsage.analogy.aligned.bits import Bits, holds
from relsage.arrays import Doubles, Indices, Singles
from relsage.compiled import compiled, vectorized

MATCHED, EXTRA, MISSING = range(3)
"""A fact's three local scores: in both cases, only in the probe, and only in the item."""

_UNPREPARED = 1.0  # no floor is above 0
_LANES = 32  # rows of facts are padded to a multiple of this, so that no sum has a scalar tail


class Items(NamedTuple):
    """In the order of their cells. One with no examples does not vote."""

    counts: Singles  # [item, fact], `padded`
    sizes: Singles
    pools: Indices
    cell_starts: Indices
    parts: Singles  # of its vote, what also goes into the probe's `total`


class Scores(NamedTuple):
    facts: Singles  # [pool, MATCHED | EXTRA | MISSING, fact], `padded`
    gap_costs: Singles  # [pool, role]
    log_weights: Singles  # [item]


class Shortlists(NamedTuple):
    """Retrieved cells. Probes with the same labels share a list."""

    starts: Indices  # [list]: its first place
    ends: Indices
    cells: NDArray[np.uint32]  # [place]
    gaps: Singles  # [place, role]

    @classmethod
    def room_for(cls, lists: int, places: int) -> "Shortlists":
        starts, ends = np.empty((2, lists), np.int64)
        return cls(starts, ends, np.empty(places, np.uint32), np.empty((places, 2), np.float32))


class Probes(NamedTuple):
    cases: Bits
    shortlists: Indices
    gap_factors: Singles  # [probe, role]: on the pools' own costs


class Vote(NamedTuple):
    items: Items
    scores: Scores
    lists: Shortlists
    probes: Probes


class Matches(NamedTuple):
    """One probe's matches, a row for each item that votes, and room to work them out."""

    items: Indices
    log_votes: Doubles
    votes: Doubles
    gap_costs: Singles  # [match, role]
    probe: Singles  # [fact]: ones and zeros
    slopes: Singles  # [pool, fact]: what the match gains for each unit of a fact's probability
    floors: Singles  # [pool]: the match with an item that has no fact

    @classmethod
    def room_for(cls, vote: Vote) -> "Matches":
        count, (pools, _, facts) = len(vote.items.sizes), vote.scores.facts.shape
        return cls(
            items=np.empty(count, np.int64),
            log_votes=np.empty(count),
            votes=np.empty(count),
            gap_costs=np.empty((count, 2), np.float32),
            probe=np.empty(facts, np.float32),
            slopes=np.empty((pools, facts), np.float32),
            floors=np.empty(pools, np.float32),
        )


def padded(rows: NDArray[Any]) -> Singles:
    wide = np.zeros((*rows.shape[:-1], -(-rows.shape[-1] // _LANES) * _LANES), np.float32)
    wide[..., : rows.shape[-1]] = rows
    return wide


def pool_votes(vote: Vote) -> tuple[Doubles, Doubles]:
    """The votes, [probe, pool], and each probe's total."""
    votes = np.zeros((len(vote.probes.cases), len(vote.scores.facts)))
    totals = np.zeros(len(votes))
    order = np.argsort(vote.probes.shortlists)  # so that a list's items are still in the cache
    _vote_on_each(vote, order, Matches.room_for(vote), votes, totals)
    return votes, totals


@compiled
def shift_counts(items: Items, homes: Indices, cases: Bits, sign: int) -> None:
    """Add examples to their items' counts or, with a sign of -1, take them out."""
    for example in range(len(homes)):
        items.sizes[homes[example]] += sign
        case, counts = cases[example], items.counts[homes[example]]
        for fact in range(len(counts)):
            counts[fact] += sign * holds(case, fact)


@vectorized
def _vote_on_each(
    vote: Vote, order: Indices, matches: Matches, votes: Doubles, totals: Doubles
) -> None:
    no_pool = np.int64(-1)
    for probe in order:
        count = vote_on(vote, probe, no_pool, matches, votes[probe])
        for match in range(count):
            totals[probe] += matches.votes[match] * vote.items.parts[matches.items[match]]


@vectorized
def vote_on(vote: Vote, probe: int, silent_pool: np.int64, matches: Matches, votes: Doubles) -> int:
    """Fill in one probe's matches, add them to its `votes`, and say how many they are."""
    items, scores, case = vote.items, vote.scores, vote.probes.cases[probe]
    for fact in range(len(matches.probe)):
        matches.probe[fact] = holds(case, fact)
    count = _match_labels(vote, probe, silent_pool, matches)
    _match_facts(items, scores.facts, matches, count)
    for match in range(count):
        matches.votes[match] = np.exp(matches.log_votes[match])
        votes[items.pools[matches.items[match]]] += matches.votes[match]
    return count


@vectorized
def _match_labels(vote: Vote, probe: int, silent_pool: np.int64, matches: Matches) -> int:
    """Start a match for each retrieved item, with the log of its weight less its gaps' costs."""
    items, scores, lists, probes = vote
    row, count = probes.shortlists[probe], 0
    for place in range(lists.starts[row], lists.ends[row]):
        cell = lists.cells[place]
        subject_gap = lists.gaps[place, 0] * probes.gap_factors[probe, 0]
        object_gap = lists.gaps[place, 1] * probes.gap_factors[probe, 1]
        for item in range(items.cell_starts[cell], items.cell_starts[cell + 1]):
            pool = items.pools[item]
            subject_cost = scores.gap_costs[pool, 0] * subject_gap
            object_cost = scores.gap_costs[pool, 1] * object_gap
            matches.items[count] = item
            matches.gap_costs[count, 0], matches.gap_costs[count, 1] = subject_cost, object_cost
            matches.log_votes[count] = scores.log_weights[item] - subject_cost - object_cost
            # Without a branch: the next item writes over one that does not vote.
            count += (items.sizes[item] > 0) & (pool != silent_pool)
    return count


@vectorized
def _match_facts(items: Items, scores: Singles, matches: Matches, count: int) -> None:
    slopes, floors, counts = matches.slopes, matches.floors, items.counts
    for pool in range(len(floors)):
        floors[pool] = _UNPREPARED
    for match in range(count):
        pool = items.pools[matches.items[match]]
        if floors[pool] == _UNPREPARED:
            floors[pool] = _prepare_pool(scores, pool, matches.probe, slopes)
    for match in range(count):
        item = matches.items[match]
        pool, overlap = items.pools[item], np.float32(0)
        for fact in range(counts.shape[1]):
            overlap += counts[item, fact] * slopes[pool, fact]
        matches.log_votes[match] += floors[pool] + overlap / items.sizes[item]


@vectorized
def _prepare_pool(scores: Singles, pool: int, probe: Singles, slopes: Singles) -> np.float32:
    floor = np.float32(0)
    for fact in range(len(probe)):
        extra, missing = scores[pool, EXTRA, fact], scores[pool, MISSING, fact]
        slopes[pool, fact] = probe[fact] * (scores[pool, MATCHED, fact] + extra + missing) - missing
        floor -= probe[fact] * extra
    return floor
