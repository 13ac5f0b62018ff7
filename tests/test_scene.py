import io
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image

from relsage.errors import InputError
from relsage.scene import Mask, Relation, Scene, SceneObject

BOX = (20, 10, 60, 70)
NAMES = ["background", "cat"]
PIXELS = np.tri(100, 200, dtype=bool)
CAT = SceneObject("cat", BOX, 0.5, Mask.from_array(PIXELS))


@pytest.mark.parametrize(
    ("convention", "row", "normalized"),
    [
        ("xyxy", [20, 10, 60, 70], False),
        ("xywh", [20, 10, 40, 60], False),
        ("cxcywh", [40, 40, 40, 60], False),
        ("yxyx", [10, 20, 70, 60], False),
        ("cxcywh", [0.2, 0.4, 0.2, 0.6], True),
        ("yxyx", [0.1, 0.1, 0.7, 0.3], True),
    ],
)
def test_box_conventions(convention, row, normalized):
    scene = Scene.from_arrays(
        np.array([row]),
        np.array(["cat"]),
        convention=convention,
        normalized=normalized,
        width=200,
        height=100,
    )
    assert scene == Scene(width=200, height=100, objects=[SceneObject("cat", BOX)])


@pytest.mark.parametrize("boxes", [[], np.zeros((0, 4))])
def test_no_detections_make_an_empty_scene(boxes):
    assert Scene.from_arrays(boxes, [], convention="xyxy", scores=[]) == Scene()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"boxes": BOX}, "N × 4"),
        ({"boxes": [BOX, [1]]}, "not an array"),
        ({"boxes": [[0, 0, np.nan, 1]]}, "finite"),
        ({"labels": ["a", "b"]}, "1 boxes but 2 labels"),
        ({"labels": [1]}, "names="),
        ({"labels": [-1], "names": NAMES}, "class id -1"),
        ({"scores": [0.5, 0.5]}, "2 scores"),
        ({"scores": [50]}, "from 0 to 1"),
        ({"convention": "ltrb"}, "xywh"),
        ({"normalized": True}, "width="),
        ({"masks": [PIXELS], "width": 100, "height": 200}, "the image's size"),
        ({"width": 0}, "cannot be"),
        ({"relations": [Relation(0, "on", 0, np.inf)]}, "finite"),
        ({"unrelated": [(0, 1)]}, "out of range"),
    ],
)
def test_bad_arrays_are_explained(changes, message):
    with pytest.raises(InputError, match=message):
        Scene.from_arrays(**{"boxes": [BOX], "labels": ["cat"], "convention": "xyxy"} | changes)


def test_from_torchvision_and_detectron2():
    import torch

    boxes = torch.tensor([BOX], dtype=torch.float32, requires_grad=True)
    classes, scores = torch.tensor([1]), torch.tensor([0.5], dtype=torch.bfloat16)
    masks = torch.tensor(PIXELS)[None]
    output = {"boxes": boxes, "labels": classes, "scores": scores, "masks": masks[None] * 0.8 + 0.1}
    assert Scene.from_torchvision(output, NAMES, image="a") == Scene(image="a", objects=[CAT])
    instances = SimpleNamespace(
        image_size=(100, 200),
        pred_boxes=SimpleNamespace(tensor=boxes),
        pred_classes=classes,
        scores=scores,
        pred_masks=masks,
    )
    assert Scene.from_detectron2(instances, NAMES) == Scene(width=200, height=100, objects=[CAT])


def test_from_supervision():
    fields = {"xyxy": np.array([BOX]), "confidence": np.array([0.5]), "mask": PIXELS[None]}
    named = SimpleNamespace(**fields, class_id=None, data={"class_name": np.array(["cat"])})
    numbered = SimpleNamespace(**fields, class_id=np.array([1]), data={})
    assert Scene.from_supervision(named).objects == [CAT]
    assert Scene.from_supervision(numbered, {1: "cat"}).objects == [CAT]
    with pytest.raises(InputError, match="names="):
        Scene.from_supervision(numbered)


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=90)))
def test_masks_make_a_round_trip(pixels):
    assert (Mask.from_array(pixels).to_array() == pixels).all()


@given(st.integers(0, 40), st.characters(max_codepoint=130) | st.just(""))
def test_damaged_run_lengths_are_refused(position, character):
    counts = CAT.mask.counts
    damaged = counts[:position] + character + counts[position + 1 :]
    if damaged != counts:
        with pytest.raises(InputError, match="run lengths"):
            Mask(CAT.mask.size, damaged)


@pytest.mark.parametrize("objects", [[], [CAT, SceneObject("$mat$", (0, 50, 90, 90))]])
def test_a_scene_shows_itself_in_a_notebook(objects):
    picture = Image.open(io.BytesIO(Scene(objects=objects)._repr_png_()))
    assert (len(picture.getcolors(1 << 20)) > 1) == bool(objects)
