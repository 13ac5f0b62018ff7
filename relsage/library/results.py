"""What a search gives."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, overload

import numpy as np

from relsage.arrays import Doubles, Indices, Singles
from relsage.library.store import Entry, Store
from relsage.scene import Scene
from relsage.scene.shortlist import FAINTEST
from relsage.search.matching import Matcher
from relsage.storage import remote
from relsage.tagging.photos import name_of

_AT_ONCE = 200
_NEGLIGIBLE = 0.005


class Hit(NamedTuple):
    """One photo. The relations of its `scene` are those that match, and `objects` are positions."""

    id: int
    image: str
    score: float
    scene: Scene
    objects: list[int]
    reason: str
    photo: str | None  # where its picture is, if that is known
    counterparts: Sequence[tuple[int, int]] = ()  # for `like`: the example's objects, and these

    def as_scene(self) -> Scene:
        """With the rest as its own keys, as a file holds it."""
        own = {"score": self.score, "matched_objects": self.objects, "reason": self.reason}
        pairs = {"counterparts": self.counterparts} if self.counterparts else {}
        return self.scene.replace(extras=self.scene.extras | own | pairs)


class Results(Sequence[Hit]):
    """The photos that match, best first. Each hit is worked out when it is asked for."""

    def __init__(
        self,
        ids: Indices,
        scores: Doubles,
        hits: Callable[[Indices, Doubles], list[Hit]],
        reading: str,
        notes: Sequence[str] = (),
    ) -> None:
        order = np.argsort(-scores, kind="stable")
        self.ids, self.scores, self._hits = ids[order], scores[order], hits
        self.reading = reading
        """How the query was read."""
        self.notes = list(notes)
        """A sentence for each word that was not taken as it stands, or could not be checked."""

    def __len__(self) -> int:
        return len(self.ids)

    @overload
    def __getitem__(self, index: int) -> Hit: ...
    @overload
    def __getitem__(self, index: slice) -> list[Hit]: ...
    def __getitem__(self, index: int | slice) -> Hit | list[Hit]:
        if isinstance(index, slice):
            return self._hits(self.ids[index], self.scores[index])
        return self._hits(self.ids[[index]], self.scores[[index]])[0]

    def __iter__(self) -> Iterator[Hit]:
        for start in range(0, len(self), _AT_ONCE):
            yield from self[start : start + _AT_ONCE]

    def __repr__(self) -> str:
        return f"<Results: {len(self):,} photos for {self.reading!r}>"

    def cut(self, top: int | None, min_score: float = 0.0) -> "Results":
        count = int((self.scores >= min_score).sum())
        kept = slice(min(count, top or count))
        return Results(self.ids[kept], self.scores[kept], self._hits, self.reading, self.notes)

    def leading(self, top: int | None = None) -> "Results":
        """Without those that score under a tenth of the best, or next to nothing."""
        return self.cut(top, max(FAINTEST * self.scores.max(initial=0), _NEGLIGIBLE))

    def rescored(self, scores: Doubles, notes: Sequence[str]) -> "Results":
        return Results(self.ids, scores, self._hits, self.reading, notes)


def hit_of(
    store: Store, entry: Entry, score: float, scene: Scene, objects: list[int], reason: str
) -> Hit:
    name = image_name(entry)
    return Hit(
        entry.id or 0,
        name,
        score,
        scene.replace(image=name),
        objects,
        reason,
        store.photo_of(entry),
    )


def hits_of(
    store: Store, matcher: Matcher | None, ids: Indices, scores: Doubles | Singles
) -> list[Hit]:
    by_id, hits = dict(zip(ids.tolist(), scores.tolist(), strict=True)), []
    for entry in store.entries(ids):
        assert entry.facts
        assert entry.told
        scene, objects, reason = entry.told, list[int](), entry.told.caption
        if matcher:
            objects, relations = matcher.match(entry.facts)
            scene = entry.scene.with_answers(relations)
            reason = _reason(scene, objects)
        hits.append(hit_of(store, entry, by_id[entry.id], scene, objects, reason))
    return hits


def _reason(scene: Scene, objects: list[int]) -> str:
    def name(place: int) -> str:
        return f"{scene.objects[place].label} #{place}"

    related = {end for relation in scene.relations for end in (relation.subject, relation.object)}
    lines = [f"{name(r.subject)} {r.predicate} {name(r.object)}" for r in scene.relations]
    return "; ".join([*lines, *(name(n) for n in objects if n not in related)]) or "none is seen"


def image_name(entry: Entry) -> str:
    """A data file's own name for it; or a photo's path, relative if under the current folder."""
    if entry.name:
        return entry.found.image
    is_near = not remote.is_uri(entry.source) and Path(entry.source).is_relative_to(Path.cwd())
    return name_of(os.path.relpath(entry.source) if is_near else entry.source)
