import csv
import json
import os
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from relsage.errors import InputError, OutputError
from relsage.formats import encode_scene, read_scenes, write_scenes
from relsage.scene import Mask, Relation, Scene, SceneObject

AWKWARD = ["<script>", "=1+1", "[red]", 'a "b" (c)', "back\\", "x,y\nz", "&lt;", " @sum", "-é"]

sides = st.lists(st.integers(-(10**6), 10**7).map(lambda n: n / 1000), min_size=2, max_size=2)
boxes = st.builds(lambda x, y: (min(x), min(y), max(x), max(y)), sides, sides)
things = st.builds(SceneObject, st.sampled_from(AWKWARD), boxes)


def chain_of(objects, predicate="on", image="a b.jpg"):
    relations = [Relation(i, predicate, i + 1) for i in range(len(objects) - 1)]
    return Scene(image=image, objects=objects, relations=relations)


def labeled(*labels, **keywords):
    return chain_of([SceneObject(label, (1, 2, 30, 4.5)) for label in labels], **keywords)


@pytest.mark.parametrize("format", ["scenes", "vrd", "coco"])
@given(st.lists(things, min_size=2, max_size=5, unique=True), st.sampled_from(AWKWARD))
def test_boxes_and_words_make_an_exact_round_trip(tmp_path_factory, format, objects, predicate):
    path = tmp_path_factory.getbasetemp() / format / "out.json"
    scenes = [chain_of(objects, predicate), Scene(image="empty.jpg")]
    write_scenes(iter(scenes), path, format=format, force=True)
    assert read_scenes(path) == scenes


@pytest.mark.parametrize("name", ["out.jsonl", "out.JSON"])
def test_scenes_and_coco_lose_nothing(tmp_path, name):
    mask = Mask.from_array(np.tri(5, 8))
    objects = [SceneObject("a", (0, 0, 5, 5), 0.5, mask), SceneObject("b", (1, 2, 3, 4), 0.0)]
    relations = [Relation(0, "on", 1, 0.25), Relation(0, "on", 1), Relation(1, "by", 1, 12.5)]
    scene = Scene(width=8, height=5, objects=objects, relations=relations, unrelated=[(1, 0)])
    write_scenes([scene, scene], tmp_path / name)
    assert read_scenes(tmp_path / name) == [scene, scene]


def test_pycocotools_reads_our_coco(tmp_path):
    from pycocotools.coco import COCO

    thing = SceneObject("a", (0, 1, 5, 4), mask=Mask.from_array(np.tri(5, 8)))
    write_scenes(Scene(image="a.jpg", width=8, height=5, objects=[thing]), tmp_path / "a.json")
    coco = COCO(tmp_path / "a.json")
    (annotation,) = coco.loadAnns(coco.getAnnIds(imgIds=1))
    assert (annotation["bbox"], annotation["area"]) == ([0, 1, 5, 3], 15)
    assert (coco.annToMask(annotation) == np.tri(5, 8)).all()


def test_numpy_numbers_are_written_as_numbers():
    scene = labeled("a", "b").replace(relations=[Relation(np.int64(0), "on", 1, np.float32(0.5))])
    assert encode_scene(scene).endswith(b'"subject":0,"predicate":"on","object":1,"score":0.5}]}\n')


def test_a_second_vrd_file_leaves_the_first_its_meaning(tmp_path):
    first, second = labeled("cat", "mat"), labeled("dog", "cat", predicate="chase")
    write_scenes([first], tmp_path / "train.json", format="vrd")
    write_scenes([second], tmp_path / "test.json", format="vrd")
    assert read_scenes(tmp_path / "train.json") == [first]
    assert read_scenes(tmp_path / "test.json") == [second]


def test_vrd_refuses_to_drop_an_image(tmp_path):
    with pytest.raises(OutputError, match="comes twice"):
        write_scenes([labeled("a", "b")] * 2, tmp_path / "a.json", format="vrd")


def test_words_stay_text_in_csv(tmp_path):
    write_scenes([labeled(*AWKWARD, "end", predicate="+on", image="=a")], tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert [row["subject"].removeprefix("'") for row in rows] == AWKWARD
    assert not any(re.match(r"\s*[-=+@]", cell) for row in rows for cell in row.values())
    assert (rows[0]["object_id"], rows[0]["object_x1"], rows[0]["score"]) == ("1", "30", "")


def test_words_stay_text_in_dot(tmp_path):
    write_scenes([labeled(*AWKWARD)], tmp_path / "a.dot")
    text = (tmp_path / "a.dot").read_text(encoding="utf-8")
    quoted = re.findall(r'^ +n\d+_\d+ \[label=("(?:[^"\\]|\\.)*")\];$', text, re.MULTILINE)
    assert [json.loads(label).replace("&amp;", "&") for label in quoted] == AWKWARD
    assert "&lt;" not in text
    assert text.count(" -> ") == len(AWKWARD) - 1


@pytest.mark.parametrize("format", ["scenes", "coco", "vrd", "csv", "dot"])
def test_a_fault_part_way_leaves_the_old_file(tmp_path, format):
    def scenes():
        yield labeled("a", "b")
        raise InputError("damaged")

    (tmp_path / "out").write_text("old")
    with pytest.raises(InputError):
        write_scenes(scenes(), tmp_path / "out", format=format, force=True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_convert(cli, sample, tmp_path):
    out = tmp_path / "out.jsonl"
    outcome = cli("convert", sample.path, sample.path, "--images", sample.photos, "--out", out)
    assert (outcome.status, outcome.out) == (0, "")
    assert read_scenes(out) == [sample.expected] * 2


def test_convert_never_overwrites_what_it_reads(cli, sample):
    for file in sample.path.parent.iterdir():
        before = file.read_bytes()
        outcome = cli("convert", sample.path, "--out", file, "--format", "scenes")
        assert (outcome.status, file.read_bytes()) == (1, before)
        assert "input" in outcome.err


@pytest.mark.parametrize("options", [["a.xyz"], ["a.json", "--format", "psg"]])
def test_convert_lists_what_it_can_write(cli, make_sample, tmp_path, options):
    outcome = cli("convert", make_sample("vrd").path, "--out", tmp_path / options[0], *options[1:])
    assert (outcome.status, outcome.err.count("\n")) == (1, 1)
    assert "csv" in outcome.err


@pytest.mark.skipif(not Path("/dev/fd").is_dir(), reason="pipes have no paths here")
@pytest.mark.parametrize("format", ["scenes", "coco"])
def test_convert_reads_a_pipe(cli, make_sample, tmp_path, format):
    sample, out = make_sample(format), tmp_path / "out.jsonl"
    out.write_text("old")
    reading, writing = os.pipe()
    os.write(writing, sample.path.read_bytes())
    os.close(writing)
    cli("convert", f"/dev/fd/{reading}", "--images", sample.photos, "--out", out, "--force")
    os.close(reading)
    assert read_scenes(out) == [sample.expected]


def test_csv_spells_out_control_characters(tmp_path):
    things = [SceneObject(label, (0, 0, 1, 1)) for label in ("a\x1b[31m\x00", "b")]
    scene = Scene(objects=things, relations=[Relation(0, "o\x9bn", 1)], extras={"k\x07": ["\x9b"]})
    write_scenes([scene], path := tmp_path / "out.csv")
    text = path.read_text("utf-8")
    assert r"a\x1b[31m\x00,o\x9bn,b" in text
    assert text.replace("\n", "").isprintable()


def test_label_studio_tasks_for_photos_that_browsers_cannot_show(tmp_path, caplog):
    scenes = [Scene(image=name) for name in ("a.jpg", "b.HEIC", "c.tif")]
    write_scenes(scenes, tmp_path / "tasks.json", format="label-studio")
    assert "convert them to JPEG: b.HEIC and 1 more" in caplog.text
