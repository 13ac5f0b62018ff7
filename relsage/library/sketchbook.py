"""Drawings that were taught on the sketch pad, and the model that they make."""

import copy
import threading

import msgspec

from relsage.errors import NotFoundError
from relsage.ink import Ink
from relsage.library.database import Database
from relsage.library.lessons import Word
from relsage.sketch import SketchModel

Strokes = list[list[tuple[float, float]]]


class Sketch(msgspec.Struct, frozen=True, omit_defaults=True):
    label: Word
    strokes: Strokes
    id: int = 0


class Sketchbook:
    """`start` is a model to build on. It is never changed."""

    def __init__(self, database: Database, start: SketchModel | None = None) -> None:
        self._database, self._start = database, start or SketchModel()
        self._lock, self._ids, self._model = threading.Lock(), list[int](), self._start

    @property
    def model(self) -> SketchModel:
        with self._lock:
            ids = [id_ for (id_,) in self._database.rows("SELECT id FROM sketches ORDER BY id")]
            if ids[: len(self._ids)] != self._ids:
                self._ids, self._model = [], self._start
            if newer := self.sketches(after=max(self._ids, default=0)):
                model = copy.copy(self._model)
                model.learn(
                    [(Ink.from_strokes(x.strokes, layout="points"), x.label) for x in newer]
                )
                self._ids, self._model = [*self._ids, *(x.id for x in newer)], model
            return self._model

    def sketches(self, after: int = 0) -> list[Sketch]:
        rows = self._database.rows("SELECT * FROM sketches WHERE id > ? ORDER BY id", after)
        with self._database.decoding():
            return [Sketch(label, msgspec.json.decode(ink), id_) for id_, label, ink in rows]

    def add(self, sketch: Sketch) -> int:
        tried = SketchModel(self._start.settings)  # what it would refuse must not be stored
        tried.learn([(Ink.from_strokes(sketch.strokes, layout="points"), sketch.label)])
        with self._database.writing() as connection:
            row = tried.labels[0], msgspec.json.encode(sketch.strokes)
            return (
                connection.execute("INSERT INTO sketches VALUES (NULL, ?, ?)", row).lastrowid or 0
            )

    def remove(self, id_: int) -> None:
        with self._database.writing() as connection:
            if not connection.execute("DELETE FROM sketches WHERE id = ?", (id_,)).rowcount:
                raise NotFoundError(f"{self._database.name}: has no sketch {id_}")
