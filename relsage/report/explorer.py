"""The `--report` page: each photo's scene graph, the reasons for it, and a way to correct it."""

import io
import logging
import shlex
import zlib
from collections.abc import Iterator
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec
from PIL import Image

from relsage.formats import encode_scene
from relsage.relations import RelationModel, Request
from relsage.relations.model import bundled_name
from relsage.report.page import SHARED_SCRIPTS, data_url, write_page
from relsage.report.records import PhotoRecord, photo_record, why_record
from relsage.report.terms import terms_for
from relsage.scene import Scene, word_key
from relsage.scene.shortlist import certainty
from relsage.storage.names import file_name, name_to_share
from relsage.summary.objects import twins_of
from relsage.tagging.photos import PhotoOf

MAX_PHOTOS = 2000
MAX_RELATIONS = 50
PHOTO_SIDE = 800

Record = dict[str, Any]


class Report:
    """A page for scenes that `model` related by `request`. `photo_of` gives a scene's photo."""

    def __init__(
        self,
        path: Path,
        model: RelationModel,
        request: Request,
        photo_of: PhotoOf,
        model_file: Path | None = None,
        *,
        force: bool = False,
        title: str = "Relations, and why",
    ) -> None:
        self._path, self._model, self._request, self._force = path, model, request, force
        self._photo_of, self._model_file, self._title = photo_of, model_file, title
        self._scenes: list[Scene] = []
        self._left_out = 0

    def add(self, scene: Scene) -> None:
        if len(self._scenes) == MAX_PHOTOS:
            self._left_out += 1
            return
        self._scenes.append(scene.replace(relations=scene.relations[:MAX_RELATIONS]))

    def finish(self) -> None:
        if self._left_out:
            logging.getLogger("relsage").warning(
                f"The report holds the first {MAX_PHOTOS:,} photos."
            )
        told = {words for scene in self._scenes for words in scene.triples()}
        labels = {word_key(thing.label) for scene in self._scenes for thing in scene.objects}
        write_page(
            self._path,
            "explorer.html",
            force=self._force,
            title=self._title,
            scripts=(*SHARED_SCRIPTS, "corrections", "filter", "explorer"),
            photos=self._records(),
            page={
                "predicates": sorted(self._model.predicates),
                "terms": terms_for(labels, {word_key(predicate) for _, predicate, _ in told}),
                "teach_options": self._teach_options,
            },
        )

    @property
    def _teach_options(self) -> str:
        own = self._model_file and shlex.quote(file_name(self._model_file))
        if own and not bundled_name(self._model_file):
            return f"--model {own} --out {own}"
        return f"--model {own} " * bool(own) + "--out mine.relsage --add"

    def _records(self) -> Iterator[tuple[Record, Record]]:
        """For each photo, what searching needs, and what only its own card does."""
        numbers = {file_name(scene.image): n for n, scene in enumerate(self._scenes)}

        def picture_of(name: str) -> str | None:
            return f"photo:{numbers[name]}" if name in numbers else None

        for number, scene in enumerate(self._scenes, 1):
            photo, scene = self._photo_of(scene), scene.replace(image=name_to_share(scene.image))
            sized = scene.replace(width=photo.width, height=photo.height) if photo else scene
            record = photo_record(sized, _embedded(photo) if photo else None, masks=True)
            record.name = scene.image or f"scene {number}"
            explain = partial(self._model.explain, scene, request=self._request)
            whys = [
                why_record(explain(r.subject, r.object, predicate=r.predicate), picture_of)
                for r in scene.relations
            ]
            bare = encode_scene(scene.with_answers([])).strip()
            ends = {end for r in scene.relations for end in (r.subject, r.object)}
            details = {
                "record": record,
                "scene": msgspec.Raw(bare),
                "twins": {end: twins_of(scene.objects, end) for end in ends},
                "whys": zlib.compress(msgspec.json.encode(whys)),  # else as large as the photo
            }
            yield _searched(scene, record) | {"key": sha256(bare).hexdigest()[:24]}, details


def _searched(scene: Scene, record: PhotoRecord) -> Record:
    rows = [(r.subject, word_key(r.predicate), r.object, certainty(r)) for r in scene.relations]
    shown = {end for row in rows for end in (row[0], row[2])}.union(*record.alone)
    things = {n: (word_key(scene.objects[n].label), scene.objects[n].score or 1) for n in shown}
    return {"name": record.name, "rows": rows, "things": things}


def _embedded(photo: Image.Image) -> str:
    small = photo.copy()
    small.thumbnail((PHOTO_SIDE, PHOTO_SIDE))
    small.save(file := io.BytesIO(), "webp", quality=60, method=1)
    return data_url(file.getvalue(), "image/webp")
