"""Measure geons on COCO's masks: speed, stability, and how well they tell categories apart."""

import argparse
import json
import time
from collections import Counter
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw
from pycocotools import mask as rle

from relsage.analogy import Case, Functor, Vocabulary, match_scores
from relsage.qualitative.geons import PAPER_FUNCTORS, WORDING, Geons, encode_mask
from relsage.scene import Mask

VOCABULARY = Vocabulary([Functor("connected", symmetric=True)])
COLORS = ("#8ecae6", "#ffb703", "#90be6d", "#f28482", "#cdb4db", "#84a59d", "#f4a261", "#bbbbbb")


class Silhouette(NamedTuple):
    category: str
    image: int
    side: float
    polygons: list[list[float]]
    size: tuple[int, int]

    def mask(self, zoom: int = 1) -> Mask:
        height, width = zoom * self.size[0], zoom * self.size[1]
        polygons = [[zoom * value for value in polygon] for polygon in self.polygons]
        merged = rle.merge(rle.frPyObjects(polygons, height, width))
        return Mask((height, width), merged["counts"].decode())


def read_silhouettes(folder: Path) -> list[Silhouette]:
    found = []
    for path in sorted(folder.glob("instances_*.json")):
        coco = json.loads(path.read_bytes())
        names = {category["id"]: category["name"] for category in coco["categories"]}
        sizes = {image["id"]: (image["height"], image["width"]) for image in coco["images"]}
        for row in coco["annotations"]:
            if not row["iscrowd"]:
                name, image, side = names[row["category_id"]], row["image_id"], max(row["bbox"][2:])
                found.append(Silhouette(name, image, side, row["segmentation"], sizes[image]))
    return found


def as_case(geons: Geons, functors: Collection[str]) -> Case:
    facts = [(name, *(f"s{n}" for n in ends)) for name, *ends in geons.facts if name in functors]
    return Case.from_facts(facts, vocabulary=VOCABULARY)


def likeness(cases: list[Case], pairs: Any) -> Any:
    """The normalized match of each pair of indices."""
    own = match_scores(cases, cases)
    return 2 * match_scores(cases, cases, pairs=pairs) / own[pairs].sum(axis=1)


def report_stability(shapes: list[Silhouette]) -> None:
    changes: dict[str, Callable[[Silhouette], Any]] = {
        "moved": lambda shape: np.pad(shape.mask().to_array(), ((7, 0), (30, 0))),
        "doubled pixel by pixel": lambda shape: shape.mask().to_array().repeat(2, 0).repeat(2, 1),
        "drawn again at twice the size": lambda shape: shape.mask(2),
    }
    before = [encode_mask(shape.mask()) for shape in shapes]
    pairs = np.arange(2 * len(shapes)).reshape(2, -1).T
    for name, change in changes.items():
        after = [encode_mask(change(shape)) for shape in shapes]
        same = np.mean([a.facts == b.facts for a, b in zip(before, after, strict=True)])
        full, paper = (
            likeness([as_case(geons, functors) for geons in before + after], pairs).mean()
            for functors in (WORDING, PAPER_FUNCTORS)
        )
        print(f"{name}: match {full:.3f} (paper's facts {paper:.3f}), same facts {same:.0%}")


def report_categories(shapes: list[Silhouette], count: int) -> None:
    """A mask takes the category whose best-matching fifth, in other photos, matches it best."""
    common = dict(Counter(shape.category for shape in shapes).most_common(count))
    shapes = [shape for shape in shapes if shape.category in common]
    truth = np.array([list(common).index(shape.category) for shape in shapes])
    images = np.array([shape.image for shape in shapes])
    encoded = [encode_mask(shape.mask()) for shape in shapes]
    pairs = np.indices((len(shapes), len(shapes))).reshape(2, -1).T
    print(f"{common}: chance is {1 / count:.0%}")
    for name, functors in (("all facts", WORDING), ("paper's facts", PAPER_FUNCTORS)):
        table = likeness([as_case(geons, functors) for geons in encoded], pairs)
        answers = []
        for row, image in zip(table.reshape(len(shapes), -1), images, strict=True):
            ranked = [np.sort(row[(truth == c) & (images != image)]) for c in range(count)]
            answers.append(np.argmax([scores[len(scores) * 4 // 5 :].mean() for scores in ranked]))
        recalls = np.bincount(truth, answers == truth) / np.bincount(truth)
        print(f"  {name}: mean recall {recalls.mean():.0%}, by category {recalls.round(2)}")


def draw_sheet(shapes: list[Silhouette], path: Path) -> None:
    sheet = Image.new("RGB", (1200, 1000), "white")
    draw = ImageDraw.Draw(sheet)
    for place, index in enumerate(np.random.default_rng(0).choice(len(shapes), 30, replace=False)):
        outlines = encode_mask(shapes[index].mask()).outlines
        points, corner = np.concatenate(outlines), np.array([place % 6, place // 6]) * 200 + 20
        scale = 170 / np.ptp(points, axis=0).max()
        for outline, color in zip(outlines, COLORS, strict=False):
            placed = (outline - points.min(axis=0)) * scale + corner
            draw.polygon(placed.ravel().tolist(), color, "black")
        draw.text((corner[0], corner[1] - 14), shapes[index].category, "black")
    sheet.save(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coco", type=Path, help="a folder with instances_*.json")
    parser.add_argument("--sheet", type=Path, help="draw 30 masks with their cuts to this PNG")
    arguments = parser.parse_args()
    shapes = read_silhouettes(arguments.coco)
    masks = [shape.mask() for shape in shapes]
    for _ in range(2):  # the first round compiles
        start = time.perf_counter()
        segments = [len(encode_mask(mask).outlines) for mask in masks]
    rate = len(masks) / (time.perf_counter() - start)
    print(f"{len(masks)} masks, {np.mean(segments):.1f} segments each, {rate:.0f} a second")
    large = [shape for shape in shapes if shape.side > 48]
    print(f"{len(large)} masks over 48 pixels")
    report_stability(large)
    for count in (2, 6):
        report_categories(large, count)
    if arguments.sheet:
        draw_sheet(large, arguments.sheet)


if __name__ == "__main__":
    main()
