"""A folder with a picture of each scene."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path, PureWindowsPath

from relsage.report.pictures import ARROWS, draw_scene
from relsage.scene import Scene
from relsage.storage import atomic_write
from relsage.tagging.photos import DRAWN, PhotoOf
from relsage.tagging.shortlist import shortlist

MAX_STEM = 60


def with_pictures(
    scenes: Iterable[Scene],
    folder: Path,
    photo_of: PhotoOf,
    *,
    whole: bool = False,
) -> Iterator[Scene]:
    """Pass the scenes through, and draw each: all its relations if `whole`, else its best few."""
    uses: Counter[str] = Counter()
    for scene in scenes:
        stem = PureWindowsPath(scene.image).stem[:MAX_STEM].replace("\0", "").lstrip(".") or "scene"
        uses[stem.casefold()] += 1
        while (count := uses[stem.casefold()]) > 1:
            stem = f"{stem}-{count}"
            uses[stem.casefold()] += 1
        picture = draw_scene(
            scene, photo_of(scene), relations=shortlist(scene, ARROWS, whole=whole)
        )
        with atomic_write(folder / (stem + DRAWN)) as file:
            picture.save(file, "JPEG", quality=90, subsampling=0)
        yield scene
