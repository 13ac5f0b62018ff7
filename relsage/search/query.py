"""What `--find` looks for: a subject, a predicate and an object, any of which may be `*`."""

import tempfile
from collections.abc import Collection, Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

from relsage.errors import InputError, nearest_words
from relsage.formats.scenes.jsonl import decode_scene, encode_scene
from relsage.lexicon import senses, singular
from relsage.lexicon.matching import covers
from relsage.lexicon.predicates import stem
from relsage.scene import Scene, word_key
from relsage.scene.shortlist import certainty

ANY = "*"
MAX_WORDS = 20


class Query(NamedTuple):
    subject: str
    predicate: str
    object: str

    @classmethod
    def parse(cls, text: str, labels: Collection[str], predicates: Collection[str]) -> "Query":
        """Split at commas if there are any, and otherwise where known words suggest."""
        if "," in text:
            parts = [word_key(part) for part in text.split(",")]
            splits = [cls(*parts)] if len(parts) == 3 and all(parts) else []
        else:
            words = [word_key(word) for word in text.split()]
            cuts = combinations(range(1, len(words)), 2) if len(words) <= MAX_WORDS else ()
            splits = [cls(*map(" ".join, (words[:i], words[i:j], words[j:]))) for i, j in cuts]
        splits = [split for split in splits if all(p == ANY or ANY not in p for p in split)]
        if not splits:
            raise InputError(f"cannot find {text!r}: say SUBJECT PREDICATE OBJECT, * for any")
        query = max(splits, key=lambda split: split._plausibility(labels, predicates))
        if query.predicate != ANY and query.predicate not in predicates:
            hint = nearest_words(query.predicate, predicates, stem)
            raise InputError(f"the model has no predicate {query.predicate!r}{hint}")
        return query

    @property
    def labels(self) -> list[str]:
        return [label for label in (self.subject, self.object) if label != ANY]

    def may_match(self, scene: Scene) -> bool:
        """Whether the scene has objects of the labels asked for."""
        return all(_objects_called(label, scene) for label in self.labels)

    def select(self, scene: Scene, top: int | None) -> Scene:
        """Keep the ranked relations whose two ends match, and only then cut to `top`."""
        subjects = _objects_called(self.subject, scene)
        objects = _objects_called(self.object, scene)
        kept = [
            r for r in scene.relations if r.subject in subjects and r.object in objects and r.score
        ]
        return scene.replace(relations=kept[:top])

    def _plausibility(
        self, labels: Collection[str], predicates: Collection[str]
    ) -> tuple[int, ...]:
        ends = (self.subject, self.object)
        learned = sum(end == ANY or singular(end) in labels or end in labels for end in ends)
        nouns = sum(end == ANY or end in labels or bool(senses(end)) for end in ends)
        known = self.predicate == ANY or self.predicate in predicates
        # Two learned labels settle it: in `person leap over car`, `person leap` is no label.
        return learned == 2, nouns + known, known, learned, len(self.predicate)


class BestFirst:
    """Gives the scenes that have a relation, by the score of their first. They wait on disk."""

    def __init__(self, scenes: Iterable[Scene] = ()) -> None:
        self._spool = tempfile.SpooledTemporaryFile(1 << 20)  # noqa: SIM115
        self._places: list[tuple[float, int]] = []
        for scene in scenes:
            self.add(scene)

    def add(self, scene: Scene) -> None:
        if scene.relations:
            self._places.append((-certainty(scene.relations[0]), self._spool.tell()))
            self._spool.write(encode_scene(scene))

    def __iter__(self) -> Iterator[Scene]:
        with self._spool:
            for _, place in sorted(self._places):
                self._spool.seek(place)
                yield decode_scene(self._spool.readline())


def _objects_called(wanted: str, scene: Scene) -> set[int]:
    return {
        index
        for index, thing in enumerate(scene.objects)
        if wanted == ANY or covers(wanted, thing.label)
    }
