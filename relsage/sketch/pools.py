"""The SAGE pools of one level: one for each label."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from relsage.analogy.aligned.bits import Bits, unpack
from relsage.analogy.aligned.nearest import Index, Probes
from relsage.analogy.aligned.pools import NO_SOURCE, AlignedPools
from relsage.arrays import Doubles, Flags, Indices, joined, rows_of, within
from relsage.compiled import in_slices
from relsage.errors import check_stored
from relsage.qualitative.sketches.facts import Fact
from relsage.sketch.calibration import pool_weight, usual_confusability
from relsage.sketch.encoding import facts_of, readings_of, word_count
from relsage.sketch.settings import Level, SketchSettings
from relsage.storage.archive import Arrays


class FirstParts(NamedTuple):
    """The parts of each label's first example, with which other labels' items are compared.

    They never change, so a further example costs only its own comparisons.
    """

    cases: Bits  # [part, side, word]; side 1 is the part in a mirror
    labels: Indices


class Found(NamedTuple):
    """What drawings' parts retrieved. It is 0 for pools that were not searched."""

    evidence: Doubles  # [label, drawing]: the mean over its parts
    similarity: Doubles  # the same without weights
    items: Indices  # [label, part]
    readings: Indices
    starts: Indices  # drawing d has the parts from starts[d] to starts[d + 1]


class LevelPools(NamedTuple):
    """Raw counts, and the weights that follow from them. A change gives new LevelPools.

    `totals`, wherever it is asked for, is each label's number of examples after the change.
    """

    settings: SketchSettings
    level: Level
    facts: tuple[Fact, ...]
    blank: AlignedPools  # what a new label starts from
    first_parts: FirstParts
    pools: tuple[AlignedPools, ...] = ()  # by label
    indexes: tuple[Index, ...] = ()
    next_id: int = 0

    @classmethod
    def empty(cls, level: Level, settings: SketchSettings) -> "LevelPools":
        facts, sides = facts_of(level), 2 if settings.mirror and level.parts != "tree" else 1
        threshold = settings.threshold if level.threshold is None else level.threshold
        blank = AlignedPools(np.ones(len(facts)), threshold=threshold, cutoff=settings.cutoff)
        none = FirstParts(np.zeros((0, sides, word_count(level)), np.uint64), np.zeros(0, np.int64))
        return cls(settings, level, facts, blank, none)

    def with_examples(
        self, examples: Sequence[Bits], labels: Indices, first_number: int, totals: Sequence[int]
    ) -> "LevelPools":
        """Each example is [part, reading, word]. A label's first must be read in a mirror too."""
        counts = [len(example) for example in examples]
        cases = np.concatenate([example[:, 0] for example in examples])
        sources = first_number + np.arange(len(examples)).repeat(counts)
        touched, first_examples = np.unique(labels, return_index=True)
        pools = [*self.pools, *[self.blank] * (len(totals) - len(self.pools))]
        parts_by_label = _members(labels.repeat(counts), len(totals))
        changed, founders = {}, {}  # by label: items merged into or made; the parts that made one
        for label in touched.tolist():
            parts, before = parts_by_label[label], len(pools[label])
            pools[label] = pools[label].take()
            homes = pools[label].add(cases[parts], np.full(len(parts), label), sources[parts])
            changed[label], firsts = np.unique(homes, return_index=True)
            founders[label] = parts[firsts[changed[label] >= before]]
        in_order = np.sort(np.concatenate(list(founders.values())))
        for label, parts in founders.items():
            old_ids = pools[label].items.ids[: len(pools[label]) - len(parts)]
            new_ids = self.next_id + in_order.searchsorted(parts)
            pools[label] = pools[label].take(ids=np.concatenate([old_ids, new_ids]))
        sides = self.first_parts.cases.shape[1]
        newcomers = [
            FirstParts(examples[first][:, :sides], np.full(counts[first], label))
            for label, first in zip(touched, first_examples, strict=True)
            if label >= len(self.pools)
        ]
        grown = self._replace(
            first_parts=joined([self.first_parts, *newcomers]),
            pools=tuple(pools),
            next_id=self.next_id + len(in_order),
        )
        return grown._indexed(totals, changed, len(self.first_parts.labels))

    def renumbered(self, labels: Indices, examples: Indices, totals: Sequence[int]) -> "LevelPools":
        """Give each label and each example its new number. Those numbered -1 are forgotten."""
        whole = self._whole()
        groups, sources = labels[whole.items.groups], whole.items.sources
        sources = np.where(sources == NO_SOURCE, NO_SOURCE, examples[sources])
        firsts = self.first_parts._replace(labels=labels[self.first_parts.labels])
        kept = whole.take(groups >= 0, groups=groups, sources=sources)
        return self._split(kept, rows_of(firsts, firsts.labels >= 0), totals)

    def retrieve(self, drawings: Sequence[Bits], wanted: Flags, *, mirror: bool) -> Found:
        """The best items in the pools that are `wanted`, [label, drawing]."""
        probes = self._probes(drawings)
        if not mirror:
            probes.readings[probes.readings[:, 1] == 1, 0] = 0
        means = np.zeros((*wanted.shape, 2))
        best = np.zeros((len(wanted), len(probes.parts), 2), np.int64)
        for label in np.flatnonzero(wanted.any(axis=1)).tolist():
            self.indexes[label].search(probes, wanted[label], means[label], best[label])
        return Found(means[..., 0], means[..., 1], best[..., 0], best[..., 1], probes.starts)

    def like_first(self, drawings: Sequence[Bits], label: int) -> Doubles:
        """The similarity that each drawing would find if the label had only its first example."""
        first = self.first_parts.cases[self.first_parts.labels == label, 0]
        probes, means = self._probes(drawings), np.zeros((len(drawings), 2))
        wanted, best = np.ones(len(drawings), np.bool_), np.zeros((len(probes.parts), 2), np.int64)
        Index.of(first).weighted(1, 0).search(probes, wanted, means, best)
        return means[:, 1]

    def _probes(self, drawings: Sequence[Bits]) -> Probes:
        readings = readings_of(self.level, self.settings)
        return Probes.of(drawings, np.array([(each.weight, each.mirrored) for each in readings]))

    def stated(self, label: int, item: int) -> list[int]:
        """An item's facts at or above the cutoff."""
        visible = self.pools[label].items.visible[[item]]
        return np.flatnonzero(unpack(visible, len(self.facts))).tolist()

    def to_arrays(self, name: str) -> dict[str, NDArray[Any]]:
        whole = self._whole()
        return whole.to_arrays(name) | {
            f"{name}/sources": whole.items.sources.astype(np.int32),
            f"{name}/rivals": self.first_parts.cases,
            f"{name}/rival_labels": self.first_parts.labels,
        }

    def restored(self, arrays: Arrays, name: str, totals: Sequence[int]) -> "LevelPools":
        whole = self.blank.restored(arrays, name, arrays[f"{name}/sources"].astype(np.int64))
        cases = np.ascontiguousarray(arrays[f"{name}/rivals"], np.uint64)
        labels = np.ascontiguousarray(arrays[f"{name}/rival_labels"], np.int64)
        check_stored(within(whole.items.sources, NO_SOURCE, sum(totals)), "sources")
        check_stored(np.array_equal(np.unique(whole.items.groups), range(len(totals))), "labels")
        check_stored(cases.shape[1:] == self.first_parts.cases.shape[1:], "first examples")
        check_stored(labels.shape == cases.shape[:1], "labels of first examples")
        check_stored(np.array_equal(np.unique(labels), range(len(totals))), "first examples")
        return self._split(whole, FirstParts(cases, labels), totals)

    def _whole(self) -> AlignedPools:
        whole = AlignedPools.join([self.blank, *self.pools])
        whole.next_id = self.next_id
        return whole

    def _split(
        self, whole: AlignedPools, firsts: FirstParts, totals: Sequence[int]
    ) -> "LevelPools":
        pools = tuple(map(whole.take, _members(whole.items.groups, len(totals))))
        split = self._replace(first_parts=firsts, pools=pools, indexes=(), next_id=whole.next_id)
        everything = {label: np.arange(len(pool)) for label, pool in enumerate(pools)}
        return split._indexed(totals, everything, len(firsts.labels))

    def _indexed(
        self, totals: Sequence[int], changed: dict[int, Indices], met: int
    ) -> "LevelPools":
        """With indexes that are up to date. Unchanged items have `met` so many first parts."""
        telling, rivals = self.settings.telling, self.settings.rivals
        is_rival = (self.first_parts.labels < rivals) & (telling > 0)
        is_newer = np.arange(len(is_rival)) >= met
        earlier, newer = (rows_of(self.first_parts, is_rival & w) for w in (~is_newer, is_newer))
        usual = usual_confusability(min(len(totals), rivals))

        def index_of(label: int) -> Index:
            if label in changed:
                index = self._refreshed(label, changed[label], earlier)
            elif len(newer.labels):
                index = self.indexes[label]
            else:
                return self.indexes[label]
            # An item tells less the closer other labels come to it. An average one is at par.
            par = pool_weight(totals[label], self.settings)
            compared = index.compared(newer.cases[newer.labels != label])
            return compared.weighted(par * (1 + telling * usual), par * telling)

        labels = range(len(self.pools))
        size = 8 if len(changed) > 8 else len(labels) + 1  # threads pay only for much work
        parts = in_slices(lambda part: list(map(index_of, labels[part])), len(labels), size=size)
        return self._replace(indexes=tuple(index for part in parts for index in part))

    def _refreshed(self, label: int, changed: Indices, others: FirstParts) -> Index:
        visible = self.pools[label].items.visible
        index = Index.of(visible)
        of_changed = Index.of(visible[changed]).compared(others.cases[others.labels != label])
        if label < len(self.indexes):
            known = self.indexes[label].confusability
            index.confusability[:, : known.shape[1]] = known
        index.confusability[:, changed] = of_changed.confusability[:, : len(changed)]
        return index


def _members(labels: Indices, count: int) -> list[Indices]:
    """For each label, the positions that have it, in order."""
    ends = np.bincount(labels, minlength=count).cumsum()
    return np.split(np.argsort(labels, kind="stable"), ends)[:count]
