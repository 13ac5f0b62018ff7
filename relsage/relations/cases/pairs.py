"""Scenes as arrays: their objects, and the pairs to ask about."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from relsage.arrays import Doubles, Indices
from relsage.errors import InputError
from relsage.qualitative.pair_measures import Things
from relsage.scene import Mask, Scene, word_key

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

    @property
    def presence(self) -> Doubles:
        """The chance that both objects are there."""
        return np.asarray(self.things.scores[self.ends].prod(axis=1))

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
    starts = counts.cumsum() - counts
    things = Things(
        np.array([thing.box for thing in objects], np.float64).reshape(-1, 4),
        np.array([words.setdefault(word_key(o.label), len(words)) for o in objects], np.int64),
        np.array([1.0 if thing.score is None else thing.score for thing in objects], np.float64),
        np.array([starts, starts + counts]).T.repeat(counts, axis=0),
    )
    numbers = np.arange(len(scenes)).repeat([len(rows) for rows in places])
    ends = np.concatenate(places) + starts[numbers, None]
    return Pairs(scenes, things, list(words), numbers, ends, [thing.mask for thing in objects])


def pairs_to_ask(scenes: Sequence[Scene], *, annotated: bool) -> Pairs:
    """The pairs that the scenes relate, or else all but a detector's two readings of one box."""
    pairs = gather(scenes, list(map(_annotated_pairs if annotated else _every_pair, scenes)))
    if annotated or not (detected := pairs.things.scores < 1).any():
        return pairs
    subjects, objects = pairs.things.boxes[pairs.ends.T]
    doubles = (subjects == objects).all(axis=1) & detected[pairs.ends].all(axis=1)
    return pairs.take(np.flatnonzero(~doubles))


def _every_pair(scene: Scene) -> Indices:
    count = len(scene.objects)
    return _pairs_among(count) if count < 64 else _pairs_among.__wrapped__(count)


@lru_cache
def _pairs_among(count: int) -> Indices:
    return np.argwhere(~np.eye(count, dtype=bool))


def _annotated_pairs(scene: Scene) -> Indices:
    pairs = dict.fromkeys((relation.subject, relation.object) for relation in scene.relations)
    return np.array(list(pairs), np.int64).reshape(-1, 2)


def batches(scenes: Iterable[Scene], pair_count: int = 1 << 15) -> Iterator[list[Scene]]:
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
