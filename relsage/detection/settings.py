"""The [detection] section of a config."""

from typing import Annotated, Literal

import msgspec

from relsage.scene import MAX_OBJECTS

OWL_VIT = "google/owlvit-base-patch32"
SAM = "facebook/sam2.1-hiera-tiny"
DETECTRON2 = "detectron2:"

# torchvision's R-CNNs, which have weights trained on COCO.
PUBLISHED = (
    "fasterrcnn_resnet50_fpn",
    "fasterrcnn_resnet50_fpn_v2",
    "fasterrcnn_mobilenet_v3_large_fpn",
    "fasterrcnn_mobilenet_v3_large_320_fpn",
    "maskrcnn_resnet50_fpn",
    "maskrcnn_resnet50_fpn_v2",
)
ALIASES = {"faster-rcnn": "fasterrcnn_resnet50_fpn", "mask-rcnn": "maskrcnn_resnet50_fpn"}
# R-CNNs that have only an ImageNet backbone to start training from.
BACKBONES = {
    "fasterrcnn_vgg16": "timm/vgg16.tv_in1k",
    "fasterrcnn_resnet18": "timm/resnet18.a1_in1k",
}

Precision = Literal["auto", "full", "half"]


class DetectionSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Which networks find the objects and their masks, and how much of their output is kept."""

    detector: str = OWL_VIT
    masker: str | None = None
    classes: tuple[str, ...] = ()
    max_objects: Annotated[int, msgspec.Meta(ge=1, le=MAX_OBJECTS)] = 30
    min_score: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.05
    duplicate_iou: Annotated[float, msgspec.Meta(gt=0, le=1)] = 0.5
    fusion_iou: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.7
    device: str = "auto"
    precision: Precision = "auto"
