"""Any detector with a fixed vocabulary that the transformers library loads, such as DETR."""

import torch
from PIL.Image import Image
from torch import Tensor
from transformers import AutoImageProcessor, AutoModelForObjectDetection

from relsage.detection.base import Prepared
from relsage.detection.hub import load_network, load_part
from relsage.detection.network import Candidates, NetworkDetector
from relsage.detection.settings import DetectionSettings

MAX_ASPECT = 100


class TransformerDetector(NetworkDetector):
    def __init__(self, settings: DetectionSettings) -> None:
        self.processor = load_part(AutoImageProcessor, settings.detector)
        self.network = load_network(AutoModelForObjectDetection, settings.detector)
        names = self.network.config.id2label
        super().__init__(settings, [names.get(i, "") for i in range(max(names) + 1)], gpu_batch=8)
        self.network.to(self.hardware.device)
        # Most of the time goes on the backbone, and what follows it may be refining boxes.
        parts = [part for name, part in self.network.named_modules() if name.endswith("backbone")]
        self.hardware.speed_up(*parts[:1])

    def prepare(self, image: Image) -> Prepared:
        least = max(image.size) // MAX_ASPECT  # processors would shrink a sliver to nothing
        stretched = image.resize((max(image.width, least), max(image.height, least)))
        inputs = self.processor(stretched, return_tensors="pt")
        return Prepared({name: tensor[0] for name, tensor in inputs.items()}, image.size)

    def propose(self, inputs: dict[str, Tensor]) -> list[Candidates]:
        answers = self.processor.post_process_object_detection(self.network(**inputs), threshold=0)
        if "pixel_mask" in inputs:
            for answer, mask in zip(answers, inputs["pixel_mask"], strict=True):
                answer["boxes"] = answer["boxes"] / _share_of_photo(mask)
        return [Candidates.from_tensors(a["boxes"], a["scores"], a["labels"]) for a in answers]


def _share_of_photo(mask: Tensor) -> Tensor:
    """Across, down, across, down. A network's boxes are in fractions of the padded picture."""
    return torch.stack([mask[0].float().mean(), mask[:, 0].float().mean()]).repeat(2)
