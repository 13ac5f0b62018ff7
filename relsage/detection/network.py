"""What every neural detector shares: batching, and the step from raw boxes to objects."""

import logging
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

from relsage.arrays import Flags
from relsage.detection.base import Detector, Prepared
from relsage.detection.hardware import Hardware, Portions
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
    features: Callable[[], bytes] | None = None

    @classmethod
    def from_tensors(cls, *columns: Tensor) -> "Candidates":
        return cls._make([*(column.cpu().numpy() for column in columns), None, None][:5])


class NetworkDetector(Detector):
    """A detector whose `prepare` gives a dict of tensors, and whose `propose` runs a network."""

    def __init__(self, settings: DetectionSettings, classes: Sequence[str], gpu_batch: int) -> None:
        self.settings = settings
        self.hardware = Hardware(settings.device, settings.precision)
        self.batch_size = 1 if self.hardware.is_cpu else gpu_batch
        self._portions = Portions()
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
            answers = self._portions.run(self._propose_each, [batch[index] for index in group])
            found.update(zip(group, answers, strict=True))
        return [self.objects_in(found[i], photo.size) for i, photo in enumerate(batch)]

    def _propose_each(self, portions: list[Sequence[Prepared]]) -> list[Candidates]:
        found = []
        for photos in portions:
            inputs = {
                name: torch.stack([photo.inputs[name] for photo in photos]).to(self.hardware.device)
                for name in photos[0].inputs
            }
            found += self.propose(inputs)
        return found

    def objects_in(self, found: Candidates, size: tuple[int, int]) -> list[SceneObject]:
        """The best, each object once. A box may have several readings, all with that box."""
        settings, boxes = self.settings, found.boxes.astype(np.float64).clip(0, 1)
        usable = self._wanted[found.classes] & (boxes[:, 2:] > boxes[:, :2]).all(axis=1)
        rows = np.flatnonzero(usable & (found.scores >= settings.min_score))
        rows = rows[np.argsort(-found.scores[rows], kind="stable")]
        overlaps, classes = pairwise_iou(boxes[rows], boxes[rows]), found.classes[rows].tolist()
        objects: list[SceneObject] = []
        kept: list[tuple[int, int]] = []  # each object's class, and the place of its box
        for place, row in enumerate(rows.tolist()):
            if len(objects) == settings.max_objects:
                break
            rivals = (
                n for n, (_, box) in enumerate(kept) if overlaps[place, box] > settings.rival_iou
            )
            first = next(rivals, None)
            own = place if first is None else kept[first][1]
            namesakes = [box for class_, box in kept if class_ == classes[place]]
            repeated = (overlaps[[place, own]][:, namesakes] > settings.duplicate_iou).any()
            if repeated or sum(box == own for _, box in kept) == settings.readings:
                continue
            kept.append((classes[place], own))
            box = tuple((boxes[rows[own]] * (size * 2)).round(1))
            mask = None if found.masks is None else mask_within(box, size, found.masks[rows[own]])
            score = round(float(found.scores[row]), 4)
            objects.append(SceneObject(self.classes[classes[place]], box, score, mask))
        return objects

    @property
    def _wanted(self) -> Flags:
        """For each class."""
        labels = set(self.labels)
        return np.array([label in labels for label in self.classes])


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
