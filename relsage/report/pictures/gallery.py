"""A folder with a picture of each scene."""

from collections import Counter
from pathlib import Path, PureWindowsPath

from relsage.relations import Request
from relsage.report.pictures import draw_scene
from relsage.scene import Scene
from relsage.storage.generated import PICTURE_MARK, unless_generated
from relsage.storage.names import safe_name
from relsage.storage.output import atomic_write
from relsage.tagging.photos import DRAWN, PhotoOf

MAX_STEM = 60


class Gallery:
    """Draws each scene that it is given: all of its relations if the request has a `top`."""

    def __init__(self, folder: Path, photo_of: PhotoOf, request: Request, *, force: bool) -> None:
        self._folder, self._photo_of, self._force = folder, photo_of, force
        self._whole, self._uses = request.top is not None, Counter[str]()

    def add(self, scene: Scene) -> None:
        stem = safe_name(PureWindowsPath(scene.image).stem[:MAX_STEM]).lstrip(".") or "scene"
        self._uses[stem.casefold()] += 1
        while (count := self._uses[stem.casefold()]) > 1:
            stem = f"{stem}-{count}"
            self._uses[stem.casefold()] += 1
        relations = scene.relations if self._whole and not scene.is_summary else None
        picture = draw_scene(scene, self._photo_of(scene), relations=relations)
        path = self._folder / (stem + DRAWN)
        with atomic_write(path, force=self._force, objection=unless_generated) as file:
            picture.save(file, "JPEG", quality=90, subsampling=0, comment=PICTURE_MARK)

    def finish(self) -> None:
        """Each picture is written as it comes."""
