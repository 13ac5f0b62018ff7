"""A split that is asked for is read or refused. One that is only preferred may have a stand-in."""

import pytest

from relsage.errors import InputError
from relsage.formats import read_scenes


def coco(name):
    return {
        "images": [{"id": 1, "file_name": f"{name}.jpg"}],
        "categories": [{"id": 1, "name": "person"}, {"id": 2, "name": "kite"}],
        "annotations": [
            {"id": id_, "image_id": 1, "category_id": id_, "bbox": [1, 2, 3, 4]} for id_ in (1, 2)
        ],
    }


def yolo(split, name):
    return {
        f"images/{split}/{name}.jpg": (40, 20),
        f"labels/{split}/{name}.txt": "0 0.5 0.5 0.2 0.2",
    }


def graph(name):
    return {name: {"width": 40, "height": 20, "objects": {}}}


DATASETS = {
    "voc": {
        **{f"VOC2007/Annotations/{name}.xml": "<annotation/>" for name in "tvx"},
        "VOC2007/ImageSets/Main/train.txt": "t\r\n",
        "VOC2007/ImageSets/Main/val.txt": "v\n\n",
        "VOC2007/ImageSets/Main/cat_test.txt": "x -1\n",
    },
    "coco": {
        f"annotations/{kind}_{split}2017.json": coco(split[0] if kind == "instances" else "x")
        for kind in ("instances", "captions", "person_keypoints")
        for split in ("train", "val")
    },
    "roboflow": {f"{split}/_annotations.coco.json": coco(split[0]) for split in ("train", "valid")},
    "gqa": {f"{split}_sceneGraphs.json": graph(split[0]) for split in ("train", "val")},
    "yolo": {"data.yaml": "train: images/train\nval: images/val\nnames: [a]"}
    | yolo("train", "t")
    | yolo("val", "v"),
    "cvat": {
        "annotations.xml": '<annotations><image name="t.jpg" subset="Train"/>'
        '<image name="v.jpg" subset="Validation"/></annotations>'
    },
}


def photos(path, **options):
    return [s.image.rpartition("/")[2].removesuffix(".jpg") for s in read_scenes(path, **options)]


@pytest.mark.parametrize("files", DATASETS.values(), ids=DATASETS)
def test_a_split_is_read_refused_or_told_of(lay_out, caplog, files):
    root = lay_out(files)
    assert photos(root, split="train") == photos(root, prefer_split="train") == ["t"]
    assert photos(root, split="val") == ["v"]
    assert not caplog.text
    with pytest.raises(InputError, match="no split 'test', only"):
        read_scenes(root, split="test")
    assert photos(root, prefer_split="test") == ["v"]
    assert "no test split, so this one is read: val" in caplog.text.lower()


@pytest.mark.parametrize("name", ["instances_val2017.json", "valid/_annotations.coco.json"])
def test_data_that_is_one_split(lay_out, caplog, name):
    root = lay_out({name: coco("v")})
    for path in root, root / name:
        assert photos(path, split="val") == ["v"]
        with pytest.raises(InputError, match="no split 'train', only val"):
            read_scenes(path, split="train")
    assert photos(root / name, prefer_split="train") == ["v"]
    assert not caplog.text
    assert photos(root, prefer_split="train") == ["v"]
    assert "no train split" in caplog.text


def test_data_without_splits(lay_out, caplog):
    path = lay_out({"latest.json": coco("a")}) / "latest.json"
    assert photos(path, split="test") == ["a"]
    assert "it has no splits" in caplog.text
    caplog.clear()
    assert photos(path, prefer_split="test") == photos(path.parent, prefer_split="test") == ["a"]
    assert not caplog.text


def test_yolos_folders_are_splits_without_a_yaml(lay_out):
    root = lay_out({"classes.txt": "a"} | yolo("train", "t") | yolo("val", "v"))
    for path in root, root / "labels", root / "labels/val":
        assert photos(path, split="val") == ["v"]


def test_a_v_coco_folder_has_its_relations(lay_out):
    def action(name):
        roles = {"role_name": ["agent", "obj"], "role_object_id": [1, 2]}
        return [{"action_name": name, "image_id": [1], "label": [1]} | roles]

    names = {"train": "hold", "val": "carry", "trainval": "throw"}
    lists = {f"data/vcoco/vcoco_{split}.json": action(name) for split, name in names.items()}
    root = lay_out(lists | {"data/instances_vcoco_all_2014.json": coco("a")})
    for path in root, root / "data", root / "data/vcoco":
        for format in None, "v-coco":
            (scene,) = read_scenes(path, split="val", format=format)
            assert scene.triples() == [("person", "carry", "kite")]
        assert [scene.relations[0].predicate for scene in read_scenes(path)] == ["hold", "carry"]
    assert read_scenes(root / "data", format="coco")[0].relations == []
