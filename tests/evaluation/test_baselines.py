import numpy as np
import pytest
import torch
from PIL import Image

from relsage.errors import InputError
from relsage.evaluation.answers import Truth
from relsage.evaluation.baselines.frequency import FrequencyTable
from relsage.evaluation.baselines.networks import CNN, MLP, box_masks, box_ratios
from relsage.evaluation.baselines.training import Recipe
from relsage.evaluation.comparison import cross_validation
from relsage.evaluation.protocol import Protocol
from relsage.evaluation.scoring import score
from relsage.images import PhotoFolder
from tests.evaluation.scenes import scene, stacked

QUICK = Recipe(embedding=4, hidden=(32,), batch=32, learning_rate=0.01)
A, B = (0, 0, 10, 10), (20, 0, 30, 10)


@pytest.fixture(autouse=True)
def few_rounds(monkeypatch):
    monkeypatch.setattr("relsage.evaluation.baselines.training.MAX_ROUNDS", 4)


def predt(learner, test):
    answers = learner.predict_many(Truth(test).questions(), annotated_pairs=True)
    return score(test, answers, resamples=0)["recall@50"]


def test_the_table_answers_by_the_two_labels_and_else_by_each():
    table = FrequencyTable()
    facts = [("man", "ride", "horse"), ("man", "wear", "hat"), ("girl", "wear", "coat")]
    table.learn(scene("", [(s, A), (o, B)], [(0, p, 1)]) for s, p, o in facts * 20)
    asked = [("Man", "ride", "horse"), ("girl", "wear", "hat"), ("yeti", "ride", "horse")]
    assert predt(table, [scene("", [(s, A), (o, B)], [(0, p, 1)]) for s, p, o in asked]) == 100


def test_scores_are_the_product_of_their_factors():
    table = FrequencyTable(smoothing=1e-6)
    pair = [("man", A), ("horse", B)]
    rows = [(0, "ride", 1)] * 3 + [(0, "feed", 1)]
    training = [scene("", pair, [row]) for row in rows] + [scene("", pair, [(1, "feed", 0)])] * 4
    table.learn(training)
    (answer,) = table.predict_many([scene("", [("man", A, 0.5), ("horse", B, 0.8)])], k=None)
    scores = {(r.subject, r.predicate): r.score for r in answer.relations}
    assert scores[0, "ride"] == pytest.approx(0.75 * 0.5 * 0.5 * 0.8)
    assert list(scores.values()) == sorted(scores.values(), reverse=True)
    table.learn(training, partial=True)
    (answer,) = table.predict_many([scene("", pair)], top=1)
    assert [each.score for each in answer.relations] == [pytest.approx(1, abs=1e-3)]


@pytest.mark.parametrize("network", [MLP, CNN])
def test_a_network_learns_geometry_and_which_pairs_are_related(network):
    learner, test = network(QUICK), stacked(30, seed=1)
    learner.learn(stacked(60))
    assert predt(learner, test) > 90
    best_four = Protocol("reldt", cutoffs=(4,))
    assert score(test, learner.predict_many(test), best_four)["recall@4"] > 80
    lonely = [scene("", []), scene("", [("cup", A)])]
    assert [each.relations for each in learner.predict_many(lonely)] == [[], []]


def test_training_repeats_exactly_and_leaves_the_random_state_alone():
    state, answers = torch.get_rng_state(), []
    for learner in (MLP(QUICK), MLP(QUICK)):
        learner.learn(stacked(1))
        answers.append(list(learner.predict_many(stacked(2))))
    assert answers[0] == answers[1]
    assert torch.equal(state, torch.get_rng_state())


def test_the_cnn_sees_the_photo_under_the_pair(tmp_path):
    scenes = []
    for number in range(40):
        color, other = ("red", "blue")[:: 1 if number % 2 else -1]
        photo = Image.new("RGB", (200, 60), other)
        photo.paste(color, (140, 0, 200, 60))
        photo.save(tmp_path / f"{number}.png")
        objects = [("cup", (150, 10, 170, 50)), ("cup", (170, 10, 190, 50))]
        scenes.append(scene(f"{number}.png", objects, [(0, color, 1)]))
    learner = CNN(QUICK, PhotoFolder(tmp_path))
    learner.learn(scenes[:30])
    answers = learner.predict_many(scenes[30:], annotated_pairs=True)
    assert score(scenes[30:], answers)["recall@50"] == 100


def test_views_ignore_place_and_scale_and_survive_empty_boxes():
    boxes = torch.tensor([[[0.0, 0, 16, 8], [16, 0, 32, 16]]])
    for view in (box_ratios, box_masks):
        np.testing.assert_allclose(view(boxes), view(boxes / 100 + 0.25), atol=1e-4)
        assert view(torch.ones(1, 2, 4)).isfinite().all()
    assert box_masks(boxes)[0, 0, 8:16, :16].sum() == box_masks(boxes)[0, 0].sum() == 128


def test_data_without_relations_is_refused():
    with pytest.raises(InputError, match="no relation"):
        FrequencyTable().learn([scene("", [("cup", A)], [(0, "on", 0)])])


def test_folds_test_each_scene_once_and_never_split_an_image():
    scenes = stacked(11) * 2
    splits = cross_validation(scenes, 4)
    assert sorted(s.image for split in splits for s in split.test) == sorted(
        s.image for s in scenes
    )
    for train, test in splits:
        assert len(train) + len(test) == 22
        assert not {each.image for each in train} & {each.image for each in test}
