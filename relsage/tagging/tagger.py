"""Photos in, scenes out. Decoding, detection and relating each run while the next stage works."""

import io
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

from relsage.compiled import core_count
from relsage.detection import DetectionSettings, Detector, Prepared, load_detector
from relsage.errors import InputError
from relsage.images import ImageSource, list_photos
from relsage.lexicon.matching import alike
from relsage.relations import Request
from relsage.scene import Scene, SceneObject, word_key
from relsage.tagging.photos import Photo, file_version, name_of, read_photo
from relsage.tagging.relater import ModelSource, Relater

Item = TypeVar("Item")
Result = TypeVar("Result")
Source = ImageSource | Photo

MAX_DECODERS = 16


class Tagger:
    """Finds the objects in photos, and how they relate.

    `model` is a relation model or its file. `detector` is a name as for `--detector`, settings,
    or a detector of your own. It is loaded on first use, and asked for `labels`, or else for the
    model's and `also_labels`. `find` is a query. With `summary`, a scene holds only the lines
    that tell it, and a caption. Further keywords are `predict`'s.
    """

    def __init__(
        self,
        model: ModelSource = None,
        *,
        detector: str | DetectionSettings | Detector | None = None,
        labels: Sequence[str] | None = None,
        also_labels: Sequence[str] = (),
        masks: bool = False,
        find: str | None = None,
        summary: bool = False,
        **options: Any,
    ) -> None:
        for name, words in ("labels", labels), ("also_labels", also_labels):
            if isinstance(words, str):
                raise InputError(f"{name} is a list of words, not the one string {words!r}")
        self.labels, self.also_labels = labels, list(map(word_key, also_labels))
        request, asked_for = Request.of(**options), [*(labels or ()), *also_labels]
        self.relater = Relater(model, request, find, summary=summary, asked_for=asked_for)
        self.masks = masks or self.relater.model.has_shapes
        if isinstance(detector, str):
            detector = DetectionSettings(detector=detector)
        self._choice = detector or DetectionSettings()
        self._detector: Detector | None = None
        self._loaded_for: tuple[object, ...] = ()

    def tag(self, photo: ImageSource) -> Scene:
        """The scene in a photo: a path, bytes, a file object, a PIL image or an array."""
        self._follow_model()
        (found,) = self._detect([self._prepare(photo)])
        if isinstance(found, InputError):
            raise found
        return self._relate([found])[0]

    def tag_many(
        self,
        photos: Iterable[ImageSource] | str | Path,
        *,
        skip: Callable[[InputError], None] | None = None,
    ) -> Iterator[Scene]:
        """Stream the scenes of photos and folders, in order.

        A photo that cannot be read raises InputError, unless `skip` is there to take the error.
        """
        for outcome in chain.from_iterable(self.tag_batches(_with_folders_listed(photos))):
            if isinstance(outcome, Scene):
                yield outcome
            elif skip is None:
                raise outcome
            else:
                skip(outcome)

    def tag_batches(self, photos: Iterable[Source]) -> Iterator[list[Scene | InputError]]:
        """For each photo, in order, its scene or why it could not be read."""
        photos = iter(photos)
        self._follow_model()
        # Loading a detector takes seconds, so it waits for a photo that needs it.
        for first in map(self._prepare, photos):
            if not isinstance(first, InputError):
                break
            yield [first]
        else:
            return
        size, threads = self.detector.batch_size, min(core_count(), MAX_DECODERS)
        prepared = chain([first], _ahead(self._prepare, photos, threads, depth=size + threads))
        batches = iter(lambda: list(islice(prepared, size)), [])
        for found in _ahead(self._detect, batches, threads=1, depth=2):
            related = iter(self._relate([one for one in found if isinstance(one, Scene)]))
            yield [next(related) if isinstance(one, Scene) else one for one in found]

    @property
    def detector(self) -> Detector:
        if isinstance(self._choice, Detector):
            return self._choice
        if self._detector is None:
            model = self.relater.model
            self._detector = load_detector(
                self._choice,
                self._labels_wanted(),
                masks=self.masks,
                only=bool(self.labels),
                named=(self.relater.request.scores or model.settings.scores) == "mention",
                adaptation=model.adaptation,
            )
        return self._detector

    @property
    def settings(self) -> dict[str, Any]:
        """What decides the results, besides the model. A checkpoint may be trained further."""
        detector: Any = type(self._choice).__qualname__
        if isinstance(self._choice, DetectionSettings):
            detector = [self._choice, file_version(self._choice.detector)]
        own = {"detector": detector, "labels": self.labels, "masks": self.masks}
        return self.relater.settings | own | {"also_labels": self.also_labels}

    def __getstate__(self) -> dict[str, Any]:
        """A copy sent to another process loads its own detector, on its own device."""
        return vars(self) | {"_detector": None}

    def _follow_model(self) -> None:
        """A model may have been taught new labels since the detector was loaded."""
        wanted = set(self._labels_wanted()), id(self.relater.model.adaptation)
        if wanted != self._loaded_for:
            self._detector, self._loaded_for = None, wanted

    def _labels_wanted(self) -> list[str] | dict[str, int]:
        """The user's labels, or the model's with how common each is; and those of the query."""
        sought = self.relater.query.labels if self.relater.query else []
        if self.labels:
            return list(dict.fromkeys([*map(word_key, self.labels), *self.also_labels, *sought]))
        counts = self.relater.model.sought_labels | dict.fromkeys(self.also_labels, 0)
        return counts | {word: 0 for word in sought if not any(alike(word, x) for x in counts)}

    def _prepare(self, photo: Source) -> tuple[Scene, Prepared] | InputError:
        try:
            image = read_photo(photo)
        except InputError as error:
            return error
        scene = Scene(image=name_of(photo), width=image.width, height=image.height)
        return scene, self.detector.prepare(image)

    def _detect(self, batch: list[tuple[Scene, Prepared] | InputError]) -> list[Scene | InputError]:
        inputs = [one[1] for one in batch if isinstance(one, tuple)]
        found = iter(self.detector.detect(inputs) if inputs else ())
        return [
            self._with_objects(one[0], next(found)) if isinstance(one, tuple) else one
            for one in batch
        ]

    def _with_objects(self, scene: Scene, objects: list[SceneObject]) -> Scene:
        return scene.replace(objects=list(objects))

    def _relate(self, scenes: list[Scene]) -> list[Scene]:
        return self.relater.relate(scenes)


def _with_folders_listed(photos: Iterable[ImageSource] | str | Path) -> Iterator[ImageSource]:
    listed: Any = [photos] if isinstance(photos, str | Path | bytes | io.IOBase) else photos
    for photo in listed:
        yield from list_photos([Path(photo)]) if isinstance(photo, str | os.PathLike) else [photo]


def _ahead(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int, depth: int
) -> Iterator[Result]:
    """As `map`, with up to `depth` items being worked on by threads."""
    pool = ThreadPoolExecutor(threads, thread_name_prefix="relsage-tag")
    running: deque[Future[Result]] = deque()
    try:
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) >= depth:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
