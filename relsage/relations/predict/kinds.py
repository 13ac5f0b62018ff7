"""Which of a model's predicates imply which, by pool number."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from relsage.arrays import Doubles, Indices
from relsage.compiled import entry
from relsage.lexicon.predicates import implied_by, inverse_of, meaning


class Links:
    """Pairs of pools, from a source to a target. Tables are [pair, pool]."""

    def __init__(self, links: Sequence[tuple[int, int]]) -> None:
        self.links = sorted(links, key=lambda link: link[::-1])
        self.ends = np.array(sorted(links), np.uint32).reshape(-1, 2)
        """[link, source | target]"""

    def highest(self, table: Doubles, start: Doubles | None = None) -> Doubles:
        """For each pool, the highest of its sources' values and of `start`'s, or 0."""
        found = np.zeros_like(table) if start is None else start.copy()
        _raise_targets(self.ends, table, found)
        return found

    def sources_of(self, pool: int) -> list[int]:
        return [source for source, target in self.links if target == pool]

    def among(self, pools: Indices) -> "Links":
        """Those between the pools given, numbered by their places there."""
        places = {pool: place for place, pool in enumerate(pools.tolist())}
        return Links([(places[a], places[b]) for a, b in self.links if a in places and b in places])


@entry
def _raise_targets(ends: NDArray[np.uint32], table: Doubles, found: Doubles) -> None:
    for row in range(len(table)):
        for link in range(len(ends)):
            source, target = ends[link, 0], ends[link, 1]
            found[row, target] = max(found[row, target], table[row, source])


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
