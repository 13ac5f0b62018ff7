import random

import numpy as np
import pytest

from relsage.analogy import Case, match
from relsage.config import read_config
from relsage.relations import RelationModel, RelationSettings
from relsage.relations.cases.full import VOCABULARY
from relsage.scene import SceneObject
from tests.relations.poses import POSES, posed
from tests.relations.world import answer


def learned(config=None, count=20):
    model = RelationModel(read_config(config, "relations", RelationSettings))
    model.learn(posed(pose, seed) for seed in range(count) for pose in POSES)
    return model


def accuracy(model, change=lambda scene: scene):
    scenes = [posed(pose, seed) for seed in range(100, 115) for pose in POSES]
    return np.mean([answer(model, change(s)).predicate == s.relations[0].predicate for s in scenes])


def unmasked(scene):
    return scene.replace(objects=[SceneObject(o.label, o.box) for o in scene.objects])


@pytest.fixture(scope="module")
def shapely():
    return learned()


@pytest.mark.parametrize("config", [None, "vrd-paper"])
def test_only_the_mask_tells_the_predicate(config):
    model = learned(config)
    assert accuracy(model) >= 0.9
    assert accuracy(model, unmasked) <= 0.4


def test_without_masks_or_without_shapes_nothing_is_lost(shapely):
    plain, scene = RelationModel(), posed("stand on", 100)
    plain.learn(unmasked(posed(pose, seed)) for seed in range(20) for pose in POSES)
    assert (plain.has_shapes, shapely.has_shapes) == (False, True)
    assert shapely.predict(unmasked(scene), k=None) == plain.predict(unmasked(scene), k=None)
    assert (
        plain.predict(scene, k=None).relations == plain.predict(unmasked(scene), k=None).relations
    )


def test_the_second_step_shares_out_only_what_was_passed_on():
    model, scene = RelationModel(RelationSettings(reminded=2)), posed("stand on", 100)
    model.learn(posed(pose, seed) for seed in range(10) for pose in POSES)
    rough, full = (
        {r.predicate: r.score for r in model.predict(s, k=None, annotated_pairs=True).relations}
        for s in (unmasked(scene), scene)
    )
    first, second, *others = rough
    assert full[first] + full[second] == pytest.approx(rough[first] + rough[second])
    assert full[first] != pytest.approx(rough[first])
    assert [full[p] for p in others] == [rough[p] for p in others]


def test_shapes_that_tell_nothing_are_hardly_trusted(shapely):
    model, chance = RelationModel(), random.Random(0)
    model.learn(
        posed(chance.choice(list(POSES)), seed, predicate=pose)
        for seed in range(40)
        for pose in POSES
    )
    useless, telling = (m.explain(posed("lie on", 100), 0, 1).sharpness for m in (model, shapely))
    assert useless <= 7 < 20 <= telling


def test_the_matcher_reproduces_the_second_step(shapely):
    scene = posed("lie on", 100)
    why = shapely.explain(scene, 0, 1, items=None)
    rough = {a.predicate: a.steps["vote"] for a in [why.answer, *why.rivals]}
    claims = {}
    for shape in why.shapes:
        cases = (Case.parse(text, VOCABULARY) for text in (shape.item_case, shape.pair_case))
        similarity = match(*cases, anchors=("subject", "object"))[0].normalized()
        claims[shape.predicate] = rough[shape.predicate] * np.exp(why.sharpness * similarity)
    share = sum(rough[p] for p in claims) * claims[why.predicate] / sum(claims.values())
    assert share * why.factors["related"] == pytest.approx(answer(shapely, scene).score, rel=1e-6)
    assert "part 1 of the subject" in str(why)


def test_two_sittings_give_the_same_answers(shapely, tmp_path):
    learned(count=7).save(tmp_path / "model")
    model = RelationModel.load(tmp_path / "model")
    model.learn(posed(pose, seed) for seed in range(7, 20) for pose in POSES)
    assert model.predict(posed("lie on", 100), k=None) == shapely.predict(
        posed("lie on", 100), k=None
    )


def test_lessons_that_differ_only_in_shape_all_stand(tmp_path):
    model = RelationModel()
    model.teach(posed(pose, 0) for pose in POSES)
    model.save(tmp_path / "model")
    model = RelationModel.load(tmp_path / "model")
    assert [answer(model, posed(pose, 0)).predicate for pose in POSES] == list(POSES)


def test_edits_reach_the_full_pools():
    model = learned(count=8)
    model.drop_predicate("stand on")
    model.rename_predicate("lie on", "nap on")
    why = model.explain(posed("lie on", 100), 0, 1)
    assert why.shapes[0].predicate == why.predicate == "nap on"
    assert "stand on" not in [shape.predicate for shape in why.shapes]
