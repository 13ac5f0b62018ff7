"""What has a score is a model's guess, and is learned only if the user says so."""

from pathlib import Path

import pytest

from relsage import RelationModel, write_scenes
from relsage.errors import InputError
from relsage.scene import Relation, SceneObject
from tests.tagging.support import stable_scene, write_photos

GUESSED = [stable_scene(n).replace(relations=[Relation(0, "groom", 1, 0.09)]) for n in range(4)]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_scenes(GUESSED, "guessed.jsonl")


@pytest.mark.parametrize("verb", ["learn", "teach"])
def test_a_model_refuses_one_guess(verb):
    model = RelationModel()
    with pytest.raises(InputError, match=r"000.png: .*0\.09.*accept_guesses"):
        getattr(model, verb)([stable_scene(5), GUESSED[0]])
    assert model.predicates == ()
    getattr(model, verb)(GUESSED, accept_guesses=True)
    assert model.predicates == ("groom",)


@pytest.mark.parametrize(
    "command", ["train --out m", "teach --out m", "compare --methods frequency --folds 2"]
)
def test_a_command_refuses_guesses_by_file(cli, command):
    refused = cli(*command.split(), "guessed.jsonl")
    assert (refused.status, Path("m").exists()) == (1, False)
    assert "guessed.jsonl: 000.png" in refused.err
    assert cli(*command.split(), "guessed.jsonl", "--accept-guesses").status == 0


def test_a_detector_is_not_trained_on_a_detectors_boxes(cli):
    write_photos(Path("photos"), [0])
    found = [SceneObject("horse", (10, 10, 90, 90), 0.2)]
    write_scenes(GUESSED[0].replace(objects=found, relations=[]), "found.jsonl")
    refused = cli("detector", "train", "found.jsonl", "--images", "photos", "--out", "x.pt")
    assert "--accept-guesses" in refused.err


def test_a_guessed_truth_is_noted(cli):
    assert "guesses" in cli("evaluate", "guessed.jsonl").err
