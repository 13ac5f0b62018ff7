"""The slope of a vote's loss in each of its scores, for a batch of examples.

Pool NONE stands for "none of the others". With V the votes of a pool and R those of all the others,
an example of pool p costs

    − emphasis × log(V[p] / R + FLOOR)                            unless p is NONE, plus
    the log loss of sigmoid(steepness × log(R / V[NONE]) + offset)   against p not being NONE.

The second term is let move only NONE's scores and the calibration. A vote is exp(log weight +
match), so its slope in anything that is added to either is the vote itself.
"""

from functools import reduce
from typing import NamedTuple

import numpy as np

from relsage.analogy.aligned.vote import EXTRA, MATCHED, MISSING, Matches, Vote, vote_on
from relsage.arrays import Doubles, Flags, Indices, Singles
from relsage.compiled import compiled, in_slices, vectorized

NONE = 0
LOG_STEEPNESS, OFFSET = range(2)  # the two numbers of a calibration
FLOOR = 1e-4  # an answer less likely than this is given up on
_NEGLIGIBLE = 2e-4
_SLICES = 4


class Targets(NamedTuple):
    pools: Indices
    against_none: Flags  # whether the second term counts
    emphasis: Singles


class Slopes(NamedTuple):
    facts: Singles  # as in Scores
    log_gap_costs: Singles
    log_weights: Singles
    calibration: Singles
    log_gap_factors: Singles  # as in Probes


def vote_slopes(vote: Vote, calibration: Singles, targets: Targets) -> Slopes:
    def slopes_of(part: slice) -> Slopes:
        like = *vote.scores, calibration, vote.probes.gap_factors
        found, matches = Slopes._make(map(np.zeros_like, like)), Matches.room_for(vote)
        _accumulate(vote, targets, calibration, matches, found, part.start, part.stop)
        return found

    count = len(targets.pools)
    parts = in_slices(slopes_of, count, size=max(-(-count // _SLICES), 128))
    return Slopes._make(reduce(np.add, field) for field in zip(*parts, strict=True))


@vectorized
def _accumulate(
    vote: Vote,
    targets: Targets,
    calibration: Singles,
    matches: Matches,
    found: Slopes,
    first: int,
    end: int,
) -> None:
    items, scores, _, _ = vote
    votes, by_pool = np.zeros(len(scores.facts)), np.zeros(len(scores.facts))
    # [pool, fact]: its items' probabilities, each times the slope in that item's match.
    weighted = np.zeros((len(votes), len(matches.probe)), np.float32)
    for probe in range(first, end):
        silent_pool = np.int64(-1 if targets.against_none[probe] else NONE)
        count = vote_on(vote, probe, silent_pool, matches, votes)
        answer, emphasis = targets.pools[probe], targets.emphasis[probe]
        _pool_slopes(votes, answer, emphasis, calibration, by_pool, found.calibration)
        for match in range(count):
            item = matches.items[match]
            pool = items.pools[item]
            slope = by_pool[pool] * matches.votes[match]
            if slope == 0:
                continue
            found.log_weights[item] += slope
            for role in range(2):
                found.log_gap_costs[pool, role] -= slope * matches.gap_costs[match, role]
                found.log_gap_factors[probe, role] -= slope * matches.gap_costs[match, role]
            if abs(slope) > _NEGLIGIBLE:
                by_example = np.float32(slope / items.sizes[item])
                for fact in range(weighted.shape[1]):
                    weighted[pool, fact] += by_example * items.counts[item, fact]
        for pool in range(len(votes)):
            if votes[pool] > 0:
                total = np.float32(by_pool[pool] * votes[pool])
                _fact_slopes(matches.probe, weighted, pool, total, found.facts)
                votes[pool] = 0


@compiled
def _pool_slopes(
    votes: Doubles,
    answer: int,
    emphasis: float,
    calibration: Singles,
    by_pool: Doubles,
    by_calibration: Singles,
) -> None:
    """Set the slope in each pool's votes, and add to those in the calibration."""
    others = 0.0
    for pool in range(len(votes)):
        by_pool[pool] = 0
        others += votes[pool] * (pool != NONE)
    if others == 0:
        return
    common = 0.0
    if answer != NONE:
        by_pool[answer] = -emphasis / (votes[answer] + FLOOR * others)
        common = -by_pool[answer] * votes[answer] / others
    if votes[NONE] > 0:
        steepness, lead = np.exp(calibration[LOG_STEEPNESS]), np.log(others / votes[NONE])
        error = 1 / (1 + np.exp(-steepness * lead - calibration[OFFSET])) - (answer != NONE)
        by_calibration[LOG_STEEPNESS] += error * steepness * lead
        by_calibration[OFFSET] += error
        by_pool[NONE] = -error * steepness / votes[NONE]
    for pool in range(NONE + 1, len(votes)):
        by_pool[pool] += common


@vectorized
def _fact_slopes(
    probe: Singles, weighted: Singles, pool: int, total: np.float32, slopes: Singles
) -> None:
    """Add a pool's slopes in each fact's three scores, and clear its row of `weighted`."""
    if abs(total) > _NEGLIGIBLE:
        for fact in range(len(probe)):
            matched = weighted[pool, fact] * probe[fact]
            slopes[pool, MATCHED, fact] += matched
            slopes[pool, EXTRA, fact] += matched - total * probe[fact]
            slopes[pool, MISSING, fact] += matched - weighted[pool, fact]
        for fact in range(len(probe)):
            weighted[pool, fact] = 0
