"""The library as users hold it."""

import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from relsage.errors import InputError
from relsage.lexicon import senses
from relsage.library.database import Database
from relsage.library.results import Hit, Results, hits_of
from relsage.library.setup import Setup
from relsage.library.store import Store
from relsage.scene import Relation, Scene, SceneObject, word_key
from relsage.search.facts import Block
from relsage.search.matching import Matcher
from relsage.search.query import Query
from relsage.search.reading import read_query
from relsage.storage.output import locked

if TYPE_CHECKING:
    from relsage.detection import DetectionSettings, Detector
    from relsage.library.indexing import Tally, Watch
    from relsage.library.spreading import Progress
    from relsage.library.teaching import Teacher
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
            self.setup.choose(detector, labels, also_labels)
            indexer = indexing.Indexer(self.store, self.setup, watch)
            for file in given.data:
                indexer.add_data(file, None if images is None else os.fspath(images))
            if given.photos:
                indexer.add_photos(given, self.finder(detector), ray)
            upkeep.apply_model(self.store, self.setup, watch)
            upkeep.find_new_labels(self.store, self.setup, watch)
        return indexer.tally

    def prepare(self, sources: Sequence[Place], model: "ModelSource" = None) -> None:
        """Check the places, make the file and take the model, so that it can be used meanwhile."""
        from relsage.library.indexing import Sources

        Sources([os.fspath(place) for place in sources])
        is_new = bool(sources) and not self.database.path.exists()
        with self.database.writing(create=is_new) if is_new or model else self.database.reading():
            if is_new or model:
                self.setup.use_model(model)

    @cached_property
    def teacher(self) -> "Teacher":
        from relsage.library.teaching import Teacher

        return Teacher(self.store, self.setup)

    def catch_up(self) -> "Iterator[Progress]":
        """Apply the lessons to the other photos, step by step, as this is iterated."""
        from relsage.library.spreading import catch_up

        return catch_up(self)

    def warm_up(self) -> None:
        """Load and compile what lessons and searches need, so that the first is as quick as any."""
        things = [SceneObject("person", (0, 0, 2, 2)), SceneObject("horse", (1, 1, 4, 4))]
        scene, model = Scene(objects=things), self.model
        model.teach([scene.replace(relations=[Relation(0, "on", 1)])])
        model.explain(scene, 0, 1)
        self.search("person on horse", top=1, new_labels=False)
        self.like(scene, top=1)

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
            sought = choices.labels if self.store.has_features else []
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
            partial(hits_of, self.store, matcher),
            str(query),
            query.notes,
        )
        if look:
            from relsage.library.looking import look_closer

            results = look_closer(results, query, top, watch)
        return results.cut(top, min_score)

    def match(self, photo: int, text: str) -> Hit:
        """What answers to a query in one photo."""
        query = self.read(text)
        matcher = Matcher(query, self.store.labels, self.store.predicates)
        facts = self.store.entry(photo).facts
        assert facts
        return hits_of(self.store, matcher, np.array([photo]), matcher.scores(Block([0], [facts])))[
            0
        ]

    def findable(self, query: Query) -> list[str]:
        """Those of its unknown labels that the stored features could be searched for."""
        can = self.store.has_features and os.access(self.database.path, os.W_OK)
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
        return Results(ids, np.ones(len(ids)), partial(hits_of, self.store, None), name)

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

    def finder(self, detector: Any = None) -> "ObjectFinder":
        """Finds objects as for the library's own photos."""
        from relsage.detection import Detector
        from relsage.tagging.object_finder import ObjectFinder

        choices = self.setup.choices
        if not isinstance(detector, Detector):
            detector = self.setup.detection
        own = choices.asked_for[: choices.only_labels]
        finder = ObjectFinder(
            self.setup.model, detector=detector, labels=own or None, also_labels=choices.asked_for
        )
        finder.library_labels = choices.labels
        return finder


def _check_limits(top: int | None, min_score: float) -> None:
    if top is not None and not (isinstance(top, int) and top >= 1):
        raise InputError("top is a whole number from 1, or None for no limit")
    if not 0 <= min_score <= 1:
        raise InputError(f"min_score is from 0 to 1, not {min_score}")
