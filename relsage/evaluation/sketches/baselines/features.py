"""Baselines that fit a classifier to fixed features: HOG with an SVM, and a linear probe."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from skimage.feature import hog
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from relsage.evaluation.sketches.baselines.base import Baseline, Scores, Targets, held_out
from relsage.ink import Ink

Features = NDArray[np.float32]


@dataclass
class FeatureClassifier(Baseline):
    """Takes whichever of `costs` (scikit-learn's C) validates best; with no evidence, the first."""

    describe: Callable[[Sequence[Ink]], Features]
    classifier: Callable[..., Any]
    costs: tuple[float, ...]

    def _fit(self, inks: Sequence[Ink], targets: Targets) -> None:
        features = self.describe(inks)
        self._mean = features.mean(axis=0)
        self._spread = float(np.linalg.norm(features - self._mean) / len(inks) ** 0.5) or 1.0
        features, held = (features - self._mean) / self._spread, held_out(targets)

        def accuracy(cost: float) -> float:
            trial = self.classifier(C=cost).fit(features[~held], targets[~held])
            return float(trial.score(features[held], targets[held]))

        # With one example a label, scikit-learn suspects that the labels are quantities.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            cost = max(self.costs, key=accuracy) if held.any() else self.costs[0]
            self._fitted = self.classifier(C=cost).fit(features, targets)

    def _scores(self, inks: Sequence[Ink]) -> Scores:
        margins = self._fitted.decision_function((self.describe(inks) - self._mean) / self._spread)
        return np.array(margins if margins.ndim == 2 else np.c_[-margins, margins], np.float32)


def hog_svm() -> FeatureClassifier:
    return FeatureClassifier(_hog, lambda C: SVC(C=C, gamma=1), (10, 3, 30))


def _hog(inks: Sequence[Ink]) -> Features:
    pictures = (ink.render(60, 3) for ink in inks)
    return np.array([hog(picture, 9, (12, 12), (2, 2)) for picture in pictures], np.float32)


def dinov2_probe() -> FeatureClassifier:
    from relsage.evaluation.sketches.baselines.networks import dinov2_features

    return FeatureClassifier(
        dinov2_features(), lambda C: LogisticRegression(C=C, max_iter=1000), (30, 10, 100, 3)
    )
