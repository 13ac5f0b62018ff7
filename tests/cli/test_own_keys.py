"""Users' own keys go through every command unchanged."""

import csv
import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from relsage import Relation, Scene, SceneObject, read_scenes, write_scenes
from relsage.errors import InputError

OF_SCENE = {"frame": 12, "Camera": {"name": "gate", "at": [1.5, None]}, "id": "x", "extras": 1}
OF_OBJECTS = [{"track_id": 7, "area": "yard"}, {"track_id": 2**63 + 1, "note": "=1+1"}]
RECORD = {
    "image": "a.jpg",
    "objects": [
        {"label": "person", "box": [410, 80, 590, 470], **OF_OBJECTS[0]},
        {"label": "horse", "box": [250, 240, 800, 700], **OF_OBJECTS[1]},
    ],
    "relations": [{"subject": 0, "predicate": "ride", "object": 1, "checked": True}],
    **OF_SCENE,
}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.jsonl").write_text(json.dumps(RECORD))


@pytest.mark.parametrize("options", ["", "--find *,on,*", "--annotated-pairs"])
def test_relate_carries_them(cli, options):
    printed = cli("relate", "in.jsonl", "--json", "--out", "out.jsonl", *options.split()).out
    for record in map(json.loads, (printed, Path("out.jsonl").read_text())):
        assert record | {"relations": []} == RECORD | {"relations": []}


def test_they_come_back_from_scenes_and_from_coco(cli):
    cli("convert", "in.jsonl", "--out", "coco.json")
    assert json.loads(Path("coco.json").read_text())["annotations"][0]["track_id"] == 7
    cli("convert", "coco.json", "--out", "out.jsonl")
    assert json.loads(Path("out.jsonl").read_text()) == RECORD


def test_a_csv_has_columns_for_them(cli):
    plain = {key: RECORD[key] for key in ("image", "relations")} | {
        "objects": [{"label": "a", "box": [0, 0, 1, 1]}] * 2
    }
    Path("first.jsonl").write_text(json.dumps(plain))
    cli("convert", "first.jsonl", "in.jsonl", "--out", "out.csv")
    first, second = csv.DictReader(Path("out.csv").read_text().splitlines())
    assert (first["frame"], second["frame"], second["subject_track_id"]) == ("", "12", "7")
    assert (second["object_note"], second["relation_checked"]) == ("'=1+1", "true")


@pytest.mark.parametrize("format", ["vrd", "dot"])
def test_a_format_without_room_for_them_says_so(cli, format):
    assert "own keys" in cli("convert", "in.jsonl", "--to", format, "--out", "out").err


@pytest.mark.parametrize(("ours", "slip"), [("relations", "relatoins"), ("label", "lable")])
def test_a_misspelled_key_of_ours_is_still_caught(ours, slip):
    Path("in.jsonl").write_text(json.dumps(RECORD).replace(f'"{ours}"', f'"{slip}"'))
    with pytest.raises(InputError, match=f"did you mean '{ours}'"):
        read_scenes("in.jsonl")


def test_an_extra_never_takes_the_place_of_a_key_of_ours():
    thing = SceneObject("a", (0, 0, 1, 1), extras={"Box": 1, "id": 77})
    scene = Scene(objects=[thing, thing], relations=[Relation(0, "on", 1)])
    write_scenes(scene, "x.jsonl")
    assert read_scenes("x.jsonl")[0].objects[0].extras == {"own_Box": 1, "id": 77}
    write_scenes(scene, "x.csv")
    (row,) = csv.DictReader(Path("x.csv").read_text().splitlines())
    assert (row["object_id"], row["own_object_id"]) == ("1", "77")


@pytest.mark.parametrize("name", ["x.jsonl", "x.json"])
def test_an_extra_that_looks_like_a_slip_is_read_back(name):
    thing = SceneObject("a", (0, 0, 1, 1), extras={"store": "a", "confidence": "high"})
    scene = Scene(image="a.jpg", objects=[thing], extras={"weight": 3})
    write_scenes(scene, name)
    assert read_scenes(name) == [scene]


def test_supervisions_tracker_ids_and_data_are_kept():
    data = {"class_name": np.array(["cup", "cat"]), "speed": np.array([0.5, 2.0])}
    detections = SimpleNamespace(
        xyxy=np.ones((2, 4)),
        confidence=None,
        mask=None,
        tracker_id=np.array([4, 9]),
        data=data,
        metadata={"camera": 3},
    )
    write_scenes(Scene.from_supervision(detections), "out.jsonl")
    record = json.loads(Path("out.jsonl").read_text())
    assert [(o["tracker_id"], o["speed"]) for o in record["objects"]] == [(4, 0.5), (9, 2.0)]
    assert record["camera"] == 3
