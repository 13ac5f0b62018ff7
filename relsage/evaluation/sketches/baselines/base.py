"""What every sketch baseline offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relsage.errors import InputError, ModelError
from relsage.ink import Drawing, Ink
from relsage.sketch import LabelScore, Prediction

Scores = NDArray[np.float32]
Targets = NDArray[np.int64]


class Epoch(NamedTuple):
    """A point on the training curves. Accuracies are from 0 to 1."""

    epoch: int
    loss: float
    accuracy: float
    validation_loss: float | None = None
    validation_accuracy: float | None = None


class Baseline(ABC):
    """A classifier of drawings. Fitting again starts afresh; `history` is for those with epochs."""

    labels: tuple[str, ...] = ()
    history: Sequence[Epoch] = ()

    def fit(self, inks: Sequence[Ink], labels: Sequence[str]) -> None:
        names, targets = np.unique(list(labels), return_inverse=True)
        if len(inks) != len(labels) or len(names) < 2:
            raise InputError("a baseline needs a label for each drawing, and at least two labels")
        self.labels = tuple(names.tolist())
        self._fit(inks, targets)

    def scores(self, inks: Sequence[Ink]) -> Scores:
        """A row for each drawing and a column for each of `labels`. Higher is likelier."""
        if not self.labels:
            raise ModelError("the baseline has not been fitted")
        return self._scores(inks) if inks else np.empty((0, len(self.labels)), np.float32)

    def learn(self, drawings: Sequence[Drawing]) -> None:
        self.fit([each.ink for each in drawings], [str(each.label) for each in drawings])

    def predict_many(self, inks: Iterable[Ink], *, top: int) -> Iterator[Prediction]:
        for scores in self.scores(list(inks)):
            best = np.argsort(-scores, kind="stable")[:top]
            # These scores are no probabilities, and no baseline rejects a drawing.
            yield Prediction(tuple(LabelScore(self.labels[n], np.nan) for n in best), False, 0.0)

    @abstractmethod
    def _fit(self, inks: Sequence[Ink], targets: Targets) -> None: ...

    @abstractmethod
    def _scores(self, inks: Sequence[Ink]) -> Scores: ...


def held_out(targets: Targets) -> NDArray[np.bool_]:
    """Every fifth drawing of each label: the part of the training set that is for validation."""
    held = np.zeros(len(targets), np.bool_)
    for target in np.unique(targets):
        held[np.flatnonzero(targets == target)[4::5]] = True
    return held
