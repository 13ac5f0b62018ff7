import json
from pathlib import Path

import pytest
from PIL import Image

import relsage
from relsage.detection import Detector, Prepared
from relsage.scene import Relation
from tests.evaluation.scenes import scene, stacked, with_boxes, with_predicates

# The first row of each scene is there twice, as rows of VRD often are.
TRUTH = [each.replace(relations=[*each.relations, each.relations[0]]) for each in stacked(20, 1)]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    relsage.write_scenes(TRUTH, "truth.jsonl")
    relsage.write_scenes(stacked(60), "train.jsonl")


@pytest.fixture
def model():
    learner = relsage.RelationModel()
    learner.learn(stacked(60))
    learner.save("model.relsage")
    return "--model", "model.relsage"


@pytest.fixture
def figures(cli):
    def run(*arguments):
        outcome = cli("evaluate", "truth.jsonl", "--json", *arguments)
        assert outcome.status == 0, outcome.err
        return json.loads(outcome.out)

    return run


def written(scenes):
    relsage.write_scenes(scenes, "mine.jsonl", force=True)
    return "mine.jsonl"


def test_json_is_one_object_with_its_protocol(figures):
    record = figures("--predictions", written(TRUTH[::-1]), "--train", "train.jsonl", "--at", 1)
    assert (record["task"], record["k"], record["images"], record["rows"]) == ("predt", 1, 20, 60)
    assert record["recall@1"] == pytest.approx(100 / 3)
    assert record["top1_accuracy"] == 100
    assert "once a row" in record["protocol"]
    assert 0 < record["zero_shot_rows"] < 60
    strict = figures("--predictions", "mine.jsonl", "--per-pair")
    assert strict["recall@50"] == strict["recall@100"] == pytest.approx(200 / 3)
    assert strict["zero_shot_rows"] is None


def test_missing_images_are_misses_and_are_pointed_out(cli, figures):
    record = figures("--predictions", written(TRUTH[:5]))
    assert (record["recall@50"], record["missing_images"]) == (25, 15)
    assert "lacks 15 of the 20" in cli("evaluate", "truth.jsonl", "--predictions", "mine.jsonl").err


@pytest.mark.parametrize(
    ("relate", "evaluate"),
    [
        (["--annotated-pairs", "--scores", "mention"], []),
        (["--annotated-pairs", "-k", 3, "--balance", "--scores", "mention"], ["-k", 3]),
        (["-k", 2, "--scores", "mention"], ["--task", "reldt", "-k", 2]),
        (["--scores", "mention"], ["--task", "phrdt"]),
    ],
)
def test_a_model_scores_as_its_written_answers_do(cli, figures, model, relate, evaluate):
    assert cli("relate", "truth.jsonl", *model, *relate, "--out", "out.jsonl").status == 0
    from_file = figures("--predictions", "out.jsonl", "--train", "train.jsonl", *evaluate)
    extra = ["--detections", "truth.jsonl"] * ("--task" in evaluate)
    direct = figures(*model, *evaluate, *extra, *["--balance"] * ("--balance" in relate))
    assert direct["recall@50"] > 60
    for name in ("recall@50", "recall@100", "zero_shot_recall@50", "top1_accuracy", "mean_ap"):
        assert direct[name] == pytest.approx(from_file[name])


def test_a_folder_with_some_photos_scores_those_and_says_so(figures, model, monkeypatch, tmp_path):
    class ByWidth(Detector):
        labels = ("person",)

        def prepare(self, image):
            return Prepared(None, image.size)

        def detect(self, prepared):
            return [TRUTH[each.size[0] - 1000].objects for each in prepared]

    monkeypatch.setattr("relsage.tagging.tagger.load_detector", lambda *_, **__: ByWidth())
    (tmp_path / "photos").mkdir()
    for number in (7, 2, 11):
        Image.new("RGB", (1000 + number, 500)).save(f"photos/photo-1-{number}.png")
    record = figures(*model, "--task", "reldt", "--images", "photos")
    assert (record["images"], record["images_without_photo"]) == (3, 17)
    assert record["recall@50"] == pytest.approx(200 / 3)
    assert "Only 3 of the truth's 20" in record["notes"][0]


def test_foreign_predictions_get_one_line_that_names_the_file(cli):
    swapped = written(with_boxes(TRUTH, lambda x0, y0, x1, y1: (y0, x0, y1, x1)))
    status, out, err = cli("evaluate", "truth.jsonl", "--predictions", swapped)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert "mine.jsonl: its boxes seem to have x and y swapped" in err


def test_predictions_without_a_hit_score_nothing(figures):
    for scenes in (with_predicates(TRUTH, lambda _: "feed"), [scene(TRUTH[0].image, [])]):
        assert figures("--predictions", written(scenes))["recall@50"] == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--task", "reldt"], "needs --detections"),
        (["--detections", "truth.jsonl"], "--task reldt"),
        (["--predictions", "truth.jsonl", "--balance"], "no use"),
        (["--predictions", "nowhere.jsonl"], "nowhere.jsonl"),
        (["--images", "."], "none of the truth's photos"),
        (["--report", "truth.jsonl"], ".html"),
    ],
)
def test_what_cannot_be_done_is_refused(cli, arguments, cause):
    status, out, err = cli("evaluate", "truth.jsonl", *arguments)
    assert status != 0
    assert not out
    assert cause in err


def test_words_stay_text_in_the_table_and_the_page(cli, tmp_path):
    hostile = r"<script>[red]$\frac{$"
    path = written(with_predicates(TRUTH, lambda word: hostile + word))
    outcome = cli("evaluate", path, "--predictions", path, "--report", "page.html")
    page = (tmp_path / "page.html").read_text()
    assert hostile in outcome.out
    assert "&lt;script&gt;[red]" in page
    assert "<script>[" not in page
    assert "data:image/png" in page


def test_notes_name_frequent_unknown_words(figures):
    mine = with_predicates(TRUTH, lambda word: word.replace("next to", "is next to"))
    assert "nearest 'next to'" in figures("--predictions", written(mine))["notes"][0]
    text = Path(written(TRUTH)).read_text()
    Path("mine.jsonl").write_text(text.replace("person", "people"))
    notes = " ".join(figures("--predictions", "mine.jsonl")["notes"])
    assert "nearest 'person'" in notes
    assert "--annotated-pairs" not in notes


@pytest.mark.parametrize("task", ["predt", "reldt"])
def test_notes_name_reversed_pairs(figures, task):
    mine = [
        each.replace(relations=[Relation(r.object, r.predicate, r.subject) for r in each.relations])
        for each in TRUTH
    ]
    record = figures("--predictions", written(mine), "--task", task)
    assert "swapped" in record["notes"][0]
    assert record["reversed_pairs"] == 40 * (task == "predt")
    assert "--annotated-pairs" not in " ".join(record["notes"])


def test_notes_name_the_file_with_other_images(figures):
    Path("run").mkdir()
    relsage.write_scenes([*TRUTH[1:], *stacked(2, 7)], "run/p.jsonl")
    strays, missing, _ = figures("--predictions", "run/p.jsonl")["notes"]
    assert strays.startswith("run/p.jsonl: 2 of its 21 images")
    assert missing.startswith("run/p.jsonl lacks 1")


def test_scoring_a_model_on_its_training_images_is_noted(cli, model):
    assert "flatters" in cli("evaluate", "train.jsonl", *model).err
    assert "flatters" not in cli("evaluate", "truth.jsonl", *model).err
