"""The figures in docs/detectors.md: relsage's detectors beside their libraries' stock use.

    python scripts/benchmark_detectors.py DATA boxes   # DETR's box mAP on COCO photos
    python scripts/benchmark_detectors.py DATA masks   # SAM's IoU, prompted by the true boxes
    python scripts/benchmark_detectors.py DATA recall  # OWL-ViT's RELDT recall on VRD photos
    python scripts/benchmark_detectors.py DATA adapted  # the same, adapted to the other half
    python scripts/benchmark_detectors.py DATA time_owl  # or time_detr, or time_rcnn

DATA holds `coco/` (`instances_*.json` and their photos) and `vrd/` (`annotations_test.json`, and
any of its photos under `images/`).
"""

import argparse
import copy
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np
import torch
import transformers
from PIL import Image
from torchvision.transforms.functional import to_tensor

from relsage.detection import DetectionSettings, Detector, add_masks, load_detector
from relsage.detection.adaptation import adapt, judge_photos
from relsage.detection.architectures import build_rcnn
from relsage.detection.examples import Example, gather_examples
from relsage.detection.hub import load_network, load_part
from relsage.detection.owl import OwlDetector
from relsage.detection.rcnn import RcnnDetector
from relsage.detection.scoring import box_precision
from relsage.detection.settings import OWL_VIT
from relsage.evaluation.protocol import Protocol, Task
from relsage.evaluation.scoring import score
from relsage.formats import read_scenes
from relsage.images import PhotoFolder, list_photos, read_image
from relsage.relations import RelationModel
from relsage.scene import Scene, SceneObject

DETR = "facebook/detr-resnet-50"
Finder = Callable[[Path], list[SceneObject]]


def ours(detector: Detector) -> Finder:
    return lambda photo: detector.detect([detector.prepare(read_image(photo))])[0]


def stock_detr() -> Finder:
    pipeline = transformers.pipeline(
        "object-detection",
        model=load_network(transformers.AutoModelForObjectDetection, DETR),
        image_processor=load_part(transformers.AutoImageProcessor, DETR),
    )
    return lambda photo: [
        SceneObject(found["label"], tuple(found["box"].values()), found["score"])
        for found in pipeline(str(photo), threshold=0)
    ]


def stock_owl(labels: list[str]) -> Finder:
    """The model card's loop: one forward pass a photo, with all the labels. The best 30 boxes."""
    processor = load_part(transformers.AutoProcessor, OWL_VIT)
    network = load_network(transformers.AutoModelForZeroShotObjectDetection, OWL_VIT)
    texts = [[f"a photo of a {label}" for label in labels]]

    @torch.inference_mode()
    def find(photo: Path) -> list[SceneObject]:
        image = Image.open(photo).convert("RGB")
        outputs = network(**processor(text=texts, images=image, return_tensors="pt"))
        (found,) = processor.post_process_grounded_object_detection(outputs, 0, [image.size[::-1]])
        best = found["scores"].topk(30).indices
        rows = zip(
            *(found[key][best].tolist() for key in ("labels", "boxes", "scores")), strict=True
        )
        return [SceneObject(labels[label], box, chance) for label, box, chance in rows]

    return find


def coco_scenes(data: Path) -> list[Scene]:
    files = sorted((data / "coco").glob("instances_*.json"))
    return [scene for file in files for scene in read_scenes(file)]


def boxes(data: Path) -> None:
    examples = gather_examples(coco_scenes(data), data / "coco")
    untrimmed = DetectionSettings(DETR, max_objects=100, min_score=0, duplicate_iou=1, rival_iou=1)
    finders = {
        "stock, all boxes": stock_detr(),
        "relsage, all boxes": ours(load_detector(untrimmed, [])),
        "relsage, default settings": ours(load_detector(DetectionSettings(DETR), [])),
    }
    for name, find in finders.items():
        found = [find(example.photo) for example in examples]
        print(name, box_precision([example.objects for example in examples], found), flush=True)


def masks(data: Path) -> None:
    scenes = coco_scenes(data)
    bare = (s.replace(objects=[SceneObject(o.label, o.box) for o in s.objects]) for s in scenes)
    overlaps = []
    for truth, masked in zip(scenes, add_masks(bare, data / "coco"), strict=True):
        for true, found in zip(truth.objects, masked.objects, strict=True):
            if true.mask and found.mask:
                a, b = true.mask.to_array(), found.mask.to_array()
                overlaps.append((a & b).sum() / (a | b).sum())
    print(f"mean IoU {np.mean(overlaps):.3f} over {len(overlaps)} masks")


def recall(data: Path) -> None:
    photos = PhotoFolder(data / "vrd" / "images")
    truth = [s for s in read_scenes(data / "vrd" / "annotations_test.json") if photos.get(s.image)]
    model = RelationModel.pretrained("vrd")
    finders = {
        "stock": stock_owl(list(model.labels)),
        "relsage": ours(load_detector(DetectionSettings(), model.sought_labels, named=True)),
    }
    for name, find in finders.items():
        found = (Scene(image=s.image, objects=find(photos.find(s.image))) for s in truth)
        result = score(truth, list(model.predict_many(found)), Protocol("reldt", k=1))
        print(
            f"{name}: R@50 {result['recall@50']:.1f}, R@100 {result['recall@100']:.1f}", flush=True
        )


def adapted(data: Path) -> None:
    """Two folds: each photo is tagged by a detector that was adapted to the other fold's boxes."""
    photos, model = PhotoFolder(data / "vrd" / "images"), RelationModel.pretrained("vrd")
    truth = [s for s in read_scenes(data / "vrd" / "annotations_test.json") if photos.get(s.image)]
    owl = partial(OwlDetector, DetectionSettings(), model.sought_labels, named=True)
    plain, found = owl(), list(truth)
    for fold in 0, 1:
        examples = [Example(photos.find(s.image), s.objects) for s in truth[1 - fold :: 2]]
        judged = judge_photos(plain, (each for each in examples if each.objects), model.labels)
        find = ours(owl(adaptation=adapt(plain, list(judged)).adaptation))
        found[fold::2] = (
            Scene(image=s.image, objects=find(photos.find(s.image))) for s in truth[fold::2]
        )
    for protocol in (Protocol(task, k) for task in get_args(Task)[1:] for k in (1, 70)):
        task, k = protocol.task, protocol.k
        result = score(truth, list(model.predict_many(found, k=k, top=100)), protocol)
        print(f"{task} k={k}: R@50 {result['recall@50']:.1f}, R@100 {result['recall@100']:.1f}")


def time_owl(data: Path) -> None:
    labels = list(RelationModel.pretrained("vrd").labels)
    for settings in DetectionSettings(), DetectionSettings(precision="full"):
        detector = load_detector(settings, labels)
        race(f"OWL-ViT, precision {settings.precision}", stock_owl(labels), detector, data)


def time_detr(data: Path) -> None:
    race("DETR", stock_detr(), load_detector(DetectionSettings(DETR), []), data)


def time_rcnn(data: Path) -> None:
    # Weights do not change the time, except through the number of masks: 30 on both sides.
    torch.manual_seed(0)
    for name in "fasterrcnn_resnet50_fpn", "maskrcnn_resnet50_fpn":
        rcnn = build_rcnn(name, [str(number) for number in range(91)])
        network = copy.deepcopy(rcnn.network)
        network.roi_heads.score_thresh, network.roi_heads.detections_per_img = 0, 30

        @torch.inference_mode()
        def stock(photo: Path, network: torch.nn.Module = network) -> object:
            return network([to_tensor(Image.open(photo).convert("RGB"))])

        race(name, stock, RcnnDetector(DetectionSettings(min_score=0), rcnn, masks=True), data)


def race(name: str, stock: Callable[[Path], object], detector: Detector, data: Path) -> None:
    """Median seconds from file to objects, in turns, after one photo to warm up."""
    photos = list(list_photos([data / "vrd" / "images"]))[:4]
    times = [[seconds(find, photo) for find in (stock, ours(detector))] for photo in photos]
    for clock, (theirs, own) in zip(("wall", "CPU"), np.median(times[1:], axis=0).T, strict=True):
        print(f"{name}, {clock}: stock {theirs:.2f} s, relsage {own:.2f} s, {theirs / own:.1f}×")


def seconds(find: Callable[[Path], object], photo: Path) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    find(photo)
    return time.perf_counter() - wall, time.process_time() - cpu


if __name__ == "__main__":
    figures = {
        figure.__name__: figure
        for figure in (boxes, masks, recall, adapted, time_owl, time_detr, time_rcnn)
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("figure", choices=figures)
    arguments = parser.parse_args()
    figures[arguments.figure](arguments.data)
