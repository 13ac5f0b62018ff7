"""A library of cases, and what a probe is reminded of."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from relsage.analogy.batch import CaseBatch
from relsage.analogy.case import Case
from relsage.analogy.core.layout import Array
from relsage.analogy.pools import Pools
from relsage.analogy.retrieval import Retrieved
from relsage.analogy.settings import DEFAULTS, MatchSettings, RetrievalSettings, SageSettings
from relsage.analogy.sme import Cases
from relsage.errors import InputError

POOL = "cases"


class Reminding(NamedTuple):
    id: int
    score: float  # of SME's best mapping, from the stored case to the probe
    similarity: float  # the score, normalized
    cosine: float  # MAC's score


class CaseLibrary:
    """MAC/FAC over cases that are kept as they came. Their ids run 0, 1, 2, ..."""

    def __init__(
        self,
        cases: Cases = (),
        retrieval: RetrievalSettings | None = None,
        matching: MatchSettings = DEFAULTS,
    ) -> None:
        retrieval = retrieval or RetrievalSettings()
        self._pools = Pools(SageSettings(max_sources=0, matching=matching, retrieval=retrieval))
        self.extend(cases)

    def add(self, case: Case) -> int:
        if isinstance(case, list | CaseBatch):
            raise InputError("add takes one case; give several to extend")
        return int(self.extend([case])[0])

    def extend(self, cases: Cases) -> Array:
        """Returns the new ids."""
        first = self._pools.examples
        if isinstance(cases, CaseBatch | Case | str):
            self._pools.add(cases, POOL, merge=False)
        else:
            # A few at a time, so that a large library is never in memory twice.
            waiting = iter(cases)
            while some := list(islice(waiting, 2000)):
                self._pools.add(some, POOL, merge=False)
        return np.arange(first, self._pools.examples)

    def retrieve(self, probe: Case) -> list[Reminding]:
        """Best first."""
        found = self.retrieve_many([probe])
        columns = found.items, found.scores, found.similarities, found.cosines
        rows = zip(*(column[0].tolist() for column in columns), strict=True)
        return [Reminding(*row) for row in rows if row[0] >= 0]

    def retrieve_many(self, probes: Cases, *, threads: int | None = None) -> Retrieved:
        return self._pools.retrieve(probes, threads=threads)

    def __getitem__(self, case: int) -> Case:
        return self._pools[case].case

    def __iter__(self) -> Iterator[Case]:
        return (item.case for item in self._pools)

    def __len__(self) -> int:
        return len(self._pools)

    def __repr__(self) -> str:
        return f"<CaseLibrary of {len(self):,} cases>"

    def save(self, path: str | Path, *, force: bool = False) -> None:
        self._pools.save(path, force=force)

    @classmethod
    def load(cls, path: str | Path) -> "CaseLibrary":
        library = cls()
        library._pools = Pools.load(path)
        return library
