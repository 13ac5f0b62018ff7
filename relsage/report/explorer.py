"""The `--report` page: each photo's scene graph, the reasons for it, and a way to correct it."""

import io
import logging
import shlex
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from PIL import Image

from relsage.errors import OutputError
from relsage.relations import RelationModel
from relsage.relations.explanation import Answer, Explanation
from relsage.report.diagram import MASK_OPACITY, Diagram, diagram_of, mask_image
from relsage.report.page import data_url, is_page, write_page
from relsage.scene import Mask, Relation, Scene, word_key
from relsage.storage import expanded
from relsage.tagging.photos import PhotoOf
from relsage.tagging.shortlist import certainty, shortlist

MAX_PHOTOS = 2000
RELATIONS, MAX_RELATIONS, ARROWS = 12, 50, 7
MATCHED, UNMATCHED, SOURCES = 4, 3, 3
PHOTO_SIDE = 800
FONT_SIZE = 24

Record = dict[str, Any]
Explain = Callable[..., Explanation]


def write_report(
    scenes: Iterable[Scene],
    path: str | Path,
    model: RelationModel,
    photo_of: PhotoOf | None = None,
    *,
    model_file: Path | None = None,
    annotated_pairs: bool = False,
    balance: bool = False,
    whole: bool = False,
    force: bool = False,
) -> None:
    """Write a page for scenes that `model` related, with the same `annotated_pairs` and `balance`.

    `photo_of` gives a scene's photo. With `whole`, relations that repeat others are listed too.
    """
    check_report(path, force=force)
    explain = partial(model.explain, annotated_pairs=annotated_pairs, balance=balance)
    own = shlex.quote(str(model_file))
    write_page(
        path,
        "explorer.html",
        title="Relations, and why",
        photos=_records(scenes, photo_of or (lambda _: None), explain, whole),
        predicates=sorted(model.predicates),
        teach_options=f"--model {own} --out {own}" if model_file else "--out mine.relsage",
        font_size=FONT_SIZE,
    )


def check_report(path: str | Path, *, force: bool) -> None:
    """A report replaces only another page of ours, unless forced."""
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise OutputError(f"{path}: a report's name ends in .html")
    target = expanded(path)
    if not force and target.is_file() and target.stat().st_size and not is_page(target):
        raise OutputError(f"{path}: already exists, and is no report; replace it with --force")


def _records(
    scenes: Iterable[Scene], photo_of: PhotoOf, explain: Explain, whole: bool
) -> Iterator[tuple[Record, Record]]:
    """For each photo, what searching needs, and what only its own card does."""
    for number, scene in enumerate(scenes, 1):
        if number > MAX_PHOTOS:
            logging.getLogger("relsage").warning(
                f"The report holds the first {MAX_PHOTOS:,} photos."
            )
            return
        relations = shortlist(scene, RELATIONS, whole=whole)[:MAX_RELATIONS]
        rows = [{"words": _words(scene, one), "score": certainty(one)} for one in relations]
        summary = {"name": scene.image or f"scene {number}", "rows": rows}
        yield summary, _details(scene, relations, photo_of(scene), explain)


def _words(scene: Scene, relation: Relation) -> list[str]:
    subject, object_ = scene.objects[relation.subject], scene.objects[relation.object]
    return [word_key(word) for word in (subject.label, relation.predicate, object_.label)]


def _details(
    scene: Scene, relations: list[Relation], photo: Image.Image | None, explain: Explain
) -> Record:
    size = photo.size if photo else None
    graph = diagram_of(scene, relations, size, FONT_SIZE, ARROWS)
    listed = []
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
                "places": [diagram.things[end].label for end in pair],
                "arrow": link and link._asdict(),
            }
        )
    whys = [
        _why(explain(scene, one.subject, one.object, predicate=one.predicate)) for one in relations
    ]
    return {
        "scene": scene.replace(relations=[]),
        "photo": photo and _embedded(photo),
        "canvas": graph.canvas,
        "frame": graph.frame,
        "things": _things(scene, graph),
        "lone": [] if relations else [(at, thing.label) for at, thing in graph.things.items()],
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
