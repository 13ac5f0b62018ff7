"""The examples that annotated scenes hold."""

import zlib
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from relsage.arrays import Indices
from relsage.errors import InputError
from relsage.relations.cases.pairs import Pairs, batches, gather
from relsage.scene import Scene, word_key
from relsage.storage.names import file_name

UNRELATED = 0
"""The number of the pool for unrelated pairs. Predicates count from 1."""


def example_batches(
    scenes: Iterable[Scene], pool_of: Callable[[str], int], *, complete: bool
) -> Iterator[tuple[Pairs, Indices]]:
    """Pairs, and the pool of each."""
    for batch in batches(scenes, pair_count=1 << 17):
        found = [(scene, examples(scene, pool_of, complete=complete)) for scene in batch]
        if found := [(scene, rows) for scene, rows in found if len(rows)]:
            pairs = gather([scene for scene, _ in found], [rows[:, :2] for _, rows in found])
            yield pairs, np.concatenate([rows[:, 2] for _, rows in found])


def examples(scene: Scene, pool_of: Callable[[str], int], *, complete: bool) -> Indices:
    """Rows of subject, object and pool. A `complete` scene's other pairs are unrelated."""
    rows = [
        (relation.subject, relation.object, pool_of(word_key(relation.predicate)))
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


def sample_keys(pairs: Pairs) -> Indices:
    """For each pair, a hash of its scene: a random order that does not depend on the input's."""
    keys = [
        zlib.crc32(np.array([thing.box for thing in scene.objects]).tobytes() + name.encode())
        for scene in pairs.scenes
        for name in [file_name(scene.image)]
    ]
    return np.array(keys, np.int64)[pairs.scene_numbers]
