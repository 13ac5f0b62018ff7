"""The papers' ways to divide drawings. Each goes label by label, in the order given."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from relsage.errors import InputError
from relsage.ink import Drawing
from relsage.sketch.examples import clean_label

TEST_SHARE = 5  # one in five: 16 of TU Berlin's 80


class Split(NamedTuple):
    train: list[Drawing]
    test: list[Drawing]


def labeled(drawings: Iterable[Drawing]) -> list[Drawing]:
    """The drawings with their labels as a model spells them. One without a label is refused."""
    return [each._replace(label=clean_label(each.label, each.source)) for each in drawings]


def divide(
    drawings: Iterable[Drawing],
    *,
    train: int | None = None,
    test: int | None = None,
    folds: int | None = None,
) -> list[Split]:
    """Test on each label's last `test` drawings (a fifth), or on each of `folds` runs in turn.

    Train on the first `train` of the others (all).
    """
    if test and folds:
        raise InputError("give a number of test drawings or of folds, not both")
    groups = defaultdict(list)
    for drawing in labeled(drawings):
        groups[drawing.label].append(drawing)
    splits = [Split([], []) for _ in range(folds or 1)]
    for label, group in groups.items():
        for fold, split in enumerate(splits):
            start, stop = len(group) - (test or -(-len(group) // TEST_SHARE)), len(group)
            if folds:
                start, stop = len(group) * fold // folds, len(group) * (fold + 1) // folds
            others = group[: max(start, 0)] + group[stop:]
            if len(others) < (train or 1):
                raise InputError(
                    f"{label!r} has too few drawings ({len(group)}) "
                    f"to test on {stop - start} and train on {train or 'the rest'}"
                )
            split.train.extend(others[:train])
            split.test.extend(group[start:stop])
    return [split for split in splits if split.test]
