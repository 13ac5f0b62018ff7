"""Teaching, taking lessons back, and taking the results away."""

from typing import Annotated

import msgspec
from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import StreamingResponse

from relsage.app.routes.photos import Count, Id, Photo, Start, photo_of, picture_url
from relsage.app.service import Served
from relsage.app.wire import answer, described, download, json_of, posted_scene
from relsage.formats import encode_scene
from relsage.library import Lesson
from relsage.library.lessons import Word
from relsage.library.results import image_name
from relsage.library.setup import content_of
from relsage.library.teaching import Listed
from relsage.library.unsure import unsure_pairs
from relsage.report.records import PhotoRecord, photo_record
from relsage.scene import Relation, Scene, check_predicate
from relsage.scene.guesses import refuse_guesses

router = APIRouter(tags=["teaching"])


class Saved(msgspec.Struct):
    """The lesson is on the disk. `photo` is as it now stands."""

    lesson: int
    remarks: list[str]
    photo: Photo | None = None


class Unsure(msgspec.Struct):
    """The one line of `photo` is the question. `others` are what the pair may be instead."""

    id: int
    photo: PhotoRecord
    others: list[str]


class Label(msgspec.Struct):
    label: Word


class Done(msgspec.Struct):
    done: bool = True


@router.post("/photos/{id}/lessons", **described(Saved, Lesson))
def correct(
    service: Served, id: Id, lesson: Annotated[Lesson, Depends(json_of(Lesson))]
) -> Response:
    """Correct a relation or an object. It holds for this photo at once; the others follow."""
    receipt = service.library.teacher.correct(id, lesson)
    service.background.wake()
    return answer(Saved(*receipt, photo_of(service.library, id)))


@router.post("/teach", **described(Saved, Scene))
def teach(service: Served, scene: Annotated[Scene, Depends(posted_scene)]) -> Response:
    """Teach a scene's `relations`, which must have no scores, and its `unrelated` pairs."""
    refuse_guesses(scene, "relations", scene.relations)
    receipt = service.library.teacher.teach(scene)
    service.background.wake()
    return answer(Saved(*receipt))


@router.get("/lessons", **described(list[Listed]))
def lessons(service: Served, start: Start = 0, top: Count = 50) -> Response:
    """The newest first, each with the other photos that it changed."""
    return answer(service.library.teacher.lessons(start=start, count=top))


@router.delete("/lessons/{id}", **described(Done))
def undo(service: Served, id: Id) -> Response:
    """Take a lesson back."""
    service.library.teacher.undo(id)
    service.background.wake()
    return answer(Done())


@router.get("/unsure", **described(list[Unsure]))
def unsure(
    service: Served,
    predicate: Annotated[str, Query(max_length=100)],
    subject: Annotated[str, Query(max_length=100, description="A label.")] = "",
    object: Annotated[str, Query(max_length=100, description="A label.")] = "",
    top: Count = 12,
) -> Response:
    """The pairs that the model is least sure of. A new predicate needs a subject or an object."""
    check_predicate(predicate)
    library, offers = service.library, []
    for entry, *pair, chance, others in unsure_pairs(library, predicate, subject, object, top):
        id_, line = entry.id or 0, Relation(pair[0], predicate, pair[1], chance)
        scene = entry.scene.with_answers([line]).replace(image=image_name(entry))
        record = photo_record(scene, picture_url(id_) if library.store.photo_of(entry) else None)
        offers.append(Unsure(id_, record, others))
    return answer(offers)


@router.post("/labels", **described(Done, Label))
def look_for(service: Served, new: Annotated[Label, Depends(json_of(Label))]) -> Response:
    """Start looking for a new label in every photo's stored features."""
    service.library.teacher.look_for(new.label)
    service.background.wake()
    return answer(Done())


@router.get("/export/model", **described("application/octet-stream"))
def export_model(service: Served) -> Response:
    """The relation model with all its lessons, for `--model`."""
    content = content_of(service.library.model)
    return Response(content, 200, download("taught.relsage"), "application/octet-stream")


@router.get("/export/scenes", **described("application/x-ndjson"))
def export_scenes(service: Served, summaries: bool = False) -> Response:
    """The corrected photos, with only what is certain; or every photo's summary."""
    scenes = service.library.scenes() if summaries else service.library.teacher.corrected_scenes()
    headers = download("summaries.jsonl" if summaries else "corrected.jsonl")
    return StreamingResponse(map(encode_scene, scenes), 200, headers, "application/x-ndjson")
