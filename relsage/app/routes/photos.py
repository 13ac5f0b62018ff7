"""Finding the library's photos, and looking at one."""

import io
from functools import lru_cache
from typing import Annotated

import msgspec
from fastapi import APIRouter, Path, Query, Response

from relsage.app.service import Served
from relsage.app.wire import answer, described
from relsage.errors import InputError, NotFoundError
from relsage.images import open_image, read_image
from relsage.library import Hit, Library, Results
from relsage.library.results import image_name
from relsage.library.teaching import Listed
from relsage.report.records import PhotoRecord, Why, photo_record, why_record
from relsage.scene import Relation, word_key
from relsage.storage import remote
from relsage.storage.names import file_name
from relsage.tagging.photos import file_version, read_photo

router = APIRouter(tags=["photos"])
Id = Annotated[int, Path(ge=1, lt=2**62)]
Place = Annotated[int, Query(ge=0, description="A position among the scene's objects.")]
Count = Annotated[int, Query(ge=1, le=200)]
Start = Annotated[int, Query(ge=0, lt=2**31)]
LIKE_MOST = 96


class Job(msgspec.Struct):
    what: str
    done: int
    total: int


class Status(msgspec.Struct):
    name: str
    photos: int
    lessons: int
    jobs: list[Job]
    problems: list[str]


class Vocabulary(msgspec.Struct):
    labels: list[str]
    predicates: list[str]
    taught: dict[str, int]  # each predicate's lessons


class Found(msgspec.Struct):
    """`photo` has only the matching relations, and `objects` are the positions that match."""

    id: int
    image: str
    score: float
    reason: str
    objects: list[int]
    photo: PhotoRecord


class Page(msgspec.Struct):
    """`findable` are the query's nouns that no photo has been searched for."""

    reading: str
    notes: list[str]
    findable: list[str]
    unchecked: list[str]
    total: int
    hits: list[Found]


class Photo(msgspec.Struct):
    id: int
    photo: PhotoRecord
    lessons: list[Listed]


@router.get("/status", **described(Status))
def status(service: Served) -> Response:
    """The library's size, and the work that is under way."""
    library, background = service.library, service.background
    jobs = [Job(*job) for job in list(background.jobs.values())]
    name = file_name(library.database.name)
    return answer(Status(name, len(library), len(library.teacher), jobs, background.problems))


@router.get("/words", **described(Vocabulary))
def words(service: Served) -> Response:
    """The labels and predicates that the library or its model knows."""
    store, choices = service.library.store, service.library.setup.choices
    store.read_words()
    labels, predicates = {*store.labels, *choices.labels}, {*store.predicates, *choices.predicates}
    taught = service.library.teacher.predicate_counts()
    return answer(Vocabulary(sorted(labels), sorted(predicates - {""}), taught))


@router.get("/search", **described(Page))
def search(
    service: Served,
    q: Annotated[str, Query(description="Plain English.")] = "",
    name: Annotated[str, Query(description="Part of a file's name, in place of `q`.")] = "",
    like: Annotated[int | None, Query(ge=1, lt=2**62, description="A photo's id.")] = None,
    objects: Annotated[list[int] | None, Query(description="Only this part of it.")] = None,
    look: Annotated[bool, Query(description="Look closer with SigLIP 2 (1.5 GB).")] = False,
    start: Start = 0,
    top: Count = 24,
) -> Response:
    """Photos, the best match first. With nothing asked, all of them."""
    library, findable, unchecked = service.library, list[str](), list[str]()
    results: Results
    if like:
        results = library.like(like, objects=objects, top=LIKE_MOST)
    elif q.strip():
        results, query = library.search(q, look=look, new_labels=False).leading(), library.read(q)
        findable, unchecked = library.findable(query), query.unchecked
    else:
        results = library.browse(name)
    hits = list(map(found, results[start : start + top]))
    return answer(Page(results.reading, results.notes, findable, unchecked, len(results), hits))


@router.get("/photos/{id}", **described(Photo))
def photo(service: Served, id: Id, q: str = "") -> Response:
    """A photo's objects and summary. What matches the query `q` comes first."""
    return answer(photo_of(service.library, id, q))


@router.get("/photos/{id}/picture", **described("image/jpeg"))
def picture(
    service: Served, id: Id, side: Annotated[int, Query(ge=16, le=2048)] = 1400
) -> Response:
    """The photo, upright and without its metadata, at most `side` pixels long."""
    entry = service.library.store.entry(id)
    place = service.library.store.photo_of(entry)
    if not (place and (remote.is_uri(place) or file_version(place))):
        raise NotFoundError(f"{image_name(entry)}: its photo is not there")
    content = _jpeg(place, file_version(place), side)
    return Response(content, 200, {"Cache-Control": "private, max-age=60"}, "image/jpeg")


@router.get("/photos/{id}/why", **described(Why))
def why(service: Served, id: Id, subject: Place, predicate: str, object: Place) -> Response:
    """Why the pair has this predicate."""
    library = service.library
    entry = library.store.entry(id)
    scene, asked = entry.scene.replace(image=entry.file), (subject, word_key(predicate), object)
    if any((r.subject, word_key(r.predicate), r.object) == asked for r in scene.relations):
        is_stated = Relation(subject, predicate, object) in entry.found.relations
        return answer(Why("The data states this." if is_stated else "You taught this."))
    if entry.model is None:
        raise InputError(f"{image_name(entry)}: the data does not state that")

    def picture_of(name: str) -> str | None:
        ids = library.store.ids_named(name)
        return picture_url(ids[0]) if len(ids) == 1 else None

    explanation = library.setup.model.explain(scene, subject, object, predicate=predicate)
    return answer(why_record(explanation, picture_of))


def photo_of(library: Library, id_: int, query: str = "") -> Photo:
    entry = library.store.entry(id_)
    assert entry.told
    scene = entry.told.replace(image=image_name(entry))
    record = photo_record(
        scene, picture_url(id_) if library.store.photo_of(entry) else None, masks=True
    )
    if query.strip():
        hit = library.match(id_, query)
        record = record.led_by(hit.scene.relations, hit.objects)
    return Photo(id_, record, library.teacher.lessons(photo=id_, count=200))


def found(hit: Hit) -> Found:
    record = photo_record(hit.scene, picture_url(hit.id) if hit.photo else None)
    return Found(hit.id, hit.image, hit.score, hit.reason, hit.objects, record)


def picture_url(id_: int) -> str:
    return f"api/photos/{id_}/picture"


@lru_cache(maxsize=200)
def _jpeg(place: str, version: str, side: int) -> bytes:
    if remote.is_uri(place):
        image = read_photo(place)
    else:
        with open_image(place) as opened:
            opened.draft(None, (side * 2 // 3,) * 2)  # a JPEG decodes far faster at a fraction
            image = read_image(opened)
    image.thumbnail((side, side))
    image.save(file := io.BytesIO(), "jpeg", quality=85)
    return file.getvalue()
