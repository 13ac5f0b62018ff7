"""The sketch pad."""

import copy
from typing import Annotated

import msgspec
from fastapi import APIRouter, Depends, Response

from relsage.app.routes.lessons import Done
from relsage.app.routes.photos import Id
from relsage.app.service import Served
from relsage.app.wire import answer, described, download, json_of
from relsage.errors import ModelError
from relsage.ink import Ink
from relsage.library.setup import content_of
from relsage.library.sketchbook import Sketch, Strokes
from relsage.sketch.matches import Line
from relsage.sketch.named_parts import Learned

router = APIRouter(tags=["sketches"])
ANSWERS = 4


class Drawn(msgspec.Struct):
    strokes: Strokes


class Part(msgspec.Struct):
    """`lead` is how much it speaks for the answer, and `learned` the drawing that it matched."""

    words: str
    strokes: list[Line]
    lead: float
    learned: Learned


class Recognized(msgspec.Struct):
    """`answers` are labels with their scores, best first."""

    answers: list[tuple[str, float]]
    unknown: bool
    versus: str | None
    parts: list[Part]


class Symbols(msgspec.Struct):
    examples: dict[str, int]
    taught: list[Sketch]


@router.post("/sketch/recognize", **described(Recognized, Drawn))
def recognize(service: Served, drawn: Annotated[Drawn, Depends(json_of(Drawn))]) -> Response:
    """Strokes in, each a list of [x, y]; the answer and the parts that decided it out."""
    model, ink = service.sketchbook.model, Ink.from_strokes(drawn.strokes, layout="points")
    if not model.labels:
        raise ModelError("no symbol has been taught yet")
    why = model.explain(ink)
    answers = [(each.label, each.score) for each in model.predict(ink, top=ANSWERS).labels]
    parts = [Part(x.heading(), x.strokes, x.lead, x.learned) for x in why.telling_parts()]
    return answer(Recognized(answers, why.unknown, why.versus, parts))


@router.get("/sketch/lessons", **described(Symbols))
def symbols(service: Served) -> Response:
    """How many examples each symbol has, and the drawings that were taught here."""
    return answer(Symbols(service.sketchbook.model.examples, service.sketchbook.sketches()))


@router.post("/sketch/lessons", **described(Sketch, Sketch))
def teach_symbol(service: Served, sketch: Annotated[Sketch, Depends(json_of(Sketch))]) -> Response:
    """Teach one drawing."""
    return answer(msgspec.structs.replace(sketch, id=service.sketchbook.add(sketch)))


@router.delete("/sketch/lessons/{id}", **described(Done))
def forget_drawing(service: Served, id: Id) -> Response:
    """Take a drawing back."""
    service.sketchbook.remove(id)
    return answer(Done())


@router.get("/export/sketch-model", **described("application/octet-stream"))
def export_sketch_model(service: Served) -> Response:
    """For `relsage sketch`."""
    content = content_of(copy.copy(service.sketchbook.model))
    return Response(content, 200, download("symbols.relsage"), "application/octet-stream")
