"""What every relation baseline shares: scenes to arrays of pairs, and probabilities to scenes."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from relsage.errors import InputError
from relsage.relations import Request
from relsage.relations.cases import examples
from relsage.relations.cases.pairs import Pairs, batches, gather, pairs_to_ask
from relsage.relations.predict.ranking import likeliest, ranked_scenes
from relsage.scene import Scene, word_key
from relsage.scene.guesses import without_guesses

UNKNOWN_LABEL = 0
UNRELATED = examples.UNRELATED - 1  # predicates count from 0 here

Probabilities = NDArray[np.float32]


class Inputs(NamedTuple):
    """One row a pair. The axis of length 2 is subject, then object."""

    scene: NDArray[np.int64]  # (n,) ascending
    labels: NDArray[np.int64]  # (n, 2)
    boxes: NDArray[np.float32]  # (n, 2, 4)


class Baseline(ABC):
    """Learns and predicts as `RelationModel` does, from the same pairs."""

    def __init__(self) -> None:
        self.labels: dict[str, int] = {}
        self.predicates: list[str] = []

    @abstractmethod
    def _fit(self, scenes: Sequence[Scene], pairs: Inputs, targets: NDArray[np.int64]) -> None:
        """Learn that each pair has the predicate numbered in `targets`, or is UNRELATED."""

    @abstractmethod
    def _probabilities(
        self, scenes: Sequence[Scene], pairs: Inputs
    ) -> tuple[Probabilities, Probabilities]:
        """P(predicate | related) as (pairs, predicates), and P(related) as (pairs,)."""

    def learn(
        self, scenes: Iterable[Scene], *, partial: bool = False, accept_guesses: bool = False
    ) -> None:
        """Train from nothing. Unless `partial`, a pair that a scene leaves out is unrelated."""
        scenes = scenes if accept_guesses else without_guesses(scenes)
        scenes = [scene for scene in scenes if scene.relations or scene.unrelated]
        pools: dict[str, int] = {}

        def pool_of(predicate: str) -> int:
            return pools.setdefault(predicate, len(pools) + 1)

        found = [examples.examples(scene, pool_of, complete=not partial) for scene in scenes]
        if not pools:
            raise InputError("the training data has no relation between two objects")
        self.predicates = list(pools)
        labels = sorted({word_key(each.label) for scene in scenes for each in scene.objects})
        self.labels = {label: number for number, label in enumerate(labels, UNKNOWN_LABEL + 1)}
        pairs = gather(scenes, [rows[:, :2] for rows in found])
        self._fit(scenes, self._encode(pairs), np.concatenate(found)[:, 2] - 1)

    def predict_many(
        self, scenes: Iterable[Scene], request: Request | None = None, **options: Any
    ) -> Iterator[Scene]:
        asked = Request.of(request, **options)
        for batch in batches(scenes):
            pairs = pairs_to_ask(batch, annotated=asked.annotated_pairs)
            chances, related = self._probabilities(batch, self._encode(pairs))
            best = likeliest(chances, asked.k)
            scores = np.take_along_axis(chances, best, axis=1)
            if not asked.annotated_pairs:
                scores *= (related * pairs.presence)[:, None]
            yield from ranked_scenes(pairs, self.predicates, best, scores, asked)

    def _encode(self, pairs: Pairs) -> Inputs:
        numbers = np.array([self.labels.get(word, UNKNOWN_LABEL) for word in pairs.words], np.int64)
        labels, boxes = pairs.things.labels[pairs.ends], pairs.things.boxes[pairs.ends]
        return Inputs(pairs.scene_numbers, numbers[labels], boxes.astype(np.float32))
