"""What a new user gets wrong, and what they are told."""

import json
from pathlib import Path

import pytest

from relsage.errors import InputError
from relsage.formats import read_scenes, write_scenes
from relsage.lexicon.matching import covers
from relsage.scene import Relation, Scene, SceneObject
from relsage.tagging import Tagger, find
from tests.tagging.support import BlockDetector, stable_scene, write_photos

CUP = SceneObject("cup", (0, 0, 1, 1))


@pytest.fixture
def run(cli, model_file, loads):
    return lambda command, *arguments: cli(command, "--model", model_file, *arguments)


@pytest.fixture
def boxes(tmp_path):
    write_scenes([stable_scene(0)], tmp_path / "boxes.jsonl")
    return tmp_path / "boxes.jsonl"


@pytest.mark.parametrize(
    ("wanted", "kind", "other"),
    [
        ("tables", "Dining_Table", "chair"),
        ("person", "men", "horse"),
        ("horse", "pony", "sawhorse"),
        ("dog", "puppy", "hot dog"),
        ("man", "men", "person"),
        ("zorblax", "zorblax", "cup"),
    ],
)
def test_a_label_covers_its_kinds_only(wanted, kind, other):
    assert covers(wanted, kind)
    assert not covers(wanted, other)


def test_find_and_explain_match_kinds_or_name_the_nearest(run, boxes, model):
    _, out, err = run("relate", boxes, "--find", "person ride animal")
    assert "horse #1" in out
    assert "No object" not in err
    assert run("explain", boxes, "--object", "animal") == run("explain", boxes, "--object", "1")
    for label, nearest in ("man", "person"), ("horze", "horse"):
        told = f"the nearest labels are: {nearest}"
        assert told in run("explain", boxes, "--subject", label).err
    assert "'man' is read as 'person'" in run("relate", boxes, "--find", "man * *").err
    assert "'horze' is read as 'horse'" in run("relate", boxes, "--find", "horze * *").err
    assert find([stable_scene(0)], "zebra * *", model) == []


def test_a_sense_that_does_little_or_nothing_is_remarked_on(run, boxes, tmp_path):
    assert "nothing for 'horze'" in run("relate", boxes, "--sense", "horze=horse.n.01").err
    (line,) = run("relate", boxes, "--sense", "Horse=pony.n.01").err.splitlines()
    assert "is a learned label" in line
    write_scenes([Scene(objects=[CUP])], boxes := tmp_path / "cup.jsonl")
    assert "changed nothing" not in run("relate", boxes, "--sense", "Cup=cup.n.01").err


def test_a_deleted_photo_keeps_its_record_and_does_not_block_the_job(run, photos, tmp_path):
    out = tmp_path / "out.jsonl"
    run("tag", photos, "--out", out)
    before = out.read_bytes()
    (photos / "002.png").unlink()
    status, _, err = run("tag", write_photos(photos, [6]), "--out", out)
    assert status == 0
    assert f"are kept: {photos / '002.png'}" in err
    assert out.read_bytes().startswith(before)
    assert len(read_scenes(out)) == 7
    assert "001.png); replace" in run("tag", photos / "000.png", "--out", out).err
    assert "other input" in run("tag", photos.rename(tmp_path / "moved"), "--out", out).err


def test_photos_given_to_relate_are_pointed_to_tag(run, photos):
    for data in photos, photos / "000.png":
        assert "`relsage tag`" in run("relate", data).err


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"image": "a.png", "id": 1, "label": [{"x": 1}], "annotator": 1}, "export the full JSON"),
        ({"image": "a.png", "things": [{"x": 1}]}, "no 'objects', and unknown keys .'things'"),
    ],
)
def test_objects_under_another_key_are_not_read_as_an_empty_scene(tmp_path, record, message):
    (path := tmp_path / "data.json").write_text(json.dumps([record]))
    with pytest.raises(InputError, match=message):
        read_scenes(path)
    path.write_text(json.dumps([record | {"objects": []}]))
    assert [scene.replace(extras={}) for scene in read_scenes(path)] == [Scene(image="a.png")]


def test_an_arrow_without_a_label_is_named_as_such(run, tmp_path):
    value = {"x": 1, "y": 1, "width": 9, "height": 9, "rectanglelabels": ["hat"]}
    result = [{"id": n, "original_width": 9, "original_height": 9, "value": value} for n in "ab"]
    result.append({"from_id": "a", "to_id": "b"})
    task = {"data": {"image": "a.png"}, "annotations": [{"result": result}]}
    (tmp_path / "export.json").write_text(json.dumps([task]))
    (line,) = run("relate", tmp_path / "export.json").err.splitlines()
    assert "a relation (an arrow) has no label" in line


def test_paths_stand_for_an_image_and_a_model(model_file, photos, tmp_path):
    write_scenes([Scene(image=Path("a.png"))], tmp_path / "out.jsonl")
    assert read_scenes(tmp_path / "out.jsonl") == [Scene(image="a.png")]
    scene = Tagger(str(model_file), detector=BlockDetector()).tag(photos / "000.png")
    assert "ride" in {relation.predicate for relation in scene.relations}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"relations": [Relation("person", "ride", "horse")]}, "positions in objects.*'person'"),
        ({"relations": [(0, "ride", 1)]}, r"Relation\(subject, predicate, object\), not \(0"),
        ({"objects": [{"label": "cup"}]}, "each of objects is a SceneObject"),
        ({"objects": CUP}, "a list of SceneObjects"),
        ({"unrelated": [(0, 1, 1)]}, "not a valid scene"),
        ({"image": 7}, "a name or a path"),
    ],
)
def test_a_scene_of_the_wrong_parts_says_which(fields, message):
    with pytest.raises(InputError, match=message):
        Scene(**{"objects": [CUP, CUP]} | fields)
