"""What the routes share: the library, its sketches, a detector and the background work."""

from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Annotated

import anyio
from fastapi import Depends, Request

from relsage.app.background import Background
from relsage.library import Library
from relsage.library.sketchbook import Sketchbook
from relsage.scene import Scene
from relsage.sketch import SketchModel

if TYPE_CHECKING:
    from relsage.tagging.object_finder import ObjectFinder

UPLOADS = 4


class Service:
    def __init__(self, library: Library, sketch_model: SketchModel | None = None) -> None:
        self.library, self.background = library, Background(library)
        self.sketchbook = Sketchbook(library.database, sketch_model)
        self._finder: ObjectFinder | None = None
        self.uploads, self.detecting = anyio.Semaphore(UPLOADS), anyio.CapacityLimiter(1)

    def objects_in(self, photo: bytes) -> Scene:
        """Call it under `detecting`."""
        setup = self.library.setup
        if not self._finder or self._finder.also_labels != setup.choices.asked_for:
            self._finder = self.library.finder()
        self._finder.relater.model = setup.model
        return self._finder.split(self._finder.tag(photo))[0]


async def _service_of(request: Request) -> AsyncIterator[Service]:
    service: Service = request.app.state.service
    with service.background.request():
        yield service


Served = Annotated[Service, Depends(_service_of)]
