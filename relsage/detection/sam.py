"""SAM 2.1: a mask for any box, whatever its label."""

from collections.abc import Sequence
from functools import partial

import torch
from PIL.Image import Image
from torch import Tensor
from transformers import AutoImageProcessor, Sam2Model

from relsage.detection.base import Prepared
from relsage.detection.hardware import Hardware, Portions
from relsage.detection.hub import load_network, load_part
from relsage.detection.masks import Masker
from relsage.detection.regions import mask_within
from relsage.detection.settings import DetectionSettings
from relsage.scene import Box, Mask

BOXES_AT_ONCE = 8  # the decoder copies the photo's features for each


class SamMasker(Masker):
    def __init__(self, settings: DetectionSettings, name: str) -> None:
        self.hardware = Hardware(settings.device, settings.precision)
        self._portions = Portions(BOXES_AT_ONCE)
        self.processor = load_part(AutoImageProcessor, name)
        self.network = load_network(Sam2Model, name).to(self.hardware.device)
        self.hardware.speed_up(self.network.vision_encoder, self.network.mask_decoder.transformer)

    def prepare(self, image: Image) -> Prepared:
        return Prepared(self.processor(image, return_tensors="pt")["pixel_values"], image.size)

    def masks(self, photo: Prepared, boxes: Sequence[Box]) -> list[Mask]:
        return self._portions.run(partial(self._masks, photo), boxes)

    @torch.inference_mode()
    def _masks(self, photo: Prepared, portions: list[Sequence[Box]]) -> list[Mask]:
        pixels = photo.inputs.to(self.hardware.device)
        features = self.network.get_image_embeddings(pixels)
        scale = pixels.new_tensor(pixels.shape[:1:-1] * 2) / pixels.new_tensor(photo.size * 2)
        masks = []
        for boxes in portions:
            fields = self._decode(features, pixels.new_tensor(boxes) * scale).cpu().numpy()
            masks += [mask_within(box, photo.size, f) for box, f in zip(boxes, fields, strict=True)]
        return masks

    def _decode(self, features: list[Tensor], boxes: Tensor) -> Tensor:
        answer = self.network(
            image_embeddings=features, input_boxes=boxes[None], multimask_output=False
        )
        fields: Tensor = answer.pred_masks[0, :, 0]
        return fields
