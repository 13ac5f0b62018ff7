"""A model's rough pools and full pools, with their records."""

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from relsage.analogy.aligned.bits import Bits
from relsage.analogy.aligned.pools import AlignedPools
from relsage.analogy.generalizing import SAME_FUNCTOR, TRICKLE_DOWN
from relsage.arrays import Doubles, Flags, Indices, Singles, joined, rows_of
from relsage.qualitative.pair_facts import PairFact
from relsage.relations.cases.examples import UNRELATED, sample_keys
from relsage.relations.cases.pairs import Pairs
from relsage.relations.cases.symbols import Numbering, Symbols
from relsage.relations.pools.records import (
    MAX_DATASETS,
    WHOLE_PAIR,
    Edit,
    Group,
    Sample,
    Triples,
    pack_sources,
)
from relsage.relations.settings import RelationSettings
from relsage.storage.names import file_name

if TYPE_CHECKING:
    from relsage.relations.pools.full import FullPools

SAMPLE_RELATED = 40_000
SAMPLE_UNRELATED = 15_000


class RelationPools:
    """Change only a `copy`: those that a model holds may be in use by other threads."""

    def __init__(self, settings: RelationSettings, symbols: Symbols) -> None:
        self.settings, self.symbols = settings, symbols
        self.rough = AlignedPools(
            flat_scores(symbols.box_facts),
            threshold=settings.threshold,
            cutoff=settings.cutoff,
            patience=settings.patience,
            reminded=settings.reminded,
            unit_vectors=settings.content_vectors == "unit",
        )
        self._widen_for_categories()
        self.full: FullPools | None = None
        none = np.zeros(0, np.int64)
        self.sample = Sample(none, none, self.rough.items.visible)
        self.triples = Triples(none, none, none)
        self.label_counts = none  # objects in learned relations
        self.images = Numbering([], "images")
        self.edits: list[Edit] = []
        self.datasets = Numbering([], "datasets", MAX_DATASETS)
        self.selected: frozenset[str] = frozenset()
        """The datasets whose photos were chosen for showing their predicates."""
        self.sought: dict[str, int | None] = {}
        """For a detector: more labels, or other counts for learned ones. None: not sought."""

    def copy(self) -> "RelationPools":
        """The tables are shared, since they are replaced and never changed in place."""
        twin = copy.copy(self)
        twin.rough, twin.full = self.rough.take(), copy.deepcopy(self.full)
        twin.symbols, twin.images = self.symbols.copy(), self.images.copy()
        twin.datasets, twin.sought = self.datasets.copy(), dict(self.sought)
        return twin

    @property
    def groups(self) -> Group:
        return Group.of(self.rough.items.groups)

    @property
    def has_shapes(self) -> bool:
        return bool(self.full and len(self.full.pools))

    @property
    def taught_weight(self) -> float:
        """Less in a small model, where there is little to be drowned by and much to upset."""
        groups = self.groups
        learned = self.rough.items.sizes[(groups.pool != UNRELATED) & (groups.taught == 0)].sum()
        return float(np.clip(np.sqrt(learned) / 4, 1, self.settings.taught_weight))

    @property
    def sought_labels(self) -> dict[str, int]:
        learned = dict(zip(self.symbols.labels.words, self.label_counts.tolist(), strict=True))
        return {label: n for label, n in (learned | self.sought).items() if n is not None}

    @property
    def only_taught(self) -> Flags:
        """For each pool, whether a user added it to those that were learned."""
        groups = self.groups
        learned = np.bincount(groups.pool[groups.taught == 0], minlength=len(self.symbols.pools))
        return np.asarray((learned == 0) & learned.any())

    def examples(self) -> Doubles:
        """For each pool. A taught one counts for as many as it weighs."""
        groups = self.groups
        support = self.rough.items.sizes * np.where(groups.taught, self.taught_weight, 1)
        return np.asarray(np.bincount(groups.pool, support, len(self.symbols.pools)), float)

    def voters_of(self, dataset: int) -> Indices:
        """The positions of its own items, and of all that were taught."""
        groups = self.groups
        return np.flatnonzero((groups.dataset == dataset) | (groups.taught == 1))

    def parts_of_pairs(self) -> Singles:
        """For each item, 1 over the number of predicates that such a pair has; 0 if unrelated."""
        groups, triples = self.groups, self.triples
        if self.symbols.exact_labels or not len(triples.groups):
            return np.asarray(groups.pool != UNRELATED, np.float32)
        rows = triples.groups.searchsorted(self.rough.items.groups).clip(
            max=len(triples.groups) - 1
        )
        parts = triples.parts[rows] / triples.counts[rows] / WHOLE_PAIR
        return np.asarray(parts * (groups.pool != UNRELATED), np.float32)

    def positions(self, ids: Indices) -> Indices:
        return np.searchsorted(self.rough.items.ids, ids)

    def edited_counts(self, positions: Indices) -> Singles:
        """[item, fact], as if the examples had borne out the edits."""
        counts = self.rough.counts(positions).astype(np.float32)
        ids, sizes = self.rough.items.ids[positions], self.rough.items.sizes[positions]
        for edit in self.edits:
            counts[ids == edit.item, edit.fact] = edit.probability * sizes[ids == edit.item]
        return counts

    def add(self, pairs: Pairs, pools: Indices, dataset: int | None) -> Indices:
        """Give the examples' items' positions. Those of no dataset are taught, and kept whole."""
        taught, datasets = dataset is None, np.full_like(pools, dataset or 0)
        labels = self._number_labels(pairs)
        ends, flags, related = labels[pairs.ends], np.full_like(pools, taught), pools != UNRELATED
        self._make_room_for_labels()
        triples = Group(pools, ends[:, 0], ends[:, 1], flags, datasets).packed()[related]
        same_pair = np.unique(pairs.ends[related] @ [len(labels), 1], return_inverse=True)[1]
        parts = WHOLE_PAIR // np.bincount(same_pair)[same_pair].clip(max=WHOLE_PAIR)
        self.triples = joined([self.triples, Triples(triples, np.ones_like(parts), parts)]).summed()
        subjects, objects = self.group_labels(ends).T
        images = np.array([self.images.add(file_name(scene.image)) for scene in pairs.scenes])
        sources = pack_sources(images[pairs.scene_numbers], pairs.places)
        cases, groups = (
            self.symbols.encode(pairs, ends),
            Group(pools, subjects, objects, flags, datasets),
        )
        homes = self.rough.add(cases, groups.packed(), sources, merge=not taught)
        ids = self.rough.items.ids[homes]
        if not taught:
            self._add_to_sample(Sample(ids, sample_keys(pairs), cases))
            things = labels[np.unique(pairs.ends[related])]
            self.label_counts += np.bincount(things, minlength=len(self.label_counts))
        masked = pairs.masked()
        if self.settings.shapes and len(rows := masked[related[masked]]):
            rough = ids[rows], cases[rows]
            self.full_pools().add(pairs.take(rows), pools[rows], sources[rows], rough, taught)
        return homes

    def full_pools(self) -> "FullPools":
        from relsage.relations.pools.full import FullPools  # loads the general matcher and geons

        self.full = self.full or FullPools(self.settings)
        return self.full

    def group_labels(self, labels: Indices) -> Indices:
        return np.zeros_like(labels) if self.symbols.exact_labels else labels

    def keep(self, kept: Flags) -> None:
        """Forget the other items, and every record of them."""
        self.rough = self.rough.take(kept)
        ids = self.rough.items.ids
        self.sample = rows_of(self.sample, np.isin(self.sample.ids, ids))
        self.edits = [edit for edit in self.edits if edit.item in ids]
        if self.full:
            self.full.keep(ids)

    def renumber_pools(self, numbers: Indices, predicates: Sequence[str]) -> None:
        """Pool p becomes pool `numbers[p]`, or is dropped where that is -1."""

        def moved(packed: Indices) -> Indices:
            group = Group.of(packed)
            return group._replace(pool=numbers[group.pool]).packed()

        self.keep(numbers[self.groups.pool] >= 0)
        self.rough = self.rough.take(groups=moved(self.rough.items.groups))
        triples = rows_of(self.triples, numbers[Group.of(self.triples.groups).pool] >= 0)
        self.triples = triples._replace(groups=moved(triples.groups)).summed()
        self.symbols.name_pools(predicates)
        if self.full:
            self.full.renumber_pools(numbers)

    def _number_labels(self, pairs: Pairs) -> Indices:
        """For each object. Only a label that is in some example gets a number."""
        words, firsts = np.unique(pairs.things.labels[pairs.ends], return_index=True)
        numbers = np.full(len(pairs.words), -1)
        for word in words[np.argsort(firsts)]:
            numbers[word] = self.symbols.labels.add(pairs.words[word])
        return np.asarray(numbers[pairs.things.labels])

    def _make_room_for_labels(self) -> None:
        new_labels = len(self.symbols.labels) - len(self.label_counts)
        self.label_counts = np.pad(self.label_counts, (0, new_labels))
        self._widen_for_categories()
        if words := self.rough.items.visible.shape[1] - self.sample.cases.shape[1]:
            cases: Bits = np.pad(self.sample.cases, ((0, 0), (0, words)))
            self.sample = self.sample._replace(cases=cases)

    def _widen_for_categories(self) -> None:
        if new_facts := self.symbols.facts[self.rough.fact_count :]:
            self.rough.widen(flat_scores(new_facts), self.settings.category_weight)

    def _add_to_sample(self, new: Sample) -> None:
        sample = joined([self.sample, new])
        order = np.argsort(sample.keys, kind="stable")
        groups = rows_of(self.groups, self.positions(sample.ids[order]))
        room = np.zeros(len(order), bool)
        for dataset in range(len(self.datasets)):
            for related, most in (True, SAMPLE_RELATED), (False, SAMPLE_UNRELATED):
                own = (groups.dataset == dataset) & ((groups.pool != UNRELATED) == related)
                room[np.flatnonzero(own)[:most]] = True
        self.sample = rows_of(sample, order[room])


def flat_scores(facts: Sequence[PairFact]) -> Doubles:
    """What SME gives each fact when it is matched, with the trickle-down to its entities."""
    arities = np.array([len(fact.arguments) for fact in facts])
    return np.asarray(SAME_FUNCTOR * (1 + TRICKLE_DOWN * arities))
