"""One small scene, spelled in every format."""

import json
from typing import NamedTuple

import pytest
from PIL import Image

from relsage.scene import Relation, Scene, SceneObject

RIDER = Scene(
    image="17.jpg",
    width=200,
    height=100,
    objects=[SceneObject("señor", (20, 10, 60, 70)), SceneObject("horse", (10, 40, 150, 90))],
    relations=[Relation(0, "ride", 1)],
)
XYWH = [20, 10, 40, 60], [10, 40, 140, 50]


def _instances():
    return {
        "images": [{"id": 17, "file_name": "17.jpg", "width": 200, "height": 100}],
        "categories": [{"id": 0, "name": "horse"}, {"id": 5, "name": "señor"}],
        "annotations": [
            {"id": 71, "image_id": 17, "category_id": 5, "bbox": XYWH[0], "iscrowd": 0},
            {"id": 70, "image_id": 17, "category_id": 0, "bbox": XYWH[1], "segmentation": []},
        ],
    }


def _region(id_, label, x, y, width, height):
    value = {"x": x, "y": y, "width": width, "height": height, "rectanglelabels": [label]}
    sizes = {"original_width": 200, "original_height": 100}
    return {"id": id_, "type": "rectanglelabels", "value": value, **sizes}


def _files():
    """For each format, its files by name; the first is the one to read."""
    rider = {"object_id": 8, "name": "señor", **dict(zip("xywh", XYWH[0], strict=True))}
    horse = {"object_id": 3, "names": ["horse"], **dict(zip("xywh", XYWH[1], strict=True))}
    link = {"image_id": 17, "subject_id": 71, "object_id": 70, "predicate_id": 0}
    arrow = {"type": "relation", "from_id": "b", "to_id": "a", "direction": "left"}
    results = [
        _region("a", "señor", 10, 10, 20, 60),
        _region("b", "horse", 5, 40, 70, 50),
        {**arrow, "labels": ["ride"]},
    ]
    return {
        "scenes": {
            "data.jsonl": {
                "image": "17.jpg",
                "objects": [{"label": t.label, "box": list(t.box)} for t in RIDER.objects],
                "relations": [{"subject": 0, "predicate": "ride", "object": 1}],
            }
        },
        "vrd": {
            "data.json": {
                "17.jpg": [
                    {
                        "predicate": 1,
                        "subject": {"category": 1, "bbox": [11, 70, 21, 60]},
                        "object": {"category": 0, "bbox": [41, 90, 11, 150]},
                    }
                ]
            },
            "objects.json": ["horse", "señor"],
            "predicates.json": ["on", "ride"],
        },
        "genome": {
            "data.json": [
                {
                    "image_id": 17,
                    "relationships": [{"predicate": "RIDE", "subject": rider, "object": horse}],
                }
            ],
            "image_data.json": [{"image_id": 17, "width": 200, "height": 100, "url": ""}],
        },
        "coco": {
            "data.json": _instances()
            | {"rel_categories": [{"id": 0, "name": "ride"}], "rel_annotations": [link]}
        },
        "reltr": {
            "val.json": _instances(),
            "rel.json": {
                "train": {"17": [[1, 0, 1]]},
                "val": {"17": [[0, 1, 1], [1, 0, 0]]},
                "rel_categories": ["__background__", "ride"],
            },
        },
        "psg": {
            "data.json": {
                "data": [
                    {
                        "image_id": "17",
                        "file_name": "17.jpg",
                        "width": 200,
                        "height": 100,
                        "annotations": [
                            {"bbox": [20, 10, 60, 70], "category_id": 0},
                            {"bbox": [10, 40, 150, 90], "category_id": 1},
                        ],
                        "relations": [[0, 1, 0]],
                    }
                ],
                "thing_classes": ["señor"],
                "stuff_classes": ["horse"],
                "predicate_classes": ["ride"],
                "test_image_ids": ["17"],
            }
        },
        "openimages": {
            "data.csv": "ImageID,LabelName1,LabelName2,XMin1,XMax1,YMin1,YMax1,"
            "XMin2,XMax2,YMin2,YMax2,RelationshipLabel\n"
            "17,/m/01,/m/02,0.1,0.3,0.1,0.7,0.05,0.75,0.4,0.9,ride\n"
            "17,/m/02,/m/09,0.05,0.75,0.4,0.9,0.05,0.75,0.4,0.9,is\n",
            "classes.csv": "/m/01,señor\n/m/02,horse\n",
        },
        "labelstudio": {
            "data.json": [
                {
                    "data": {"image": "/data/upload/3/0a1b2c3d-17.jpg"},
                    "annotations": [{"result": results}],
                }
            ]
        },
        "results": {
            "data.json": [
                {"image_id": 17, "category_id": 5, "bbox": XYWH[0]},
                {"image_id": 17, "category_id": 0, "bbox": XYWH[1]},
            ],
            "instances.json": _instances(),
        },
        "yolo": {
            "17.txt": "1 0.2 0.4 0.2 0.6\n0 0.4 0.65 0.7 0.5\n",
            "data.yaml": "names:\n  0: horse\n  1: señor\n",
        },
    }


class Sample(NamedTuple):
    format: str
    path: object
    photos: object
    expected: Scene

    def edit(self, old, new, name=None):
        path = self.path.with_name(name or self.path.name)
        text = path.read_text(encoding="utf-8")
        assert old in text
        path.write_text(text.replace(old, new), encoding="utf-8")


@pytest.fixture
def make_sample(tmp_path):
    def make(format):
        folder, photos = tmp_path / f"my {format} é", tmp_path / "my photos"
        folder.mkdir()
        photos.mkdir(exist_ok=True)
        Image.new("RGB", (200, 100)).save(photos / "17.jpg")
        files = _files()[format]
        for name, content in files.items():
            if not isinstance(content, str):
                content = json.dumps(content, ensure_ascii=False) + "\n"
            (folder / name).write_text(content, encoding="utf-8")
        expected = RIDER.replace(
            image="17" if format == "openimages" else "17.jpg",
            relations=[] if format in ("results", "yolo") else RIDER.relations,
        )
        return Sample(format, folder / next(iter(files)), photos, expected)

    return make


@pytest.fixture(params=list(_files()))
def sample(request, make_sample):
    return make_sample(request.param)
