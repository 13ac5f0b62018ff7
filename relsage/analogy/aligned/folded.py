"""The vote for items and scores that no longer change, several times as fast as `vote`'s.

A match is linear in the probe's facts. So an item's counts and its pool's scores fold into one
number for each fact, and a match is the sum of those that the probe has.
"""

import threading
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relsage.analogy.aligned.bits import Bits
from relsage.analogy.aligned.vector_math import BLOCK, ROWS, add_dots, exp2
from relsage.analogy.aligned.vote import EXTRA, MATCHED, MISSING, Items, Probes, Scores, Shortlists
from relsage.arrays import Indices, Singles, aligned_zeros
from relsage.compiled import inlined, vectorized_entry

_FLOOR, _UNIT, _SUBJECT_COST, _OBJECT_COST, _PART = _TERMS = range(5)
_TALLIES = 4  # votes go to these in turn, so that an addition need not wait for the last
_AT_ONCE = 512  # items that are folded together


class Folded(NamedTuple):
    """In the order of `Items`. Matches are in powers of two."""

    slopes: NDArray[np.int16]  # [block, item, fact]: what each adds to the match, in `_UNIT`s
    terms: Singles  # [item, term]. `_FLOOR` is the log of its vote on a probe without facts
    columns: NDArray[np.uint32]  # [item]: its pool's place in the table of votes

    @classmethod
    def of(cls, items: Items, scores: Scores, columns: Indices) -> "Folded":
        count, facts = items.counts.shape
        # Rows that start on a cache line take five lines and not six.
        slopes = aligned_zeros((-(-facts // BLOCK), count, BLOCK), np.int16)
        terms = np.empty((count, len(_TERMS)), np.float32)
        terms[:, _FLOOR], terms[:, _PART] = scores.log_weights, items.parts
        terms[:, [_SUBJECT_COST, _OBJECT_COST]] = scores.gap_costs[items.pools]
        matched, extra, missing = (scores.facts[:, kind] for kind in (MATCHED, EXTRA, MISSING))
        for start in range(0, count, _AT_ONCE):
            part = slice(start, start + _AT_ONCE)
            shares, pools = items.counts[part] / items.sizes[part, None], items.pools[part]
            costs, extras = shares * missing[pools], extra[pools]
            gains = shares * (matched[pools] + extras) + costs - extras
            terms[part, _FLOOR] -= costs.sum(axis=1)
            terms[part, _UNIT] = np.abs(gains).max(axis=1, initial=1e-6) / np.iinfo(np.int16).max
            steps = np.rint(gains / terms[part, _UNIT, None])
            for block, own in enumerate(np.hsplit(steps, range(BLOCK, facts, BLOCK))):
                slopes[block, part, : own.shape[1]] = own
        terms[:, :_PART] /= np.log(2)
        return cls(slopes, terms, columns.astype(np.uint32))


class _Matches(NamedTuple):
    """A row for each item of one shortlist, with room for a probe's match."""

    places: NDArray[np.uint32]  # while marked: at its first item, a run's place in the list
    offsets: Indices  # [place]: from a match's row to its item
    items: NDArray[np.uint32]
    tallies: NDArray[np.uint32]  # where in `by_tally` its vote goes
    floors: Singles
    units: Singles
    parts: Singles
    votes: Singles
    sums: NDArray[np.int32]
    probe: NDArray[np.int16]  # [fact of one block]: ones and zeros
    by_tally: Singles  # [tally × column]


class Voter(threading.local):
    """Each thread has its own room to work in. No list may have more than `most_items`."""

    def __init__(self, folded: Folded, columns: int, most_items: int) -> None:
        by_item = (np.zeros(most_items + ROWS, kind) for kind in "IqIIffffi")
        others = np.empty(BLOCK, np.int16), np.zeros(_TALLIES * columns, np.float32)
        self._folded, self._columns, self._matches = (
            folded,
            columns,
            _Matches._make([*by_item, *others]),
        )

    def pool_votes(self, lists: Shortlists, probes: Probes) -> tuple[Singles, Singles]:
        """The votes, [probe, column], and each probe's total.

        Probes that share a list must have the same gap factors.
        """
        order = probes.shortlists.argsort()
        votes, totals = np.zeros((len(order), self._columns), "f"), np.empty(len(order), "f")
        _vote_on_each(self._folded, lists, probes, order, self._matches, votes, totals)
        return votes, totals


@vectorized_entry
def _vote_on_each(
    folded: Folded,
    lists: Shortlists,
    probes: Probes,
    order: Indices,
    matches: _Matches,
    votes: Singles,
    totals: Singles,
) -> None:
    row, count, columns = -1, 0, votes.shape[1]
    for probe in order:
        if probes.shortlists[probe] != row:
            row = probes.shortlists[probe]
            count = _start_matches(folded, lists, row, probes.gap_factors[probe], matches)
        _add_slopes(folded, probes.cases[probe], matches, count)
        for match in range(count):
            slopes = matches.units[match] * np.float32(matches.sums[match])
            matches.votes[match] = exp2(matches.floors[match] + slopes)
        # In a loop that also stores, the order of a sum would depend on the arrays' addresses.
        total = np.float32(0)
        for match in range(count):
            total += matches.votes[match] * matches.parts[match]
        totals[probe] = total
        for match in range(count):
            matches.by_tally[matches.tallies[match]] += matches.votes[match]
        for tally in range(_TALLIES):
            own = matches.by_tally[tally * columns :]
            for column in range(columns):
                votes[probe, column] += own[column]
                own[column] = 0


@inlined
def _start_matches(
    folded: Folded, lists: Shortlists, row: int, gap_factors: Singles, matches: _Matches
) -> int:
    """All but the facts' part, which the list's probes share. Says how many items it has."""
    terms, places, count = folded.terms, matches.places, 0
    columns = len(matches.by_tally) // _TALLIES
    start, end = lists.starts[row], lists.starts[row + 1]
    runs, gaps = lists.runs[start:end], lists.gaps[start:end]
    # Runs are marked, and then their items are one loop: where each ends would be mispredicted.
    for place in range(len(runs)):
        places[count], matches.offsets[place] = place, np.int64(runs[place, 0]) - count
        count += int(np.int64(runs[place, 1] - runs[place, 0]))
    at, subject_factor, object_factor = np.uint32(0), gap_factors[0], gap_factors[1]
    for match in range(count):
        at, places[match] = max(at, places[match]), 0
        item = np.uint32(matches.offsets[at] + match)
        subject_cost = terms[item, _SUBJECT_COST] * gaps[at, 0] * subject_factor
        object_cost = terms[item, _OBJECT_COST] * gaps[at, 1] * object_factor
        matches.items[match] = item
        matches.floors[match] = terms[item, _FLOOR] - subject_cost - object_cost
        matches.tallies[match] = folded.columns[item] + match % _TALLIES * columns
        matches.units[match], matches.parts[match] = terms[item, _UNIT], terms[item, _PART]
    return count


@inlined
def _add_slopes(folded: Folded, case: Bits, matches: _Matches, count: int) -> None:
    """For each item, the sum of its slopes in the facts that hold."""
    probe, sums, items = matches.probe, matches.sums, matches.items
    for match in range(count):
        sums[match] = 0
    for block in range(len(folded.slopes)):
        slopes = folded.slopes[block]
        for part in range(BLOCK // 32):
            word, half = divmod(block * (BLOCK // 32) + part, 2)
            bits = np.uint32(
                case[word] >> np.uint64(32 * half) if word < len(case) else np.uint64(0)
            )
            for bit in range(32):
                probe[32 * part + bit] = (bits >> bit) & 1
        for first in range(0, count, ROWS):  # past the last match, rows are stale and unused
            add_dots(slopes, items[first:], probe, sums[first:])
