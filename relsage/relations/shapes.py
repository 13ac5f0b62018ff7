"""What a model has seen of shapes: the full pools, and raw records beside them."""

from typing import Any

import msgspec
import numpy as np

from relsage.analogy import CaseBatch, Pools, RetrievalSettings, SageSettings
from relsage.analogy.aligned import Bits, Indices
from relsage.qualitative.pair_facts import ROLES
from relsage.relations.full_cases import full_cases, signature
from relsage.relations.pairs import Pairs, lots
from relsage.relations.settings import RelationSettings
from relsage.storage import Arrays

SAMPLE = 300
_PREFIX = "full/"
_PLACES = 1 << 16  # a source is one number: the image, then the two positions in this base


class Example(msgspec.Struct, frozen=True, array_like=True):
    """One of the examples on which the weight of shapes is fitted."""

    lot: int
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


class Shapes:
    def __init__(self, settings: RelationSettings) -> None:
        self.further = "graded" in settings.facts
        self.records = Records()
        self.pools = Pools(
            SageSettings(
                threshold=settings.full_threshold,
                cutoff=settings.full_cutoff,
                anchors=ROLES,
                max_sources=3,
                retrieval=RetrievalSettings(top=settings.reminded, band=1),
            )
        )

    @property
    def owners(self) -> Indices:
        """The rough pool of each full pool, or -1 if that has no item left."""
        held = [len(self.pools.ids(name)) > 0 for name in self.pools.names]
        return np.where(held, [pool for pool, _ in self.records.owners], -1).astype(np.int64)

    def learn(
        self, pairs: Pairs, pools: Indices, images: Indices, rough: tuple[Indices, Bits]
    ) -> None:
        """`rough` holds each example's rough item id and case."""
        cases, homes = self._add(pairs, pools, images, taught=False)
        drawn = lots(pairs)
        fresh = [
            Example(
                int(drawn[n]),
                [pairs.words[label] for label in pairs.things.labels[pairs.ends[n]]],
                int(rough[0][n]),
                rough[1][n].tolist(),
                int(homes[n]),
                [tuple(map(str, fact)) for fact in cases[n].facts],
            )
            for n in np.argsort(drawn, kind="stable")[:SAMPLE].tolist()
        ]
        self.records.sample = sorted(self.records.sample + fresh, key=lambda e: e.lot)[:SAMPLE]

    def teach(self, pairs: Pairs, pools: Indices, images: Indices, rough_items: Indices) -> None:
        homes = self._add(pairs, pools, images, taught=True)[1]
        for n, (rough, full) in enumerate(zip(rough_items.tolist(), homes.tolist(), strict=True)):
            self.records.lessons[rough] = Lesson(full, signature(pairs, n))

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

    def flatten(self) -> tuple[Any, Arrays]:
        pools, arrays = self.pools.to_state(_PREFIX)
        return {"pools": pools, "records": self.records}, arrays

    def restore(self, content: Any, arrays: Arrays) -> None:
        self.pools = Pools.from_state(content["pools"], arrays, _PREFIX)
        self.records = msgspec.convert(content["records"], Records, str_keys=True)
        if self.pools.names != tuple(map(str, range(len(self.records.owners)))):
            raise ValueError("its full pools have no owners")

    def _add(
        self, pairs: Pairs, pools: Indices, images: Indices, *, taught: bool
    ) -> tuple[CaseBatch, Indices]:
        owners = self.records.owners
        owners += [
            (pool, taught) for pool in dict.fromkeys(pools.tolist()) if (pool, taught) not in owners
        ]
        names = {owner: str(number) for number, owner in enumerate(owners)}
        cases = full_cases(pairs, pairs.words, further=self.further)
        sources = (images * _PLACES + pairs.places[:, 0]) * _PLACES + pairs.places[:, 1]
        chosen = [names[pool, taught] for pool in pools.tolist()]
        return cases, self.pools.add(cases, chosen, sources=sources, merge=not taught)


def unpack_source(source: int) -> tuple[int, int, int]:
    """The image's number, and the two objects' positions."""
    return source // _PLACES**2, *divmod(source % _PLACES**2, _PLACES)
