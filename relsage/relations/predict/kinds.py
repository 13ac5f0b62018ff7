"""Which of a model's predicates imply which, by pool number."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from relsage.arrays import Doubles, Indices
from relsage.lexicon.predicates import implied_by, inverse_of, meaning


class Links:
    """Pairs of pools, from a source to a target. Tables are [pair, pool]."""

    def __init__(self, links: Sequence[tuple[int, int]]) -> None:
        self.links = sorted(links, key=lambda link: link[::-1])
        self._sources, targets = np.array(self.links, np.int64).reshape(-1, 2).T
        self._targets, self._starts = np.unique(targets, return_index=True)

    def gathered(self, table: Doubles, combine: np.ufunc) -> Doubles:
        """For each pool, its sources' values combined; 0 if it has none."""
        found = np.zeros_like(table)
        if self.links:
            found[:, self._targets] = combine.reduceat(
                table[:, self._sources], self._starts, axis=1
            )
        return found

    def sources_of(self, pool: int) -> list[int]:
        return [source for source, target in self.links if target == pool]

    def among(self, pools: Indices) -> "Links":
        """Those between the pools given, numbered by their places there."""
        places = {pool: place for place, pool in enumerate(pools.tolist())}
        return Links([(places[a], places[b]) for a, b in self.links if a in places and b in places])


class Kinds:
    def __init__(self, pool_names: Sequence[str]) -> None:
        named, by_meaning = list(enumerate(pool_names))[1:], defaultdict(list)
        for pool, name in named:
            by_meaning[meaning(name)].append(pool)
        broader = [(p, q) for p, name in named for x in implied_by(name) for q in by_meaning[x]]
        same = [(p, q) for p, name in named for q in by_meaning[meaning(name)] if p != q]
        self.from_kinds = Links(broader)
        """From `ride` to `on`."""
        self.from_broader = Links([link[::-1] for link in broader])
        self.from_implying = Links(broader + same)
        """From a predicate's kinds and synonyms."""
        self.from_inverses = Links(
            [(p, q) for p, name in named for q in by_meaning[inverse_of(name) or ""]]
        )
