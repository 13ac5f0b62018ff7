"""Relating batches of scenes: the step that `tag` and `relate` share."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import msgspec

from relsage.errors import InputError
from relsage.relations import RelationModel, Request
from relsage.relations.cases.pairs import batches
from relsage.scene import Scene
from relsage.search.query import ANY, BestFirst, Query
from relsage.tagging.labels_met import LabelsMet

ModelSource = RelationModel | str | os.PathLike[str] | None


class Relater:
    """A model and what to ask of it. `find` is a query."""

    def __init__(self, model: ModelSource, request: Request, find: str | None = None) -> None:
        self.model, self.request = _opened(model), request
        known = self.model.labels, self.model.predicates
        self.query = None if find is None else Query.parse(find, *known)

    @property
    def settings(self) -> dict[str, Any]:
        """What decides the results, besides the model."""
        return msgspec.structs.asdict(self.request) | {"find": self.query}

    def relate(self, scenes: Sequence[Scene]) -> list[Scene]:
        """One result for each scene. With a query, it holds only the relations that match."""
        if (query := self.query) is None:
            return list(self.model.predict_many(scenes, self.request))
        predicate = None if query.predicate == ANY else query.predicate
        results = [scene.replace(relations=[]) for scene in scenes]
        hopeful = {index: scene for index, scene in enumerate(scenes) if query.may_match(scene)}
        uncut = self.model.predict_many(
            hopeful.values(), self.request, top=None, predicate=predicate
        )
        for index, scene in zip(hopeful, uncut, strict=True):
            results[index] = query.select(scene, self.request.top)
        return results

    def relate_batches(self, scenes: Iterable[Scene]) -> Iterator[list[Scene]]:
        return map(self.relate, batches(scenes))


def find(
    scenes: Iterable[Scene], query: str, model: ModelSource = None, **options: Any
) -> list[Scene]:
    """The scenes that show `query`, such as "person ride *", best first, with what matches.

    Further keywords are `predict`'s. `k` and `top` cut only what has matched.
    """
    relater = Relater(model, Request.of(**options), query)
    met, ranking = LabelsMet(relater.model), BestFirst()
    for scene in chain.from_iterable(relater.relate_batches(scenes)):
        met.note(scene)
        ranking.add(scene)
    for advice in met.absent(relater.query.labels if relater.query else ()):
        logging.getLogger("relsage").warning(advice)
    return list(ranking)


def _opened(model: ModelSource) -> RelationModel:
    if model is None:
        return RelationModel.pretrained()
    if isinstance(model, str | os.PathLike):
        return RelationModel.load(os.fspath(model))
    if not isinstance(model, RelationModel):
        raise InputError(f"a model is a RelationModel or its file, not {type(model).__name__}")
    return model
