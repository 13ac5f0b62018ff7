"""YOLO datasets as Ultralytics, Darknet, CVAT and Roboflow lay them out."""

import pytest

from relsage.errors import InputError
from relsage.formats import read_scenes
from relsage.scene import SceneObject

PHOTO = (400, 200)
LINE, BOX = "1 0.25 0.5 0.1 0.2", (80, 80, 120, 120)
NAMES = "names: [goat, gate]\n"
GATE = SceneObject("gate", BOX)


def found(path, **options):
    return {scene.image: scene.objects for scene in read_scenes(path, **options)}


def labeled(folder, name="p"):
    return {f"{folder}/images/{name}.jpg": PHOTO, f"{folder}/labels/{name}.txt": LINE}


def test_only_the_folders_that_the_yaml_names_are_read(lay_out):
    root = lay_out(
        {"farm.yaml": f"path: farm\ntrain: images\n{NAMES}", "sea.yaml": "path: sea\nnames: [a, b]"}
        | labeled("farm")
        | labeled("sea", "q")
    )
    assert found(root / "farm.yaml") == {"p.jpg": [GATE]}


def test_the_yamls_path_may_lead_out_of_its_folder(lay_out):
    root = lay_out(
        {
            "run/data.yaml": f"path: ../sets/farm\ntrain: images/train\n{NAMES}",
            "run/plot.png": PHOTO,
        }
        | {"sets/farm/images/train/p.jpg": PHOTO, "sets/farm/labels/train/p.txt": LINE}
    )
    assert found(root / "run/data.yaml") == {"train/p.jpg": [GATE]}
    (root / "sets").rename(root / "moved")
    with pytest.raises(InputError, match=r"there is no images/train in \.\./sets/farm"):
        read_scenes(root / "run/data.yaml")


def test_a_roboflow_download_and_its_splits(lay_out):
    settings = f"train: ../train/images\nval: ../valid/images\n{NAMES}"
    root = lay_out({"data.yaml": settings} | labeled("train") | labeled("valid"))
    assert found(root) == {"train/images/p.jpg": [GATE], "valid/images/p.jpg": [GATE]}
    assert list(found(root, split="val")) == ["valid/images/p.jpg"]


def test_labels_beside_the_yaml_are_read_if_its_splits_are_gone(lay_out, caplog):
    root = lay_out({"data.yaml": f"train: /content/set/train\n{NAMES}"} | labeled("."))
    assert found(root) == {"p.jpg": [GATE]}
    assert "/content/set/train" in caplog.text


@pytest.mark.parametrize(
    "files",
    [
        {"obj.names": "goat\ngate\n", "obj.data": "train = data/train.txt\nnames = data/obj.names"},
        {"classes.txt": "goat\ngate\n"},
    ],
)
def test_darknets_names_and_lists_of_photos(lay_out, files):
    root = lay_out(files | {"train.txt": "data/obj/p.jpg\n", "obj/p.jpg": PHOTO, "obj/p.txt": LINE})
    for name in "", "train.txt", *files.keys() & {"obj.data"}:
        assert found(root / name) == {"obj/p.jpg": [GATE]}


def test_labels_without_a_photo_are_left_out_by_name(lay_out, caplog):
    root = lay_out({"data.yaml": NAMES, "labels/gone.txt": LINE} | labeled("."))
    assert found(root) == {"p.jpg": [GATE]}
    assert "gone.txt" in caplog.text


POINTS = "0.22 0.45 2 0.28 0.55 1 0 0 0"


@pytest.mark.parametrize(
    ("settings", "ends", "scores", "tracks"),
    [
        ("", ["0.83"], [0.83], [None]),
        ("", ["0.83 1"], [0.83], [1]),
        ("", ["0.83 12", "0.4"], [0.83, 0.4], [12, None]),
        ("", ["1", "2"], [None, None], [1, 2]),
        ("", [POINTS], [None], [None]),
        ("kpt_shape: [3, 3]", [f"{POINTS} 0.83 4"], [0.83], [4]),
        ("kpt_shape: [2, 2]", ["0.22 0.45 0.28 0.55"], [None], [None]),
    ],
)
def test_scores_tracks_and_poses_give_boxes(lay_out, settings, ends, scores, tracks):
    lines = "".join(f"{LINE} {end}\n" for end in ends)
    root = lay_out(labeled(".") | {"data.yaml": NAMES + settings, "labels/p.txt": lines})
    things = found(root)["p.jpg"]
    assert {(thing.box, thing.mask) for thing in things} == {(BOX, None)}
    assert [thing.score for thing in things] == scores
    assert [thing.extras.get("track_id") for thing in things] == tracks


def test_a_polygon_that_ends_at_the_photos_foot_is_no_track(lay_out):
    line = "0 0.1 0.2 0.9 0.2 0.5 1"
    root = lay_out(labeled(".") | {"data.yaml": NAMES, "labels/p.txt": line})
    (thing,) = found(root)["p.jpg"]
    assert (thing.box, thing.mask.size, thing.extras) == ((40, 40, 360, 200), (200, 400), {})


@pytest.mark.parametrize(
    ("line", "score"), [(LINE + " 0.25 0.45" * 12, None), ("1 0.99 0.25 0.5 0.1 0.2", 0.99)]
)
def test_coinciding_keypoints_and_a_score_in_second_place(lay_out, caplog, line, score):
    root = lay_out(labeled(".") | {"data.yaml": NAMES, "labels/p.txt": line})
    assert found(root) == {"p.jpg": [SceneObject("gate", BOX, score)]}
    assert "lines are taken as" in caplog.text


def test_a_box_far_outside_its_photo_is_told_of(lay_out, caplog):
    found(lay_out(labeled(".") | {"data.yaml": NAMES, "labels/p.txt": "1 0.9 0.5 0.8 0.2"}))
    assert "far outside its photo: p.txt" in caplog.text
