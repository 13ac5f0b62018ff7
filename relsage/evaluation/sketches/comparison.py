"""Training and testing a method: PHAL under some settings, or a baseline."""

import time
from collections.abc import Callable, Sequence
from copy import copy
from functools import partial

import msgspec

from relsage.config import read_config
from relsage.errors import InputError
from relsage.evaluation.sketches.baselines import BASELINES, Baseline, Epoch
from relsage.evaluation.sketches.baselines.single_level import SingleLevelAnalogy
from relsage.evaluation.sketches.scoring import TOP, Answer, SketchEvaluation, score
from relsage.evaluation.sketches.splits import Split
from relsage.ink import Drawing
from relsage.sketch import SketchModel, SketchSettings

DEFAULT = "default"
_BASELINES: dict[str, Callable[[], Baseline]] = {"single-level": SingleLevelAnalogy, **BASELINES}


Recognizer = SketchModel | Baseline


class Trial(msgspec.Struct, frozen=True):
    method: str
    evaluation: SketchEvaluation
    examples: float  # of each label, on average
    training_seconds: float  # on an average split
    drawings_per_second: float
    history: Sequence[Epoch]  # on the last split

    def as_record(self) -> dict[str, object]:
        record = {"method": self.method, "top1": self.evaluation.top1, "top5": self.evaluation.top5}
        history = [epoch._asdict() for epoch in self.history]
        return record | msgspec.structs.asdict(self) | {"history": history}


def method_named(name: str) -> Callable[[], Recognizer]:
    """What makes a fresh recognizer, for a baseline's name, "default", or a config."""
    if name in _BASELINES:
        return partial(copy, _BASELINES[name]())  # made once, since that may load a network
    try:
        settings = read_config(None if name == DEFAULT else name, "sketch", SketchSettings)
    except InputError as error:
        raise InputError(f"{error}; other methods: {', '.join([DEFAULT, *_BASELINES])}") from error
    return partial(SketchModel, settings)


def answer(recognizer: Recognizer, drawings: Sequence[Drawing]) -> list[Answer]:
    predictions = recognizer.predict_many((drawing.ink for drawing in drawings), top=TOP)
    learned = set(recognizer.labels)
    return [
        Answer(drawing, prediction, drawing.label in learned)
        for drawing, prediction in zip(drawings, predictions, strict=True)
    ]


def run_trial(name: str, make: Callable[[], Recognizer], splits: Sequence[Split]) -> Trial:
    """Answers are pooled over the splits."""
    answers: list[Answer] = []
    training = testing = examples = 0.0
    for split in splits:
        recognizer, begun = make(), time.perf_counter()
        recognizer.learn(split.train)
        trained = time.perf_counter()
        answers += answer(recognizer, split.test)
        training, testing = training + trained - begun, testing + time.perf_counter() - trained
        examples += len(split.train) / len(recognizer.labels)
    history = recognizer.history if isinstance(recognizer, Baseline) else ()
    pace = len(answers) / testing
    return Trial(
        name, score(answers), examples / len(splits), training / len(splits), pace, history
    )
