"""Giving boxes their masks: the interface, and fusion with a second detector's masks."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace
from PIL.Image import Image

from relsage.detection.base import Detector, Prepared
from relsage.detection.regions import mask_within, pairwise_iou
from relsage.scene import Box, Mask, SceneObject


class Masker(ABC):
    @abstractmethod
    def prepare(self, image: Image) -> Prepared:
        """Resize an upright RGB image for the network. May run on many threads."""

    @abstractmethod
    def masks(self, photo: Prepared, boxes: Sequence[Box]) -> list[Mask]:
        """A mask for each of one or more boxes."""

    def complete(self, photo: Prepared, objects: Sequence[SceneObject]) -> list[SceneObject]:
        """The same objects, with a mask for each that had none."""
        bare = list(dict.fromkeys(thing.box for thing in objects if thing.mask is None))
        masks = dict(zip(bare, self.masks(photo, bare) if bare else [], strict=True))
        return [thing if thing.mask else replace(thing, mask=masks[thing.box]) for thing in objects]


class FusionMasker(Masker):
    """A box takes the mask whose box overlaps it best, if by enough; else it is its own mask."""

    def __init__(self, segmenter: Detector, min_iou: float) -> None:
        self.segmenter = segmenter
        self.min_iou = min_iou

    def prepare(self, image: Image) -> Prepared:
        return self.segmenter.prepare(image)

    def masks(self, photo: Prepared, boxes: Sequence[Box]) -> list[Mask]:
        (segments,) = self.segmenter.detect([photo])
        their_boxes = np.array([segment.box for segment in segments]).reshape(-1, 4)
        fused = [
            segments[overlaps.argmax()].mask if overlaps.max(initial=0) > self.min_iou else None
            for overlaps in pairwise_iou(np.array(boxes), their_boxes)
        ]
        return [
            mask or mask_within(box, photo.size) for mask, box in zip(fused, boxes, strict=True)
        ]


class MaskedDetector(Detector):
    """Boxes from one network and masks from another."""

    has_masks = True

    def __init__(self, detector: Detector, masker: Masker) -> None:
        self.detector = detector
        self.masker = masker
        self.labels = detector.labels
        self.batch_size = detector.batch_size

    def prepare(self, image: Image) -> Prepared:
        return Prepared((self.detector.prepare(image), self.masker.prepare(image)), image.size)

    def detect(self, batch: Sequence[Prepared]) -> list[list[SceneObject]]:
        found = self.detector.detect([photo.inputs[0] for photo in batch])
        return [
            self.masker.complete(photo.inputs[1], objects)
            for photo, objects in zip(batch, found, strict=True)
        ]
