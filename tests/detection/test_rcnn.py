"""The real torchvision networks, with random weights."""

import pathlib

import numpy as np
import pytest
import torch
from torchvision import models
from torchvision.transforms.functional import to_tensor

from relsage.config import read_config
from relsage.detection import DetectionSettings, load_detector
from relsage.detection.architectures import build_rcnn, load_rcnn, set_sides, with_classes
from relsage.detection.masks import FusionMasker, MaskedDetector
from relsage.detection.rcnn import RcnnDetector
from relsage.detection.regions import mask_within
from relsage.errors import ModelError

CLASSES = ("__background__", "cat", "dog")
SMALL = "fasterrcnn_mobilenet_v3_large_320_fpn"
EXACT = DetectionSettings(max_objects=5, rival_iou=1, precision="full")


def small(architecture):
    torch.manual_seed(0)
    rcnn = build_rcnn(architecture, CLASSES)
    set_sides(rcnn, 96, 160)
    rcnn.network.rpn._post_nms_top_n["testing"] = 20
    rcnn.network.roi_heads.detections_per_img = 10
    return rcnn


@pytest.fixture(scope="module")
def photo(coffee):
    return coffee.resize((144, 96))


def mask_rcnn(photo):
    """Random weights blow features up, unless the batch norms have seen a photo."""
    rcnn = small("maskrcnn_resnet50_fpn")
    for layer in rcnn.network.modules():
        layer.momentum = 1
    with torch.no_grad():
        rcnn.network.backbone.train()(rcnn.network.transform([to_tensor(photo)])[0].tensors)
    rcnn.network.eval()
    return rcnn


def test_mask_rcnn_agrees_with_torchvision_and_its_masks_go_through_fusion(photo):
    rcnn = mask_rcnn(photo)
    with torch.no_grad():
        (stock,) = rcnn.network([to_tensor(photo)])
    segmenter = RcnnDetector(EXACT, rcnn, masks=True)
    (found,) = segmenter.detect([segmenter.prepare(photo)])

    assert [thing.label for thing in found] == [CLASSES[i] for i in stock["labels"][:5]]
    np.testing.assert_allclose([thing.box for thing in found], stock["boxes"][:5], atol=0.1)
    own = found[0].mask.to_array()
    inside = mask_within(found[0].box, photo.size).to_array()
    assert 0 < own.sum() < inside.sum()
    assert (own == (stock["masks"][0, 0].numpy() > 0.5))[inside].mean() > 0.99

    fused = MaskedDetector(RcnnDetector(EXACT, mask_rcnn(photo)), FusionMasker(segmenter, 0.7))
    assert fused.detect([fused.prepare(photo)]) == [found]


def test_half_precision_does_not_round_the_boxes(coffee):
    rcnn = small("fasterrcnn_resnet18")
    set_sides(rcnn, *sorted(coffee.size))
    detector = RcnnDetector(DetectionSettings(precision="half"), rcnn)
    (found,) = detector.detect([detector.prepare(coffee)])
    # bfloat16 has only even numbers from 256 up.
    assert np.mean([x % 2 > 0 for thing in found for x in thing.box if 256 < x < 400]) > 0.8


def test_the_vgg16_network_runs(photo):
    detector = RcnnDetector(EXACT, small("fasterrcnn_vgg16"))
    (found,) = detector.detect([detector.prepare(photo)])
    assert len(found) == 5


def test_bare_weights_take_their_labels_from_the_settings(tmp_path):
    state = small(SMALL).network.state_dict()
    torch.save({"model": state, "epoch": 3}, tmp_path / "bare.pth")
    name = f"{SMALL}:{tmp_path / 'bare.pth'}"

    rcnn = load_rcnn(name, ["cat", "dog"])
    assert rcnn.classes == CLASSES
    torch.testing.assert_close(rcnn.network.state_dict(), state)
    with pytest.raises(ModelError, match="has 2 classes"):
        load_rcnn(name)
    with pytest.raises(ModelError, match="name its architecture too"):
        load_rcnn(str(tmp_path / "bare.pth"))
    with pytest.raises(ModelError, match="not the weights of a fasterrcnn_resnet18"):
        load_rcnn(name.replace(SMALL, "fasterrcnn_resnet18"), ["cat", "dog"])


def test_a_new_last_layer_keeps_the_classes_that_it_shares():
    rcnn = small("fasterrcnn_resnet18")
    old = rcnn.network.roi_heads.box_predictor
    new = with_classes(rcnn, [CLASSES[0], "Dog", "emu"]).network.roi_heads.box_predictor
    assert torch.equal(new.cls_score.weight[:2], old.cls_score.weight[[0, 2]])
    assert torch.equal(new.bbox_pred.weight[4:8], old.bbox_pred.weight[8:12])


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return pathlib.Path.touch, (self.path,)


def test_a_checkpoint_cannot_run_code(tmp_path):
    torch.save({"model": Touches(tmp_path / "touched")}, tmp_path / "bad.pt")
    with pytest.raises(ModelError, match="holds more than tensors"):
        load_detector(DetectionSettings(str(tmp_path / "bad.pt")), [])
    assert not (tmp_path / "touched").exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "damaged"),
        (b"PK\3\4 cut short", "damaged"),
        ([1], "no named weights"),
        ({"relsage": 1}, "damaged checkpoint"),
        ({"relsage": 99}, "newer relsage"),
    ],
)
def test_unusable_checkpoints_are_named(tmp_path, content, cause):
    path = tmp_path / "bad.pt"
    if isinstance(content, bytes):
        path.write_bytes(content)
    elif content:
        torch.save(content, path)
    with pytest.raises(ModelError, match=rf"bad\.pt: .*{cause}"):
        load_detector(DetectionSettings(str(path)), [])


def test_the_papers_config_fuses_two_published_networks(monkeypatch):
    def download(weights, **_):
        name = type(weights).__name__.removesuffix("_Weights").lower()
        return models.get_model(name, weights_backbone=None).state_dict()

    monkeypatch.setattr(models.WeightsEnum, "get_state_dict", download)
    detector = load_detector(
        read_config("vrd-paper", "detection", DetectionSettings), [], masks=True
    )
    assert len(detector.labels) == 80
    assert detector.masker.segmenter.has_masks


def test_published_weights_that_cannot_be_had_say_what_to_do(monkeypatch):
    def download(weights, **_):
        raise OSError("no route")

    monkeypatch.setattr(models.WeightsEnum, "get_state_dict", download)
    with pytest.raises(ModelError, match=f"no route.*ask for {SMALL}:FILE"):
        load_detector(DetectionSettings(SMALL), [])
