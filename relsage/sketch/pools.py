"""The SAGE pools of one level: one for each label."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from relsage.analogy.aligned import AlignedPools, Bits, Indices, unpack
from relsage.compiled import in_slices
from relsage.sketch.calibration import pool_weight, usual_rivalry
from relsage.sketch.encoding import Readings, facts_of
from relsage.sketch.settings import Level, SketchSettings
from relsage.sketch.shelf import (
    WORDS,
    Found,
    Probes,
    Shelf,
    challenge,
    new_shelf,
    search,
    weigh,
    weight_of,
)
from relsage.storage import Arrays

MAX_SOURCES = 3
NO_SOURCE = -1
BATCH = 20_000  # parts merged in one call, which sets room aside for as many generalizations


class Changes(NamedTuple):
    items: Indices  # made or merged into
    old_rivals: int  # how many rivals there were before


class LevelPools:
    """Raw counts, and the weights that are worked out from them.

    The parts of each label's first example are also kept as they were, to be the *rivals* of
    other labels' items. They never change, so an example costs only its own comparisons.
    """

    def __init__(self, level: Level, settings: SketchSettings) -> None:
        self.facts = facts_of(level)
        self.sage = AlignedPools(
            np.ones(len(self.facts)), threshold=settings.threshold, cutoff=settings.cutoff
        )
        self._settings = settings
        self._sides = 2 if settings.mirror and level.parts != "tree" else 1
        self._rivals = np.zeros((0, self._sides, WORDS), np.uint64)
        self._rival_labels = np.zeros(0, np.int64)
        self._sources = np.zeros((0, MAX_SOURCES), np.int32)  # [item, its first examples]
        self._shelves: dict[int, Shelf] = {}

    def merge(self, examples: Sequence[Bits], labels: Sequence[int], first_number: int) -> Changes:
        """Add examples, each [part, reading, word]; `refit` must follow.

        A label's first example must have been read in a mirror too.
        """
        counts = [len(example) for example in examples]
        cases = np.concatenate([example[:, 0] for example in examples])
        groups = np.repeat(labels, counts)
        homes = np.concatenate(
            [
                self.sage.add(cases[start : start + BATCH], groups[start : start + BATCH])
                for start in range(0, len(cases), BATCH)
            ]
        )
        self._note_sources(homes, first_number + np.arange(len(examples)).repeat(counts))
        old_rivals = len(self._rivals)
        for label, first in zip(*np.unique(labels, return_index=True), strict=True):
            if label not in self._shelves:
                self._rivals = np.concatenate([self._rivals, examples[first][:, : self._sides]])
                self._rival_labels = np.append(self._rival_labels, [label] * counts[first])
        return Changes(np.unique(homes), old_rivals)

    def refit(self, changes: Changes, totals: Sequence[int]) -> None:
        """Bring the weights up to date, given each label's number of examples.

        Changed items meet the old rivals, then all items meet the new ones.
        """
        changed, old_rivals = changes
        changed = changed[np.argsort(self.sage.items.groups[changed], kind="stable")]
        labels, starts = np.unique(self.sage.items.groups[changed], return_index=True)
        touched = list(zip(labels.tolist(), np.split(changed, starts[1:]), strict=False))

        def reshelve(part: slice) -> None:
            for label, items in touched[part]:
                self._shelves[label] = self._reshelved(label, items, old_rivals)
                self._weigh(label, totals)

        def meet_new_rivals(part: slice) -> None:
            for label in range(part.start, part.stop):
                challenge(self._shelves[label], newcomers, owners, label)
                self._weigh(label, totals)

        in_slices(reshelve, len(touched), size=8)
        if old_rivals < len(self._rivals):
            newcomers, owners = self._rivals[old_rivals:], self._rival_labels[old_rivals:]
            in_slices(meet_new_rivals, len(self._shelves), size=64)

    def regroup(self, labels: Indices, examples: Indices, totals: Sequence[int]) -> None:
        """Give each label and each example its new number. Those numbered -1 are forgotten."""
        kept, rivals = labels[self.sage.items.groups] >= 0, labels[self._rival_labels] >= 0
        sources = self._sources[: len(self.sage)][kept]
        self._sources = np.where(sources == NO_SOURCE, sources, examples[sources]).astype(np.int32)
        self._rivals, self._rival_labels = self._rivals[rivals], labels[self._rival_labels[rivals]]
        self.sage.keep(kept)
        self.sage.items.groups[:] = labels[self.sage.items.groups]
        self._shelves = {}
        self.refit(Changes(np.arange(len(self.sage)), len(self._rivals)), totals)

    def retrieve(
        self, drawings: Sequence[Bits], readings: Readings, wanted: NDArray[np.bool_]
    ) -> Found:
        """MAC/FAC for all the drawings' parts, in the pools that they want, [label, drawing]."""
        probes = Probes(
            np.concatenate(drawings),
            np.arange(len(drawings)).repeat([len(parts) for parts in drawings]),
            np.array([reading.mirrored for reading in readings], np.int64),
            np.array([reading.weight for reading in readings]),
        )
        shape = (len(wanted), len(probes.cases))
        found = Found(*np.zeros((2, *shape)), *np.zeros((2, *shape), np.int64))
        for label in np.flatnonzero(wanted.any(axis=1)).tolist():
            search(self._shelves[label], label, probes, wanted, found)
        return found

    def items_of(self, label: int) -> Indices:
        return self._shelves[label].items

    def stated(self, item: int) -> list[int]:
        """An item's facts at or above the cutoff."""
        return np.flatnonzero(unpack(self.sage.items.visible[[item]], len(self.facts))).tolist()

    def weight(self, item: int, *, mirrored: bool = False) -> float:
        shelf = self._shelves[int(self.sage.items.groups[item])]
        return weight_of(shelf, item, int(mirrored))

    def sources(self, item: int) -> list[int]:
        """The first few examples that went into an item."""
        return sorted(set(self._sources[item].tolist()) - {NO_SOURCE})

    def to_arrays(self, name: str) -> dict[str, NDArray[Any]]:
        return self.sage.to_arrays(name) | {
            f"{name}/sources": self._sources[: len(self.sage)],
            f"{name}/rivals": self._rivals,
            f"{name}/rival_labels": self._rival_labels,
        }

    def restore(self, arrays: Arrays, name: str, totals: Sequence[int]) -> None:
        """Take what `to_arrays` wrote. Raises ValueError if it does not fit together."""
        self.sage.restore(arrays, name)
        self._sources = arrays[f"{name}/sources"].astype(np.int32)
        self._rivals = np.ascontiguousarray(arrays[f"{name}/rivals"], np.uint64)
        self._rival_labels = np.ascontiguousarray(arrays[f"{name}/rival_labels"], np.int64)
        if not (
            self._sources.shape == (len(self.sage), MAX_SOURCES)
            and ((self._sources >= NO_SOURCE) & (self._sources < sum(totals))).all()
            and self._rivals.shape[1:] == (self._sides, WORDS)
            and self._rival_labels.shape == self._rivals.shape[:1]
            and np.array_equal(np.unique(self.sage.items.groups), np.arange(len(totals)))
        ):
            raise ValueError(f"the sources and labels of {name} do not fit its pools")
        self.refit(Changes(np.arange(len(self.sage)), len(self._rivals)), totals)

    def _note_sources(self, homes: Indices, examples: Indices) -> None:
        if len(self._sources) < len(self.sage):
            room = len(self.sage) * 3 // 2 - len(self._sources)
            self._sources = np.pad(self._sources, ((0, room), (0, 0)), constant_values=NO_SOURCE)
        order = np.argsort(homes, kind="stable")
        homes, examples = homes[order], examples[order]
        places = np.arange(len(homes)) - homes.searchsorted(homes)
        places += (self._sources[homes] != NO_SOURCE).sum(axis=1)
        fits = places < MAX_SOURCES
        self._sources[homes[fits], places[fits]] = examples[fits]

    def _reshelved(self, label: int, changed: Indices, rivals: int) -> Shelf:
        visible = self.sage.items.visible
        fresh = new_shelf(changed, visible[changed])
        challenge(fresh, self._rivals[:rivals], self._rival_labels[:rivals], label)
        shelf = fresh
        if old := self._shelves.get(label):
            items = np.union1d(old.items, changed)
            shelf = new_shelf(items, visible[items])
            shelf.rivalry[:, : len(old.items)] = old.rivalry
            shelf.rivalry[:, items.searchsorted(changed)] = fresh.rivalry
        return shelf

    def _weigh(self, label: int, totals: Sequence[int]) -> None:
        """An item tells less the closer other labels come to it. An average one is at par."""
        par, telling = pool_weight(totals[label], self._settings), self._settings.telling
        base = par * (1 + telling * usual_rivalry(len(totals)))
        weigh(self._shelves[label], base, par * telling)
