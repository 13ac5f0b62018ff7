"""What every neural detector shares: batching, and the step from raw boxes to objects."""

import logging
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

from relsage.detection.base import Detector, Prepared
from relsage.detection.hardware import Hardware
from relsage.detection.regions import Floats, mask_within, pairwise_iou
from relsage.detection.settings import DetectionSettings
from relsage.errors import InputError
from relsage.lexicon.matching import covers, nearest_labels
from relsage.scene import SceneObject, word_key

BACKGROUND = "__background__"
_NOT_OBJECTS = {"", "n/a", word_key(BACKGROUND)}


class Candidates(NamedTuple):
    """A network's answer for one photo, a row a box.

    Boxes are in fractions of the photo. A mask is a field over the photo, positive on the object.
    """

    boxes: Floats
    scores: Floats
    classes: NDArray[np.integer[Any]]
    masks: Floats | None = None

    @classmethod
    def from_tensors(cls, *columns: Tensor) -> "Candidates":
        return cls(*(column.cpu().numpy() for column in columns))


class NetworkDetector(Detector):
    """A detector whose `prepare` gives a dict of tensors, and whose `propose` runs a network."""

    def __init__(self, settings: DetectionSettings, classes: Sequence[str], gpu_batch: int) -> None:
        self.settings = settings
        self.hardware = Hardware(settings.device, settings.precision)
        self.batch_size = 1 if self.hardware.is_cpu else gpu_batch
        self.classes = tuple(classes)
        self.candidates_needed = 2 * settings.max_objects  # some will be rivals
        self.labels = tuple(dict.fromkeys(w for w in classes if word_key(w) not in _NOT_OBJECTS))

    @abstractmethod
    def propose(self, inputs: dict[str, Tensor]) -> list[Candidates]:
        """Run the network on prepared inputs, stacked and on the device."""

    def keep_only(self, labels: Collection[str]) -> None:
        """Answer only with these labels, their synonyms and their kinds."""
        kept = []
        for wanted in labels:
            own = [label for label in self.labels if covers(word_key(wanted), word_key(label))]
            if not own:
                raise InputError(
                    f"{self.settings.detector} cannot find {wanted!r}; "
                    f"its nearest labels are: {nearest_labels(wanted, self.labels)}"
                )
            if word_key(wanted) not in map(word_key, own):
                logging.getLogger("relsage").info(f"{wanted!r} is found as {', '.join(own)}.")
            kept += own
        self.labels = tuple(dict.fromkeys(kept))
        self.candidates_needed += 100  # some will be of other labels

    @torch.inference_mode()
    def detect(self, batch: Sequence[Prepared]) -> list[list[SceneObject]]:
        # Only equal shapes share a pass: padding would let a photo's neighbors change its answer.
        by_shape = defaultdict(list)
        for index, photo in enumerate(batch):
            by_shape[tuple(tensor.shape for tensor in photo.inputs.values())].append(index)
        found: dict[int, Candidates] = {}
        for group in by_shape.values():
            inputs = {
                name: torch.stack([batch[i].inputs[name] for i in group]).to(self.hardware.device)
                for name in batch[0].inputs
            }
            found.update(zip(group, self.propose(inputs), strict=True))
        return [self.objects_in(found[i], photo.size) for i, photo in enumerate(batch)]

    def distinct_rows(self, found: Candidates, limit: int) -> list[int]:
        """The best rows with a label wanted and a box in the photo, each object once."""
        settings, boxes = self.settings, found.boxes.clip(0, 1)
        usable = np.isin(self.classes, self.labels)[found.classes]
        usable &= (boxes[:, 2:] > boxes[:, :2]).all(axis=1)
        rows = np.flatnonzero(usable & (found.scores >= settings.min_score))
        rows = rows[np.argsort(-found.scores[rows], kind="stable")]
        alike = np.equal.outer(found.classes[rows], found.classes[rows])
        limits = np.where(alike, settings.duplicate_iou, settings.rival_iou)
        same_object = pairwise_iou(boxes[rows], boxes[rows]) > limits
        kept: list[int] = []
        taken = np.zeros(len(rows), bool)
        for place, row in enumerate(rows.tolist()):
            if len(kept) < limit and not taken[place]:
                kept.append(row)
                taken |= same_object[place]
        return kept

    def objects_in(self, found: Candidates, size: tuple[int, int]) -> list[SceneObject]:
        boxes = (found.boxes.astype(np.float64).clip(0, 1) * (size * 2)).round(1)
        objects = []
        for row in self.distinct_rows(found, self.settings.max_objects):
            label, box = self.classes[found.classes[row]], tuple(boxes[row])
            mask = None if found.masks is None else mask_within(box, size, found.masks[row])
            objects.append(SceneObject(label, box, round(float(found.scores[row]), 4), mask))
        return objects


def resized_pixels(image: Image.Image, shorter: int, longer: int) -> Tensor:
    """Bytes, channels first, with the shorter side as asked unless the longer would be too long."""
    scale = min(shorter / min(image.size), longer / max(image.size))
    width, height = (max(1, round(side * scale)) for side in image.size)
    return pixels_of(image.resize((width, height), Image.Resampling.BILINEAR, reducing_gap=2))


def pixels_of(image: Image.Image) -> Tensor:
    return torch.from_numpy(np.array(image)).permute(2, 0, 1)


def in_fractions(boxes: Tensor, pixels: Tensor) -> Tensor:
    height, width = pixels.shape[-2:]
    return boxes / boxes.new_tensor([width, height, width, height])
