"""From the VRD download to Tables 2 and 3 of Chen and Forbus 2021, with the paper's settings.

    python scripts/vrd_paper.py VRD --work vrd-paper-run

VRD holds json_dataset/ and sg_dataset/. Training the detector wants a GPU. Each step is printed as
a relsage command and leaves its result in --work, so a stopped run goes on where it was. Options
that this script does not know, such as --epochs, go to `relsage detector train`.

Without the photos, --boxes-only learns no shapes, and fills Table 3 only from --detections.
"""

import argparse
import json
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

from relsage.cli.console import print_table, print_text, say

# R@50 and R@100, as the paper prints them.
PREDT_TABLE = {
    "VRD (Lu et al. 2016)": (47.87, 47.87),
    "VTransE (Zhang et al. 2017)": (44.76, 44.76),
    "Zoom-Net (Yin et al. 2018)": (50.69, 50.69),
    "LK (Yu et al. 2017)": (55.16, 55.16),
    "CAI+SCA-M (Yin et al. 2018)": (55.98, 55.98),
    "MMLFM-LC (Ma et al. 2019)": (56.65, 56.65),
    "Chen and Forbus 2021": (52.38, 52.38),
}
RELDT_TABLE = {
    "VTransE (Zhang et al. 2017)": (14.07, 15.20),
    "SA-Full (Peyre et al. 2017)": (15.80, 17.10),
    "Zoom-Net (Yin et al. 2018)": (21.37, 27.30),
    "CAI+SCA-M (Yin et al. 2018)": (22.34, 28.52),
    "KL (Yu et al. 2017)": (22.68, 31.89),
    "Large-Scale VLU (Zhang et al. 2019)": (26.98, 32.63),
    "Chen and Forbus 2021": (16.12, 18.41),
}
KS = (1, 70)  # the paper does not say which it uses


def relsage(*arguments: object, capture: bool = False) -> str:
    """Run one command, or stop with its status. Only the two tables go to stdout."""
    words = list(map(str, arguments))
    say(f"$ relsage {shlex.join(words)}")
    done = subprocess.run(
        [sys.executable, "-m", "relsage", *words],
        stdout=subprocess.PIPE if capture else sys.stderr,
        encoding="utf-8",
    )
    if done.returncode:
        sys.exit(done.returncode)
    return done.stdout


def find(folder: Path, name: str) -> Path:
    """A part of the download, however its archives were unpacked."""
    for pattern in (name, f"*/{name}", f"*/*/{name}"):
        if found := sorted(folder.glob(pattern)):
            return found[0]
    hint = "; without the photos, use --boxes-only" if name.endswith("images") else ""
    sys.exit(f"error: {folder}: holds no {name}{hint}")


class Run:
    def __init__(self, options: argparse.Namespace) -> None:
        self.work: Path = options.work
        self.config: str = options.config
        self.train = find(options.vrd, "annotations_train.json")
        self.test = find(options.vrd, "annotations_test.json")
        parts = () if options.boxes_only else ("train", "test")
        self.photos = {part: find(options.vrd, f"sg_{part}_images") for part in parts}
        kind = "boxes" if options.boxes_only else "shapes"
        self.model: Path = self.work / f"{Path(self.config).stem}-{kind}.relsage"

    def learn_relations(self) -> None:
        if self.model.exists():
            say(f"using {self.model}; delete it to learn again")
            return
        images = ["--images", self.photos["train"]] if self.photos else []
        relsage("train", self.train, "--config", self.config, *images, "--out", self.model)

    def detect(self, training_options: list[str]) -> Path:
        """Train the paper's detector, and find the objects and masks of the test photos."""
        detector, found = self.work / "detector.pt", self.model.with_suffix(".jsonl")
        relsage(
            *("detector", "train", self.train, "--images", self.photos["train"], "--out", detector),
            *("--start", "fasterrcnn_vgg16", "--resume", *training_options),
        )
        relsage(
            *("tag", self.photos["test"], "--config", self.config, "--detector", detector),
            *("--model", self.model, "--top", 1, "--out", found, "--force"),
        )
        return found

    def evaluate(self, *arguments: object) -> list[dict[str, Any]]:
        masks = ["--images", self.photos["test"], "--config", self.config] if self.photos else []
        command = ["evaluate", self.test, "--model", self.model, *masks, *arguments, "--json"]
        return [json.loads(relsage(*command, "-k", k, capture=True)) for k in KS]


def show(
    title: str, published: dict[str, tuple[float, float]], ours: list[dict[str, Any]], name: str
) -> None:
    rows = dict(published)
    for record in ours:
        label = f"{name}, k={record['k']}, {record['images']:,} images"
        rows[label] = record["recall@50"], record["recall@100"]
    cells = [[method, *(f"{value:.2f}" for value in recalls)] for method, recalls in rows.items()]
    print_table(["method", "R@50", "R@100"], cells, title)
    print_text("")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("vrd", type=Path, metavar="VRD")
    parser.add_argument("--work", type=Path, required=True, help="where the models are kept")
    parser.add_argument("--config", default="vrd-paper", help="other settings than the paper's")
    parser.add_argument("--boxes-only", action="store_true", help="use no photos")
    parser.add_argument("--detections", type=Path, help="objects to use, training no detector")
    options, training_options = parser.parse_known_args()
    trains_detector = not (options.boxes_only or options.detections)
    if training_options and not trains_detector:
        parser.error(f"unrecognized arguments: {shlex.join(training_options)}")

    run = Run(options)
    name = f"relsage, {Path(options.config).stem}" + ", boxes only" * options.boxes_only
    run.learn_relations()
    show("Table 2: PREDT", PREDT_TABLE, run.evaluate(), name)
    detections = run.detect(training_options) if trains_detector else options.detections
    if not detections:
        say("Table 3 has no row of ours: it needs the photos, or --detections.")
    reldt = run.evaluate("--task", "reldt", "--detections", detections) if detections else []
    name += "" if trains_detector else ", given detections"
    show("Table 3: RELDT", RELDT_TABLE, reldt, name)


if __name__ == "__main__":
    main()
