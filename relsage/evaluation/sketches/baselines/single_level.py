"""The baseline that PHAL improves on: a whole drawing as one case, as in Chen et al. 2019."""

from collections.abc import Sequence

import numpy as np

from relsage.analogy import Case, CaseBatch, Functor, Pools, SageSettings, Vocabulary
from relsage.evaluation.sketches.baselines.base import Baseline, Scores, Targets
from relsage.ink import Ink
from relsage.qualitative.sketches.frame import frame
from relsage.qualitative.sketches.structure import describe_whole
from relsage.qualitative.sketches.tree import decompose
from relsage.sketch import SketchSettings

THRESHOLD = 0.8
CUTOFF = 0.2


class SingleLevelAnalogy(Baseline):
    """A SAGE pool for each label, with SME free to choose which parts correspond."""

    def _fit(self, inks: Sequence[Ink], targets: Targets) -> None:
        self._pools = Pools(SageSettings(threshold=THRESHOLD, cutoff=CUTOFF))
        self._pools.add(_cases(inks), [self.labels[target] for target in targets])

    def _scores(self, inks: Sequence[Ink]) -> Scores:
        probes = _cases(inks)
        best = [self._pools.retrieve(probes, label).similarities[:, 0] for label in self.labels]
        return np.array(best, np.float32).T


def _cases(inks: Sequence[Ink]) -> CaseBatch:
    vocabulary, gap = Vocabulary([Functor("connected", symmetric=True)]), SketchSettings().gap
    described = (describe_whole(decompose(frame(ink, stretch=0), gap)) for ink in inks)
    return CaseBatch.of([Case.from_facts(facts, vocabulary=vocabulary) for facts in described])
