"""OWL-ViT and OWLv2: detectors that find whatever they are asked for by name."""

from collections.abc import Mapping, Sequence

import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional
from torchvision.ops import box_convert
from torchvision.transforms.functional import normalize
from transformers import AutoModelForZeroShotObjectDetection

from relsage.detection.base import Prepared
from relsage.detection.calibration import (
    CROWD_DISCOUNT,
    WEIGHTS,
    Patches,
    places_by_size,
    probabilities,
)
from relsage.detection.hub import load_network, load_text_processor
from relsage.detection.network import Candidates, NetworkDetector, pixels_of
from relsage.detection.settings import DetectionSettings, Labels
from relsage.errors import InputError
from relsage.scene import word_key

# A bare word and a sentence make different mistakes; further sentences add nothing.
PROMPTS = ("{}", "a photo of a {}")


class OwlDetector(NetworkDetector):
    def __init__(self, settings: DetectionSettings, labels: Labels) -> None:
        words = {word_key(label): label for label in labels}
        super().__init__(settings, list(words.values()), gpu_batch=16)
        if not self.labels:
            raise InputError(f"{settings.detector} needs at least one label to look for")
        self.counts = [labels[w] if isinstance(labels, Mapping) else 0 for w in self.classes]
        # Someone who lists the labels wants every one that there is.
        self.crowd_discount = CROWD_DISCOUNT if any(self.counts) else 0.0
        self.processor = load_text_processor(settings.detector)
        self.network = load_network(AutoModelForZeroShotObjectDetection, settings.detector)
        config = self.network.to(self.hardware.device).config
        self.side = config.vision_config.image_size
        self.pads = config.model_type == "owlv2"
        # By shape and not by name, so that a copy in a folder scores as the hub's does.
        calibrated = (config.model_type, config.vision_config.patch_size) == ("owlvit", 32)
        self.weights = WEIGHTS if calibrated else {"logit": 1.0}
        self.towers = getattr(self.network, config.model_type)
        self.hardware.speed_up(self.towers.vision_model, self.towers.text_model)
        self.queries = self._queries(list(words))

    def prepare(self, image: Image.Image) -> Prepared:
        stretch = [max(image.size) / length if self.pads else 1.0 for length in image.size]
        width, height = (max(1, round(self.side / factor)) for factor in stretch)
        resized = image.resize((width, height), Image.Resampling.BICUBIC, reducing_gap=2)
        pixels = pixels_of(resized.crop((0, 0, self.side, self.side)))  # black past the edge
        return Prepared({"pixels": pixels, "stretch": torch.tensor(stretch * 2)}, image.size)

    def propose(self, inputs: dict[str, Tensor]) -> list[Candidates]:
        found = [self.label(patches) for patches in self.look(inputs)]
        return [self.favor_prominent(photo) for photo in found]

    def look(self, inputs: dict[str, Tensor]) -> list[Patches]:
        """Run the image tower, and compare each patch with each label."""
        expected, head = self.processor.image_processor, self.network.class_head
        pixels = normalize(inputs["pixels"] / 255, expected.image_mean, expected.image_std)
        grid = self.network.image_embedder(pixels)[0]
        features = grid.flatten(1, 2)
        boxes = box_convert(self.network.box_predictor(features, grid), "cxcywh", "xyxy")
        columns = (
            boxes * inputs["stretch"][:, None],
            self.network.class_predictor(features, self.queries[None])[0],
            head.logit_shift(features),
            head.elu(head.logit_scale(features)) + 1,
        )
        return [Patches(*photo) for photo in zip(*(c.cpu().numpy() for c in columns), strict=True)]

    def label(self, patches: Patches) -> Candidates:
        """Each patch's box, under its likeliest label."""
        chances = probabilities(patches, self.counts, self.weights)
        return Candidates(patches.boxes, chances.max(axis=1), chances.argmax(axis=1))

    def favor_prominent(self, found: Candidates) -> Candidates:
        """Keep a crowd, or a row of wheels, from filling the list."""
        rows = self.distinct_rows(found, self.candidates_needed)
        boxes, scores, classes = found.boxes[rows], found.scores[rows], found.classes[rows]
        places = places_by_size(boxes, scores, classes)
        return Candidates(boxes, scores * places**-self.crowd_discount, classes)

    @torch.inference_mode()
    def _queries(self, words: Sequence[str]) -> Tensor:
        embeddings = []
        for prompt in PROMPTS:
            texts = [prompt.format(word) for word in words]
            tokens = self.processor.tokenizer(texts, padding=True, truncation=True)
            tokens = tokens.convert_to_tensors("pt").to(self.hardware.device)
            pooled = self.towers.text_model(**tokens).pooler_output
            embeddings.append(functional.normalize(self.towers.text_projection(pooled)))
        return torch.stack(embeddings).mean(dim=0)
