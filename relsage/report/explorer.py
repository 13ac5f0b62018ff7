"""The `--report` page: each photo's scene graph, the reasons for it, and a way to correct it."""

import io
import logging
import shlex
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from PIL import Image

from relsage.formats import encode_scene
from relsage.relations import RelationModel, Request
from relsage.relations.explain.records import Answer, Explanation
from relsage.report.page import data_url, write_page
from relsage.report.pictures.diagram import MASK_OPACITY, Diagram, diagram_of, mask_image
from relsage.scene import Mask, Relation, Scene, word_key
from relsage.scene.shortlist import certainty
from relsage.storage.names import file_name, name_to_share
from relsage.summary.showing import first_lines_first, lone_objects, with_repeats
from relsage.tagging.photos import PhotoOf

MAX_PHOTOS = 2000
MAX_RELATIONS, ARROWS = 50, 7
MATCHED, UNMATCHED, SOURCES = 4, 3, 3
PHOTO_SIDE = 800
FONT_SIZE = 24

Record = dict[str, Any]
Explain = Callable[..., Explanation]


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
    ) -> None:
        self._path, self._model, self._request, self._force = path, model, request, force
        self._photo_of, self._model_file = photo_of, model_file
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
        own = self._model_file and shlex.quote(file_name(self._model_file))
        write_page(
            self._path,
            "explorer.html",
            force=self._force,
            title="Relations, and why",
            photos=self._records(),
            predicates=sorted(self._model.predicates),
            teach_options=f"--model {own} --out {own}" if own else "--out mine.relsage",
            font_size=FONT_SIZE,
        )

    def _records(self) -> Iterator[tuple[Record, Record]]:
        """For each photo, what searching needs, and what only its own card does."""
        explain = partial(self._model.explain, request=self._request)
        for number, scene in enumerate(self._scenes, 1):
            photo, shared = self._photo_of(scene), scene.replace(image=name_to_share(scene.image))
            rows = [{"words": _words(scene, r), "score": certainty(r)} for r in scene.relations]
            summary = {"name": shared.image or f"scene {number}", "rows": rows}
            yield summary, _details(shared, photo, explain)


def _words(scene: Scene, relation: Relation) -> list[str]:
    return list(map(word_key, scene.words(relation)))


def _details(scene: Scene, photo: Image.Image | None, explain: Explain) -> Record:
    size, relations = photo.size if photo else None, scene.relations
    graph = diagram_of(scene, first_lines_first(scene), size, FONT_SIZE, ARROWS)
    listed, lines = [], {one: n for n, own in enumerate(with_repeats(scene)) for one in own}
    for relation in relations:
        pair = relation.subject, relation.object
        in_graph = pair in graph.links
        # What is not in the graph is drawn by itself, when it is pointed at.
        diagram = graph if in_graph else diagram_of(scene, [relation], size, FONT_SIZE)
        link = diagram.links.get(pair)
        listed.append(
            {
                "subject": relation.subject,
                "predicate": relation.predicate,
                "object": relation.object,
                "in_graph": in_graph,
                "line": lines[relation],
                "places": [diagram.things[end].label for end in pair],
                "arrow": link and link._asdict(),
            }
        )
    related = {end for one in relations for end in (one.subject, one.object)}
    whys = [
        _why(explain(scene, one.subject, one.object, predicate=one.predicate)) for one in relations
    ]
    return {
        "scene": msgspec.Raw(encode_scene(scene.with_answers([])).strip()),
        "photo": photo and _embedded(photo),
        "canvas": graph.canvas,
        "frame": graph.frame,
        "things": _things(scene, graph),
        "lone": [(at, thing.label) for at, thing in graph.things.items() if at not in related],
        "alone": lone_objects(scene),
        "caption": scene.caption if scene.is_summary else "",
        "relations": listed,
        "whys": zlib.compress(msgspec.json.encode(whys)),  # else as large as the photo
    }


def _things(scene: Scene, graph: Diagram) -> dict[int, Record]:
    return {
        index: thing._asdict() | {"mask": _veil(scene.objects[index].mask, thing.color, graph)}
        for index, thing in graph.things.items()
    }


def _veil(mask: Mask | None, color: str, graph: Diagram) -> Record | None:
    """A mask as a translucent patch of color, cut to its own extent."""
    if mask is None or not (box := (pixels := mask_image(mask, graph.frame)).getbbox()):
        return None
    patch = pixels.crop(box).point(lambda level: level // 128).convert("P")
    patch.putpalette([0, 0, 0, 0, *bytes.fromhex(color[1:]), round(255 * MASK_OPACITY)], "RGBA")
    return {"box": box, "image": _encoded(patch, "png")}


def _embedded(photo: Image.Image) -> str:
    small = photo.copy()
    small.thumbnail((PHOTO_SIDE, PHOTO_SIDE))
    return _encoded(small, "webp", quality=60, method=1)


def _encoded(image: Image.Image, kind: str, **options: int) -> str:
    file = io.BytesIO()
    image.save(file, kind, **options)
    return data_url(file.getvalue(), f"image/{kind}")


def _why(explanation: Explanation) -> Record:
    return {
        "labels": explanation.labels,
        "factors": {name: round(value, 4) for name, value in explanation.factors.items()},
        "notes": explanation.notes,
        "answer": _answer(explanation.answer),
        "rivals": [_answer(rival) for rival in explanation.rivals],
    }


def _answer(answer: Answer) -> Record:
    items = [
        {
            "id": evidence.item.id,
            "labels": evidence.item.labels,
            "predicate": evidence.item.predicate,
            "examples": evidence.item.examples,
            "taught": evidence.item.taught,
            "share": round(evidence.share / (answer.score or 1), 3),
            "matched": [reason.words for reason in evidence.matched[:MATCHED]],
            "unmatched": [reason.words for reason in evidence.unmatched[:UNMATCHED]],
            "sources": evidence.item.images[:SOURCES],
        }
        for evidence in answer.evidence
    ]
    return {
        "predicate": answer.predicate,
        "score": round(answer.score, 4),
        "items": items,
        "others": answer.other_items,
        "other_share": round(answer.other_share / (answer.score or 1), 3),
    }
