"""SAGE's pools: one for each concept, searched together or apart."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from relsage.analogy import packing
from relsage.analogy.batch import CaseBatch, extract
from relsage.analogy.core.layout import Array, Rules, Stack
from relsage.analogy.core.mac import FOUND, index_items
from relsage.analogy.core.running import run, run_matching
from relsage.analogy.core.sage import Examples, absorb
from relsage.analogy.core.store import empty_store, with_room
from relsage.analogy.item import Item
from relsage.analogy.retrieval import Retrieved, best_pools, retrieve
from relsage.analogy.settings import (
    LocalScores,
    MatchSettings,
    RetrievalSettings,
    SageSettings,
    check_functors,
    normalization_number,
)
from relsage.analogy.sexpr import brief
from relsage.analogy.sme import Cases, number_anchors
from relsage.analogy.vocabulary import Declared, agreed
from relsage.errors import InputError, check_stored
from relsage.learner import Learner
from relsage.storage.archive import Arrays


class _Content(msgspec.Struct):
    settings: SageSettings
    pools: list[str]
    functors: list[str]
    entities: list[str]
    examples: int
    declared: Declared


class Pools(Learner):
    """Generalizations and outliers. An item's id is its place in order of creation, for good.

    They change in place, since a copy would cost far more than learning one example does.
    """

    KIND = "pools"

    def __init__(self, settings: SageSettings | None = None) -> None:
        super().__init__()
        self.settings = settings or SageSettings()
        self.examples = 0  # how many have been added
        self._pools: dict[str, int] = {}
        self._functors: dict[str, int] = {}
        self._declared: Declared = {}
        self._entities = number_anchors(self.settings.anchors)
        self._tables: list[list[str]] = [[], [], []]
        self._store = with_room(empty_store(self.settings.max_sources), 0)
        self._backup, self._changes = with_room(empty_store(1), 0), 0

    @property
    def names(self) -> tuple[str, ...]:
        with self._lock.reading():
            return tuple(self._pools)

    @property
    def counts(self) -> Array:
        """By id, how many examples each item holds; 0 for one that was removed."""
        with self._lock.reading():
            return self._column("count").copy()

    @property
    def weights(self) -> Array:
        """By id. Write to it to change a weight, but fetch it anew after adding."""
        return self._column("weight")

    def _column(self, field: str) -> Array:
        return self._store.entries[field][: self._store.totals["items"][0]]

    def learn(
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
        with self._changing() as old_items:
            return self._absorb(self._examples(batch, pool, sources, merge, old_items))

    add = learn

    def keep_whole(self, batches: list[CaseBatch], pool: str) -> Array:
        """Learn all as outliers, in one change. The list is emptied, to free memory on the way."""
        with self._changing() as old_items:
            while batches:
                self._absorb(self._examples(batches.pop(0), pool, None, False, old_items))
            return np.arange(old_items, self._store.totals["items"][0])

    @contextmanager
    def _changing(self) -> Iterator[int]:
        """Gives the number of items so far. If the block raises, all is put back as it was."""
        with self._lock.writing():
            tables = self._pools, self._functors, self._entities
            sizes, items = list(map(len, tables)), int(self._store.totals["items"][0])
            before = self.examples, self._declared
            self._backup.totals[0] = 0
            self._changes += 1
            try:
                yield items
            except BaseException:
                self.examples, self._declared = before
                for table, size in zip(tables, sizes, strict=True):
                    while len(table) > size:
                        table.popitem()
                self._store.totals["items"] = items
                packing.put_back(self._store, self._backup)
                self._adopt(packing.pack(self._store))  # works the content vectors out again
                raise

    def _examples(
        self,
        batch: CaseBatch,
        pool: str | Sequence[str],
        sources: ArrayLike | None,
        merge: bool,
        old_items: int,
    ) -> Examples:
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
        return Examples(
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
            self._changes,
            old_items,
            self._backup,
        )

    def _agreed(self, batch: CaseBatch) -> Declared:
        return agreed((self._functors, self._declared), (batch.functors, batch.declared))

    def _absorb(self, examples: Examples) -> Array:
        rules, items = self._rules(), np.full(len(examples.pools), -1)
        self._store.totals["functors"] = len(self._functors)
        if len(self._pools) > len(self._store.vectors.next_columns):
            self._store = with_room(self._store, len(self._pools))
        done = 0
        try:
            while True:
                space = run_matching(absorb, rules, self._store, examples, items, start=done)
                if (done := int(space.done[0])) == len(items):
                    self.examples += done
                    return items
                self._store = with_room(self._store, len(self._pools))
                self._backup = with_room(self._backup, 0)
                examples = examples._replace(backup=self._backup)
        except InputError as error:
            raise type(error)(f"case {np.count_nonzero(items >= 0)}: {error}") from None

    def _rules(self) -> Rules:
        rules = self.settings.matching.rules(self._functors)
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
        batch = CaseBatch.of(probes)
        with self._lock.reading():
            stack, rules = self._probing(batch, self.settings.matching, local_scores)
            chosen = self._choose(pools, len(batch))
            return retrieve(
                self._store, stack, chosen, rules, retrieval or self.settings.retrieval, threads
            )

    def classify(self, probes: Cases) -> list[str | None]:
        """The pool of the item most like each probe; None where nothing is like it at all.

        MAC sees no structure, so it only picks within each pool, and SME decides between them.
        A fact counts by its probability, unless the settings say how else.
        """
        settings, batch = self.settings, CaseBatch.of(probes)
        with self._lock.reading():
            names, matching = [*self._pools, None], settings.matching
            if not settings.from_each_pool:
                stack, rules = self._probing(batch, matching)
                every = self._choose(None, len(batch))
                best = retrieve(self._store, stack, every, rules, settings.retrieval, None).pools
                return [names[pool] for pool in best[:, 0].tolist()]
            if matching.probability == "off":
                matching = replace(matching, probability="product")
            each = replace(settings.retrieval, top=settings.from_each_pool, band=1)
            best = best_pools(self._store, len(self._pools), *self._probing(batch, matching), each)
        return [names[pool] for pool in best.tolist()]

    def _probing(
        self, probes: CaseBatch, matching: MatchSettings, local_scores: LocalScores | None = None
    ) -> tuple[Stack, Rules]:
        self._agreed(probes)
        functors, anchors = dict(self._functors), number_anchors(self.settings.anchors)
        count, stack = len(anchors), probes.numbered(functors, anchors)
        return stack, matching.rules(functors, local_scores)._replace(anchors=count)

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
        with self._lock.reading():
            wanted = True if pool is None else self._column("pool") == self._number(pool)
            return np.flatnonzero((self._column("count") > 0) & wanted)

    def remove(self, item: int) -> None:
        with self._lock.writing():
            entry = self._entry(item)
            entry["count"] = self._store.vectors.scales[entry["column"]] = 0
            self._store.stack.spans[item] = self._store.sources[item] = 0

    def _entry(self, item: int) -> Any:
        if not (0 <= item < self._store.totals["items"][0] and self._store.entries["count"][item]):
            raise InputError(f"there is no item {item}")
        return self._store.entries[item]

    def __getitem__(self, item: int) -> Item:
        with self._lock.reading():
            return self._item(item)

    def _item(self, item: int) -> Item:
        pool, count, weight, *_ = self._entry(item).tolist()
        numbered = self._pools, self._functors, self._entities
        if list(map(len, self._tables)) != list(map(len, numbered)):
            self._tables = list(map(list, numbered))
        pools, functors, entities = self._tables
        sources = tuple(self._store.sources[item, :count].tolist())
        case = extract(self._store.stack, item, functors, entities, self._declared)
        return Item(int(item), pools[pool], count, weight, sources, case)

    def __iter__(self) -> Iterator[Item]:
        with self._lock.reading():
            return iter(list(map(self._item, np.flatnonzero(self._column("count")).tolist())))

    def __len__(self) -> int:
        with self._lock.reading():
            return int(np.count_nonzero(self._column("count")))

    def __repr__(self) -> str:
        return (
            f"<{len(self._pools)} pools with {len(self):,} items from {self.examples:,} examples>"
        )

    def to_state(self, prefix: str = "") -> tuple[Any, dict[str, Array]]:
        """JSON-able content, and arrays whose names start with `prefix`, to embed in an archive."""
        with self._lock.reading():
            tables = list(self._pools), list(self._functors), list(self._entities)
            content = _Content(self.settings, *tables, self.examples, self._declared)
            arrays = {prefix + name: array for name, array in packing.pack(self._store).items()}
        return msgspec.to_builtins(content), arrays

    @classmethod
    def from_state(cls, content: Any, arrays: Arrays, prefix: str = "") -> Self:
        saved = msgspec.convert(content, _Content)
        as_it_was = {} if "from_each_pool" in content["settings"] else {"from_each_pool": 0}
        pools = cls(replace(saved.settings, **as_it_was))
        pools.examples, pools._declared = saved.examples, saved.declared
        tables = pools._pools, pools._functors, pools._entities
        for table, names in zip(tables, (saved.pools, saved.functors, saved.entities), strict=True):
            table.update({name: number for number, name in enumerate(names)})
            check_stored(list(table) == names, "tables of names")
        own = (name for name in arrays if name.startswith(prefix))
        pools._adopt({name.removeprefix(prefix): arrays[name] for name in own})
        return pools

    def _adopt(self, arrays: Arrays) -> None:
        sizes = len(self._functors), len(self._entities), len(self._pools)
        self._store = packing.unpack(arrays, *sizes, self.settings.max_sources)
        run(index_items, self._rules(), self._store)
