import json

import pytest

from relsage.formats import write_scenes
from relsage.relations import BUNDLED_MODELS, RelationModel
from relsage.scene import Relation
from tests.relations.world import answer, world


@pytest.fixture
def folder(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    write_scenes(world(30), "world.jsonl")
    write_scenes([world(1)[0].replace(relations=[Relation(0, "[red]\x1b[2J", 1)])], "fix.jsonl")
    assert cli("train", "world.jsonl", "--out", "m.relsage").status == 0
    return tmp_path


def examples(path, predicate="ride"):
    return RelationModel.load(path).inspect(predicate).pools[0].examples


def test_a_model_is_replaced_only_when_the_user_says_so(cli, folder):
    refused = cli("train", "world.jsonl", "world.jsonl", "--out", "m.relsage")
    assert (refused.status, examples("m.relsage")) == (1, 6)
    assert refused.err.index("--model") < refused.err.index("--force")
    assert cli("train", "world.jsonl", "--model", "m.relsage", "--out", "m.relsage").status == 0
    assert examples("m.relsage") == 12
    assert cli("train", "world.jsonl", "--out", "m.relsage", "--force").status == 0
    assert examples("m.relsage") == 6


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("train absent.jsonl --out new", "absent.jsonl"),
        ("train bare.jsonl --out new", "bare.jsonl: has no relations"),
        ("teach bare.jsonl --out new", "bare.jsonl: has no relations"),
        ("train world.jsonl --out world.jsonl --force", "world.jsonl: is part of the input"),
        ("train world.jsonl --model fix.jsonl --out new", "fix.jsonl: damaged"),
        ("train world.jsonl --config nothing --out new", "vrd-paper"),
        ("train world.jsonl --config vrd-paper --model m.relsage --out new", "other settings"),
        ("edit m.relsage --drop rdie --out new", "'ride'"),
        ("edit m.relsage --probability 0:(abve)=1 --out new", "not a fact"),
        ("explain world.jsonl", "--image"),
        ("explain fix.jsonl --subject 9 --object 0", "no object 9"),
        ("explain fix.jsonl --subject dog", "horse, person, lamp"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(cli, folder, command, named):
    write_scenes([world(1)[0].replace(relations=[])], "bare.jsonl")
    status, out, err = cli(*command.split())
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert named in err
    assert not (folder / "new").exists()


def test_teach_then_explain_and_inspect_keep_words_as_text(cli, folder):
    assert cli("teach", "fix.jsonl", "--model", "m.relsage", "--out", "t.relsage").status == 0
    for command in ("explain fix.jsonl --model t.relsage", "inspect t.relsage"):
        assert "[red]\\x1b[2j" in cli(*command.split()).out


def test_explain_agrees_with_predict(cli, folder):
    options = "--image 5 --subject Person --object 1 --why-not under --json --model m.relsage"
    why = json.loads(cli("explain", "world.jsonl", *options.split()).out)
    expected = answer(RelationModel.load("m.relsage"), world(6)[5])
    assert (why["predicate"], why["score"]) == (expected.predicate, pytest.approx(expected.score))
    assert why["rivals"][0]["predicate"] == "under"


def test_training_can_add_to_the_bundled_model(cli, folder):
    assert cli("train", "world.jsonl", "--model", "bundled", "--out", "more").status == 0
    assert examples("more") == examples(BUNDLED_MODELS["general"]) + 6


def test_edit(cli, folder):
    item = RelationModel.load("m.relsage").inspect("on").pools[0].largest[0].item
    changes = ["--drop", "under", "--rename", "next to=beside", "--remove", item.id]
    assert cli("edit", "--model", "m.relsage", "--out", "m.relsage", *changes).status == 0
    assert RelationModel.load("m.relsage").predicates == ("ride", "beside", "on")
    assert examples("m.relsage", "on") == 12 - item.examples


def test_inspect_shows_the_papers_generalizations(cli, folder):
    assert cli("train", "world.jsonl", "--config", "vrd-paper", "--out", "p").status == 0
    shown = cli("inspect", "p", "--predicate", "ride").out
    assert "1.00  the subject is labeled person  (isa-person subject)" in shown
