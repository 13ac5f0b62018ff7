"""What all detectors share, on a network that answers as it is told."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torchvision.ops import FrozenBatchNorm2d, box_iou

from relsage.detection import DetectionSettings, Prepared, load_detector
from relsage.detection.hardware import Hardware
from relsage.detection.network import Candidates, NetworkDetector
from relsage.detection.scoring import box_precision
from relsage.errors import InputError, ModelError
from relsage.scene import SceneObject


class Told(NetworkDetector):
    def __init__(self, **settings):
        super().__init__(DetectionSettings(**settings), ["N/A", "bike", "Motor_cycle"], 4)
        self.passes = 0

    def prepare(self, rows):
        return Prepared({"rows": torch.tensor(rows).reshape(-1, 6)}, (200, 100))

    def propose(self, inputs):
        self.passes += 1
        return [Candidates.from_tensors(r[:, :4], r[:, 4], r[:, 5].long()) for r in inputs["rows"]]

    def find(self, *rows):
        return self.detect([self.prepare(rows)])[0]


def test_boxes_are_clipped_in_original_pixels_and_junk_is_dropped():
    found = Told().find(
        [-0.1, 0.2, 0.5, 1.3, 0.75, 1],
        [1.1, 0.2, 1.5, 0.9, 0.9, 1],
        [0.6, 0.6, 0.9, 0.9, 0.9, 0],
        [0.6, 0.1, 0.9, 0.4, 0.01, 1],
        [np.nan, 0.1, 0.9, 0.4, 0.9, 1],
    )
    assert found == [SceneObject("bike", (0, 20, 100, 100), 0.75)]


def test_a_box_keeps_its_readings_and_another_object_may_overlap_it():
    rows = (
        [0, 0, 1, 1, 0.9, 1],
        [0, 0, 1, 0.95, 0.8, 2],
        [0, 0, 1, 0.7, 0.7, 1],
        [0, 0, 1, 0.7, 0.5, 2],
    )
    first, second = Told().find(*rows)
    assert (first.score, second.score, first.box) == (0.9, 0.8, second.box)
    assert [thing.score for thing in Told(readings=1).find(*rows)] == [0.9, 0.5]


fraction = st.floats(-0.125, 1.125, width=32)
row = st.tuples(*[fraction] * 4, st.floats(0, 1, width=32), st.integers(0, 2))


@given(st.lists(row, max_size=30))
def test_objects_come_best_first_without_duplicates(rows):
    found = Told(max_objects=5).find(*rows)
    assert len(found) <= 5
    assert found == sorted(found, key=lambda thing: -thing.score)
    for index, a in enumerate(found):
        for b in found[:index]:
            overlap = box_iou(torch.tensor([a.box]), torch.tensor([b.box]))
            assert overlap <= (0.501 if a.label == b.label else 0.851)


def test_a_batch_of_mixed_shapes_keeps_its_order():
    detector = Told()
    photos = [[[0, 0, 1, 1, score, 1]] * count for score, count in [(0.1, 1), (0.2, 2), (0.3, 1)]]
    found = detector.detect([detector.prepare(rows) for rows in photos])
    assert [objects[0].score for objects in found] == [0.1, 0.2, 0.3]
    assert detector.passes == 2
    assert detector.detect([]) == []


def test_labels_are_filtered_before_the_best_are_taken():
    detector = Told(max_objects=1)
    detector.keep_only(["motor cycle"])
    (found,) = detector.find([0, 0, 1, 1, 0.9, 1], [0, 0, 1, 1, 0.2, 2])
    assert found.label == "Motor_cycle"
    with pytest.raises(InputError, match="cannot find 'unicorn'; its nearest labels are"):
        detector.keep_only(["unicorn"])


@pytest.mark.parametrize(("precision", "tolerance"), [("full", 1e-5), ("half", 0.05)])
def test_a_part_sped_up_gives_the_same_in_full_precision(precision, tolerance):
    torch.manual_seed(0)
    part = torch.nn.Sequential(torch.nn.Conv2d(3, 4, 3), FrozenBatchNorm2d(4))
    for buffer in part.buffers():
        buffer.uniform_(0.5, 1.5)
    pixels = torch.rand(1, 3, 8, 8)
    expected = part(pixels)
    Hardware("cpu", precision).speed_up(part)
    torch.testing.assert_close(part(pixels), expected, atol=tolerance, rtol=0)


@pytest.mark.parametrize("device", ["gpu", "cuda:99"])
def test_a_device_that_is_not_there(device):
    with pytest.raises(InputError, match=f"cannot use the device '{device}'"):
        Hardware(device)


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(InputError, match=r"'yolo' is not a detector.*mask-rcnn"):
        load_detector(DetectionSettings("yolo"), [])


def test_importing_the_package_leaves_torch_alone():
    code = "import sys, relsage.detection; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_mean_average_precision_worked_by_hand():
    truth = [[SceneObject("cat", (0, 0, 100, 100))], [SceneObject("Dog", (0, 0, 100, 100))]]
    found = [
        [SceneObject("cat", (0, 0, 100, 100), 0.5), SceneObject("kite", (0, 0, 9, 9), 0.9)],
        [SceneObject("dog", (0, 0, 100, 72), 0.5)],  # right at five of the ten thresholds
    ]
    assert box_precision(truth, found) == pytest.approx((75, 100))
    assert box_precision(truth, [[], []]) == (0, 0)


def test_a_label_is_found_as_the_detectors_synonym_or_kinds():
    detector = Told()
    detector.labels = ("cup", "couch", "dining table", "teddy bear", "bear", "horse")
    with pytest.raises(InputError, match=r"nearest labels are: horse(, [a-z ]+){2}$"):
        detector.keep_only(["horze"])
    detector.keep_only(["cup", "sofa", "table", "bear"])
    assert detector.labels == ("cup", "couch", "dining table", "bear")


def test_a_card_without_kernels_is_passed_over(monkeypatch):
    def ones(size, device):
        if device == "cuda":
            raise RuntimeError("CUDA error: no kernel image is available for execution")
        return torch.empty(size, device="meta")  # stands for the second card

    monkeypatch.setattr(torch, "ones", ones)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    for cards, chosen in (1, "cpu"), (2, "meta"):
        monkeypatch.setattr(torch.cuda, "device_count", lambda cards=cards: cards)
        assert Hardware("auto").device.type == chosen
    with pytest.raises(InputError, match="no kernel image"):
        Hardware("cuda")


def test_a_device_that_runs_out_of_memory_gets_smaller_batches():
    class Small(Told):
        room, failures = 2, 0

        def propose(self, inputs):
            if len(inputs["rows"]) > self.room:
                self.failures += 1
                raise torch.OutOfMemoryError
            return super().propose(inputs)

    small = Small()
    batch = [small.prepare([[0, 0, 0.5, 0.5, 0.1 * n, 1]]) for n in range(1, 9)]
    assert small.detect(batch) == small.detect(batch) == Told().detect(batch)
    assert (small.failures, small.passes) == (2, 8)
    small.room = 0
    with pytest.raises(ModelError, match="too little free memory"):
        small.detect(batch)
