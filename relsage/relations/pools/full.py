"""What a model has seen of shapes: the full pools, and raw records beside them."""

from typing import Any

import msgspec
import numpy as np

from relsage.analogy import Pools, RetrievalSettings, SageSettings
from relsage.analogy.aligned.bits import Bits
from relsage.analogy.aligned.pools import MAX_SOURCES
from relsage.arrays import Indices
from relsage.errors import check_stored
from relsage.qualitative.pair_definitions import ROLES
from relsage.relations.cases.examples import sample_keys
from relsage.relations.cases.full import full_cases, signature
from relsage.relations.cases.pairs import Pairs
from relsage.relations.settings import RelationSettings
from relsage.storage.archive import Arrays

SAMPLE = 300
_PREFIX = "full/"


class Example(msgspec.Struct, frozen=True, array_like=True):
    """One of the examples on which the weight of shapes is fitted."""

    key: int
    words: list[str]
    rough_item: int
    rough_case: list[int]
    full_item: int
    full_case: list[tuple[str, ...]]


class Lesson(msgspec.Struct, frozen=True, array_like=True):
    full_item: int
    signature: int | None


class Records(msgspec.Struct):
    # Full pool n is named str(n), and holds the learned or the taught examples of a rough pool.
    owners: list[tuple[int, bool]] = []
    sample: list[Example] = []
    lessons: dict[int, Lesson] = {}  # by the id of the taught rough item


class FullPools:
    def __init__(self, settings: RelationSettings) -> None:
        self._settings, self.records = settings, Records()
        self.pools = Pools(
            SageSettings(
                threshold=settings.full_threshold,
                cutoff=settings.full_cutoff,
                anchors=ROLES,
                max_sources=MAX_SOURCES,
                retrieval=RetrievalSettings(top=settings.reminded, band=1),
            )
        )

    @property
    def owners(self) -> Indices:
        """The rough pool of each full pool, or -1 if that has no item left."""
        held = [len(self.pools.ids(name)) > 0 for name in self.pools.names]
        return np.where(held, [pool for pool, _ in self.records.owners], -1).astype(np.int64)

    def add(
        self,
        pairs: Pairs,
        pools: Indices,
        sources: Indices,
        rough: tuple[Indices, Bits],
        taught: bool,
    ) -> None:
        """`rough` holds each example's rough item id and case."""
        (rough_items, rough_cases), owners = rough, self.records.owners
        wanted = [(pool, taught) for pool in pools.tolist()]
        owners += [owner for owner in dict.fromkeys(wanted) if owner not in owners]
        names = {owner: str(number) for number, owner in enumerate(owners)}
        cases = full_cases(pairs, pairs.words, self._settings)
        homes = self.pools.learn(
            cases, [names[each] for each in wanted], sources=sources, merge=not taught
        )
        if taught:
            for n, (item, home) in enumerate(
                zip(rough_items.tolist(), homes.tolist(), strict=True)
            ):
                self.records.lessons[item] = Lesson(home, signature(pairs, n))
            return
        keys = sample_keys(pairs)
        fresh = [
            Example(
                int(keys[n]),
                [pairs.words[label] for label in pairs.things.labels[pairs.ends[n]]],
                int(rough_items[n]),
                rough_cases[n].tolist(),
                int(homes[n]),
                [tuple(map(str, fact)) for fact in cases[n].facts],
            )
            for n in np.argsort(keys, kind="stable")[:SAMPLE].tolist()
        ]
        self.records.sample = sorted(self.records.sample + fresh, key=lambda e: e.key)[:SAMPLE]

    def keep(self, rough_items: Indices) -> None:
        """Forget the lessons and sampled examples of all other rough items."""
        kept, records = set(rough_items.tolist()), self.records
        for item in records.lessons.keys() - kept:
            self.pools.remove(records.lessons.pop(item).full_item)
        records.sample = [example for example in records.sample if example.rough_item in kept]

    def renumber_pools(self, numbers: Indices) -> None:
        for name, (pool, taught) in zip(self.pools.names, self.records.owners, strict=True):
            moved = -1 if pool < 0 else int(numbers[pool])
            self.records.owners[int(name)] = moved, taught
            for item in self.pools.ids(name) if moved < 0 else ():
                self.pools.remove(item)

    def flatten(self) -> tuple[Any, dict[str, Any]]:
        pools, arrays = self.pools.to_state(_PREFIX)
        return {"pools": pools, "records": self.records}, arrays

    def restore(self, content: Any, arrays: Arrays) -> None:
        self.pools = Pools.from_state(content["pools"], arrays, _PREFIX)
        self.records = msgspec.convert(content["records"], Records, str_keys=True)
        check_stored(self.pools.names == tuple(map(str, range(len(self.records.owners)))), "owners")
