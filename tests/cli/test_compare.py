import json

import pytest
from PIL import Image

import relsage
from tests.evaluation.scenes import stacked


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    relsage.write_scenes(stacked(60), "train.jsonl")
    relsage.write_scenes(stacked(30, seed=1), "test.jsonl")


@pytest.fixture
def rows(cli):
    def run(*arguments):
        outcome = cli("compare", *arguments, "--json")
        assert outcome.status == 0, outcome.err
        return {row["method"]: row for row in map(json.loads, outcome.out.splitlines())}

    return run


def test_methods_and_a_users_predictions_share_one_table(rows):
    table = rows(
        *("train.jsonl", "test.jsonl", "--methods", "default,vrd-paper,frequency,mlp"),
        *("--detections", "test.jsonl", "--predictions", "mine=test.jsonl", "-k", 3),
    )
    assert list(table) == ["default", "vrd-paper", "frequency", "mlp", "mine"]
    assert min(table[name]["recall@50"] for name in ("default", "mlp")) > 90
    assert table["frequency"]["recall@50"] < 55
    assert (table["mine"]["recall@50"], table["mine"]["training_seconds"]) == (100, None)
    assert table["default"]["training_seconds"] > 0 < table["default"]["pairs_per_second"]
    scored = {(each["task"], each["k"]): each for each in table["frequency"]["evaluations"]}
    assert list(scored) == [("predt", 1), ("predt", 3), ("reldt", 1), ("reldt", 3)]
    assert scored["reldt", 3]["recall@50"] == 100


def test_cross_validation_never_tests_on_what_it_learned(rows):
    # Each scene has labels of its own, so the table is right by more than chance only if it peeks.
    own = [
        each.replace(
            objects=[
                relsage.SceneObject(f"{each.image} {n}", o.box) for n, o in enumerate(each.objects)
            ]
        )
        for each in stacked(60)
    ]
    relsage.write_scenes(own, "own.jsonl")
    folded = rows("own.jsonl", "--methods", "frequency", "--folds", 3)["frequency"]
    peeked = rows("own.jsonl", "own.jsonl", "--methods", "frequency")["frequency"]
    assert folded["recall@50"] < 55 < 99 < peeked["recall@50"]
    assert folded["evaluations"][0]["zero_shot_rows"] == folded["evaluations"][0]["rows"] == 120
    assert "60 test images are training images" in peeked["notes"][0]


def test_learning_curves_are_printed_plotted_and_reported(cli, tmp_path):
    outcome = cli(
        *("compare", "train.jsonl", "test.jsonl", "--methods", "frequency"),
        *("--predictions", "<b>$x^$=test.jsonl", "--plot", "curves.png", "--report", "page.html"),
    )
    assert outcome.out.split("training images\n")[-1].split()[:4] == ["method", "6", "24", "60"]
    assert Image.open("curves.png").width > 500
    page = (tmp_path / "page.html").read_text()
    assert "Learning curves" in page
    assert "&lt;b&gt;$x^$" in page


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--methods", "frequency,svm"], "a method is"),
        (["--folds", 3], "only one of"),
        (["--methods", "frequency", "--size", 60], "learning curve needs more"),
        (["--methods", "frequency,cnn", "--images", "."], "no such photo"),
        (["--predictions", "mlp=test.jsonl"], "two rows"),
        (["--predictions", "train.jsonl"], "image names"),
    ],
)
def test_mistakes_are_refused_before_anything_trains(cli, arguments, cause):
    status, out, err = cli("compare", "train.jsonl", "test.jsonl", *arguments)
    assert status != 0
    assert not out
    assert cause in err
    assert "training and scoring" not in err


def test_the_default_beats_the_frequency_table_on_open_images(rows, data):
    table = rows(
        data / "openimages", "--allow-incomplete", "--methods", "default,frequency", "-k", 1
    )
    assert table["default"]["recall@50"] > table["frequency"]["recall@50"]
