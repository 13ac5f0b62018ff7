"""Models and pages are passed on, so they name a file and not where it lay."""

import base64
import re
import zipfile
import zlib
from pathlib import Path

import pytest

from relsage import RelationModel, SketchModel, write_scenes
from relsage.scene import Relation
from relsage.storage import archive
from tests.relations.poses import posed
from tests.relations.world import world
from tests.sketch.drawings import drawings


def words_in(model, path):
    model.save(path, force=True)
    return zipfile.ZipFile(path).read("manifest.json").decode()


def text_of(page):
    text = Path(page).read_text()
    packed = re.findall(r'"whys":"([^"]*)"', text)
    return text + "".join(zlib.decompress(base64.b64decode(each)).decode() for each in packed)


@pytest.mark.parametrize(
    "path",
    [
        "/home/secret/a.jpg",
        r"C:\Users\secret\a.jpg",
        "../secret/a.jpg",
        "s3://secret/a.jpg?key=secret",
    ],
)
@pytest.mark.parametrize("verb", ["learn", "teach"])
def test_a_relation_model_keeps_only_a_photos_name(path, verb, tmp_path):
    model = RelationModel()
    getattr(model, verb)([world(1)[0].replace(image=path)])
    assert model.inspect("ride").pools[0].largest[0].item.images == ["a.jpg"]
    assert "secret" not in words_in(model, tmp_path / "model")


@pytest.mark.parametrize("lesson", [world(1)[0], posed("lie on", 9)])
def test_a_dropped_lesson_leaves_no_name(lesson, tmp_path):
    model = RelationModel()
    model.teach([lesson.replace(image="secret.jpg", relations=[Relation(0, "groom", 1)])])
    model.learn([posed("sit on", 1).replace(image="kept.jpg"), posed("stand on", 2)])
    model.drop_predicate("groom")
    assert "secret" not in words_in(model, tmp_path / "model")
    why = RelationModel.load(tmp_path / "model").explain(posed("sit on", 1), 0, 1)
    assert {
        s.image for shape in why.shapes if shape.predicate == "sit on" for s in shape.sources
    } == {"kept.jpg"}


def test_a_first_release_model_sheds_its_paths(tmp_path):
    released = Path(__file__).parents[1] / "released/format-1/relations-default.relsage"
    (content, arrays), _ = archive.load_archive(released, "relation", lambda *both: both)
    content["images"] = [f"/home/secret/{name}" for name in content["images"]] + ["secret.jpg"]
    archive.save_archive(tmp_path / "old", "relation", content, arrays, origin=None, force=False)
    model = RelationModel.load(tmp_path / "old")
    assert model.inspect() == RelationModel.load(released).inspect()
    assert "secret" not in words_in(model, tmp_path / "old")


def test_a_sketch_model_keeps_a_folder_only_if_it_is_the_label(tmp_path):
    model = SketchModel()
    model.learn(drawings(1)[0]._replace(source="/home/secret/hut.png"))
    assert "secret" not in words_in(model, tmp_path / "model")


def test_pages_hold_no_full_path(cli, tmp_path):
    folder = tmp_path / "secret"
    scenes = [scene.replace(image=str(folder / scene.image)) for scene in world(6)]
    data, some, model, page = (folder / n for n in ("a.jsonl", "b.jsonl", "mine.relsage", "p.html"))
    write_scenes(scenes, data)
    write_scenes(scenes[:4], some)
    cli("train", data, "--out", model)
    for command, shown in [
        (["relate", data, "--model", model], "--model mine.relsage"),
        (["evaluate", data, "--predictions", some], "b.jsonl lacks"),
        (["compare", data, data, "--methods", "frequency", "--predictions", some], "b.jsonl"),
    ]:
        assert cli(*command, "--report", page).status == 0
        assert shown in text_of(page)
        assert "secret" not in text_of(page)
