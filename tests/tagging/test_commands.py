"""`relsage tag` and `relsage relate`."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image

from relsage.formats import read_scenes, write_scenes
from relsage.relations import RelationModel
from relsage.scene import Mask, Scene, SceneObject
from tests.tagging import support
from tests.tagging.support import stable_scene, write_photos


@pytest.fixture
def tag(cli, model_file, loads):
    return lambda *arguments: cli("tag", "--model", model_file, *arguments)


@pytest.fixture
def relate(cli, model_file):
    return lambda *arguments: cli("relate", "--model", model_file, *arguments)


@pytest.fixture
def boxes(tmp_path):
    write_scenes(map(stable_scene, range(6)), tmp_path / "boxes.jsonl")
    return tmp_path / "boxes.jsonl"


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def test_the_table_is_short_and_json_holds_every_pair(tag, photos):
    status, table, _ = tag(photos / "000.png")
    heading, *lines, caption = table.splitlines()
    assert caption == "  A person riding a horse."
    assert (status, heading) == (0, str(photos / "000.png"))
    assert {" ".join(line.split()[1:]) for line in lines} == {
        "person #0 ride horse #1",
        "person #0 wear hat #2",
    }
    scenes = records(tag(photos, photos / "000.png", "--json").out)
    assert [Path(scene["image"]).name for scene in scenes] == [f"00{n}.png" for n in range(6)]
    assert {len(scene["relations"]) for scene in scenes} == {6}


def test_options_reach_the_model(relate, model, boxes, tmp_path):
    options = ["-k", 2, "--top", 3, "--min-score", 0.001, "--balance", "--annotated-pairs"]
    assert relate(boxes, *options, "--out", tmp_path / "out.jsonl").status == 0
    assert read_scenes(tmp_path / "out.jsonl") == [
        model.predict(scene, k=2, top=3, min_score=0.001, balance=True, annotated_pairs=True)
        for scene in read_scenes(boxes)
    ]


def test_options_reach_the_detector(tag, photos, loads, tmp_path):
    (tmp_path / "mine.toml").write_text('[detection]\ndetector = "from/config"')
    tag(photos, "--config", tmp_path / "mine.toml")
    outcome = tag(photos, "--detector", "a/b", "--labels", "hat, top hat", "--masks", "--json")
    assert (loads[0]["name"], loads[0]["masks"]) == ("from/config", False)
    assert loads[1] == {"name": "a/b", "labels": ["hat", "top hat"], "masks": True, "only": True}
    assert "mask" in records(outcome.out)[0]["objects"][0]


def test_unreadable_photos_are_reported_and_passed_over(tag, photos, tmp_path):
    (photos / "002.png").write_bytes(b"")
    status, _, err = tag(photos, tmp_path / "absent.jpg", "--out", tmp_path / "out.jsonl")
    assert status == 3
    assert "002.png: the file is empty" in err
    assert "2 of 7 photos could not be read" in err
    assert len(read_scenes(tmp_path / "out.jsonl")) == 5
    write_photos(photos, [2])
    assert tag(photos, "--out", tmp_path / "out.jsonl").status == 0
    assert len({scene.image for scene in read_scenes(tmp_path / "out.jsonl")}) == 6


@pytest.mark.parametrize("name", ["absent.jpg", "."])
def test_nothing_to_tag_is_one_line_and_loads_no_detector(tag, loads, tmp_path, name):
    status, out, err = tag(
        tmp_path / name, "--out", tmp_path / "o.csv", "--report", tmp_path / "r.html"
    )
    assert (status, out, len(err.splitlines()), loads) == (1, "", 1, [])
    assert not [*tmp_path.glob("[or].*")]


def test_records_of_another_model_or_a_changed_photo_are_never_mixed_in(tag, cli, photos, tmp_path):
    out = tmp_path / "out.jsonl"
    tag(photos, "--out", out)
    before = out.read_bytes()
    assert "other settings (model)" in cli("tag", photos, "--out", out).err
    assert "other settings (k, labels)" in tag(photos, "--out", out, "-k", 2, "--labels", "a").err
    Image.new("RGB", (5, 5)).save(photos / "001.png")
    assert f"input that has changed ({photos / '001.png'})" in tag(photos, "--out", out).err
    assert out.read_bytes() == before


def test_an_input_is_never_written_over(relate, boxes, tmp_path):
    before = boxes.read_bytes()
    (tmp_path / "link.jsonl").symlink_to(boxes)
    for out in (boxes, tmp_path / "link.jsonl"):
        assert relate(boxes, "--out", out, "--force").status == 1
    assert boxes.read_bytes() == before


def test_pictures_beside_the_photos_replace_none_and_are_not_tagged(tag, photos):
    before = {path: path.read_bytes() for path in photos.iterdir()}
    for _ in range(2):
        assert tag(photos, "--draw", photos).status == 0
    assert len(list(photos.glob("*.relations.jpg"))) == 6
    assert all(path.read_bytes() == content for path, content in before.items())


def test_relate_draws_on_the_photo_or_without_it(relate, boxes, photos, tmp_path):
    (photos / "001.png").unlink()
    status, _, err = relate(boxes, "--images", photos, "--draw", tmp_path / "drawn")
    assert (status, err.count("shown without its photo")) == (0, 1)
    corners = [Image.open(path).getpixel((999, 0)) for path in sorted(tmp_path.glob("drawn/*"))]
    assert [min(corner) > 250 for corner in corners] == [True, False, True, True, True, True]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_file_name_that_is_not_unicode_is_tagged_and_drawn(tag, photos, tmp_path):
    (photos / "000.png").rename(photos / os.fsdecode(b"caf\xe9.png"))
    status, out, err = tag(photos, "--json", "--draw", tmp_path / "d", "--out", tmp_path / "o.csv")
    assert (status, "without its photo" in err) == (0, False)
    assert records(out)[-1]["image"].endswith("caf\\xe9.png")


@pytest.mark.parametrize(("name", "sign"), [("out.csv", "person,"), ("out.dot", "digraph")])
def test_other_formats(relate, boxes, tmp_path, name, sign):
    assert relate(boxes, "--out", tmp_path / name).status == 0
    assert sign in (tmp_path / name).read_text()


def test_find_lists_photos_best_first(tag, photos, tmp_path):
    query = ["--find", "person next to horse"]
    rows = [line for line in tag(photos, *query).out.splitlines() if "next to" in line]
    assert {row.split(".png")[0][-1] for row in rows[:3]} == {"1", "3", "5"}
    printed = records(tag(photos, *query, "--json", "--out", tmp_path / "found.jsonl").out)
    assert printed == records((tmp_path / "found.jsonl").read_text())
    assert (len(rows), len(printed)) == (3, 6)  # only the table leaves out faint matches
    assert all(scene["image"] in row for scene, row in zip(printed, rows, strict=False))


def test_a_new_label_is_explained_once_and_its_sense_can_be_chosen(relate, tmp_path):
    scene = stable_scene(0)
    scene.objects[1] = replace(scene.objects[1], label="Pony")
    write_scenes([scene] * 3, tmp_path / "ponies.jsonl")
    (line,) = relate(tmp_path / "ponies.jsonl").err.splitlines()
    assert "pony.n." in line
    assert "cap.n.01" in relate(tmp_path / "ponies.jsonl", "--sense", "pony=cap.n.01").err
    assert relate(tmp_path / "ponies.jsonl", "--sense", "pony").status == 2


def test_labels_stay_text_in_the_terminal(relate, tmp_path):
    objects = [SceneObject("[red]", (0, 0, 9, 9)), SceneObject("\x1b[2J\nx", (0, 0, 5, 5))]
    write_scenes([Scene(image="\x1b", objects=objects)], tmp_path / "odd.jsonl")
    for options in ([], ["--find", "* * *"]):
        _, out, err = relate(tmp_path / "odd.jsonl", *options)
        assert "[red]" in out
        assert "\x1b" not in out + err


def test_relate_imports_nothing_heavy(model_file, boxes):
    command = [sys.executable, "-X", "importtime", "-m", "relsage", "relate", boxes]
    ran = subprocess.run([*command, "--model", model_file], capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "ride" in ran.stdout
    assert not imported & {"torch", "PIL", "matplotlib", "skimage", "shapely", "ray", "jinja2"}


def test_a_killed_job_resumes_to_the_same_records(tag, model_file, tmp_path):
    photos, out = write_photos(tmp_path / "photos", range(150)), tmp_path / "out.jsonl"
    command = [sys.executable, support.__file__, "tag", photos, "--model", model_file, "--out", out]
    for size in (1, 20_000):
        with subprocess.Popen(command) as process:
            while process.poll() is None and not (out.exists() and out.stat().st_size >= size):
                time.sleep(0.003)
            process.kill()
    assert 0 < out.read_bytes().count(b"\n") < 150
    assert "already done" in tag(photos, "--out", out).err
    assert out.read_text() == tag(photos, "--json").out


def test_relate_finds_masks_only_when_asked_and_passes_over_a_lost_photo(
    relate, boxes, photos, monkeypatch
):
    class Filling:
        def prepare(self, image):
            return Mask.from_array(np.ones((image.height, image.width)))

        def complete(self, mask, objects):
            return [replace(thing, mask=mask) for thing in objects]

    monkeypatch.setattr("relsage.detection.loading.load_masker", lambda _: Filling())
    (photos / "004.png").unlink()
    assert relate(boxes, "--masks").status == 2
    assert '"mask"' not in relate(boxes, "--images", photos, "--json").out
    status, out, err = relate(boxes, "--images", photos, "--masks", "--json")
    assert (status, out.count('"mask"'), "004.png: no such photo" in err) == (3, 15, True)
    monkeypatch.setattr(RelationModel, "has_shapes", True)
    assert relate(boxes, "--images", photos, "--json").out.count('"mask"') == 15
