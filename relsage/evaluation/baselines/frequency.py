"""The frequency table: what usually holds between two labels, whatever their boxes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array

from relsage.evaluation.baselines.base import UNRELATED, Baseline, Inputs, Probabilities
from relsage.scene import Scene


class FrequencyTable(Baseline):
    """`smoothing` is how many examples the estimate from the single labels counts for."""

    def __init__(self, smoothing: float = 4.0) -> None:
        super().__init__()
        self.smoothing = smoothing

    def _fit(self, scenes: Sequence[Scene], pairs: Inputs, targets: NDArray[np.int64]) -> None:
        related, labels = targets != UNRELATED, len(self.labels) + 1
        self._which = _Counts(pairs.labels[related], targets[related], labels, len(self.predicates))
        self._whether = _Counts(pairs.labels, related.astype(np.int64), labels, 2)

    def _probabilities(
        self, scenes: Sequence[Scene], pairs: Inputs
    ) -> tuple[Probabilities, Probabilities]:
        which = self._which.shares(pairs.labels, self.smoothing)
        return which, self._whether.shares(pairs.labels, self.smoothing)[:, 1]


class _Counts:
    """Outcomes counted for each subject label, each object label and each pair of labels."""

    def __init__(
        self, labels: NDArray[np.int64], outcomes: NDArray[np.int64], words: int, kinds: int
    ) -> None:
        self._words = words
        self._seen, cell = np.unique(self._keys(labels), return_inverse=True)
        self._prior = (np.bincount(outcomes, minlength=kinds) + 1e-3) / len(outcomes)
        # The pairs' table has one more row, an empty one, for two labels never seen together.
        self._subjects, self._objects, self._pairs = (
            coo_array((np.ones(len(rows)), (rows, outcomes)), shape=(height, kinds)).tocsr()
            for rows, height in (
                (labels[:, 0], words),
                (labels[:, 1], words),
                (cell, len(self._seen) + 1),
            )
        )

    def shares(self, labels: NDArray[np.int64], smoothing: float) -> Probabilities:
        keys, back = np.unique(self._keys(labels), return_inverse=True)
        subjects, objects = np.divmod(keys, self._words)
        cell = np.where(np.isin(keys, self._seen), np.searchsorted(self._seen, keys), -1)
        by_subject = self._subjects[subjects].toarray() + smoothing * self._prior
        by_object = self._objects[objects].toarray() + smoothing * self._prior
        independent = _normalized(by_subject * by_object / self._prior)
        return _normalized(self._pairs[cell].toarray() + smoothing * independent)[back]

    def _keys(self, labels: NDArray[np.int64]) -> NDArray[np.int64]:
        return labels[:, 0] * self._words + labels[:, 1]


def _normalized(counts: NDArray[np.float64]) -> Probabilities:
    return np.asarray(counts / counts.sum(axis=1, keepdims=True), np.float32)
