"""What every relation baseline shares: scenes to arrays of pairs, and probabilities to scenes."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relsage.errors import InputError
from relsage.relations import pairs as pairing
from relsage.scene import Relation, Scene, word_key

UNKNOWN_LABEL = 0
UNRELATED = pairing.UNRELATED - 1  # predicates count from 0 here
PAIRS_A_BATCH = 20_000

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
        pools: dict[str, int] = {}

        def pool_of(predicate: str) -> int:
            return pools.setdefault(word_key(predicate), len(pools) + 1)

        examples = [pairing.examples(scene, pool_of, complete=not partial) for scene in scenes]
        if not pools:
            raise InputError("the training data has no relation between two objects")
        self.predicates = list(pools)
        labels = sorted({word_key(each.label) for scene in scenes for each in scene.objects})
        self.labels = {label: number for number, label in enumerate(labels, UNKNOWN_LABEL + 1)}
        pairs = self._gather(scenes, [rows[:, :2] for rows in examples])
        self._fit(scenes, pairs, np.concatenate(examples)[:, 2] - 1)

    def predict_many(
        self,
        scenes: Iterable[Scene],
        *,
        k: int | None = 1,
        top: int | None = None,
        annotated_pairs: bool = False,
    ) -> Iterator[Scene]:
        asked = pairing.annotated_pairs if annotated_pairs else pairing.every_pair
        for batch in pairing.batches(scenes, PAIRS_A_BATCH):
            pairs = self._gather(batch, list(map(asked, batch)))
            scores, related = self._probabilities(batch, pairs)
            if not annotated_pairs:
                scores = scores * (related * pairs.presence)[:, None]
            best = scores.argmax(axis=1)[:, None] if k == 1 else np.argsort(-scores, axis=1)[:, :k]
            scores = np.take_along_axis(scores, best, axis=1)
            bounds = np.searchsorted(pairs.scene, np.arange(len(batch) + 1))
            for scene, rows in zip(batch, map(slice, bounds, bounds[1:]), strict=True):
                relations = self._rank(pairs.ends[rows], best[rows], scores[rows], top)
                yield scene.replace(relations=relations, unrelated=[])

    def _gather(self, scenes: Sequence[Scene], places: list[NDArray[np.int64]]) -> Pairs:
        found = pairing.gather(scenes, places)
        things, ends = found.things, found.ends
        numbers = np.array([self.labels.get(word, UNKNOWN_LABEL) for word in found.words], np.int64)
        return Pairs(
            found.scene_numbers,
            found.places,
            numbers[things.labels[ends]],
            things.boxes[ends].astype(np.float32),
            things.scores[ends].prod(axis=1).astype(np.float32),
        )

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
