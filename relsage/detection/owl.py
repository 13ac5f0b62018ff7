"""OWL-ViT and OWLv2: detectors that find whatever they are asked for by name."""

from collections.abc import Sequence

import torch
from PIL import Image, ImageOps
from torch import Tensor
from torchvision.ops import box_convert
from torchvision.transforms.functional import normalize
from transformers import AutoModelForZeroShotObjectDetection, AutoProcessor

from relsage.detection.base import Prepared
from relsage.detection.hub import load_network, load_part
from relsage.detection.network import Candidates, NetworkDetector, pixels_of
from relsage.detection.settings import DetectionSettings
from relsage.errors import InputError
from relsage.scene import word_key


class OwlDetector(NetworkDetector):
    def __init__(self, settings: DetectionSettings, labels: Sequence[str]) -> None:
        super().__init__(settings, list({word_key(label): label for label in labels}.values()), 16)
        if not self.labels:
            raise InputError(f"{settings.detector} needs at least one label to look for")
        self.processor = load_part(AutoProcessor, settings.detector)
        self.network = load_network(AutoModelForZeroShotObjectDetection, settings.detector)
        self.network.to(self.hardware.device)
        self.pads = self.network.config.model_type == "owlv2"
        self.towers = getattr(self.network, self.network.config.model_type)
        self.queries = self._embed([f"a photo of a {word_key(w)}" for w in self.classes])
        self.hardware.speed_up(self.towers.vision_model)

    def prepare(self, image: Image.Image) -> Prepared:
        side = self.network.config.vision_config.image_size
        if self.pads:
            square = ImageOps.pad(image, (side, side), centering=(0, 0))
        else:
            square = image.resize((side, side), Image.Resampling.BICUBIC)
        stretch = [max(image.size) / length if self.pads else 1.0 for length in image.size * 2]
        return Prepared({"pixels": pixels_of(square), "stretch": torch.tensor(stretch)}, image.size)

    def propose(self, inputs: dict[str, Tensor]) -> list[Candidates]:
        logits, boxes = self.look(inputs)
        scores, classes = (logits + 1).sigmoid().max(-1)
        return [Candidates.from_tensors(*row) for row in zip(boxes, scores, classes, strict=True)]

    def look(self, inputs: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        """For each photo and patch, a logit for each label, and a box in fractions of the photo."""
        expected = self.processor.image_processor
        pixels = normalize(inputs["pixels"] / 255, expected.image_mean, expected.image_std)
        grid = self.network.image_embedder(pixels)[0]
        patches = grid.flatten(1, 2)
        logits = self.network.class_predictor(patches, self.queries[None])[0]
        boxes = box_convert(self.network.box_predictor(patches, grid), "cxcywh", "xyxy")
        return logits, boxes * inputs["stretch"][:, None]

    @torch.inference_mode()
    def _embed(self, prompts: list[str]) -> Tensor:
        tokens = self.processor.tokenizer(
            prompts, padding=True, truncation=True, return_tensors="pt"
        )
        pooled = self.towers.text_model(**tokens.to(self.hardware.device)).pooler_output
        return self.towers.text_projection(pooled)
