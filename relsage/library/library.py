"""The library as users hold it."""

import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import msgspec
import numpy as np

from relsage.arrays import Doubles, Indices
from relsage.errors import InputError
from relsage.images import SUFFIXES
from relsage.lexicon import senses
from relsage.library.database import Database
from relsage.library.results import Hit, Results, image_name
from relsage.library.setup import Setup
from relsage.library.store import Entry, Store
from relsage.scene import Scene, word_key
from relsage.search.facts import Block
from relsage.search.matching import Matcher
from relsage.search.query import Query
from relsage.search.reading import read_query
from relsage.storage.names import file_name
from relsage.storage.output import locked, resolved

if TYPE_CHECKING:
    from relsage.detection import DetectionSettings, Detector
    from relsage.library.indexing import Tally, Watch
    from relsage.relations import RelationModel
    from relsage.tagging.object_finder import ObjectFinder
    from relsage.tagging.relater import ModelSource

Place = str | os.PathLike[str]


class Library:
    """A file of photos' objects and relations. Any number of threads and programs may share it."""

    def __init__(self, path: Place) -> None:
        self.database = Database(os.fspath(path))
        self.store, self.setup = Store(self.database), Setup(self.database)
        self._blocks: dict[int, tuple[int, Block]] = {}
        self._loading = threading.Lock()
        if self.database.path.exists():
            self.store.read_words()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.database.close()

    def __len__(self) -> int:
        return int(self.database.rows("SELECT count(*) FROM photos")[0][0])

    def __repr__(self) -> str:
        return f"<Library {self.database.name!r}>"

    @property
    def model(self) -> "RelationModel":
        """A copy of the one that it was indexed with, taught all of its lessons."""
        return self.setup.model.copy()

    def index(
        self,
        sources: Place | Iterable[Place] = (),
        *,
        model: "ModelSource" = None,
        detector: "str | DetectionSettings | Detector | None" = None,
        labels: Sequence[str] | None = None,
        also_labels: Sequence[str] = (),
        images: Place | None = None,
        ray: str | None = None,
        watch: "Watch | None" = None,
    ) -> "Tally":
        """Take in what was added to, changed in, moved within or removed from these places.

        They are photos, folders and data files; `images` holds the photos of the data. The other
        choices are `Tagger`'s, and are remembered. A new model or label is applied to every photo.
        """
        from relsage.library import indexing, upkeep

        places = [sources] if isinstance(sources, str | os.PathLike) else sources
        given = indexing.Sources([os.fspath(place) for place in places])
        watch = watch or indexing.unwatched
        with locked(self.database.path, 0, self.database.name):
            with self.database.writing(create=bool(given.roots or given.data)):
                self.setup.use_model(model)
                self._choose(detector, labels, also_labels)
            indexer = indexing.Indexer(self.store, self.setup, watch)
            for file in given.data:
                indexer.add_data(file, None if images is None else os.fspath(images))
            if given.photos:
                indexer.add_photos(given, self.finder(detector), ray)
            upkeep.apply_model(self.store, self.setup, watch)
            upkeep.find_new_labels(self.store, self.setup, watch)
        return indexer.tally

    def look_for(self, labels: Iterable[str], watch: "Watch | None" = None) -> int:
        """Find new labels in the photos' stored features. Says how many photos have any of them."""
        from relsage.library import indexing, upkeep

        self.setup.add_labels(list(map(word_key, labels)), asked_for=True)
        return upkeep.find_new_labels(self.store, self.setup, watch or indexing.unwatched)

    def read(self, text: str) -> Query:
        """How a query is understood."""
        with self.database.reading():
            self.store.read_words()
            choices, labels = self.setup.choices, self.store.labels
            stated = [x for (x,) in self.database.rows("SELECT word FROM predicates WHERE stated")]
            sought = choices.labels if self.has_features else []
            guesses = bool(self.database.rows("SELECT 1 FROM photos WHERE model NOT NULL LIMIT 1"))
        rare = set(choices.rare_predicates if guesses else ())
        predicates = [*stated, *(word for word in choices.predicates if word not in rare)]
        return read_query(text, dict.fromkeys([*labels, *sought]), predicates)

    def search(
        self,
        text: str,
        *,
        top: int | None = None,
        min_score: float = 0.0,
        look: bool = False,
        new_labels: bool = True,
        watch: "Watch | None" = None,
    ) -> Results:
        """The photos that may show what `text` says, the likeliest first.

        With `new_labels`, a noun that no photo was searched for is first looked for, and kept.
        With `look`, a model of images and text takes a closer look at the leading results.
        """
        _check_limits(top, min_score)
        query = self.read(text)
        if new_labels and (new := self.findable(query)):
            self.look_for(new, watch)
            query = self.read(text)
            query.notes += [
                f"{label!r} is a new label, and has now been looked for" for label in new
            ]
        blocks = self.blocks()
        matcher = Matcher(query, self.store.labels, self.store.predicates)
        scores = np.concatenate([np.empty(0), *map(matcher.scores, blocks)])
        ids = np.concatenate([np.empty(0, np.int64), *(block.ids for block in blocks)])
        results = Results(
            ids[scores > 0],
            scores[scores > 0],
            partial(self._hits, matcher),
            str(query),
            query.notes,
        )
        if look:
            from relsage.library.looking import look_closer

            results = look_closer(results, query, top, watch)
        return results.cut(top, min_score)

    def findable(self, query: Query) -> list[str]:
        """Those of its unknown labels that the stored features could be searched for."""
        can = self.has_features and os.access(self.database.path, os.W_OK)
        return [label for label in query.unknown_labels if can and senses(label)]

    def like(
        self,
        example: Place | Scene | int,
        *,
        objects: Sequence[int | str] | None = None,
        top: int | None = None,
        min_score: float = 0.0,
    ) -> Results:
        """The photos most like a photo, a scene or a hit's `id`; or like some of its `objects`."""
        from relsage.library.alike import photos_like

        _check_limits(top, min_score)
        return photos_like(self, example, objects, top).cut(top, min_score)

    def scenes(self) -> Iterator[Scene]:
        """Every photo's summary."""
        return (hit.scene for hit in self.browse())

    def browse(self, name: str = "") -> Results:
        """The photos whose names have this text in them, each with its summary."""
        own_name = "iif(name = '', CAST(source AS TEXT), substr(name, instr(name, ' ') + 1))"
        statement = f"SELECT id FROM photos WHERE instr(lower({own_name}), ?) ORDER BY id"
        rows = self.database.rows(statement, name.encode(errors="replace").decode().lower())
        ids = np.array(rows, np.int64).ravel()
        return Results(ids, np.ones(len(ids)), partial(self._hits, None), name)

    @property
    def has_features(self) -> bool:
        return bool(self.database.rows("SELECT 1 FROM features LIMIT 1"))

    def blocks(self) -> list[Block]:
        """All the facts, in memory. Those that have changed are read again."""
        with self._loading:
            for number, revision in self.database.rows(
                "SELECT number, revision FROM blocks ORDER BY 1"
            ):
                if self._blocks.get(number, (0,))[0] != revision:
                    self._blocks[number] = revision, Block(*self.store.facts_in(number))
            self.store.read_words()
            return [self._blocks[number][1] for number in sorted(self._blocks)]

    def id_of(self, name: str) -> int | None:
        """The photo at this path, or else the only one of this name."""
        statement = "SELECT id FROM photos WHERE source = ? AND name = ''"
        if rows := self.database.rows(statement, self.store.stored_place(str(resolved(name)))):
            return int(rows[0][0])
        hits = [
            hit
            for hit in self.browse(file_name(name))[:1000]
            if name in (hit.image, file_name(hit.image))
        ]
        if len(hits) > 1 and not Path(name).is_file():
            raise InputError(f"{name}: could be {hits[0].image} or {hits[1].image}")
        is_own = hits and (not Path(name).is_file() or hits[0].photo in (None, str(resolved(name))))
        return hits[0].id if is_own else None

    def photo_of(self, entry: Entry) -> str | None:
        """A data file's scene may have its photo in `images`, or beside the file."""
        if not entry.name:
            return entry.source
        if entry.version:
            return self.store.place_of(os.fsencode(entry.version))
        beside = Path(entry.source).parent / entry.found.image
        return str(beside) if beside.suffix.lower() in SUFFIXES and os.path.isfile(beside) else None  # noqa: PTH113

    def hit(self, entry: Entry, score: float, scene: Scene, objects: list[int], reason: str) -> Hit:
        name = image_name(entry)
        return Hit(
            entry.id or 0,
            name,
            score,
            scene.replace(image=name),
            objects,
            reason,
            self.photo_of(entry),
        )

    def finder(self, detector: Any = None) -> "ObjectFinder":
        """Finds objects as for the library's own photos."""
        from relsage.detection import DetectionSettings, Detector
        from relsage.tagging.object_finder import ObjectFinder

        choices = self.setup.choices
        if not isinstance(detector, Detector):
            detector = msgspec.convert(choices.detection, DetectionSettings)
        own = choices.asked_for[: choices.only_labels]
        finder = ObjectFinder(
            self.setup.model, detector=detector, labels=own or None, also_labels=choices.asked_for
        )
        finder.library_labels = choices.labels
        return finder

    def _choose(
        self, detector: Any, labels: Sequence[str] | None, also_labels: Sequence[str]
    ) -> None:
        from relsage.detection import DetectionSettings

        if isinstance(labels, str) or isinstance(also_labels, str):
            raise InputError("labels are a list of words, not one string")
        detector = DetectionSettings(detector) if isinstance(detector, str) else detector
        if isinstance(detector, DetectionSettings):
            self.setup.change(detection=msgspec.to_builtins(detector))
        if labels:
            own = list(dict.fromkeys(map(word_key, labels)))
            if own != self.setup.choices.asked_for[: self.setup.choices.only_labels]:
                self.setup.change(only_labels=len(own), asked_for=own)
            self.setup.add_labels(own, asked_for=True)
        if not self.setup.choices.only_labels:
            self.setup.add_labels(list(self.setup.model.sought_labels), asked_for=False)
        self.setup.add_labels(list(map(word_key, also_labels)), asked_for=True)

    def _hits(self, matcher: Matcher | None, ids: Indices, scores: Doubles) -> list[Hit]:
        by_id, hits = dict(zip(ids.tolist(), scores.tolist(), strict=True)), []
        for entry in self.store.entries(ids):
            assert entry.facts
            assert entry.told
            scene, objects, reason = entry.told, list[int](), entry.told.caption
            if matcher:
                objects, relations = matcher.match(entry.facts)
                scene = entry.scene.with_answers(relations)
                reason = _reason(scene, objects)
            hits.append(self.hit(entry, by_id[entry.id], scene, objects, reason))
        return hits


def _reason(scene: Scene, objects: list[int]) -> str:
    def name(place: int) -> str:
        return f"{scene.objects[place].label} #{place}"

    related = {end for relation in scene.relations for end in (relation.subject, relation.object)}
    lines = [f"{name(r.subject)} {r.predicate} {name(r.object)}" for r in scene.relations]
    return "; ".join([*lines, *(name(n) for n in objects if n not in related)]) or "none is seen"


def _check_limits(top: int | None, min_score: float) -> None:
    if top is not None and not (isinstance(top, int) and top >= 1):
        raise InputError("top is a whole number from 1, or None for no limit")
    if not 0 <= min_score <= 1:
        raise InputError(f"min_score is from 0 to 1, not {min_score}")
