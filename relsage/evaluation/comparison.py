"""Methods side by side: trained on the same scenes, scored by the same protocols, and timed."""

import random
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import msgspec

from relsage.config import read_config
from relsage.errors import InputError
from relsage.evaluation.answers import Truth, request_for
from relsage.evaluation.baselines.base import Baseline
from relsage.evaluation.protocol import Protocol, Task, Triple
from relsage.evaluation.scoring import Evaluation, score
from relsage.images import PhotoFolder
from relsage.relations import RelationModel, RelationSettings
from relsage.scene import Scene

METHODS = ("default", "vrd-paper", "frequency", "mlp", "cnn")
WARM_UP_SCENES = 20
TIMED_PAIRS = 50_000


Learner = RelationModel | Baseline


class Split(NamedTuple):
    train: list[Scene]
    test: list[Scene]


class CurvePoint(msgspec.Struct, frozen=True):
    """PREDT's k=1 R@50 from so many training images: the mean, and that of each random draw."""

    images: int
    recall: float
    draws: list[float]


class Result(msgspec.Struct, frozen=True):
    """One method. A file of predictions has no timings and no curve."""

    method: str
    evaluations: dict[Protocol, Evaluation]
    training_seconds: float | None = None
    pairs_per_second: float | None = None
    curve: list[CurvePoint] = []

    @property
    def notes(self) -> list[str]:
        notes = (note for evaluation in self.evaluations.values() for note in evaluation.notes)
        return [f"{self.method}: {note}" for note in dict.fromkeys(notes)]

    def as_record(self) -> dict[str, Any]:
        """Plain data for JSON, with the figures of PREDT at k=1 at top level."""
        first = self.evaluations.get(Protocol())
        return {
            "method": self.method,
            **(first.figures if first else {}),
            "training_seconds": self.training_seconds,
            "pairs_per_second": self.pairs_per_second,
            "curve": self.curve,
            "evaluations": [each.as_record() for each in self.evaluations.values()],
        }


def method_named(name: str, photos: PhotoFolder | None = None) -> Callable[[], Learner]:
    """A maker of untrained learners. A name that is no baseline's is a config for analogy."""
    if name == "frequency":
        from relsage.evaluation.baselines.frequency import FrequencyTable

        return FrequencyTable
    if name in ("mlp", "cnn"):
        from relsage.evaluation.baselines.networks import CNN, MLP

        return MLP if name == "mlp" else lambda: CNN(photos=photos)
    try:
        settings = read_config(None if name == "default" else name, "relations", RelationSettings)
    except InputError as error:
        raise InputError(f"a method is {', '.join(METHODS)} or a config: {error}") from error
    return lambda: RelationModel(settings)


def cross_validation(scenes: Sequence[Scene], folds: int, seed: int = 0) -> list[Split]:
    """Each image is tested once, by a learner that has seen none of its fold."""
    images = [scene.image or index for index, scene in enumerate(scenes)]
    order = list(dict.fromkeys(images))
    if not 2 <= folds <= len(order):
        raise InputError(f"cannot cut {len(order)} images into {folds} folds")
    random.Random(seed).shuffle(order)
    fold_of = {image: place % folds for place, image in enumerate(order)}
    splits = [Split([], []) for _ in range(folds)]
    for image, scene in zip(images, scenes, strict=True):
        for fold, split in enumerate(splits):
            (split.test if fold == fold_of[image] else split.train).append(scene)
    return splits


class Comparison:
    """One split, or the folds of a cross-validation, whose predictions are scored together."""

    def __init__(
        self,
        splits: Sequence[Split],
        *,
        detections: Path | None = None,
        k: int = 70,
        partial: bool = False,
        seed: int = 0,
        allow_incomplete: bool = False,
    ) -> None:
        self.splits, self.partial, self.seed = splits, partial, seed
        self.training_images = min(len(split.train) for split in splits)
        tested = [scene for split in splits for scene in split.test]
        self.truth = Truth(tested, allow_incomplete=allow_incomplete)
        self._ks = sorted({1, k})
        self._seen: list[frozenset[Triple]] = []
        for split in splits:
            if not any(map(_teaches, split.train)):
                raise InputError("the training data has no relation between two objects")
            self._seen += [self.truth.triples_in(*split)] * len(split.test)
        self._inputs: dict[Task, list[Scene]] = {"predt": self.truth.questions()}
        if detections:
            self._inputs["reldt"] = self.truth.read_detections(detections)

    def run(
        self, name: str, make: Callable[[], Learner], sizes: Iterable[int] = (), draws: int = 3
    ) -> Result:
        """Train, time and score a method, and trace its learning curve through `sizes`."""
        self._warm_up(make())
        start = time.perf_counter()
        learners = [self._trained(make(), split.train) for split in self.splits]
        seconds = (time.perf_counter() - start) / len(learners)
        protocols = [Protocol(task, k) for task in self._inputs for k in self._ks]
        evaluations = {each: self._score(self._ask(learners, each), each) for each in protocols}
        curve = [self._curve_point(make, size, draws) for size in sizes]
        if curve:
            whole = evaluations[Protocol()]["recall@50"]
            curve.append(CurvePoint(self.training_images, whole, [whole]))
        return Result(name, evaluations, seconds, self._pairs_per_second(learners[0]), curve)

    def read(self, name: str, files: Mapping[Task, Path]) -> Result:
        """Score predictions that were made elsewhere."""
        evaluations = {}
        for task, path in files.items():
            scenes = self.truth.read_predictions(path, Protocol(task))
            for protocol in (Protocol(task, k) for k in self._ks):
                evaluations[protocol] = self._score(scenes, protocol)
        return Result(name, evaluations)

    def curve_sizes(self, wanted: Iterable[int] = ()) -> list[int]:
        """Sizes below the whole training set: those wanted, or else 100, 400, 1600 and so on."""
        whole = self.training_images
        first = 100 if whole > 400 else 25 if whole > 100 else 6
        sizes = sorted(set(wanted)) or [first * 4**power for power in range(16)]
        if sizes[0] >= whole:
            raise InputError(f"a learning curve needs more than the {whole:,} training images")
        return [size for size in sizes if size < whole]

    def check_photos(self, photos: PhotoFolder) -> None:
        """Fail now, and not after the other methods have trained, if the CNN will lack a photo."""
        for scene in chain(*self.splits[0], *self._inputs.values()):
            if scene.objects:
                photos.find(scene.image)

    def _score(self, predictions: Iterable[Scene], protocol: Protocol) -> Evaluation:
        return score(self.truth.scenes, predictions, protocol, seen=self._seen)

    def _trained(self, learner: Learner, scenes: list[Scene]) -> Learner:
        learner.learn(scenes, partial=self.partial, accept_guesses=True)
        return learner

    def _ask(self, learners: list[Learner], protocol: Protocol) -> Iterable[Scene]:
        start = 0
        for learner, split in zip(learners, self.splits, strict=True):
            scenes = self._inputs[protocol.task][start : start + len(split.test)]
            start += len(scenes)
            yield from learner.predict_many(scenes, request_for(protocol))

    def _curve_point(self, make: Callable[[], Learner], size: int, draws: int) -> CurvePoint:
        recalls = []
        for draw in range(draws):
            # Seeded by the draw alone, so that every method learns from the same images.
            generator = random.Random(f"{self.seed} {draw}")
            subsets = [generator.sample(split.train, size) for split in self.splits]
            if not all(any(map(_teaches, subset)) for subset in subsets):
                raise InputError(f"a draw of {size} training images has no relation; draw more")
            answers = self._ask([self._trained(make(), subset) for subset in subsets], Protocol())
            recalls.append(score(self.truth.scenes, answers, resamples=0)["recall@50"])
        return CurvePoint(size, fmean(recalls), recalls)

    def _warm_up(self, learner: Learner) -> None:
        """Keep importing and compiling out of the timings."""
        scenes = list(filter(_teaches, self.splits[0].train))[:WARM_UP_SCENES]
        list(self._trained(learner, scenes).predict_many(scenes))

    def _pairs_per_second(self, learner: Learner) -> float:
        """From scenes to ranked scenes, over every ordered pair of the true objects."""
        scenes, pairs = [], 0
        for scene in self._inputs["predt"]:
            if pairs < TIMED_PAIRS:
                scenes.append(scene)
                pairs += len(scene.objects) * (len(scene.objects) - 1)
        start = time.perf_counter()
        for _ in learner.predict_many(scenes):
            pass
        return pairs / (time.perf_counter() - start)


def _teaches(scene: Scene) -> bool:
    return any(each.subject != each.object for each in scene.relations)
