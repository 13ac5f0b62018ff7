"""From a name to a detector or masker. Each kind's libraries are imported only when it is named."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from relsage.detection.base import Detector
from relsage.detection.examples import photo_of
from relsage.detection.masks import FusionMasker, MaskedDetector, Masker
from relsage.detection.settings import (
    ALIASES,
    BACKBONES,
    DETECTRON2,
    OWL_VIT,
    PUBLISHED,
    SAM,
    DetectionSettings,
    Labels,
)
from relsage.errors import InputError, ModelError
from relsage.images import PhotoFolder, read_image
from relsage.scene import Scene

if TYPE_CHECKING:
    from relsage.detection.network import NetworkDetector


def load_detector(
    settings: DetectionSettings,
    labels: Labels,
    *,
    masks: bool = False,
    only: bool = False,
    **owl: Any,
) -> Detector:
    """The detector that the settings name. With `masks`, each object that it finds has one.

    An open-vocabulary detector is asked for `labels`. Any other answers in its own words, and
    with `only` in those of them that are `labels`, their synonyms or their kinds. Further
    keywords are `OwlDetector`'s.
    """
    detector = _load_network(settings, labels, masks=masks and settings.masker is None, **owl)
    if only:
        detector.keep_only(labels)
    if masks and not detector.has_masks:
        return MaskedDetector(detector, load_masker(settings))
    return detector


def load_masker(settings: DetectionSettings) -> Masker:
    """SAM 2.1, or fusion with the Mask R-CNN that the settings name."""
    name = settings.masker or SAM
    if not (name.startswith(DETECTRON2) or _is_rcnn(name)):
        from relsage.detection.sam import SamMasker

        return SamMasker(settings, name)
    # The masks' labels play no part in fusion, and neither do the limits set for the boxes.
    own = DetectionSettings(name, max_objects=100, rival_iou=1)
    own = replace(own, device=settings.device, precision=settings.precision)
    segmenter = _load_network(own, (), masks=True)
    if not segmenter.has_masks:
        raise ModelError(f"{name}: gives no masks")
    return FusionMasker(segmenter, settings.fusion_iou)


def add_masks(
    scenes: Iterable[Scene], images: str | Path, settings: DetectionSettings | None = None
) -> Iterator[Scene]:
    """The same scenes, with a mask from the photos in `images` for each object that had none."""
    for outcome in mask_each(scenes, images, settings or DetectionSettings()):
        if isinstance(outcome, InputError):
            raise outcome
        yield outcome


def mask_each(
    scenes: Iterable[Scene], images: str | Path, settings: DetectionSettings
) -> Iterator[Scene | InputError]:
    """As `add_masks`, but a scene whose photo cannot be read gives its error in its place."""
    photos, masker = PhotoFolder(images), None
    for scene in scenes:
        if all(thing.mask for thing in scene.objects):
            yield scene
            continue
        try:
            image = read_image(photo_of(scene, photos))
        except InputError as error:
            yield error
            continue
        masker = masker or load_masker(settings)
        objects = masker.complete(masker.prepare(image), scene.objects)
        yield scene.replace(objects=objects, width=image.width, height=image.height)


def _load_network(
    settings: DetectionSettings, labels: Labels, *, masks: bool, **owl: Any
) -> "NetworkDetector":
    name = settings.detector
    if name.startswith(DETECTRON2):
        from relsage.detection.detectron import DetectronDetector

        return DetectronDetector(settings, masks=masks)
    if _is_rcnn(name):
        from relsage.detection.architectures import load_rcnn
        from relsage.detection.rcnn import RcnnDetector

        return RcnnDetector(settings, load_rcnn(name, settings.classes), masks=masks)
    if not {"/", "\\"} & {*name} and not Path(name).is_dir():
        raise InputError(
            f"{name!r} is not a detector: give a hub model (OWNER/NAME), a folder, a checkpoint, "
            f"{DETECTRON2}CONFIG, or one of {', '.join([*ALIASES, *PUBLISHED])}"
        )
    from relsage.detection.hub import model_type

    if name == OWL_VIT or model_type(name) in ("owlvit", "owlv2"):
        from relsage.detection.owl import OwlDetector

        return OwlDetector(settings, labels, **owl)
    from relsage.detection.transformer import TransformerDetector

    return TransformerDetector(settings)


def _is_rcnn(name: str) -> bool:
    named = name.partition(":")[0] in (*ALIASES, *PUBLISHED, *BACKBONES)
    return named or name.endswith((".pt", ".pth")) or Path(name).is_file()
