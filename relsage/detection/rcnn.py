"""torchvision's Faster R-CNN and Mask R-CNN as detectors."""

from PIL.Image import Image
from torch import Tensor

from relsage.detection.architectures import Rcnn
from relsage.detection.base import Prepared
from relsage.detection.network import Candidates, NetworkDetector, in_fractions, resized_pixels
from relsage.detection.settings import DetectionSettings


class RcnnDetector(NetworkDetector):
    """Takes over `rcnn`, whose network it changes for speed."""

    def __init__(self, settings: DetectionSettings, rcnn: Rcnn, *, masks: bool = False) -> None:
        super().__init__(settings, rcnn.classes, gpu_batch=8)
        if not masks:
            rcnn.drop_masks()
        self.sides = rcnn.sides
        self.network = rcnn.network.to(self.hardware.device).eval()
        self.network.roi_heads.score_thresh = settings.min_score
        self.network.roi_heads.nms_thresh = settings.duplicate_iou
        self.has_masks = self.network.roi_heads.has_mask()
        self.hardware.speed_up(*rcnn.heavy_parts())

    def prepare(self, image: Image) -> Prepared:
        return Prepared({"pixels": resized_pixels(image, *self.sides)}, image.size)

    def propose(self, inputs: dict[str, Tensor]) -> list[Candidates]:
        self.network.roi_heads.detections_per_img = self.candidates_needed
        pixels = inputs["pixels"]
        return [
            Candidates.from_tensors(
                in_fractions(answer["boxes"], pixels),
                answer["scores"],
                answer["labels"],
                *([answer["masks"][:, 0] - 0.5] if self.has_masks else []),
            )
            for answer in self.network(list(pixels / 255))
        ]
