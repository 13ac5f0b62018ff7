"""Fitting the weights to the stored sample.

A few scenes at a time are taken out of the counts, voted on by what remains, and put back. Adam
then moves the weights toward the right predicate, and toward related or unrelated.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from relsage.analogy.aligned import Bits, Indices, holds
from relsage.compiled import compiled, in_slices
from relsage.relations.gradient import Truth, gradient
from relsage.relations.likeness import NO_GAPS, Likeness
from relsage.relations.memory import SAMPLE_UNRELATED, Memory, rows_of
from relsage.relations.pairs import UNRELATED
from relsage.relations.retrieval import retrieve, shelve
from relsage.relations.voting import Probes, Voters, Votes, line_up, score_with, tally
from relsage.relations.weights import Weights

ROUNDS = 3
BATCHES = 24
# For each field of Weights: Adam's step, and the precision of its prior around neutral.
STEPS = {
    "facts": (0.001, 500.0),
    "pool_facts": (0.007, 25.0),
    "pools": (0.03, 24.0),
    "items": (0.03, 15.0),
    "support": (0.01, 50.0),
    "roles": (0.02, 20.0),
    "pool_roles": (0.03, 15.0),
    "label_roles": (0.02, 30.0),
    "odds": (0.02, 10.0),
}
NOVELTY = 2.2
"""How much more an example counts if no other has its three words: new data is full of those."""
_DAMPING = 2.4  # a weight that few examples bear on moves slowly
_CALIBRATING = 10_000  # examples
_CONFIDENCES = np.linspace(-0.3, 0.3, 31)


def fit(weights: Weights, memory: Memory, likeness: Likeness | None) -> None:
    """Move `weights` in place."""
    rehearsal, adam = _Rehearsal(memory, likeness), _Adam(weights, memory)
    for batch in rehearsal.batches(ROUNDS):
        with rehearsal.held_out(batch, weights) as probes:
            truth = rows_of(rehearsal.truth, batch)
            adam.step(gradient(weights, rehearsal.voters, rehearsal.retrieved, probes, truth))
    weights.confidence[0] = _confidence(rehearsal, weights)


class _Rehearsal:
    def __init__(self, memory: Memory, likeness: Likeness | None) -> None:
        sample, groups, cells = memory.sample, memory.groups, shelve(memory)
        homes = memory.positions(sample.ids)
        labels, pools = np.column_stack([groups.subject, groups.object])[homes], groups.pool[homes]
        used, words = np.unique(labels, return_inverse=True)
        names = [memory.symbols.labels.words[label] for label in used]
        unrelated = sample.lots[pools == UNRELATED]
        last_complete = (unrelated if len(unrelated) == SAMPLE_UNRELATED else sample.lots)[-1]
        items = memory.pools.items
        triples = np.unique(items.groups, return_inverse=True)[1]
        alone = np.bincount(triples, items.sizes)[triples[homes]] == 1
        emphasis = np.where(alone, NOVELTY, 1).astype(np.float32)
        self.sample, self.truth = (
            sample,
            Truth(labels, pools, sample.lots <= last_complete, emphasis),
        )
        self.voters = line_up(memory, cells, raw=True)
        self.retrieved = retrieve(cells, likeness.gaps(names) if likeness else NO_GAPS, words)
        self._items = np.argsort(cells.order)[homes]

    def batches(self, rounds: int) -> Iterator[Indices]:
        """Whole scenes, with like labels side by side: they are matched with the same items."""
        scenes = np.unique(self.sample.lots, return_inverse=True)[1]
        order, random = np.argsort(self.retrieved.rows, kind="stable"), np.random.default_rng(0)
        for _ in range(rounds):
            turns = random.permutation(scenes[-1] + 1)[scenes[order]] % BATCHES
            yield from (order[turns == turn] for turn in range(min(BATCHES, scenes[-1] + 1)))

    def votes(self, weights: Weights, probes: Probes) -> Votes:
        scores = score_with(weights, self.voters)

        def votes_on(part: slice) -> Votes:
            return tally(self.voters, scores, self.retrieved, rows_of(probes, part))[0]

        return np.concatenate(in_slices(votes_on, max(len(probes.rows), 1), size=320))

    @contextmanager
    def held_out(self, batch: Indices, weights: Weights) -> Iterator[Probes]:
        cases, items = self.sample.cases[batch], self._items[batch]
        label_costs = np.exp(weights.label_roles[self.truth.labels[batch], (0, 1)])
        _shift_counts(self.voters, items, cases, -1)
        yield Probes(cases, self.retrieved.rows[batch], label_costs)
        _shift_counts(self.voters, items, cases, 1)


class _Adam:
    def __init__(self, weights: Weights, memory: Memory) -> None:
        # An item's weight is the product of three factors, shared with the items of its pool that
        # have the same subject, the same object, or both.
        groups, self._ids = memory.groups, memory.pools.items.ids
        other = np.full_like(groups.pool, len(memory.symbols.labels))
        kinds = groups._replace(object=other), groups._replace(subject=other), groups
        distinct, self._factors = np.unique([kind.packed() for kind in kinds], return_inverse=True)
        self._weights, self._steps = weights, 0
        self._values = weights._asdict() | {"items": np.zeros(len(distinct), np.float32)}
        self._moments = {name: np.zeros((2, *self._values[name].shape), "f") for name in STEPS}

    def step(self, gradient: Weights) -> None:
        self._steps += 1
        pace = min(1, 2 * (1 - self._steps / (ROUNDS * BATCHES + 1)))
        by_factor = np.bincount(self._factors.ravel(), np.tile(gradient.items[self._ids], 3))
        slopes = gradient._asdict() | {"items": by_factor}
        for name, (mean, square) in self._moments.items():
            values, (size, precision) = self._values[name], STEPS[name]
            slope = slopes[name] * BATCHES + precision * values
            mean += 0.2 * (slope - mean)
            square += 0.02 * (slope * slope - square)
            spread = np.sqrt(square / (1 - 0.98**self._steps)) + _DAMPING
            values -= pace * size / (1 - 0.8**self._steps) * mean / spread
        self._weights.items[self._ids] = self._values["items"][self._factors].sum(axis=0)
        own = self._weights.pool_facts
        np.maximum(own, -self._weights.shared_fact_scores(), out=own)


def _confidence(rehearsal: _Rehearsal, weights: Weights) -> float:
    """The log of the power of the votes at which first answers are as sure as they are right."""
    losses, seen = 20 * _CONFIDENCES**2, 0
    for batch in rehearsal.batches(1):
        related = batch[rehearsal.truth.pools[batch] != UNRELATED]
        with rehearsal.held_out(related, weights) as probes:
            votes = rehearsal.votes(weights, probes)[:, 1:]
        heard = votes.any(axis=1)
        if heard.any():
            right = votes[heard].argmax(axis=1) + 1 == rehearsal.truth.pools[related[heard]]
            leading = np.sort(votes[heard], axis=1)[:, -30:]
            behind = np.log(np.maximum(leading / leading[:, -1:], 1e-20), dtype=np.float32)
            powers = np.exp(behind * np.exp(_CONFIDENCES, dtype=np.float32)[:, None, None])
            losses += ((1 / powers.sum(axis=2) - right) ** 2).sum(axis=1)
        if (seen := seen + len(related)) >= _CALIBRATING:
            break
    return float(_CONFIDENCES[losses.argmin()])


@compiled
def _shift_counts(voters: Voters, items: Indices, cases: Bits, sign: int) -> None:
    for example in range(len(items)):
        voters.sizes[items[example]] += sign
        case, counts = cases[example], voters.counts[items[example]]
        for fact in range(len(counts)):
            counts[fact] += sign * holds(case, fact)
