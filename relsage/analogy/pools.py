"""SAGE's pools: one for each concept, searched together or apart."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from relsage import storage
from relsage.analogy import packing
from relsage.analogy.batch import CaseBatch, extract
from relsage.analogy.core.layout import Array, Rules
from relsage.analogy.core.mac import FOUND, index_items
from relsage.analogy.core.running import run, run_matching
from relsage.analogy.core.sage import Lesson, absorb
from relsage.analogy.core.store import empty_store, with_room
from relsage.analogy.item import Item
from relsage.analogy.retrieval import Retrieved, retrieve
from relsage.analogy.settings import (
    LocalScores,
    RetrievalSettings,
    SageSettings,
    check_functors,
    normalization_number,
)
from relsage.analogy.sexpr import brief
from relsage.analogy.sme import Cases, number_anchors
from relsage.analogy.vocabulary import Declared, agreed
from relsage.errors import InputError

KIND = "pools"


class _Content(msgspec.Struct):
    settings: SageSettings
    pools: list[str]
    functors: list[str]
    entities: list[str]
    examples: int
    declared: Declared


class Pools:
    """Generalizations and outliers. An item's id is its place in order of creation, for good.

    Any number of threads may retrieve at once, but not while one adds or removes.
    """

    def __init__(self, settings: SageSettings | None = None) -> None:
        self.settings = settings or SageSettings()
        self.examples = 0  # how many have been added
        self._pools: dict[str, int] = {}
        self._functors: dict[str, int] = {}
        self._declared: Declared = {}
        self._entities = number_anchors(self.settings.anchors)
        self._tables: list[list[str]] = [[], [], []]
        self._store = with_room(empty_store(self.settings.max_sources), 0)
        self._origin: storage.Origin | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self._pools)

    @property
    def counts(self) -> Array:
        """By id, how many examples each item holds; 0 for one that was removed."""
        return self._column("count").copy()

    @property
    def weights(self) -> Array:
        """By id. Write to it to change a weight, but fetch it anew after adding."""
        return self._column("weight")

    def _column(self, field: str) -> Array:
        return self._store.entries[field][: self._store.totals["items"][0]]

    def add(
        self,
        cases: Cases,
        pool: str | Sequence[str],
        *,
        sources: ArrayLike | None = None,
        merge: bool = True,
    ) -> Array:
        """Learn examples in order, into one pool or each into its own. Returns their items' ids.

        `sources` are whole numbers by which to remember the examples: by default 0, 1, 2, ...
        With `merge=False` each becomes an outlier.
        """
        batch = CaseBatch.of(cases)
        pools = [pool] * len(batch) if isinstance(pool, str) else list(pool)
        default = np.arange(self.examples, self.examples + len(batch))
        origins = default if sources is None else np.asarray(sources)
        if origins.size and origins.dtype.kind not in "iu":
            raise InputError(
                f"sources are whole numbers, such as places in a list of names: {brief(sources)}"
            )
        if len(pools) != len(batch) or origins.shape != default.shape:
            raise InputError(f"{len(batch)} cases need as many pools and sources")
        if strays := [name for name in set(pools) if not isinstance(name, str)]:
            raise InputError(f"a pool's name is text, not {brief(strays[0])}")
        check_functors(len(self._functors) + sum(f not in self._functors for f in batch.functors))
        self._declared = self._agreed(batch)
        numbers = [self._pools.setdefault(str(name), len(self._pools)) for name in pools]
        retrieval = self.settings.retrieval
        lesson = Lesson(
            batch.numbered(self._functors, self._entities),
            np.array(numbers, np.int64),
            origins.astype(np.int64),
            bool(merge),
            float(self.settings.threshold),
            float(self.settings.cutoff),
            float(retrieval.band),
            normalization_number(retrieval.normalization),
            np.zeros(retrieval.top, FOUND),
            np.zeros(len(self._pools), bool),
        )
        return self._learn(lesson)

    def _agreed(self, batch: CaseBatch) -> Declared:
        return agreed((self._functors, self._declared), (batch.functors, batch.declared))

    def _learn(self, lesson: Lesson) -> Array:
        """If an example is past a limit, those before it stay learned."""
        rules, items = self._rules(self._functors), np.full(len(lesson.pools), -1)
        self._store.totals["functors"] = len(self._functors)
        done = 0
        try:
            while True:
                self._store = with_room(self._store, len(self._pools))
                space = run_matching(absorb, rules, self._store, lesson, items, start=done)
                if (done := int(space.done[0])) == len(items):
                    return items
        except InputError as error:
            raise type(error)(f"case {np.count_nonzero(items >= 0)}: {error}") from None
        finally:
            self.examples += int(np.count_nonzero(items >= 0))

    def _rules(self, functors: dict[str, int], local_scores: LocalScores | None = None) -> Rules:
        rules = self.settings.matching.rules(functors, local_scores)
        return rules._replace(anchors=len(set(self.settings.anchors)))

    def retrieve(
        self,
        probes: Cases,
        pools: str | Iterable[str] | Array | None = None,
        *,
        local_scores: LocalScores | None = None,
        retrieval: RetrievalSettings | None = None,
        threads: int | None = None,
    ) -> Retrieved:
        """MAC/FAC over all pools, over those named, or by a (probes, pools) array of booleans."""
        batch, functors = CaseBatch.of(probes), dict(self._functors)
        self._agreed(batch)
        stack = batch.numbered(functors, number_anchors(self.settings.anchors))
        chosen, rules = self._choose(pools, len(batch)), self._rules(functors, local_scores)
        return retrieve(
            self._store, stack, chosen, rules, retrieval or self.settings.retrieval, threads
        )

    def classify(self, probes: Cases) -> list[str | None]:
        """The pool of the item most like each probe; None where nothing is like it at all."""
        names = [*self._pools, None]
        return [names[pool] for pool in self.retrieve(probes).pools[:, 0].tolist()]

    def _choose(self, pools: str | Iterable[str] | Array | None, probes: int) -> Array:
        if isinstance(pools, np.ndarray) and pools.dtype == bool:
            if pools.shape != (probes, len(self._pools)):
                raise InputError(
                    f"expected a choice of {len(self._pools)} pools for {probes} probes"
                )
            return np.array(pools, order="C")
        chosen = np.full((1, len(self._pools)), pools is None)
        for name in [] if pools is None else [pools] if isinstance(pools, str) else pools:
            chosen[0, self._number(name)] = True
        return chosen

    def _number(self, pool: str) -> int:
        if pool not in self._pools:
            raise InputError(f"there is no pool called {brief(pool)}")
        return self._pools[pool]

    def ids(self, pool: str | None = None) -> Array:
        """Of the items of one pool, or of all."""
        wanted = True if pool is None else self._column("pool") == self._number(pool)
        return np.flatnonzero((self._column("count") > 0) & wanted)

    def remove(self, item: int) -> None:
        entry = self._entry(item)
        entry["count"] = self._store.vectors.scales[entry["column"]] = 0
        self._store.stack.spans[item] = self._store.sources[item] = 0

    def _entry(self, item: int) -> Any:
        if not (0 <= item < self._store.totals["items"][0] and self._store.entries["count"][item]):
            raise InputError(f"there is no item {item}")
        return self._store.entries[item]

    def __getitem__(self, item: int) -> Item:
        pool, count, weight, *_ = self._entry(item).tolist()
        numbered = self._pools, self._functors, self._entities
        if list(map(len, self._tables)) != list(map(len, numbered)):
            self._tables = list(map(list, numbered))
        pools, functors, entities = self._tables
        sources = tuple(self._store.sources[item, :count].tolist())
        case = extract(self._store.stack, item, functors, entities, self._declared)
        return Item(int(item), pools[pool], count, weight, sources, case)

    def __iter__(self) -> Iterator[Item]:
        return map(self.__getitem__, self.ids())

    def __len__(self) -> int:
        return int(np.count_nonzero(self._column("count")))

    def __repr__(self) -> str:
        return (
            f"<{len(self._pools)} pools with {len(self):,} items from {self.examples:,} examples>"
        )

    def to_state(self, prefix: str = "") -> tuple[Any, dict[str, Array]]:
        """JSON-able content, and arrays whose names start with `prefix`, to embed in an archive."""
        tables = list(self._pools), list(self._functors), list(self._entities)
        content = _Content(self.settings, *tables, self.examples, self._declared)
        arrays = {prefix + name: array for name, array in packing.pack(self._store).items()}
        return msgspec.to_builtins(content), arrays

    @classmethod
    def from_state(cls, content: Any, arrays: storage.Arrays, prefix: str = "") -> "Pools":
        """Raises what `storage.load_archive` reports as damage, if the state is unsound."""
        saved = msgspec.convert(content, _Content)
        pools = cls(saved.settings)
        pools.examples, pools._declared = saved.examples, saved.declared
        tables = pools._pools, pools._functors, pools._entities
        for table, names in zip(tables, (saved.pools, saved.functors, saved.entities), strict=True):
            table.update({name: number for number, name in enumerate(names)})
            if list(table) != names:
                raise ValueError("the pools hold an impossible table of names")
        rules = pools._rules(pools._functors)
        own = {
            name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)
        }
        sizes = len(saved.functors), len(saved.entities), len(saved.pools)
        pools._store = packing.unpack(own, *sizes, saved.settings.max_sources)
        run(index_items, rules, pools._store)
        return pools

    def save(self, path: str | Path, *, force: bool = False) -> None:
        """Replacing a file takes `force`, unless these pools came from it or last went to it."""
        self._origin = storage.save_archive(
            path, KIND, *self.to_state(), origin=self._origin, force=force
        )

    @classmethod
    def load(cls, path: str | Path) -> "Pools":
        pools, origin = storage.load_archive(path, KIND, cls.from_state)
        pools._origin = origin
        return pools
