"""Any OWL-ViT or OWLv2, on any device, as the transformers library runs it."""

from collections.abc import Sequence
from functools import cache, partial

from torch import Tensor
from torchvision.transforms.functional import normalize
from transformers import AutoModelForZeroShotObjectDetection

from relsage.detection.hardware import Hardware
from relsage.detection.hub import load_network, load_text_processor
from relsage.detection.owl_towers import Heads, Towers


class StockTowers(Towers):
    def __init__(self, name: str, hardware: Hardware) -> None:
        self.processor = load_text_processor(name)
        self.network = load_network(AutoModelForZeroShotObjectDetection, name).to(hardware.device)
        config = self.network.config
        self.side, self.pads = config.vision_config.image_size, config.model_type == "owlv2"
        # By shape and not by name, so that a copy in a folder scores as the hub's does.
        self.is_calibrated = (config.model_type, config.vision_config.patch_size) == ("owlvit", 32)
        self._towers = getattr(self.network, config.model_type)
        self.text_projection = self._towers.text_projection.weight
        self._prepare_vision = cache(partial(hardware.speed_up, self._towers.vision_model))

    def see(self, pixels: Tensor) -> Heads:
        self._prepare_vision()  # only now, since stored features need none of its weights
        expected, head = self.processor.image_processor, self.network.class_head
        pixels = normalize(pixels / 255, expected.image_mean, expected.image_std)
        grid = self.network.image_embedder(pixels)[0]
        features = grid.flatten(1, 2)
        layers = head.dense0, head.logit_shift, head.logit_scale
        return Heads(self.network.box_predictor(features, grid), *(f(features) for f in layers))

    def read(self, texts: Sequence[str]) -> Tensor:
        tokens = self.processor.tokenizer(list(texts), padding=True, truncation=True)
        inputs = tokens.convert_to_tensors("pt").to(self.network.device)
        pooled: Tensor = self._towers.text_model(**inputs).pooler_output
        return pooled
