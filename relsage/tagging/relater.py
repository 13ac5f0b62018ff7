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
from relsage.scene.shortlist import shortlist
from relsage.search.query import ANY, BestFirst, Query
from relsage.tagging.labels_met import LabelsMet

ModelSource = RelationModel | str | os.PathLike[str] | None


class Relater:
    """A model and what to ask of it. `find` is a query; `asked_for`, labels that the user named."""

    def __init__(
        self,
        model: ModelSource,
        request: Request,
        find: str | None = None,
        *,
        summary: bool = False,
        asked_for: Sequence[str] = (),
    ) -> None:
        self.model, self.request = _opened(model), request
        self.summary, self._asked_for = summary, asked_for
        if summary:
            request.check_summary()
        if summary and find is not None:
            raise InputError("a summary is of the whole photo, so it takes no query to find")
        known = self.model.labels, self.model.predicates
        self.query = None if find is None else Query.parse(find, *known)

    @property
    def settings(self) -> dict[str, Any]:
        """What decides the results, besides the model."""
        return msgspec.structs.asdict(self.request) | {"find": self.query, "summary": self.summary}

    def relate(self, scenes: Sequence[Scene]) -> list[Scene]:
        """One result for each scene. With a query, it holds only the relations that match."""
        if self.summary:
            return self._summaries(scenes)
        if (query := self.query) is None:
            return list(self.model.predict_many(scenes, self.request))
        predicate = None if query.predicate == ANY else query.predicate
        results = [scene.with_answers([]) for scene in scenes]
        hopeful = {index: scene for index, scene in enumerate(scenes) if query.may_match(scene)}
        uncut = self.model.predict_many(
            hopeful.values(), self.request, top=None, predicate=predicate
        )
        for index, scene in zip(hopeful, uncut, strict=True):
            results[index] = query.select(scene, self.request.top)
        return results

    def relate_batches(self, scenes: Iterable[Scene]) -> Iterator[list[Scene]]:
        return map(self.relate, batches(scenes))

    def as_shown(self, scene: Scene) -> Scene:
        """One of its results as a list, a picture and a report show it."""
        if self.summary:
            return scene
        if shows_summary(self.request, self.query):
            return self._summaries([scene])[0]
        return scene.replace(relations=shortlist(scene, whole=self.request.top is not None))

    def _summaries(self, scenes: Sequence[Scene]) -> list[Scene]:
        return list(self.model.summarize_many(scenes, self.request, asked_for=self._asked_for))


def shows_summary(request: Request, query: object) -> bool:
    """Someone who has asked for particular relations is shown those, by score."""
    return query is None and request.top is None and not request.not_for_summary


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
    if model is None or isinstance(model, str | os.PathLike):
        return RelationModel.open(model)
    if not isinstance(model, RelationModel):
        raise InputError(f"a model is a RelationModel or its file, not {type(model).__name__}")
    return model
