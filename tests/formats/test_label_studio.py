"""What Label Studio really writes, and a round trip through it."""

import json
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from relsage.formats import read_scenes, write_scenes
from relsage.scene import Relation, Scene, SceneObject


def change(sample, edit):
    (task,) = json.loads(sample.path.read_text("utf-8"))
    changed = edit(task, *task["annotations"][0]["result"][:2])
    sample.path.write_text(json.dumps(changed or [task]))


def dragged_backward(task, rider, horse):
    rider["value"] |= {"x": 30, "y": 70, "width": -20, "height": -60}


def scored_in_per_cent(task, rider, horse):
    rider["score"] = 73


def without_sizes(task, *regions):
    for region in regions:
        del region["original_width"], region["original_height"]


def alone(task, *_):
    return task


def in_target_storage(task, *_):
    return task["annotations"][0] | {"id": 4, "task": {"data": task["data"]}}


@pytest.mark.parametrize(
    "edit", [dragged_backward, scored_in_per_cent, without_sizes, alone, in_target_storage]
)
def test_forms_that_mean_the_same(make_sample, edit):
    sample = make_sample("labelstudio")
    change(sample, edit)
    unnamed = sample.path.rename(sample.path.with_name("4"))
    assert read_scenes(unnamed, images=sample.photos) == [sample.expected]


@pytest.mark.parametrize(
    ("data", "first", "second"),
    [
        ({"left": "a.jpg", "right": "b.jpg"}, {"to_name": "left"}, {"to_name": "right"}),
        ({"pages": ["a.jpg", "b.jpg"]}, {"item_index": 0}, {"item_index": 1}),
    ],
)
def test_each_photo_of_a_task_is_a_scene(make_sample, data, first, second):
    def edit(task, rider, horse):
        rider |= first
        horse |= second | {"original_width": 400, "original_height": 300}
        return [{"data": data, "annotations": [{"result": [rider, horse]}]}]

    change(sample := make_sample("labelstudio"), edit)
    assert [(s.image, s.width, s.height, s.objects) for s in read_scenes(sample.path)] == [
        ("a.jpg", 200, 100, [SceneObject("señor", (20, 10, 60, 70))]),
        ("b.jpg", 400, 300, [SceneObject("horse", (20, 120, 300, 270))]),
    ]


def test_a_file_of_predictions_is_read_and_called_so(make_sample, caplog):
    (sample := make_sample("labelstudio")).edit('"annotations"', '"predictions"')
    assert sample.read() == [sample.expected]
    assert "only predictions" in caplog.text


def test_a_regions_second_label_is_kept_and_told_of(make_sample, caplog):
    (sample := make_sample("labelstudio")).edit('["horse"]', '["horse", "blurred"]')
    horse = sample.read()[0].objects[1]
    assert (horse.label, horse.extras) == ("horse", {"other_labels": ["blurred"]})
    assert "further labels" in caplog.text


keys = st.sampled_from(["track_id", "image", "relsage", "id", "other photo"])
extras = st.dictionaries(keys, st.sampled_from([3, "é.jpg", [1, 2], {"a": None}]), max_size=2)
scores = st.sampled_from([None, 0.25, 1.0])
sides = st.lists(st.integers(0, 33300).map(lambda n: n / 100), min_size=2, max_size=2).map(sorted)
boxes = st.builds(lambda x, y: (x[0], y[0], x[1], y[1]), sides, sides)
things = st.builds(SceneObject, st.sampled_from(["cup", "<é>"]), boxes, scores, st.none(), extras)
ends = st.integers(0, 2)
relations = st.builds(Relation, ends, st.sampled_from(["on", "next to"]), ends, scores, extras)
scenes = st.builds(
    lambda **fields: Scene(width=777, height=333, **fields),
    image=st.sampled_from(["a b&c/é 1%.jpg", "https://example.org/a.jpg?size=2"]),
    objects=st.lists(things, min_size=4, max_size=4),
    relations=st.lists(relations, max_size=4),
    unrelated=st.sampled_from([[], [(3, 0)]]),
    extras=extras,
)


@given(scenes)
def test_a_round_trip_keeps_boxes_relations_and_own_keys(tmp_path_factory, scene):
    path = tmp_path_factory.mktemp("tasks") / "tasks.json"
    write_scenes(scene, path, format="label-studio")
    assert read_scenes(path) == [scene]


def test_a_review_comes_back_with_its_changes_and_without_scores(cli, tmp_path):
    cup = SceneObject("cup", (10, 20, 30, 40), 0.9, extras={"track_id": 7})
    others = [SceneObject(label, (0, 30, 100, 50), 0.4) for label in ("cat", "table")]
    links = [Relation(0, "on", 2, 0.8, {"by": "me"}), Relation(1, "on", 2, 0.3)]
    scene = Scene(image="a.jpg", width=100, height=50, extras={"camera": 2})
    write_scenes(scene.replace(objects=[cup, *others], relations=links), tmp_path / "a.jsonl")
    for name, format in ("tasks.json", "label-studio"), ("config.xml", "label-studio-config"):
        cli("convert", tmp_path / "a.jsonl", "--out", tmp_path / name, "--to", format)
    offered = [each.get("value") for each in ElementTree.parse(tmp_path / "config.xml").iter()]
    assert {"cup", "cat", "table", "on"} < {*offered}

    (task,) = json.loads((tmp_path / "tasks.json").read_text())
    moved, _, table, arrow, _ = task["predictions"][0]["result"]
    moved["value"]["x"] = 15
    arrow["labels"].append("near")
    task["annotations"] = [{"result": [table, moved, arrow]}]
    (tmp_path / "export.json").write_text(json.dumps([task]))
    kept = [replace(others[1], score=None), replace(cup, box=(15, 20, 35, 40), score=None)]
    certain = [Relation(1, "on", 0, extras={"by": "me"}), Relation(1, "near", 0)]
    assert read_scenes(tmp_path / "export.json") == [scene.replace(objects=kept, relations=certain)]
