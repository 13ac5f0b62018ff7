"""SigLIP 2: how well a sentence fits a picture."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from PIL import Image
from torch.nn import functional
from transformers import AutoModel

from relsage.arrays import Singles
from relsage.detection.hardware import Hardware
from relsage.detection.hub import load_network, load_text_processor
from relsage.detection.network import pixels_of
from relsage.detection.settings import SIGLIP

_TOKENS = 64  # it was trained on text padded to this length


class Siglip:
    def __init__(self) -> None:
        self._hardware, self._processor = Hardware(), load_text_processor(SIGLIP)
        self._network = load_network(AutoModel, SIGLIP).to(self._hardware.device)
        self._hardware.speed_up(self._network.vision_model)
        self._side = self._network.config.vision_config.image_size

    @torch.inference_mode()
    def embed_pictures(self, images: Sequence[Image.Image]) -> Singles:
        resized = (
            image.resize((self._side,) * 2, Image.Resampling.BILINEAR, reducing_gap=2)
            for image in images
        )
        pixels = torch.stack(list(map(pixels_of, resized))).to(self._hardware.device) / 127.5 - 1
        pooled = self._network.vision_model(pixel_values=pixels).pooler_output
        return np.asarray(functional.normalize(pooled).cpu())

    @torch.inference_mode()
    def logits(self, pictures: Singles, text: str) -> Singles:
        """For each embedded picture."""
        options = {"padding": "max_length", "max_length": _TOKENS, "truncation": True}
        tokens = self._processor.tokenizer([text.lower()], return_tensors="pt", **options)
        pooled = self._network.text_model(
            tokens["input_ids"].to(self._hardware.device)
        ).pooler_output
        cosines = np.einsum("pn,n->p", pictures, functional.normalize(pooled)[0].cpu().numpy())
        return np.asarray(
            cosines * self._network.logit_scale.exp().item() + self._network.logit_bias.item()
        )


@cache
def siglip() -> Siglip:
    return Siglip()
