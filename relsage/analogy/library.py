"""A library of cases, and what a probe is reminded of."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple, Self

from relsage.analogy.batch import CaseBatch
from relsage.analogy.case import Case
from relsage.analogy.core.layout import Array
from relsage.analogy.pools import Pools
from relsage.analogy.retrieval import Retrieved
from relsage.analogy.settings import DEFAULTS, MatchSettings, RetrievalSettings, SageSettings
from relsage.analogy.sme import Cases
from relsage.errors import InputError
from relsage.learner import Learner
from relsage.storage.archive import Arrays

POOL = "cases"


class Reminding(NamedTuple):
    id: int
    score: float  # of SME's best mapping, from the stored case to the probe
    similarity: float  # the score, normalized
    cosine: float  # MAC's score


class CaseLibrary(Learner):
    """MAC/FAC over cases that are kept as they came. Their ids run 0, 1, 2, ..."""

    KIND = Pools.KIND

    def __init__(
        self,
        cases: Cases = (),
        retrieval: RetrievalSettings | None = None,
        matching: MatchSettings = DEFAULTS,
    ) -> None:
        super().__init__()
        retrieval = retrieval or RetrievalSettings()
        self._pools = Pools(SageSettings(max_sources=0, matching=matching, retrieval=retrieval))
        self.learn(cases)

    def add(self, case: Case) -> int:
        if isinstance(case, list | CaseBatch):
            raise InputError("add takes one case; give several to extend")
        return int(self.learn([case])[0])

    def learn(self, cases: Cases) -> Array:
        """Returns the new ids."""
        if isinstance(cases, CaseBatch | Case | str):
            return self._pools.keep_whole([CaseBatch.of(cases)], POOL)
        waiting = iter(cases)
        # A few at a time, so that a large library is never in memory twice.
        some = iter(lambda: list(islice(waiting, 2000)), [])
        return self._pools.keep_whole(list(map(CaseBatch.of, some)), POOL)

    extend = learn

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

    def to_state(self) -> tuple[Any, Arrays]:
        return self._pools.to_state()

    @classmethod
    def from_state(cls, content: Any, arrays: Arrays) -> Self:
        library = cls()
        library._pools = Pools.from_state(content, arrays)
        return library
