"""Relating batches of scenes: the step that `tag` and `relate` share."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from relsage.errors import InputError
from relsage.relations import RelationModel
from relsage.relations.pairs import batches
from relsage.scene import Scene, word_key
from relsage.tagging.query import ANY, Query, best_first

ModelSource = RelationModel | str | os.PathLike[str] | None

BATCH_PAIRS = 20_000
MAX_READINGS = 25

logger = logging.getLogger("relsage")


class Relater:
    """A model and what to ask of it. The keywords are `predict`'s, and `find` is a query."""

    def __init__(
        self,
        model: ModelSource = None,
        *,
        k: int | None = 1,
        top: int | None = None,
        min_score: float = 0.0,
        annotated_pairs: bool = False,
        balance: bool = False,
        find: str | None = None,
    ) -> None:
        self.model = _opened(model)
        self.options: dict[str, Any] = {
            "k": k,
            "top": top,
            "min_score": min_score,
            "annotated_pairs": annotated_pairs,
            "balance": balance,
        }
        self.query = (
            None if find is None else Query.parse(find, self.model.labels, self.model.predicates)
        )
        self.labels_met: set[str] = set()
        self._readings_told = 0

    @property
    def settings(self) -> dict[str, Any]:
        """What decides the results, besides the model."""
        return self.options | {"find": self.query}

    def relate(self, scenes: Sequence[Scene]) -> list[Scene]:
        """One result for each scene. With a query, it holds only the relations that match."""
        self.tell_readings(scenes)
        if (query := self.query) is None:
            return list(self.model.predict_many(scenes, **self.options))
        predicate = None if query.predicate == ANY else query.predicate
        uncut: dict[str, Any] = {**self.options, "top": None, "predicate": predicate}
        results = [scene.replace(relations=[]) for scene in scenes]
        hopeful = {index: scene for index, scene in enumerate(scenes) if query.may_match(scene)}
        for index, scene in zip(
            hopeful, self.model.predict_many(hopeful.values(), **uncut), strict=True
        ):
            results[index] = query.select(scene, self.options["top"])
        return results

    def relate_batches(self, scenes: Iterable[Scene]) -> Iterator[list[Scene]]:
        """Relate in batches that are large enough to be quick, and small enough to hold."""
        return map(self.relate, batches(scenes, BATCH_PAIRS))

    def tell_readings(self, scenes: Iterable[Scene]) -> None:
        """Log, once a label, how the model understands those that it never learned."""
        labels = dict.fromkeys(word_key(thing.label) for scene in scenes for thing in scene.objects)
        fresh = [label for label in labels if label not in self.labels_met]
        self.labels_met.update(fresh)
        room = MAX_READINGS + 1 - self._readings_told
        for reading in islice(self.model.readings(fresh) if fresh and room else (), room):
            self._readings_told += 1
            listed = self._readings_told <= MAX_READINGS
            logger.info(reading if listed else "Further new labels are read in the same way.")


def find(
    scenes: Iterable[Scene], query: str, model: ModelSource = None, **options: Any
) -> list[Scene]:
    """The scenes that show `query`, such as "person ride *", best first, with what matches.

    Further keywords are `predict`'s. `k` and `top` cut only what has matched.
    """
    relater = Relater(model, find=query, **options)
    found = list(best_first(scene for batch in relater.relate_batches(scenes) for scene in batch))
    if relater.query is not None:
        relater.query.tell_absent(relater.labels_met)
    return found


def _opened(model: ModelSource) -> RelationModel:
    if model is None:
        return RelationModel.pretrained()
    if isinstance(model, str | os.PathLike):
        return RelationModel.load(Path(model))
    if not isinstance(model, RelationModel):
        raise InputError(f"a model is a RelationModel or its file, not {type(model).__name__}")
    return model
