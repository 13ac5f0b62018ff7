import json
import shutil

import msgspec
import numpy as np
import pytest
import torch
from torchvision import models

from relsage.detection import training
from relsage.detection.architectures import load_rcnn, read_checkpoint
from relsage.detection.examples import gather_examples
from relsage.detection.regions import pairwise_iou
from relsage.detection.settings import PUBLISHED, TrainingSettings
from relsage.errors import ModelError
from relsage.formats import read_scenes, write_scenes
from relsage.scene import Scene, SceneObject

QUICK = TrainingSettings("fasterrcnn_resnet18", epochs=2, batch_size=1, size=64)


def train(cli, boxes, images, out, *options):
    small = "--start", QUICK.start, "--batch-size", 1, "--learning-rate", 5e-4
    return cli("detector", "train", boxes, "--images", images, "--out", out, *small, *options)


def test_a_detector_trained_on_coco_photos_finds_their_objects_through_tag(cli, data, tmp_path):
    names = "000000224736.jpg", "000000086408.jpg"
    scenes = [s for s in read_scenes(data / "coco/instances_train2017.json") if s.image in names]
    boxes, out = tmp_path / "few.jsonl", tmp_path / "few.pt"
    write_scenes(scenes, boxes)

    run = train(cli, boxes, data / "coco", out, "--size", 160, "--epochs", 40, "--json")
    assert json.loads(run.out.splitlines()[-1])["mean_ap_50"] > 90
    for scene in scenes:
        tagged = cli("tag", data / "coco/train2017" / scene.image, "--detector", out, "--json")
        found = msgspec.json.decode(tagged.out, type=Scene).objects
        for true in scene.objects:
            best = next(thing for thing in found if thing.label == true.label)
            assert pairwise_iou(np.array([best.box]), np.array([true.box])) > 0.5


def test_a_resumed_run_is_the_same_run(shapes, tmp_path):
    examples = gather_examples(read_scenes(shapes / "boxes.jsonl"), shapes)
    whole, cut = tmp_path / "whole.pt", tmp_path / "cut.pt"
    trainer = training.Trainer(examples, whole, QUICK)
    steps = trainer.train_epoch()
    next(steps)
    shutil.copy(whole, cut)  # what a kill would leave
    losses = [*steps, *trainer.train_epoch()]

    resumed = training.Trainer(examples, cut, QUICK, resume=True)
    assert [*resumed.train_epoch(), *resumed.train_epoch()] == pytest.approx(losses, rel=1e-3)
    weights = [read_checkpoint(path)[0].network.state_dict() for path in (whole, cut)]
    torch.testing.assert_close(*weights, atol=1e-4, rtol=0)
    with pytest.raises(ModelError, match="other data or settings"):
        training.Trainer(examples[:1], cut, QUICK, resume=True)


def test_validation_each_epoch_and_no_file_replaced_unasked(cli, shapes, tmp_path):
    boxes, out = shapes / "boxes.jsonl", tmp_path / "out.pt"
    options = "--size", 64, "--epochs", 2, "--validation", boxes
    assert train(cli, boxes, shapes, out, *options).out.count("on validation photos") == 2
    saved = out.read_bytes()

    assert "already exists" in train(cli, boxes, shapes, out, *options).err
    assert train(cli, boxes, shapes, out, *options, "--resume").status == 0
    assert train(cli, boxes, shapes, out, "--start", out, "--force").status == 1
    assert train(cli, boxes, shapes, boxes, "--force").status == 1
    assert out.read_bytes() == saved


@pytest.mark.parametrize(
    ("scene", "options", "cause"),
    [
        (Scene(image="0.png"), [], "no boxes"),
        (Scene(image="0.png", objects=[SceneObject("a", (300, 0, 400, 9))]), [], "no boxes"),
        (Scene(image="9.png", objects=[SceneObject("a", (0, 0, 9, 9))]), [], "9.png"),
        (Scene(image="0.png"), ["--epochs", 0], "epochs"),
        (Scene(image="0.png"), ["--precision", "double"], "precision"),
    ],
)
def test_bad_input_gets_one_line(cli, shapes, tmp_path, scene, options, cause):
    write_scenes([scene], tmp_path / "boxes.jsonl")
    run = train(cli, tmp_path / "boxes.jsonl", shapes, tmp_path / "out.pt", *options)
    assert run.status == 1
    assert cause in run.err
    assert run.err.count("\n") == 1
    assert not (tmp_path / "out.pt").exists()


def build_of(network):
    norms = [x for x in network.backbone.modules() if "BatchNorm" in type(x).__name__]
    learned = {name: weight.requires_grad for name, weight in network.named_parameters()}
    return [(type(norm), norm.eps) for norm in norms], learned


@pytest.mark.parametrize("name", [PUBLISHED[0], PUBLISHED[1], PUBLISHED[3]])
def test_a_run_from_published_weights_resumes_with_the_same_network(
    name, shapes, tmp_path, monkeypatch
):
    state = models.get_model(name, weights_backbone=None, num_classes=91).state_dict()
    state = {
        key: weight * 0.1 if key.endswith("bn3.weight") else weight  # keeps the loss finite
        for key, weight in state.items()
        if name.endswith("v2") or "num_batches" not in key
    }
    monkeypatch.setattr(models.WeightsEnum, "get_state_dict", lambda *_, **__: state)
    torch.save(state, tmp_path / "copy.pth")
    assert build_of(load_rcnn(f"{name}:{tmp_path}/copy.pth").network) == build_of(
        load_rcnn(name).network
    )
    examples = gather_examples(read_scenes(shapes / "boxes.jsonl"), shapes)
    settings = msgspec.structs.replace(QUICK, start=name)
    trainer = training.Trainer(examples, tmp_path / "run.pt", settings)
    next(trainer.train_epoch())
    resumed = training.Trainer(examples, tmp_path / "run.pt", settings, resume=True)
    assert (resumed.step, build_of(resumed.network)) == (1, build_of(trainer.network))


def test_a_step_that_runs_out_of_memory_is_taken_in_parts(shapes, tmp_path):
    examples = gather_examples(read_scenes(shapes / "boxes.jsonl"), shapes)
    settings, sizes = msgspec.structs.replace(QUICK, batch_size=2), []

    def one_at_most(_, inputs):
        sizes.append(len(inputs[0]))
        if len(inputs[0]) > 1:
            raise torch.OutOfMemoryError

    (whole,) = training.Trainer(examples, tmp_path / "whole.pt", settings).train_epoch()
    trainer = training.Trainer(examples, tmp_path / "parts.pt", settings)
    trainer.network.register_forward_pre_hook(one_at_most)
    assert list(trainer.train_epoch()) == [pytest.approx(whole, rel=0.2)]
    assert sizes == [2, 1, 1]
