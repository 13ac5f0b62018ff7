import numpy as np
import pytest
from PIL import Image

from relsage.detection import Detector, Prepared, add_masks
from relsage.detection.masks import FusionMasker
from relsage.detection.regions import mask_within
from relsage.errors import InputError
from relsage.formats import read_scenes
from relsage.scene import Mask, Scene, SceneObject

SIZE = (40, 20)


def dot(x):
    pixels = np.zeros(SIZE[::-1], bool)
    pixels[5, x] = True
    return Mask.from_array(pixels)


class Segmenter(Detector):
    def __init__(self, *segments):
        self.segments = list(segments)

    def prepare(self, image):
        return Prepared(None, image.size)

    def detect(self, batch):
        return [self.segments for _ in batch]


def fuse(box, *segments):
    masker = FusionMasker(Segmenter(*segments), 0.7)
    return masker.masks(masker.prepare(Image.new("RGB", SIZE)), [box])[0]


def test_a_box_takes_the_mask_that_overlaps_it_best():
    near = SceneObject("cat", (0, 0, 8, 10), 0.9, dot(1))
    nearer = SceneObject("dog", (0, 0, 9, 10), 0.1, dot(2))
    assert fuse((0, 0, 10, 10), near, nearer) == dot(2)


@pytest.mark.parametrize("segments", [[], [SceneObject("cat", (0, 0, 7, 10), 0.9, dot(1))]])
def test_at_seven_tenths_or_less_a_box_is_its_own_mask(segments):
    pixels = fuse((0, 0, 10, 10), *segments).to_array()
    assert pixels[:10, :10].all()
    assert pixels.sum() == 100


def test_a_coarse_field_is_enlarged_and_cut_to_the_box():
    left_half = np.float32([[1, 1, -1, -1]] * 4)
    expected = np.zeros(SIZE[::-1], bool)
    expected[2:, 10:20] = True
    assert np.array_equal(mask_within((10, 2, 30, 99), SIZE, left_half).to_array(), expected)
    assert not mask_within((50, 2, 60, 9), SIZE, left_half).to_array().any()


def test_sam_finds_the_ball_in_its_box_and_keeps_given_masks(shapes):
    scene = read_scenes(shapes / "boxes.jsonl")[0]
    box, ball = scene.objects
    box = SceneObject(box.label, box.box, mask=mask_within((0, 0, 5, 5), (256, 192)))
    (masked,) = add_masks([scene.replace(objects=[box, ball])], shapes)

    blue = np.asarray(Image.open(shapes / scene.image))[:, :, 0] == 0
    found = masked.objects[1].mask.to_array()
    assert (found & blue).sum() / (found | blue).sum() > 0.93
    assert masked.objects[0] == box


def test_a_photo_of_another_size_than_stated_is_named(shapes):
    scene = Scene(image="0.png", width=512, height=384, objects=[SceneObject("a", (0, 0, 9, 9))])
    with pytest.raises(InputError, match=r"0\.png: is 256 × 192, but annotated as 512 × 384"):
        list(add_masks([scene], shapes))
