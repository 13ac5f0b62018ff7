"""The stored sample, a few scenes at a time, each voted on by all the other examples."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from relsage.analogy.aligned.gradient import Targets, vote_slopes
from relsage.analogy.aligned.vote import Probes, Vote, pool_votes, shift_counts
from relsage.arrays import Doubles, Indices, rows_of
from relsage.compiled import in_slices
from relsage.relations.cases.examples import UNRELATED
from relsage.relations.pools.store import SAMPLE_UNRELATED, RelationPools
from relsage.relations.vote.label_index import LabelIndex
from relsage.relations.vote.likeness import Likeness
from relsage.relations.vote.weights import Weights

BATCHES = 24
NOVELTY = 2.2
"""How much more an example counts if no other has its three words: new data is full of those."""


class HeldOutSample:
    """Of one dataset. What was taught or edited plays no part."""

    def __init__(self, pools: RelationPools, likeness: Likeness, dataset: int) -> None:
        groups, items, self.dataset = pools.groups, pools.rough.items, dataset
        sample = rows_of(pools.sample, groups.dataset[pools.positions(pools.sample.ids)] == dataset)
        homes = pools.positions(sample.ids)
        index = LabelIndex.of(pools, pools.voters_of(dataset), likeness.classes)
        self._sample, self._labels = sample, groups.labels[homes]
        answers = groups.pool[homes]
        # The sample holds fewer scenes' unrelated pairs than scenes' relations.
        unrelated = sample.keys[answers == UNRELATED]
        last_complete = (unrelated if len(unrelated) == SAMPLE_UNRELATED else sample.keys)[-1]
        triples = np.unique(items.groups, return_inverse=True)[1]
        alone = np.bincount(triples, items.sizes)[triples[homes]] == 1
        emphasis = np.where(alone, NOVELTY, 1).astype(np.float32)
        self.targets = Targets(answers, sample.keys <= last_complete, emphasis)
        learned = np.where(groups.taught, 0, items.sizes)[index.order]
        self._items = index.items(pools, pools.rough.counts(index.order), learned)
        self._ids, by_position = items.ids[index.order], np.argsort(index.order)
        self._homes = by_position[np.searchsorted(index.order, homes, sorter=by_position)]
        used, word_pairs = np.unique(self._labels, return_inverse=True)
        words = likeness.read([pools.symbols.labels.words[label] for label in used])
        self._shortlists, self._rows = index.retrieve(words, word_pairs)

    def batches(self, rounds: int) -> Iterator[Indices]:
        """Whole scenes, with like labels side by side: they are matched with the same items."""
        scenes = np.unique(self._sample.keys, return_inverse=True)[1]
        order, random = np.argsort(self._rows, kind="stable"), np.random.default_rng(0)
        for _ in range(rounds):
            turns = random.permutation(scenes[-1] + 1)[scenes[order]] % BATCHES
            yield from (order[turns == turn] for turn in range(min(BATCHES, scenes[-1] + 1)))

    def votes(self, weights: Weights, batch: Indices) -> Doubles:
        """[example, pool]"""
        with self._held_out(batch, weights) as vote:

            def votes_on(part: slice) -> Doubles:
                return pool_votes(vote._replace(probes=rows_of(vote.probes, part)))[0]

            return np.concatenate(in_slices(votes_on, max(len(batch), 1), size=320))

    def gradient(self, weights: Weights, batch: Indices) -> Weights:
        """The slope of the batch's loss in each weight: the vote's slopes, by the chain rule."""
        items, targets = self._items, rows_of(self.targets, batch)
        with self._held_out(batch, weights) as vote:
            slopes = vote_slopes(vote, weights.odds[self.dataset], targets)
            log_sizes = np.log(np.maximum(items.sizes, 1))
        facts = slopes.facts[..., : weights.facts.shape[1]]
        by_label, by_id = np.zeros_like(weights.label_roles), np.zeros_like(weights.items)
        np.add.at(by_label, (self._labels[batch], np.arange(2)), slopes.log_gap_factors)
        by_dataset = np.zeros_like(weights.odds)
        by_id[self._ids], by_dataset[self.dataset] = slopes.log_weights, slopes.calibration
        return Weights(
            facts=facts.sum(axis=0),
            pool_facts=facts,
            pools=np.bincount(items.pools, slopes.log_weights, len(facts)).astype(np.float32),
            items=by_id,
            support=(slopes.log_weights * log_sizes).sum(keepdims=True),
            roles=slopes.log_gap_costs.sum(axis=0),
            pool_roles=slopes.log_gap_costs,
            label_roles=by_label,
            odds=by_dataset,
            confidence=np.zeros_like(weights.confidence),
            unmentioned=np.zeros_like(weights.unmentioned),
        )

    @contextmanager
    def _held_out(self, batch: Indices, weights: Weights) -> Iterator[Vote]:
        cases, homes = self._sample.cases[batch], self._homes[batch]
        gap_factors = np.exp(weights.label_roles[self._labels[batch], (0, 1)])
        shift_counts(self._items, homes, cases, -1)
        scores, probes = (
            weights.scores(self._items, self._ids),
            Probes(cases, self._rows[batch], gap_factors),
        )
        yield Vote(self._items, scores, self._shortlists, probes)
        shift_counts(self._items, homes, cases, 1)
