"""Scenes as arrays: their objects, the pairs to ask about, and the examples that they teach."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from relsage.errors import InputError
from relsage.qualitative.pair_measures import Indices, Things
from relsage.scene import Mask, Scene, word_key

UNRELATED = 0
"""The number of the pool for unrelated pairs. Predicates count from 1."""

_BATCH_SCENES = 512


class Pairs(NamedTuple):
    """Ordered pairs of objects from some scenes, scene after scene."""

    scenes: Sequence[Scene]
    things: Things  # their labels are positions in `words`
    words: list[str]
    scene_numbers: Indices
    ends: Indices  # [pair, role]: rows of `things`
    masks: list[Mask | None]  # for each of `things`

    @property
    def places(self) -> Indices:
        """[pair, role]: positions in the scene's own objects."""
        firsts: Indices = self.things.scene_spans[self.ends, 0]
        return self.ends - firsts

    def masked(self) -> Indices:
        """The pairs with a mask at either end."""
        has_mask = np.array([mask is not None for mask in self.masks], bool)
        return np.flatnonzero(has_mask[self.ends].any(axis=1))

    def take(self, chosen: slice | Indices) -> "Pairs":
        return self._replace(scene_numbers=self.scene_numbers[chosen], ends=self.ends[chosen])


def gather(scenes: Sequence[Scene], places: Sequence[Indices]) -> Pairs:
    """The pairs that `places` names for each scene."""
    words: dict[str, int] = {}
    objects = [thing for scene in scenes for thing in scene.objects]
    counts = np.array([len(scene.objects) for scene in scenes], np.int64)
    starts = np.cumsum(counts) - counts
    things = Things(
        np.array([thing.box for thing in objects], np.float64).reshape(-1, 4),
        np.array([words.setdefault(word_key(o.label), len(words)) for o in objects], np.int64),
        np.array([1.0 if thing.score is None else thing.score for thing in objects], np.float64),
        np.stack([starts, starts + counts], axis=1).repeat(counts, axis=0),
    )
    numbers = np.repeat(np.arange(len(scenes)), [len(rows) for rows in places])
    ends = np.concatenate(places) + starts[numbers, None]
    return Pairs(scenes, things, list(words), numbers, ends, [thing.mask for thing in objects])


def lots(pairs: Pairs) -> Indices:
    """For each pair, its scene's number in a draw that does not depend on the scenes' order."""
    boxes = (np.array([thing.box for thing in scene.objects]) for scene in pairs.scenes)
    drawn = [
        zlib.crc32(b.tobytes() + scene.image.encode(errors="replace"))
        for b, scene in zip(boxes, pairs.scenes, strict=True)
    ]
    return np.array(drawn, np.int64)[pairs.scene_numbers]


def every_pair(scene: Scene) -> Indices:
    count = len(scene.objects)
    return _pairs_among(count) if count < 64 else _pairs_among.__wrapped__(count)


@lru_cache
def _pairs_among(count: int) -> Indices:
    return np.argwhere(~np.eye(count, dtype=bool))


def annotated_pairs(scene: Scene) -> Indices:
    pairs = dict.fromkeys((relation.subject, relation.object) for relation in scene.relations)
    return np.array(list(pairs), np.int64).reshape(-1, 2)


def examples(scene: Scene, pool_of: Callable[[str], int], *, complete: bool) -> Indices:
    """Rows of subject, object and pool. A `complete` scene's other pairs are unrelated."""
    rows = [
        (relation.subject, relation.object, pool_of(relation.predicate))
        for relation in scene.relations
        if relation.subject != relation.object
    ]
    if scene.unrelated and (both := {row[:2] for row in rows} & set(map(tuple, scene.unrelated))):
        name = scene.image or "a scene"
        raise InputError(f"{name}: the pair {min(both)} has a relation, and is also unrelated")
    related = np.array(rows, np.int64).reshape(-1, 3)
    unrelated = np.full((len(scene.objects),) * 2, complete and bool(rows))
    for pair in scene.unrelated:
        unrelated[tuple(pair)] = True
    unrelated[related[:, 0], related[:, 1]] = False
    np.fill_diagonal(unrelated, False)
    found = np.full((len(related) + np.count_nonzero(unrelated), 3), UNRELATED)
    found[: len(related)] = related
    found[len(related) :, 0], found[len(related) :, 1] = unrelated.nonzero()
    return found


def refuse_guesses(scenes: Iterable[Scene]) -> None:
    """A model's whole output, taught back to it, would turn every guess into a correction."""
    for scene in scenes:
        guesses = sum(relation.score is not None for relation in scene.relations)
        if guesses > len(scene.objects):
            raise InputError(
                f"{scene.image or 'a scene'}: its {guesses} relations with scores are a model's "
                "guesses; keep only those that you mean to teach, and remove their scores"
            )


def batches(scenes: Iterable[Scene], pair_count: int) -> Iterator[list[Scene]]:
    """Runs of scenes that hold about `pair_count` pairs."""
    batch: list[Scene] = []
    held = 0
    for scene in [scenes] if isinstance(scenes, Scene) else scenes:
        if not isinstance(scene, Scene):
            raise InputError(f"expected scenes, as from read_scenes, not {type(scene).__name__}")
        batch.append(scene)
        held += len(scene.objects) ** 2
        if held >= pair_count or len(batch) == _BATCH_SCENES:
            yield batch
            batch, held = [], 0
    if batch:
        yield batch
