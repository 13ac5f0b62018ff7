"""Ordering a stream of scenes by how well each matched."""

import tempfile
from collections.abc import Iterable, Iterator

from relsage.formats.scenes.jsonl import decode_scene, encode_scene
from relsage.scene import Scene
from relsage.scene.graph import MATCH
from relsage.scene.shortlist import certainty


def match_score(scene: Scene) -> float:
    """That of the whole query, which for a single relation is the best one's. 0 for no match."""
    if MATCH in scene.extras:
        return float(scene.extras[MATCH])
    return certainty(scene.relations[0]) if scene.relations else 0.0


class BestFirst:
    """Gives the scenes that match, by their scores. They wait on disk."""

    def __init__(self, scenes: Iterable[Scene] = ()) -> None:
        self._spool = tempfile.SpooledTemporaryFile(1 << 20)  # noqa: SIM115
        self._places: list[tuple[float, int]] = []
        for scene in scenes:
            self.add(scene)

    def add(self, scene: Scene) -> None:
        if score := match_score(scene):
            self._places.append((-score, self._spool.tell()))
            self._spool.write(encode_scene(scene))

    def __iter__(self) -> Iterator[Scene]:
        with self._spool:
            for _, place in sorted(self._places):
                self._spool.seek(place)
                yield decode_scene(self._spool.readline())
