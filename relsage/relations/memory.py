"""What a model has seen: the rough pools, and raw records beside them. Nothing here is fitted."""

import copy
from collections.abc import Sequence
from itertools import combinations
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from relsage.analogy.aligned import AlignedPools, Bits, Indices, pack
from relsage.qualitative.pair_facts import RIVALS, PairFact
from relsage.relations.pairs import UNRELATED, Pairs, lots
from relsage.relations.settings import RelationSettings
from relsage.relations.symbols import Numbering, Symbols

if TYPE_CHECKING:
    from relsage.relations.shapes import Shapes

MAX_SOURCES = 3
SAMPLE_RELATED = 40_000
SAMPLE_UNRELATED = 15_000

_FIELD = 20  # bits
Columns = TypeVar("Columns", bound=tuple[NDArray[Any], ...])


class Group(NamedTuple):
    """The part of a pool within which examples may merge. Exact labels all count as label 0."""

    pool: Indices
    subject: Indices
    object: Indices
    taught: Indices

    def packed(self) -> Indices:
        return (
            (self.taught << _FIELD | self.subject) << _FIELD | self.object
        ) << _FIELD | self.pool

    @classmethod
    def of(cls, packed: Indices) -> "Group":
        pool, object_, subject, taught = (
            packed >> (field * _FIELD) & ((1 << _FIELD) - 1) for field in range(4)
        )
        return cls(pool, subject, object_, taught)


class Sources(NamedTuple):
    """The first few examples of each item, in the order of item ids."""

    ids: Indices
    images: Indices
    places: Indices  # [example, role]


class Sample(NamedTuple):
    """The examples that weights are fitted on: those of the scenes with the lowest lots."""

    ids: Indices
    lots: Indices
    cases: Bits


class Triples(NamedTuple):
    """How often each predicate has joined two labels."""

    groups: Indices
    counts: Indices


class Edit(msgspec.Struct, frozen=True):
    """A probability set by hand. It overrides the counts, and leaves them as they are."""

    item: int
    fact: int
    probability: float


class Memory:
    def __init__(self, settings: RelationSettings, symbols: Symbols) -> None:
        self.settings, self.symbols = settings, symbols
        self.pools = AlignedPools(
            flat_scores(symbols.facts),
            threshold=settings.threshold,
            cutoff=settings.cutoff,
            reminded=settings.reminded,
        )
        none = np.zeros(0, np.int64)
        self.sources = Sources(none, none, none.reshape(0, 2))
        self.sample = Sample(none, none, self.pools.items.visible)
        self.triples = Triples(none, none)
        self.label_counts = none  # objects in learned relations
        self.images = Numbering([], "images")
        self.edits: list[Edit] = []
        self.shapes: Shapes | None = None

    def copy(self) -> "Memory":
        """The tables are shared, since they are replaced and never changed in place."""
        twin = copy.copy(self)
        twin.pools, twin.images = copy.deepcopy(self.pools), Numbering(self.images.words, "images")
        twin.symbols = Symbols(self.symbols.stored(), exact_labels=self.symbols.exact_labels)
        twin.shapes = copy.deepcopy(self.shapes)
        return twin

    @property
    def groups(self) -> Group:
        return Group.of(self.pools.items.groups)

    @property
    def taught_weight(self) -> float:
        """Less in a small model, where there is little to be drowned by and much to upset."""
        groups = self.groups
        learned = self.pools.items.sizes[(groups.pool != UNRELATED) & (groups.taught == 0)].sum()
        return float(np.clip(np.sqrt(learned) / 4, 1, self.settings.taught_weight))

    def positions(self, ids: Indices) -> Indices:
        return np.searchsorted(self.pools.items.ids, ids)

    def edited_counts(self, items: Indices) -> NDArray[np.float32]:
        """[item, fact], as if the examples had borne out the edits."""
        counts = self.pools.counts(items).astype(np.float32)
        ids, sizes = self.pools.items.ids[items], self.pools.items.sizes[items]
        for edit in self.edits:
            counts[ids == edit.item, edit.fact] = edit.probability * sizes[ids == edit.item]
        return counts

    def learn(self, pairs: Pairs, pools: Indices) -> None:
        labels = self._number_labels(pairs)
        cases, groups = self._encode(pairs, labels[pairs.ends], pools, taught=False)
        homes = self.pools.add(cases, groups)
        self._note_sources(pairs, homes)
        self._note_sample(pairs, homes, cases)
        if len(chosen := self._with_shapes(pairs, pools)):
            masked, rough = pairs.take(chosen), (self.pools.items.ids[homes[chosen]], cases[chosen])
            self.get_shapes().learn(masked, pools[chosen], self._number_images(masked), rough)
        things = np.unique(pairs.ends[pools != UNRELATED])
        counts = np.bincount(labels[things], minlength=len(self.label_counts))
        self.label_counts = self.label_counts + counts

    def teach(self, pairs: Pairs, pools: Indices) -> None:
        """Keep each example whole. It replaces whatever an earlier scene taught of its case."""
        labels = self._number_labels(pairs)[pairs.ends]
        cases, groups = self._encode(pairs, labels, pools, taught=True)
        homes = self.pools.add(cases, groups, merge=False)
        self._note_sources(pairs, homes)
        if len(chosen := self._with_shapes(pairs, pools)):
            masked, ids = pairs.take(chosen), self.pools.items.ids[homes[chosen]]
            self.get_shapes().teach(masked, pools[chosen], self._number_images(masked), ids)
        turns = np.full(len(self.pools), -1)
        turns[homes] = pairs.scene_numbers
        kept, item_pools = np.ones(len(self.pools), bool), self.groups.pool
        for items in self.corrections().values():
            for old, new in combinations(items, 2):
                outdated = turns[old] < turns[new] or (
                    turns[new] >= 0 and item_pools[old] == item_pools[new]
                )
                kept[old] &= not (outdated and self.same_shape(old, self._signature(new)))
        if not kept.all():
            self.keep(kept)

    def get_shapes(self) -> "Shapes":
        from relsage.relations.shapes import Shapes  # loads the general matcher and geons

        self.shapes = self.shapes or Shapes(self.settings)
        return self.shapes

    def same_shape(self, item: int, signature: int | None) -> bool:
        """Whether a taught item could be a pair with these geons. No masks match any."""
        return signature is None or self._signature(item) in (None, signature)

    def corrections(self) -> dict[bytes, list[int]]:
        """The positions of the taught items, oldest first, by `case_keys`."""
        items, groups = self.pools.items, self.groups
        taught = np.flatnonzero(groups.taught)
        labels = np.stack([groups.subject[taught], groups.object[taught]], axis=1)
        found: dict[bytes, list[int]] = {}
        for key, item in zip(self.case_keys(items.visible[taught], labels), taught, strict=True):
            found.setdefault(key, []).append(int(item))
        return found

    def case_keys(self, cases: Bits, labels: Indices) -> list[bytes]:
        """Equal for the same case. Rivals are left out: a pair is itself in any company."""
        rivals = set(RIVALS)
        own = pack(np.array([[fact not in rivals for fact in self.symbols.facts]]))
        rows = np.hstack([cases & own, self.group_labels(labels).astype(np.uint64)])
        return [row.tobytes() for row in rows]

    def group_labels(self, labels: Indices) -> Indices:
        return np.zeros_like(labels) if self.symbols.exact_labels else labels

    def keep(self, kept: NDArray[np.bool_]) -> None:
        """Forget the other items, and every record of them."""
        self.pools.keep(kept)
        ids = self.pools.items.ids
        self.sources = rows_of(self.sources, np.isin(self.sources.ids, ids))
        self.sample = rows_of(self.sample, np.isin(self.sample.ids, ids))
        self.edits = [edit for edit in self.edits if edit.item in ids]
        if self.shapes:
            self.shapes.keep(ids)

    def renumber_pools(self, numbers: Indices, predicates: Sequence[str]) -> None:
        """Pool p becomes pool `numbers[p]`, or is dropped where that is -1."""

        def moved(packed: Indices) -> Indices:
            group = Group.of(packed)
            return group._replace(pool=numbers[group.pool]).packed()

        self.keep(numbers[self.groups.pool] >= 0)
        self.pools.items.groups[:] = moved(self.pools.items.groups)
        triples = rows_of(self.triples, numbers[Group.of(self.triples.groups).pool] >= 0)
        self.triples = _tally(moved(triples.groups), triples.counts)
        self.symbols.name_pools(predicates)
        if self.shapes:
            self.shapes.renumber_pools(numbers)

    def _signature(self, item: int) -> int | None:
        lesson = self.shapes and self.shapes.records.lessons.get(int(self.pools.items.ids[item]))
        return lesson.signature if lesson else None

    def _with_shapes(self, pairs: Pairs, pools: Indices) -> Indices:
        masked = pairs.masked()
        return masked[pools[masked] != UNRELATED] if self.settings.shapes else masked[:0]

    def _number_images(self, pairs: Pairs) -> Indices:
        """For each pair."""
        numbers, scenes = np.unique(pairs.scene_numbers, return_inverse=True)
        return np.array([self.images.add(pairs.scenes[n].image) for n in numbers], np.int64)[scenes]

    def _number_labels(self, pairs: Pairs) -> Indices:
        """For each object. Only a label that is in some example gets a number."""
        words, firsts = np.unique(pairs.things.labels[pairs.ends], return_index=True)
        numbers = np.full(len(pairs.words), -1)
        for word in words[np.argsort(firsts)]:
            numbers[word] = self.symbols.labels.add(pairs.words[word])
        return np.asarray(numbers[pairs.things.labels])

    def _encode(
        self, pairs: Pairs, labels: Indices, pools: Indices, *, taught: bool
    ) -> tuple[Bits, Indices]:
        """Make room for new words, and give each example its case and its group."""
        self.label_counts = np.pad(
            self.label_counts, (0, len(self.symbols.labels) - len(self.label_counts))
        )
        if new_facts := self.symbols.facts[self.pools.fact_count :]:
            self.pools.widen(flat_scores(new_facts))
            words = self.pools.items.visible.shape[1] - self.sample.cases.shape[1]
            self.sample = self.sample._replace(
                cases=np.pad(self.sample.cases, ((0, 0), (0, words)))
            )
        flags = np.full_like(pools, taught)
        triples = Group(pools, labels[:, 0], labels[:, 1], flags).packed()[pools != UNRELATED]
        self.triples = _tally(*joined(self.triples, Triples(triples, np.ones_like(triples))))
        subjects, objects = self.group_labels(labels).T
        return self.symbols.encode(pairs, labels), Group(pools, subjects, objects, flags).packed()

    def _note_sources(self, pairs: Pairs, homes: Indices) -> None:
        order = np.argsort(homes, kind="stable")
        ids = self.pools.items.ids[homes[order]]
        first, after = (np.searchsorted(self.sources.ids, ids, side) for side in ("left", "right"))
        wanted = np.arange(len(ids)) - np.searchsorted(ids, ids) + after - first < MAX_SOURCES
        noted = pairs.take(order[wanted])
        new = Sources(ids[wanted], self._number_images(noted), noted.places)
        self.sources = Sources(
            *(
                np.insert(a, after[wanted], b, axis=0)
                for a, b in zip(self.sources, new, strict=True)
            )
        )

    def _note_sample(self, pairs: Pairs, homes: Indices, cases: Bits) -> None:
        sample = joined(self.sample, Sample(self.pools.items.ids[homes], lots(pairs), cases))
        order = np.argsort(sample.lots, kind="stable")
        unrelated = (self.groups.pool[self.positions(sample.ids)] == UNRELATED)[order]
        room = np.where(
            unrelated,
            np.cumsum(unrelated) <= SAMPLE_UNRELATED,
            np.cumsum(~unrelated) <= SAMPLE_RELATED,
        )
        self.sample = rows_of(sample, order[room])


def flat_scores(facts: Sequence[PairFact]) -> NDArray[np.float64]:
    """What SME gives each fact when it is matched, with the trickle-down to its entities."""
    return np.array([0.0005 * (1 + 8 * len(fact.arguments)) for fact in facts])


def rows_of(table: Columns, chosen: NDArray[Any] | slice) -> Columns:
    return type(table)(*(column[chosen] for column in table))


def joined(first: Columns, second: Columns) -> Columns:
    return type(first)(*map(np.concatenate, zip(first, second, strict=True)))


def _tally(groups: Indices, counts: Indices) -> Triples:
    distinct, which = np.unique(groups, return_inverse=True)
    return Triples(distinct, np.bincount(which, counts).astype(np.int64))
