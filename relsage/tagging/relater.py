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
from relsage.search.ranking import BestFirst
from relsage.tagging.finding import Finder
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
        self._finder = None if find is None else Finder(find, self.model)
        self.query = self._finder.query if self._finder else None

    @property
    def settings(self) -> dict[str, Any]:
        """What decides the results, besides the model."""
        return msgspec.structs.asdict(self.request) | {
            "find": self.query and str(self.query),
            "summary": self.summary,
        }

    def relate(self, scenes: Sequence[Scene]) -> list[Scene]:
        """One result for each scene. With a query, it holds only the relations that match."""
        if self.summary:
            return self._summaries(scenes)
        if self._finder:
            return self._finder.find(scenes, self.request)
        return list(self.model.predict_many(scenes, self.request))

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
    assert relater.query
    for advice in (*relater.query.notes, *met.absent(relater.query.labels)):
        logging.getLogger("relsage").warning(advice)
    return list(ranking)


def _opened(model: ModelSource) -> RelationModel:
    if model is None or isinstance(model, str | os.PathLike):
        return RelationModel.open(model)
    if not isinstance(model, RelationModel):
        raise InputError(f"a model is a RelationModel or its file, not {type(model).__name__}")
    return model
