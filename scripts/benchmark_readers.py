"""Time each reader beside its usual peer, in CPU time, the best of several turns.

    pip install supervision datumaro visual_genome progressbar2
    python scripts/benchmark_readers.py DATA

COCO's masks and VRD's relations are written out in each format. Where a dataset's own loader is
`json.load` or the like, that alone is the peer, though it checks nothing and makes no scenes.
"""

import csv
import json
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path
from typing import Any

from pycocotools.coco import COCO

from relsage import Scene, read_scenes, write_scenes

TURNS = 7
Contest = tuple[str, Path, str, Callable[[], object]]
"""A format, its file, the peer's name and the peer."""


def with_pycocotools(path: Path) -> object:
    with redirect_stdout(None):
        coco = COCO(path)
    return [coco.annToRLE(annotation) for annotation in coco.anns.values()]


def saved(path: Path, document: Any) -> Path:
    path.write_text(json.dumps(document))
    return path


def plain(name: str, path: Path) -> Contest:
    return name, path, "json.load", lambda: json.loads(path.read_text())


def of_objects(data: Path, work: Path) -> Iterator[Contest]:
    supervision, datumaro = import_module("supervision"), import_module("datumaro")
    small, photos = data / "coco/instances_train2017.json", str(data / "coco/train2017")
    document = json.loads(small.read_text())
    for section, keys in ("images", ["id"]), ("annotations", ["id", "image_id"]):
        document[section] = [
            record | {key: record[key] * 100 + copy for key in keys}
            for copy in range(40)
            for record in document[section]
        ]
    polygons, runs = saved(work / "polygons.json", document), work / "runs.json"
    write_scenes(read_scenes(polygons), runs)
    for name, path in ("COCO, polygons", polygons), ("COCO, run lengths", runs):
        yield name, path, "pycocotools", lambda path=path: with_pycocotools(path)  # type: ignore[misc]
    sets = supervision.DetectionDataset
    boxes = sets.from_coco(photos, str(small))
    for detections in boxes.annotations.values():
        detections.mask = None
    voc, yolo, labelme = work / "voc", work / "yolo", work / "labelme"
    boxes.as_pascal_voc(annotations_directory_path=str(voc))
    yield "Pascal VOC", voc, "supervision", lambda: sets.from_pascal_voc(photos, str(voc))
    folders = [str(yolo / name) for name in ("images", "labels", "data.yaml")]
    boxes.as_yolo(*folders)
    yield "YOLO", yolo, "supervision", lambda: sets.from_yolo(*folders)
    boxes.as_labelme(annotations_directory_path=str(labelme))
    yield "LabelMe", labelme, "supervision", lambda: sets.from_labelme(photos, str(labelme))
    shutil.copytree(photos, work / "images/all")
    instances, cvat = work / "annotations/instances_all.json", work / "cvat"
    boxes.as_coco(annotations_path=str(instances))
    load = datumaro.Dataset.import_from
    load(str(instances), "coco_instances").export(
        str(cvat), "cvat", save_media=True, allow_undeclared_attrs=True
    )
    yield "CVAT", cvat, "Datumaro", lambda: list(load(str(cvat), "cvat"))


def as_genome(number: int, scene: Scene) -> dict[str, Any]:
    things = [
        {"object_id": id_, "names": [thing.label], "x": x, "y": y, "w": x1 - x, "h": y1 - y}
        | {"synsets": []}
        for id_, thing in enumerate(scene.objects)
        for x, y, x1, y1 in [map(int, thing.box)]
    ]
    links = [
        {"relationship_id": id_, "predicate": r.predicate, "synsets": []}
        | {"subject_id": r.subject, "object_id": r.object}
        for id_, r in enumerate(scene.relations)
    ]
    return {"image_id": number, "objects": things, "relationships": links}


def of_relations(data: Path, work: Path) -> Iterator[Contest]:
    yield plain("VRD", vrd := data / "vrd/annotations_train.json")
    scenes = [scene.replace(width=1280, height=1280) for scene in read_scenes(vrd)]
    genome = saved(work / "scene_graphs.json", [as_genome(*each) for each in enumerate(scenes)])
    parse = import_module("visual_genome.local").parse_graph_local
    yield (
        "Visual Genome",
        genome,
        "its Python driver",
        lambda: [parse(graph, None) for graph in json.loads(genome.read_text())],
    )
    write_scenes(scenes, tasks := work / "tasks.json", format="label-studio")
    reviewed = [
        {"data": {"image": task["data"]["image"]}, "annotations": task["predictions"]}
        for task in json.loads(tasks.read_text())
    ]
    yield plain("Label Studio", saved(tasks, reviewed))
    rows = next(data.glob("openimages/*validation*"))
    yield "Open Images", rows, "csv", lambda: list(csv.DictReader(rows.read_text().splitlines()))


def seconds(*rivals: Callable[[], object]) -> list[float]:
    best = [float("inf")] * len(rivals)
    for _ in range(TURNS):
        for place, rival in enumerate(rivals):
            start = time.process_time()
            rival()
            best[place] = min(best[place], time.process_time() - start)
    return best


def report(name: str, path: Path, peer_name: str, peer: Callable[[], object]) -> None:
    ours, theirs = seconds(lambda: read_scenes(path, allow_incomplete=True), peer)
    print(f"| {name} | {1000 * ours:.0f} | {peer_name} | {1000 * theirs:.0f} |", flush=True)


def main(data: Path, *others: Path) -> None:
    print("| format | relsage, ms | peer | ms |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for contests in of_objects, of_relations:
            for contest in contests(data, Path(folder)):
                report(*contest)
    for path in others:
        report(*plain(path.name, path))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
