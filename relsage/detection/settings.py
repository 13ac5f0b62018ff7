"""The [detection] section of a config."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

import msgspec

from relsage.scene import MAX_OBJECTS

OWL_VIT = "google/owlvit-base-patch32"
SAM = "facebook/sam2.1-hiera-tiny"
SIGLIP = "google/siglip2-base-patch16-224"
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

Labels = Sequence[str] | Mapping[str, float]
"""Words to look for, perhaps each with how often it has been seen: 0 if it is asked for by name."""
Precision = Literal["auto", "full", "half"]
Fraction = Annotated[float, msgspec.Meta(ge=0, le=1)]
Count = Annotated[int, msgspec.Meta(ge=1)]


class DetectionSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Which networks find the objects and their masks, and how much of their output is kept."""

    detector: str = OWL_VIT
    masker: str | None = None
    classes: tuple[str, ...] = ()
    max_objects: Annotated[int, msgspec.Meta(ge=1, le=MAX_OBJECTS)] = 30
    min_score: Fraction = 0.05
    duplicate_iou: Fraction = 0.5  # between boxes of one label
    rival_iou: Fraction = 0.85  # between boxes of two labels, as `bike` and `motorcycle`
    readings: Count = 3  # labels that such a box may keep
    fusion_iou: Fraction = 0.7
    device: str = "auto"
    precision: Precision = "auto"


class TrainingSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How a Faster R-CNN is fine-tuned."""

    start: str = "faster-rcnn"
    epochs: Count = 12
    batch_size: Count = 4
    learning_rate: Annotated[float, msgspec.Meta(gt=0, le=1)] = 1e-4
    size: Annotated[int, msgspec.Meta(ge=64, le=4096)] | None = None  # a photo's shorter side
    seed: Annotated[int, msgspec.Meta(ge=0, lt=1 << 32)] = 0
    device: str = "auto"
    precision: Precision = "auto"
