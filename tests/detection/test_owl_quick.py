"""OWL-ViT in integers, against the transformers library's in full precision."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from torch.nn import functional

from relsage.detection import DetectionSettings, int8, load_detector, owl_quick
from relsage.detection.regions import pairwise_iou
from relsage.errors import ModelError

pytestmark = pytest.mark.skipif(not int8.is_supported(), reason="needs an x86 CPU with AVX2")
LABELS = ["cup", "spoon", "saucer", "table"]


@pytest.fixture(scope="module")
def stock():
    return load_detector(DetectionSettings(device="cpu", precision="full"), LABELS)


@pytest.fixture(scope="module")
def quick():
    return load_detector(DetectionSettings(device="cpu"), LABELS)


def test_products_survive_huge_channels_and_rows_of_any_size():
    torch.manual_seed(0)
    weight, rows = torch.randn(40, 256), torch.randn(6, 256)
    rows[:, 3] *= 100
    rows *= torch.tensor([0, 1e-3, 1, 1, 30, 1e4])[:, None]
    exact = rows @ weight.T
    error = int8.Int8Linear(weight, torch.ones(40))(rows) - 1 - exact
    assert (error.norm(dim=1) <= 0.03 * exact.norm(dim=1)).all()


def test_the_largest_products_do_not_overflow():
    ones = int8._rotated(torch.ones(2, 64))  # which rotate back to ones
    assert int8.Int8Linear(ones, torch.zeros(2))(ones) == pytest.approx(np.full((2, 2), 64), 1e-4)


def test_texts_are_read_as_the_library_reads_them(quick, stock):
    texts = ["cup", "A  Photo of a hard-hat", "señor's 42 桌", "very " * 30, "t-shirt (red)"]
    with torch.inference_mode():
        ours, theirs = quick.towers.read(texts), stock.towers.read(texts)
    torch.testing.assert_close(ours, theirs, atol=1e-3, rtol=0)


def test_without_rounding_it_is_the_librarys_network(stock, coffee, monkeypatch):
    monkeypatch.setattr(owl_quick, "Int8Linear", lambda w, b: lambda x: functional.linear(x, w, b))
    monkeypatch.setattr(owl_quick, "cpu_has_bfloat16", lambda: False)
    towers, pixels = owl_quick.QuickTowers(), stock.prepare(coffee).inputs["pixels"][None]
    with torch.inference_mode():
        torch.testing.assert_close(towers.see(pixels), stock.towers.see(pixels), atol=5e-3, rtol=0)


def test_it_finds_what_full_precision_finds(quick, stock, coffee):
    assert isinstance(quick.towers, owl_quick.QuickTowers)
    (found,) = quick.detect([quick.prepare(coffee)])
    (expected,) = stock.detect([stock.prepare(coffee)])
    for thing in expected[:3]:
        own = next(other for other in found if other.label == thing.label)
        assert pairwise_iou(np.array([own.box]), np.array([thing.box])).item() > 0.9
        assert own.score == pytest.approx(thing.score, abs=0.08)


def test_damaged_weights_are_named(tmp_path, monkeypatch):
    (tmp_path / "cut").write_bytes(b"\x40\0\0\0\0\0\0\0{")
    monkeypatch.setattr(owl_quick, "hub_file", lambda *_: str(tmp_path / "cut"))
    with pytest.raises(ModelError, match="cut: damaged"):
        owl_quick.QuickTowers()


def test_the_default_detector_loads_no_slow_library(quick):
    code = (
        "import sys; from relsage.detection import *;"
        "load_detector(DetectionSettings(device='cpu'), ['forklift mast']);"
        "assert not {'transformers', 'torchvision'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
