"""What every relation baseline shares: scenes to arrays of pairs, and probabilities to scenes."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, permutations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relsage.errors import InputError
from relsage.scene import Relation, Scene, word_key

UNKNOWN_LABEL = 0
UNRELATED = -1
SCENES_A_BATCH = 128

Probabilities = NDArray[np.float32]


class Pairs(NamedTuple):
    """One row a pair. The axis of length 2 is subject, then object."""

    scene: NDArray[np.int64]  # (n,) ascending
    ends: NDArray[np.int64]  # (n, 2) positions among the scene's objects
    labels: NDArray[np.int64]  # (n, 2)
    boxes: NDArray[np.float32]  # (n, 2, 4)
    presence: NDArray[np.float32]  # (n,) the product of the two objects' scores


class Baseline(ABC):
    """Learns and predicts as `RelationModel` does, from the same pairs."""

    def __init__(self) -> None:
        self.labels: dict[str, int] = {}
        self.predicates: list[str] = []

    @abstractmethod
    def _fit(self, scenes: Sequence[Scene], pairs: Pairs, targets: NDArray[np.int64]) -> None:
        """Learn that each pair has the predicate numbered in `targets`, or is UNRELATED."""

    @abstractmethod
    def _probabilities(
        self, scenes: Sequence[Scene], pairs: Pairs
    ) -> tuple[Probabilities, Probabilities]:
        """P(predicate | related) as (pairs, predicates), and P(related) as (pairs,)."""

    def learn(self, scenes: Iterable[Scene], *, partial: bool = False) -> None:
        """Train from nothing. Unless `partial`, a pair that a scene leaves out is unrelated."""
        scenes = [scene for scene in scenes if scene.relations or scene.unrelated]
        examples = [_examples(scene, partial) for scene in scenes]
        words = [word for each in examples for word in each[1]]
        self.predicates = sorted({word for word in words if word})
        if not self.predicates:
            raise InputError("the training data has no relation between two objects")
        labels = sorted({word_key(each.label) for scene in scenes for each in scene.objects})
        self.labels = {label: number for number, label in enumerate(labels, UNKNOWN_LABEL + 1)}
        numbers = {word: number for number, word in enumerate(self.predicates)}
        targets = np.array([numbers[word] if word else UNRELATED for word in words])
        self._fit(scenes, self._gather(scenes, [each[0] for each in examples]), targets)

    def predict_many(
        self,
        scenes: Iterable[Scene],
        *,
        k: int | None = 1,
        top: int | None = None,
        annotated_pairs: bool = False,
    ) -> Iterator[Scene]:
        remaining = iter(scenes)
        while batch := list(islice(remaining, SCENES_A_BATCH)):
            pairs = self._gather(batch, [_questions(scene, annotated_pairs) for scene in batch])
            scores, related = self._probabilities(batch, pairs)
            if not annotated_pairs:
                scores = scores * (related * pairs.presence)[:, None]
            best = scores.argmax(axis=1)[:, None] if k == 1 else np.argsort(-scores, axis=1)[:, :k]
            scores = np.take_along_axis(scores, best, axis=1)
            bounds = np.searchsorted(pairs.scene, np.arange(len(batch) + 1))
            for scene, rows in zip(batch, map(slice, bounds, bounds[1:]), strict=True):
                relations = self._rank(pairs.ends[rows], best[rows], scores[rows], top)
                yield scene.replace(relations=relations, unrelated=[])

    def _gather(self, scenes: Sequence[Scene], ends: list[list[tuple[int, int]]]) -> Pairs:
        objects = [each for scene in scenes for each in scene.objects]
        labels = [self.labels.get(word_key(each.label), UNKNOWN_LABEL) for each in objects]
        boxes = np.array([each.box for each in objects], np.float32).reshape(-1, 4)
        scores = np.array([1 if each.score is None else each.score for each in objects], np.float32)
        scene = np.repeat(np.arange(len(scenes)), [len(each) for each in ends])
        local = np.array([pair for each in ends for pair in each], np.int64).reshape(-1, 2)
        rows = local + np.cumsum([0, *(len(each.objects) for each in scenes)])[scene, None]
        presence = scores[rows].prod(axis=1)
        return Pairs(scene, local, np.array(labels, np.int64)[rows], boxes[rows], presence)

    def _rank(
        self,
        ends: NDArray[np.int64],
        best: NDArray[np.intp],
        scores: Probabilities,
        top: int | None,
    ) -> list[Relation]:
        order = np.argsort(-scores, axis=None, kind="stable")[:top]
        subjects, objects = ends[order // best.shape[1]].T.tolist()
        predicates = [self.predicates[number] for number in best.ravel()[order].tolist()]
        return list(map(Relation, subjects, predicates, objects, scores.ravel()[order].tolist()))


def _examples(scene: Scene, partial: bool) -> tuple[list[tuple[int, int]], list[str | None]]:
    """The pairs that a scene teaches, and the predicate of each: None for an unrelated one."""
    rows = [each for each in scene.relations if each.subject != each.object]
    related = [(each.subject, each.object) for each in rows]
    others = scene.unrelated if partial or not scene.relations else _questions(scene, False)
    unrelated = sorted(set(others) - set(related))
    return related + unrelated, [*(word_key(r.predicate) for r in rows), *[None] * len(unrelated)]


def _questions(scene: Scene, annotated_pairs: bool) -> list[tuple[int, int]]:
    if annotated_pairs:
        return list(dict.fromkeys((each.subject, each.object) for each in scene.relations))
    return list(permutations(range(len(scene.objects)), 2))
