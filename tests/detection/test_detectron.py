"""The adapter against real detectron2, where that is installed, with random weights."""

import importlib.util

import numpy as np
import pytest
import torch

from relsage.detection import DetectionSettings, load_detector
from relsage.errors import ModelError

ZOO = "COCO-InstanceSegmentation/mask_rcnn_R_50_FPN_3x.yaml"
INSTALLED = importlib.util.find_spec("detectron2") is not None
needs_detectron2 = pytest.mark.skipif(not INSTALLED, reason="detectron2 is not installed")


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    from detectron2 import model_zoo
    from detectron2.modeling import build_model

    config = model_zoo.get_config(ZOO)
    config.MODEL.DEVICE = "cpu"
    config.MODEL.PIXEL_STD = [5000.0] * 3  # or random weights overflow
    config.MODEL.RPN.POST_NMS_TOPK_TEST = 20
    config.MODEL.ROI_HEADS.SCORE_THRESH_TEST = 0.0
    config.INPUT.MIN_SIZE_TEST = 200
    config.TEST.DETECTIONS_PER_IMAGE = 10
    config.MODEL.WEIGHTS = str(tmp_path_factory.mktemp("detectron2") / "model.pth")
    torch.manual_seed(0)
    torch.save({"model": build_model(config).state_dict()}, config.MODEL.WEIGHTS)
    return config


def settings_for(config, folder, *changes, **settings):
    config = config.clone()
    config.merge_from_list(changes)
    (folder / "mine.yaml").write_text(config.dump())
    return DetectionSettings(f"detectron2:{folder / 'mine.yaml'}", min_score=0, **settings)


@needs_detectron2
def test_it_agrees_with_detectron2s_own_predictor(config, tmp_path, coffee):
    from detectron2.engine import DefaultPredictor

    photo = coffee.resize((300, 200))
    predictor = DefaultPredictor(config)
    stock = predictor(np.asarray(photo)[:, :, ::-1])["instances"]
    settings = settings_for(config, tmp_path, rival_iou=1, precision="full")
    detector = load_detector(settings, [], masks=True)
    (found,) = detector.detect([detector.prepare(photo)])

    words = predictor.metadata.thing_classes
    assert len(found) == 10
    assert [thing.label for thing in found] == [words[i] for i in stock.pred_classes]
    np.testing.assert_allclose([thing.box for thing in found], stock.pred_boxes.tensor, atol=0.1)
    compared = [(t, mask) for t, mask in zip(found, stock.pred_masks, strict=True) if mask.any()]
    assert compared
    for thing, mask in compared:
        assert np.array_equal(thing.mask.to_array(), mask)


@needs_detectron2
def test_a_zoo_model_in_half_precision_and_as_a_masker(config, monkeypatch, coffee):
    from detectron2 import model_zoo

    real = model_zoo.get_config

    def shrunk(name, trained):
        assert real(name, trained).MODEL.WEIGHTS.endswith("model_final_f10217.pkl")
        return config.clone()

    monkeypatch.setattr(model_zoo, "get_config", shrunk)
    name = f"detectron2:{ZOO}"
    detector = load_detector(
        DetectionSettings(name, name, min_score=0, precision="half"), [], masks=True
    )
    (found,) = detector.detect([detector.prepare(coffee)])
    assert found
    assert all(thing.mask.size == (400, 600) for thing in found)


@needs_detectron2
@pytest.mark.parametrize(
    ("changes", "classes", "cause"),
    [
        (["MODEL.WEIGHTS", ""], (), "names no MODEL.WEIGHTS"),
        (["MODEL.WEIGHTS", "gone.pth"], (), "gone.pth not found"),
        (["MODEL.ROI_HEADS.NUM_CLASSES", 2], (), "list its 2 `classes`"),
        (["MODEL.ROI_HEADS.NUM_CLASSES", 2], ("cat", "dog"), "nothing that fits"),
    ],
)
def test_a_config_that_would_give_nonsense_is_refused(config, tmp_path, changes, classes, cause):
    with pytest.raises(ModelError, match=f"mine.yaml: .*{cause}"):
        load_detector(settings_for(config, tmp_path, *changes, classes=classes), [])


def test_a_name_that_cannot_be_loaded():
    cause = "not available in Model Zoo" if INSTALLED else "needs detectron2 installed"
    with pytest.raises(ModelError, match=cause):
        load_detector(DetectionSettings("detectron2:nothing.yaml"), [])
