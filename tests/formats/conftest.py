"""One small scene, spelled in every format."""

import json
from typing import NamedTuple

import pytest
from PIL import Image

from relsage.formats import read_scenes
from relsage.scene import Relation, Scene, SceneObject

RIDER = Scene(
    image="17.jpg",
    width=200,
    height=100,
    objects=[SceneObject("señor", (20, 10, 60, 70)), SceneObject("horse", (10, 40, 150, 90))],
    relations=[Relation(0, "ride", 1)],
)
XYWH = [20, 10, 40, 60], [10, 40, 140, 50]
WITHOUT_RELATIONS = ("results", "yolo", "voc", "cvat", "labelme")
OF_PEOPLE = ("hico", "hico-ppdm", "vcoco")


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
    graph = {
        "8": rider | {"relations": [{"name": "ride", "object": "3"}]},
        "3": horse | {"name": "horse"},
    }
    first_release = [{"id" if k == "object_id" else k: t[k] for k in t} for t in (rider, horse)]
    pair = {"boxes_h": [[21, 11, 60, 70]], "boxes_o": [[11, 41, 150, 90]]}
    boxes = [list(thing.box) for thing in RIDER.objects]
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
        "genome-graphs": {
            "data.json": [
                {
                    "image_id": 17,
                    "objects": [rider, horse],
                    "relationships": [{"predicate": "ride", "subject_id": 8, "object_id": 3}],
                }
            ]
        },
        "genome-first": {
            "data.json": [
                {
                    "id": 17,
                    "relationships": [
                        dict(
                            zip(("subject", "object"), first_release, strict=True), predicate="ride"
                        )
                    ],
                }
            ]
        },
        "gqa": {"data.json": {"17": {"width": 200, "height": 100, "objects": graph}}},
        "hico": {
            "data.json": {
                "annotation": [pair | {"object": [1], "verb": [0]}],
                "filenames": ["17.jpg"],
                "size": [[200, 100]],
                "objects": ["person", "horse"],
                "verbs": ["ride"],
            }
        },
        "hico-ppdm": {
            "test_hico.json": [
                {
                    "file_name": "17.jpg",
                    "annotations": [
                        {"bbox": pair["boxes_h"][0], "category_id": 1},
                        {"bbox": pair["boxes_o"][0], "category_id": 19},
                    ],
                    "hoi_annotation": [{"subject_id": 0, "object_id": 1, "category_id": 77}],
                }
            ]
        },
        "vcoco": {
            "data.json": {
                "annotations": [
                    {"file_name": "17.jpg", "boxes_h": boxes[:1], "boxes_o": boxes[1:]}
                    | {"actions": [1], "objects": [2]}
                ],
                "classes": ["hold obj", "ride instr"],
                "objects": ["background", "person", "horse"],
                "action_to_object": [],
            }
        },
        "vcoco-roles": {
            "data.json": [
                {"action_name": name, "role_name": ["agent", role], "image_id": [17]}
                | {"label": [is_done], "role_object_id": [71, 70]}
                for name, role, is_done in (("ride", "instr", 1), ("hold", "obj", 0))
            ],
            "instances_all.json": _instances(),
        },
        "voc": {
            "17.xml": "<annotation><filename>17.jpg</filename>"
            "<size><width>200</width><height>100</height></size>\n"
            "<object><name>señor</name><bndbox><xmin>21</xmin><ymin>11</ymin>"
            "<xmax>60</xmax><ymax>70</ymax></bndbox></object>\n"
            "<object><name>horse</name><difficult>0</difficult><bndbox><xmax>150</xmax>"
            "<xmin>11</xmin><ymax>90</ymax><ymin>41.0</ymin></bndbox></object></annotation>\n"
        },
        "cvat": {
            "data.xml": '<annotations><image id="0" name="17.jpg" width="200" height="100">\n'
            '<box label="señor" occluded="0" xtl="20.00" ytl="10.00" xbr="60.00" ybr="70.00"/>\n'
            '<box label="horse" xtl="10" ytl="40" xbr="150" ybr="90"/></image></annotations>\n'
        },
        "labelme": {
            "17.json": {
                "shapes": [
                    {"label": "señor", "points": [[20, 10], [60, 70]], "shape_type": "rectangle"},
                    {"label": "horse", "points": [[150, 40], [10, 90]], "shape_type": "rectangle"},
                ],
                "imagePath": "..\\17.jpg",
                "imageWidth": 200,
                "imageHeight": 100,
            }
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

    def read(self, **options):
        return read_scenes(self.path, images=self.photos, **options)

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
            relations=[] if format in WITHOUT_RELATIONS else RIDER.relations,
        )
        if format in OF_PEOPLE:
            rider, horse = RIDER.objects
            expected = expected.replace(objects=[SceneObject("person", rider.box), horse])
        return Sample(format, folder / next(iter(files)), photos, expected)

    return make


@pytest.fixture(params=list(_files()))
def sample(request, make_sample):
    return make_sample(request.param)


@pytest.fixture
def lay_out(tmp_path):
    """Write files under their names: text, bytes, JSON, or for a size, a photo."""

    def write(files):
        for name, content in files.items():
            (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, tuple):
                Image.new("RGB", content).save(path)
            elif isinstance(content, bytes):
                path.write_bytes(content)
            else:
                path.write_text(
                    content if isinstance(content, str) else json.dumps(content), "utf-8"
                )
        return tmp_path

    return write
