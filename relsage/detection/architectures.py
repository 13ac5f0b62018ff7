"""The R-CNNs by name, and the files that hold their weights."""

import io
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import nn
from torchvision import models
from torchvision.models.detection import FasterRCNN
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.faster_rcnn import FastRCNNPredictor, TwoMLPHead
from torchvision.ops import FrozenBatchNorm2d, MultiScaleRoIAlign

from relsage.detection.hardware import first_line
from relsage.detection.network import BACKGROUND
from relsage.detection.settings import ALIASES, BACKBONES, PUBLISHED
from relsage.errors import ModelError
from relsage.scene import word_key
from relsage.storage.output import write_file

CHECKPOINT_VERSION = 1
_CLASS_BIAS = "roi_heads.box_predictor.cls_score.bias"
_USUAL_EPS = 1e-5
# What torchvision does not train of a ResNet and of a MobileNet.
_EARLY_STAGES = {"conv1", "bn1", "layer1", *map(str, range(7))}


class Rcnn(NamedTuple):
    """A torchvision network and the words for its classes, of which the first is background."""

    architecture: str
    network: Any
    classes: tuple[str, ...]

    @property
    def sides(self) -> tuple[int, int]:
        """The shorter side of the photos that it takes, and the limit on the longer."""
        return self.network.transform.min_size[-1], self.network.transform.max_size

    def heavy_parts(self) -> list[nn.Module]:
        """The parts that compute features, as against coordinates."""
        heads = self.network.roi_heads
        parts = [self.network.backbone, self.network.rpn.head, heads.box_head, heads.mask_head]
        return [part for part in parts if part is not None]

    def drop_masks(self) -> None:
        heads = self.network.roi_heads
        heads.mask_roi_pool = heads.mask_head = heads.mask_predictor = None

    def save(self, path: Path, training: dict[str, Any], *, force: bool = False) -> None:
        """Write a checkpoint; `training` is what a run needs to go on from it."""
        checkpoint = {
            "relsage": CHECKPOINT_VERSION,
            "architecture": self.architecture,
            "classes": self.classes,
            "sides": self.sides,
            "frozen_eps": _frozen_eps(self.network),
            "model": self.network.state_dict(),
            "training": training,
        }
        packed = io.BytesIO()  # torch would report a full disk as a RuntimeError of its own
        torch.save(checkpoint, packed)
        write_file(path, packed.getvalue(), force=force)


def load_rcnn(name: str, labels: Sequence[str] = ()) -> Rcnn:
    """A trained R-CNN: `ARCHITECTURE`, `ARCHITECTURE:WEIGHTS`, or a file from `detector train`.

    `labels` name the classes, after the background, of bare weights that are not COCO's.
    """
    architecture, _, weights = name.partition(":")
    architecture = ALIASES.get(architecture, architecture)
    if architecture not in (*PUBLISHED, *BACKBONES):
        return read_checkpoint(name)[0]
    if weights:
        return _from_bare_weights(architecture, weights, labels)
    if architecture in BACKBONES:
        raise ModelError(
            f"{name}: has no published weights; "
            f"make some with `relsage detector train --start {name}`"
        )
    published = models.get_model_weights(architecture).DEFAULT
    try:
        network = models.get_model(architecture, weights=published, progress=sys.stderr.isatty())
    except Exception as error:  # from the network or the cache, of every kind
        raise ModelError(
            f"{name}: cannot get {published.url} ({first_line(error)}); "
            f"with a copy of that file, ask for {architecture}:FILE"
        ) from error
    return Rcnn(architecture, network.eval(), tuple(published.meta["categories"]))


def read_checkpoint(path: str | Path) -> tuple[Rcnn, dict[str, Any]]:
    """The network in a file from `detector train`, and the state of its run."""
    checkpoint = _read_tensors(path)
    if "relsage" not in checkpoint:
        raise ModelError(f"{path}: name its architecture too, as in {PUBLISHED[0]}:{path}")
    try:
        if checkpoint["relsage"] > CHECKPOINT_VERSION:
            raise ModelError(f"{path}: written by a newer relsage; upgrade relsage")
        architecture = checkpoint["architecture"]
        eps = checkpoint.get("frozen_eps", _published_eps(architecture, checkpoint["model"]))
        rcnn = build_rcnn(architecture, checkpoint["classes"], frozen_eps=eps)
        rcnn.drop_masks()
        set_sides(rcnn, *checkpoint["sides"])
        rcnn.network.load_state_dict(checkpoint["model"])
        return rcnn, checkpoint["training"]
    except (LookupError, RuntimeError, TypeError, ValueError) as error:
        raise ModelError(f"{path}: a damaged checkpoint: {first_line(error)}") from error


def build_rcnn(
    architecture: str,
    classes: Sequence[str],
    *,
    imagenet: bool = False,
    frozen_eps: float | None = None,
) -> Rcnn:
    """An untrained R-CNN. One of BACKBONES can start from what it learned on ImageNet.

    With `frozen_eps`, the backbone's batch norms are constants, with that epsilon.
    """
    if architecture in BACKBONES:
        network = _single_scale(BACKBONES[architecture], len(classes), pretrained=imagenet)
    else:
        network = models.get_model(architecture, weights_backbone=None, num_classes=len(classes))
        _fix_as_published(network.backbone.body, frozen_eps)
    return Rcnn(architecture, network.eval(), tuple(classes))


def _fix_as_published(body: nn.Module, frozen_eps: float | None) -> None:
    """torchvision builds another network when it loads weights itself than when it does not."""
    for name, stage in body.named_children():
        if name in _EARLY_STAGES:
            stage.requires_grad_(False)
    for name, layer in list(body.named_modules()):
        if frozen_eps is not None and isinstance(layer, nn.BatchNorm2d):
            body.set_submodule(name, FrozenBatchNorm2d(layer.num_features, frozen_eps))


def _frozen_eps(network: nn.Module) -> float | None:
    return next((x.eps for x in network.modules() if isinstance(x, FrozenBatchNorm2d)), None)


def _published_eps(architecture: str, state: dict[str, Any]) -> float | None:
    """None if the weights are of a network whose batch norms learn."""
    if architecture.endswith("_v2") or any("num_batches_tracked" in key for key in state):
        return None
    return 0.0 if architecture.endswith("resnet50_fpn") else _USUAL_EPS


def with_classes(rcnn: Rcnn, classes: Sequence[str]) -> Rcnn:
    """The same network with a new last layer, which keeps what it knew of any of these classes."""
    old = rcnn.network.roi_heads.box_predictor
    new = FastRCNNPredictor(old.cls_score.in_features, len(classes))
    known = {word_key(word): row for row, word in enumerate(rcnn.classes)}
    for fresh, learned in zip(new.parameters(), old.parameters(), strict=True):
        by_class = learned.data.unflatten(0, (len(rcnn.classes), -1))
        for row, word in zip(fresh.data.unflatten(0, (len(classes), -1)), classes, strict=True):
            if word_key(word) in known:
                row.copy_(by_class[known[word_key(word)]])
    rcnn.network.roi_heads.box_predictor = new
    return rcnn._replace(classes=tuple(classes))


def set_sides(rcnn: Rcnn, shorter: int, longer: int) -> None:
    rcnn.network.transform.min_size, rcnn.network.transform.max_size = (shorter,), longer


def _from_bare_weights(architecture: str, path: str, labels: Sequence[str]) -> Rcnn:
    checkpoint = _read_tensors(path)
    if "relsage" in checkpoint:
        return read_checkpoint(path)[0]
    state = checkpoint.get("model", checkpoint)  # as torchvision's reference script saves it
    coco = models.get_model_weights(PUBLISHED[0]).DEFAULT.meta["categories"]
    try:
        eps = _published_eps(architecture, state)
        if labels and eps is not None:
            eps = _USUAL_EPS  # only COCO's own weights are known to need another
        rcnn = build_rcnn(architecture, (BACKGROUND, *labels) if labels else coco, frozen_eps=eps)
        if (count := len(state[_CLASS_BIAS])) != len(rcnn.classes):
            raise ModelError(
                f"{path}: has {count - 1} classes besides the background; "
                "list that many as `classes` in a config's [detection]"
            )
        rcnn.network.load_state_dict(state)
    except (LookupError, RuntimeError, TypeError) as error:
        raise ModelError(f"{path}: not the weights of a {architecture}") from error
    return rcnn


def _read_tensors(path: str | Path) -> dict[str, Any]:
    """A torch file, unpickled without running any code that it holds."""
    try:
        with Path(path).open("rb") as file, warnings.catch_warnings(action="ignore"):
            content = torch.load(file, map_location="cpu", weights_only=True)
    except Exception as error:  # the unpickler raises errors of every kind
        cause = getattr(error, "strerror", None) or "damaged, or holds more than tensors and data"
        raise ModelError(f"{path}: cannot read the weights: {cause}") from error
    if not isinstance(content, dict):
        raise ModelError(f"{path}: holds no named weights")
    return content


def _single_scale(backbone_name: str, classes: int, *, pretrained: bool) -> Any:
    """Faster R-CNN as first published: proposals and regions on one feature map, of stride 16."""
    from relsage.detection.hub import load_backbone

    net = load_backbone(backbone_name, pretrained=pretrained)
    if "vgg" in backbone_name:
        early, late, channels = net.features[:10], net.features[10:-1], 512
        head = TwoMLPHead(channels * 7 * 7, 4096)
        for layer, learned in (head.fc6, net.pre_logits.fc1), (head.fc7, net.pre_logits.fc2):
            layer.load_state_dict({"weight": learned.weight.flatten(1), "bias": learned.bias})
    else:
        early = nn.Sequential(net.conv1, net.bn1, net.act1, net.maxpool, net.layer1)
        late, channels = nn.Sequential(net.layer2, net.layer3), 256
        head = TwoMLPHead(channels * 7 * 7, 512)
    backbone = nn.Sequential(early.requires_grad_(False), late)
    backbone.out_channels = channels  # type: ignore[assignment]
    return FasterRCNN(
        backbone,
        min_size=600,
        max_size=1000,
        rpn_anchor_generator=AnchorGenerator(((32, 64, 128, 256, 512),), ((0.5, 1.0, 2.0),)),
        rpn_post_nms_top_n_test=300,
        box_roi_pool=MultiScaleRoIAlign(["0"], output_size=7, sampling_ratio=2),
        box_head=head,
        box_predictor=FastRCNNPredictor(head.fc7.out_features, classes),
        box_batch_size_per_image=128,
    )
