"""Keeping a library up to date, and whole."""

import json
import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import pytest
import skimage

from relsage import Library, write_scenes
from relsage.errors import InputError
from relsage.scene import Relation
from tests.tagging.support import paint, stable_scene, write_photos


def riders(library):
    return sorted(Path(hit.image).name for hit in library.search("riding horses", min_score=0.4))


def test_a_rerun_takes_in_what_changed_and_nothing_twice(library, photos, detector):
    assert riders(library) == ["000.png", "002.png", "004.png"]
    (photos / "000.png").unlink()
    (photos / "002.png").rename(photos / "moved.png")
    paint(stable_scene(8)).save(photos / "003.png")
    os.utime(photos / "005.png", (1, 1))
    write_photos(photos, [6])
    tally = library.index([photos, "photos/006.png"])
    assert str(tally) == "1 added, 1 changed, 1 moved, 1 removed, 3 unchanged"
    assert riders(library) == ["003.png", "004.png", "006.png", "moved.png"]
    assert (str(library.index(photos)), detector.seen) == ("6 unchanged", 8)


def test_an_empty_folder_may_be_a_drive_that_is_not_mounted(library, photos):
    for photo in photos.iterdir():
        photo.unlink()
    write_photos(Path("others"), [8])
    library.index("others")
    with pytest.raises(InputError, match="no photos in this folder"):
        library.index([photos, "others"])
    assert len(library) == 7


def test_a_library_moves_with_its_photos(library, photos, detector):
    library.close()
    Path("elsewhere").mkdir()
    for name in "photos", "photos.lib":
        shutil.move(name, "elsewhere")
    moved = Library("elsewhere/photos.lib")
    assert Path(moved.search("horse")[0].photo).is_file()
    assert (str(moved.index("elsewhere/photos")), detector.seen) == ("6 unchanged", 6)


def test_stated_relations_are_certain_and_only_bare_scenes_are_guessed(photos, model):
    stated = stable_scene(0).replace(relations=[Relation(0, "groom", 1)], extras={"camera": "a"})
    write_scenes([stated, stable_scene(2).replace(relations=[])], "data.jsonl")
    library = Library("data.lib")
    library.index("data.jsonl", model=model)
    (hit,) = library.search("someone grooms a horse")
    assert (hit.score, hit.scene.extras) == (1, {"camera": "a"})
    assert riders(library) == ["002.png"]
    write_scenes([stable_scene(4), stated], "data.jsonl", force=True)
    assert str(library.index("data.jsonl")) == "1 added, 1 removed, 1 unchanged"


def test_a_taught_model_is_applied_without_the_photos(library, photos, model, detector):
    taught = model.copy()
    taught.rename("ride", "tame")
    shutil.rmtree(photos)
    library.index(model=taught)
    assert len(Library("photos.lib").search("taming a horse", min_score=0.4)) == 3


def test_a_new_label_is_found_without_the_photos(tmp_path):
    shutil.copy(Path(skimage.data.data_dir, "motorcycle_left.png"), tmp_path / "a.png")
    shutil.copy(Path(skimage.data.data_dir, "coffee.png"), tmp_path / "b.png")
    library = Library(tmp_path / "real.lib")
    library.index(tmp_path, labels=["cup"])
    for photo in tmp_path.glob("*.png"):
        photo.unlink()
    assert not library.search("motorcycle", new_labels=False)
    results = library.search("a motorcycle")
    assert [Path(hit.image).name for hit in results] == ["a.png"]
    assert "new label" in results.notes[0]
    assert library.search("motorcycles").notes == []


@pytest.fixture
def run(photos, model):
    write_photos(photos, range(260))
    model.save("model.relsage")
    command = [sys.executable, "-m", "tests.tagging.support", "index", "photos"]
    command += ["--library", "photos.lib", "--model", "model.relsage"]
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    return lambda **how: subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, **how)


def assert_a_rerun_completes(photos):
    library = Library("photos.lib")
    before = len(library)
    assert library.index(photos).added == 260 - before > 0
    assert (len(library), len(riders(library))) == (260, 130)


def test_it_is_searched_while_written_and_resumes_after_a_kill(run, photos, detector):
    with run() as process:
        while not (Path("photos.lib").exists() and Library("photos.lib").search("horse")):
            assert process.poll() is None
            time.sleep(0.02)
        process.kill()
    assert_a_rerun_completes(photos)


def test_a_full_disk_leaves_a_library_that_a_rerun_completes(run, photos, detector):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000,) * 2)

    message = run(preexec_fn=limit).communicate()[1].decode()
    assert message.startswith("error: photos.lib: cannot write")
    assert_a_rerun_completes(photos)


def test_the_commands(cli, photos, model, detector):
    model.save("model.relsage")
    (photos / "broken.png").write_text("no picture")
    indexed = cli("index", "photos", "--library", "a.lib", "--model", "model.relsage")
    assert "broken.png" in indexed.err
    assert "holds 6 photos: 6 added, 1 could not be read" in indexed.err
    found = cli("search", "a.lib", "a girl riding a brown horse", "--json", "--top", 2)
    rows = list(map(json.loads, found.out.splitlines()))
    assert [int(Path(row["image"]).stem) % 2 for row in rows] == [0, 0]
    assert rows[0]["score"] >= rows[1]["score"] > 0.5
    assert rows[0]["reason"] == "person #0 ride horse #1"
    for told in "Read as: person ride horse", "'girl' is read as 'person'", "'brown' cannot be":
        assert told in found.err
    nothing = cli("search", "a.lib", "two horses")
    assert (nothing.status, nothing.out, nothing.err.splitlines()[-1]) == (0, "", "Nothing found.")
    paint(stable_scene(50)).save("new.png")
    like = json.loads(cli("search", "a.lib", "--like", "new.png", "--json", "--top", 1).out)
    assert int(Path(like["image"]).stem) % 2 == 0
    assert "gone.png: no such photo" in cli("search", "a.lib", "--like", "gone.png").err
    shutil.rmtree(photos)
    assert "photos/000.png" in cli("search", "a.lib", "rider", "--draw", "pictures").err


def make_newer(path):
    with sqlite3.connect(path) as connection:
        connection.execute("PRAGMA user_version = 99")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (make_newer, "written by a newer relsage"),
        (lambda path: path.write_text("notes " * 99), "not a relsage library"),
        (lambda path: path.write_bytes(path.read_bytes()[:20_000]), "the library is damaged"),
        (Path.unlink, "no such library"),
    ],
)
def test_a_file_that_cannot_be_used_is_named_and_left_alone(library, cli, damage, message):
    library.close()
    damage(path := Path("photos.lib"))
    assert f"error: photos.lib: {message}" in cli("search", path, "horse").err
    if path.exists():
        before = path.read_bytes()
        with pytest.raises(InputError, match=message):
            Library(path).index("photos")
        assert path.read_bytes() == before
