"""Photos and boxes that are not in the library. Nothing of them is kept."""

from typing import Annotated

import anyio
from fastapi import APIRouter, Depends, Query, Request, Response

from relsage.app.routes.photos import Place
from relsage.app.service import Served, Service
from relsage.app.wire import PHOTO, answer, described, posted_photo, posted_scene
from relsage.relations.explain.records import Explanation
from relsage.scene import Scene

router = APIRouter(tags=["scenes"])
Summary = Annotated[bool, Query(description="The summary and a caption, or else every pair.")]
PostedScene = Annotated[Scene, Depends(posted_scene)]


@router.post("/tag", **described(Scene, PHOTO))
async def tag(service: Served, request: Request, summary: Summary = True) -> Response:
    """A photo in, its scene out."""

    def work(photo: bytes) -> Scene:
        return _related(service, service.objects_in(photo), summary=summary)

    # Only a few uploads are in memory at once, and those that wait hold no thread.
    async with service.uploads:
        photo = await posted_photo(request)
        return answer(await anyio.to_thread.run_sync(work, photo, limiter=service.detecting))


@router.post("/relate", **described(Scene, Scene))
def relate(service: Served, scene: PostedScene, summary: Summary = True) -> Response:
    """Boxes in, their scene out."""
    return answer(_related(service, scene, summary=summary))


@router.post("/explain", **described(Explanation, Scene))
def explain(
    service: Served,
    scene: PostedScene,
    subject: Place,
    object: Place,
    predicate: str | None = None,
    versus: str | None = None,
) -> Response:
    """Why a pair of the scene gets `predicate` (its best), and why not `versus`."""
    model = service.library.setup.model
    return answer(model.explain(scene, subject, object, predicate=predicate, versus=versus))


def _related(service: Service, scene: Scene, *, summary: bool) -> Scene:
    setup = service.library.setup
    if not summary:
        return setup.model.predict(scene)
    return next(setup.model.summarize_many([scene], asked_for=setup.choices.asked_for))
