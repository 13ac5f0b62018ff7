"""Measure the sketch baselines on the food, TU Berlin and line-art drawings."""

import argparse
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

import numpy as np

from relsage.evaluation.sketches.baselines import BASELINES, Baseline
from relsage.evaluation.sketches.baselines.features import FeatureClassifier, Features
from relsage.formats.drawings import stream_drawings
from relsage.ink import Drawing, Ink

Split = tuple[Sequence[int], Sequence[int]]
"""The places, among each label's drawings, of those to train on and of those to test on."""


def folds(count: int, size: int) -> list[Split]:
    tests = [range(start, start + size) for start in range(0, count, size)]
    return [([place for place in range(count) if place not in test], test) for test in tests]


EXPERIMENTS: dict[str, tuple[str, list[Split]]] = {
    **{f"food-{n}": ("quickdraw-food", [(range(n), range(160, 200))]) for n in (160, 9, 1)},
    "tu-berlin": ("tu-berlin-png", folds(80, 16)),
    "line-art": ("line-art", folds(10, 1)),
}


def by_label(folder: Path) -> list[list[Drawing]]:
    groups = defaultdict(list)
    for drawing in stream_drawings(folder):
        groups[drawing.label].append(drawing)
    return list(groups.values())


def remember_features(baseline: FeatureClassifier) -> None:
    """Describe each drawing once, however many splits it is in."""
    describe, known = baseline.describe, dict[int, Features]()

    def remembered(inks: Sequence[Ink]) -> Features:
        if new := [ink for ink in inks if id(ink) not in known]:
            known.update(zip(map(id, new), describe(new), strict=True))
        return np.array([known[id(ink)] for ink in inks])

    baseline.describe = remembered


def run(
    baseline: Baseline, groups: list[list[Drawing]], splits: list[Split]
) -> Iterator[tuple[float, float]]:
    """Each split's accuracy, and the processor seconds that its training took."""
    for split in splits:
        train, test = ([group[place] for group in groups for place in part] for part in split)
        start = time.process_time()
        baseline.fit([drawing.ink for drawing in train], [str(drawing.label) for drawing in train])
        seconds = time.process_time() - start
        best = baseline.scores([drawing.ink for drawing in test]).argmax(axis=1)
        hits = np.array(baseline.labels)[best] == [drawing.label for drawing in test]
        yield float(hits.mean()), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sketches", type=Path, help="the folder that holds the three datasets")
    parser.add_argument("--methods", nargs="+", choices=BASELINES, default=list(BASELINES))
    parser.add_argument("--experiments", nargs="+", choices=EXPERIMENTS, default=list(EXPERIMENTS))
    arguments = parser.parse_args()
    folders = {EXPERIMENTS[experiment][0] for experiment in arguments.experiments}
    drawings = {folder: by_label(arguments.sketches / folder) for folder in folders}
    baselines = {method: BASELINES[method]() for method in arguments.methods}
    for baseline in baselines.values():
        if isinstance(baseline, FeatureClassifier):
            remember_features(baseline)
    for method, experiment in product(baselines, arguments.experiments):
        folder, splits = EXPERIMENTS[experiment]
        accuracies, seconds = zip(*run(baselines[method], drawings[folder], splits), strict=True)
        figures = f"{100 * np.mean(accuracies):5.1f}%  first fit {seconds[0]:.1f} core-s"
        print(f"{method:13}{experiment:10}{figures}", flush=True)


if __name__ == "__main__":
    main()
