"""Training, teaching and editing a model file."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from relsage.advice import Advice
from relsage.config import read_config
from relsage.errors import InputError
from relsage.formats import ReadOptions, files_read, stream_scenes
from relsage.formats.decoding import located
from relsage.relations import RelationModel, RelationSettings
from relsage.scene import Scene, SceneObject, word_key
from relsage.scene.guesses import refuse_guesses
from relsage.workflows.adapting import MAX_PHOTOS, adapt_detector

if TYPE_CHECKING:
    from relsage.detection import DetectionSettings


@dataclass(frozen=True)
class Annotations:
    """Files to learn from. `watch` passes their scenes through, as a progress bar does."""

    files: Sequence[Path]
    images: Path | None = None
    accept_guesses: bool = False
    watch: Callable[[Iterable[Any]], Iterable[Any]] = iter
    reading: ReadOptions = field(default_factory=ReadOptions)

    def by_dataset(self, names: Sequence[str]) -> list[tuple[str, "Annotations"]]:
        """The files under each name: one name for all, or one for each file."""
        if len(names) not in (0, 1, len(self.files)):
            raise InputError(f"{len(names)} datasets are named for {len(self.files)} files")
        if len(names) < 2:
            return [("".join(names), self)]
        named = list(zip(names, self.files, strict=True))
        return [
            (name, replace(self, files=[file for own, file in named if own == name]))
            for name in dict.fromkeys(names)
        ]

    def scenes(self, masks: "DetectionSettings | None") -> Iterator[Scene]:
        stated = False
        for path in self.files:
            scenes = stream_scenes(path, images=self.images, prefer_split="train", **self.reading)
            if masks and self.images:
                from relsage.detection import add_masks

                scenes = add_masks(scenes, self.images, masks)
            for scene in self.watch(scenes):
                if not self.accept_guesses:
                    with located(path):
                        refuse_guesses(scene, "relations", scene.relations)
                stated |= bool(scene.unrelated) or any(
                    r.subject != r.object for r in scene.relations
                )
                yield scene
        if not stated:
            raise InputError(f"{', '.join(map(str, self.files))}: has no relations to learn from")


def open_model(path: Path | None, senses: Mapping[str, str]) -> tuple[RelationModel, list[Advice]]:
    """The model in a file, or a bundled one, with these senses chosen."""
    model = RelationModel.open(path)
    model.choose_senses(senses)
    return model, [
        Advice(
            "remark", f"{label!r} is a learned label, so its sense changes only what others borrow"
        )
        for label in senses
        if model.label_counts.get(word_key(label))
    ]


def train(
    data: Annotations,
    out: Path,
    *,
    start: Path | None,
    config: str | None,
    senses: Mapping[str, str],
    datasets: Sequence[str],
    partial: bool,
    force: bool,
) -> tuple[RelationModel, list[Advice]]:
    settings = read_config(config, "relations", RelationSettings)
    model = open_model(start, {})[0] if start else RelationModel(settings)
    if config and model.settings != settings:
        raise InputError(f"{start}: was made with other settings than those of {config}")
    model.choose_senses(senses)
    model.check_save(out, force=force, inputs=files_read(data.files, data.images, config))
    detection, boxes = _detection(config) if data.images else None, list[Scene]()
    for name, part in data.by_dataset(datasets):
        scenes = part.scenes(detection)
        scenes = _keeping_boxes(scenes, boxes) if detection else scenes
        model.learn(scenes, dataset=name, partial=partial, accept_guesses=True)
    if not model.predicates:
        raise InputError(f"{data.files[0]}: has no relations to learn from")
    advice = (
        adapt_detector(model, boxes, data.images, detection, data.watch)
        if data.images and detection
        else []
    )
    model.save(out, force=force)
    return model, advice


def _keeping_boxes(scenes: Iterable[Scene], kept: list[Scene]) -> Iterator[Scene]:
    for scene in scenes:
        if len(kept) < MAX_PHOTOS and all(thing.score is None for thing in scene.objects):
            objects = [SceneObject(thing.label, thing.box) for thing in scene.objects]
            kept.append(scene.replace(objects=objects, relations=[], unrelated=[]))
        yield scene


def teach(model: RelationModel, data: Annotations, out: Path, *, force: bool) -> list[Advice]:
    model.check_save(out, force=force, inputs=files_read(data.files, data.images))
    scenes = list(data.scenes(_detection(None) if model.has_shapes else None))
    readings = model.readings(
        x for scene in scenes for words in scene.triples() for x in words[::2]
    )
    advice = [reading.advice for reading in readings] + model.teach(scenes, accept_guesses=True)
    model.save(out, force=force)
    related, unrelated = (
        sum(len(s.relations) for s in scenes),
        sum(len(s.unrelated) for s in scenes),
    )
    return [
        *advice,
        Advice("remark", f"taught: relations {related:,}, unrelated pairs {unrelated:,}"),
    ]


def _detection(config: str | None) -> "DetectionSettings":
    from relsage.detection import DetectionSettings  # loads Pillow

    return read_config(config, "detection", DetectionSettings)
