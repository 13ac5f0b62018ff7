"""How good a recognizer's answers were. Accuracies and rates are in per cent."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from relsage.evaluation.metrics import Bin, calibration_error, reliability
from relsage.ink import Drawing
from relsage.sketch import Prediction

TOP = 5
CONFUSED_PAIRS = 10


class Answer(NamedTuple):
    drawing: Drawing
    prediction: Prediction
    learned: bool  # whether the drawing's label is one that the recognizer has


class Accuracy(msgspec.Struct, frozen=True):
    drawings: int
    top1: float
    top5: float
    unknown: float  # flagged as unlike anything learned


class Confusion(msgspec.Struct, frozen=True):
    label: str
    answer: str
    drawings: int


class Rejection(msgspec.Struct, frozen=True):
    """Of drawings whose labels were never learned."""

    drawings: int
    unknown: float
    auroc: float | None  # the chance that one is less familiar than a drawing of a learned label


class SketchEvaluation(msgspec.Struct, frozen=True):
    """Accuracy is over drawings of learned labels, and None if there are none."""

    drawings: int
    top1: float | None
    top5: float | None
    unknown: float | None
    ece: float | None  # expected calibration error of the first answer, from 0 to 1
    recognized: Accuracy | None  # by the Quick, Draw! game, where the rows say
    unrecognized: Accuracy | None
    other_labels: Rejection | None
    most_confused: list[Confusion]
    labels: dict[str, Accuracy]  # best first
    confusion_labels: list[str]  # those, then labels that were only ever answers
    confusion: list[list[int]]  # [label, first answer]
    reliability: list[Bin]


def score(answers: Sequence[Answer]) -> SketchEvaluation:
    known = [answer for answer in answers if answer.learned]
    overall = _accuracy(known)
    by_label: dict[str, list[Answer]] = {}
    for answer in known:
        by_label.setdefault(str(answer.drawing.label), []).append(answer)
    accuracies = {label: found for label in by_label if (found := _accuracy(by_label[label]))}
    labels = dict(sorted(accuracies.items(), key=lambda entry: (-entry[1].top1, entry[0])))
    pairs = Counter((str(answer.drawing.label), answer.prediction.label) for answer in known)
    columns = list(dict.fromkeys([*labels, *sorted(given for _, given in pairs)]))
    mistakes = [Confusion(*pair, count) for pair, count in pairs.most_common() if len({*pair}) > 1]
    scores = np.array([answer.prediction.labels[0].score for answer in known])
    bins = reliability(scores, np.array([_place(answer) == 0 for answer in known], np.bool_))
    return SketchEvaluation(
        drawings=len(known),
        top1=overall.top1 if overall else None,
        top5=overall.top5 if overall else None,
        unknown=overall.unknown if overall else None,
        ece=calibration_error(bins),
        recognized=_accuracy([answer for answer in known if answer.drawing.recognized]),
        unrecognized=_accuracy([each for each in known if each.drawing.recognized is False]),
        other_labels=_rejection([answer for answer in answers if not answer.learned], known),
        most_confused=mistakes[:CONFUSED_PAIRS],
        labels=labels,
        confusion_labels=columns,
        confusion=[[pairs[label, given] for given in columns] for label in labels],
        reliability=bins,
    )


def _place(answer: Answer) -> int:
    ranked = [each.label for each in answer.prediction.labels[:TOP]]
    return ranked.index(answer.drawing.label) if answer.drawing.label in ranked else TOP


def _accuracy(answers: Sequence[Answer]) -> Accuracy | None:
    if not answers:
        return None
    places = np.array([_place(answer) for answer in answers])
    top1, top5 = (100 * float(np.mean(places < top)) for top in (1, TOP))
    return Accuracy(len(answers), top1, top5, _flagged(answers))


def _flagged(answers: Sequence[Answer]) -> float:
    return 100 * sum(answer.prediction.unknown for answer in answers) / len(answers)


def _rejection(strangers: Sequence[Answer], known: Sequence[Answer]) -> Rejection | None:
    if not strangers:
        return None
    theirs = np.sort([answer.prediction.familiarity for answer in strangers])
    ours = [answer.prediction.familiarity for answer in known]
    below = (theirs.searchsorted(ours, "left") + theirs.searchsorted(ours, "right")) / 2
    auroc = 100 * float(below.mean()) / len(theirs) if known else None
    return Rejection(len(strangers), _flagged(strangers), auroc)
