from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from relsage.config import read_config
from relsage.errors import InputError, ModelError
from relsage.relations import BUNDLED_MODELS, RelationModel, RelationSettings
from relsage.scene import Relation, Scene, SceneObject
from tests.relations.world import RULES, answer, situation, world

PAPER = read_config("vrd-paper", "relations", RelationSettings)
VARIANTS = [RelationSettings(), PAPER, RelationSettings(labels="exact")]


@pytest.mark.parametrize("variant", VARIANTS)
def test_it_learns_the_world(variant):
    model = RelationModel(variant)
    model.learn(world(60))
    for scene in world(15, start=1000):
        assert answer(model, scene).predicate == scene.relations[0].predicate


def test_the_related_pair_is_ranked_far_ahead(model):
    first, second, *rest = model.predict(situation(*RULES[0], seed=999)).relations
    assert (first.subject, first.predicate, first.object) == (0, "ride", 1)
    assert first.score > 0.8 > 0.2 > second.score
    assert len(rest) == 4


def test_a_pairs_predicates_add_up_to_one_given_that_it_is_related(model):
    relations = model.predict(world(1)[0], k=None, annotated_pairs=True).relations
    assert {r.predicate for r in relations} == set(model.predicates)
    assert sum(r.score for r in relations) == pytest.approx(1)


def test_the_objects_scores_multiply_in(model):
    scene = world(1)[0]
    unsure = scene.replace(objects=[SceneObject(o.label, o.box, 0.5) for o in scene.objects])
    assert answer(model, unsure).score == pytest.approx(answer(model, scene).score / 4)
    assert answer(model, unsure, annotated_pairs=True) == answer(model, scene, annotated_pairs=True)


def test_annotations_are_not_read(model):
    scene = world(1)[0]
    misled = scene.replace(relations=[Relation(0, "under", 1), Relation(0, "on", 1)])
    assert model.predict(misled, annotated_pairs=True) == model.predict(scene, annotated_pairs=True)


def test_one_predicate_can_be_asked_for(model):
    everything = model.predict(world(1)[0], k=None).relations
    asked = model.predict(world(1)[0], predicate="Under").relations
    assert asked == [relation for relation in everything if relation.predicate == "under"]


def test_limits_cut_the_ranked_list(model):
    scene = world(1)[0]
    everything = model.predict(scene, k=2).relations
    assert [r.score for r in everything] == sorted((r.score for r in everything), reverse=True)
    assert model.predict(scene, k=2, top=3).relations == everything[:3]
    least = everything[4].score
    kept = model.predict(scene, k=2, min_score=least).relations
    assert kept == [r for r in everything if r.score >= least] != everything


@pytest.mark.parametrize("options", [{"k": 0}, {"top": -1}, {"k": 1.5}, {"min_score": 2}])
def test_senseless_limits_are_refused(model, options):
    with pytest.raises(InputError, match=next(iter(options))):
        model.predict(world(1)[0], **options)


@pytest.mark.parametrize("count", [0, 1])
def test_fewer_than_two_objects_have_no_relations(model, count):
    assert model.predict(Scene(objects=world(1)[0].objects[:count])).relations == []


def test_a_newcomers_mistakes_get_advice(model):
    with pytest.raises(InputError, match=r"\.load"):
        RelationModel("mine.relsage")
    with pytest.raises(InputError, match="predict_many"):
        model.predict(world(2))
    with pytest.raises(InputError, match="give a position"):
        model.explain(world(1)[0], "person", "horse")


def test_an_empty_model_says_so():
    with pytest.raises(ModelError, match="no relations"):
        RelationModel().predict(world(1)[0])


def test_batches_and_threads_change_nothing(model):
    scenes = [*world(700), Scene()]
    with ThreadPoolExecutor(3) as threads:
        assert list(model.predict_many(scenes)) == list(threads.map(model.predict, scenes))


@pytest.mark.parametrize("variant", VARIANTS)
@settings(max_examples=3)
@given(cut=st.integers(1, 39))
def test_learning_in_two_sittings_gives_the_same_file(tmp_path_factory, variant, cut):
    folder, scenes = tmp_path_factory.mktemp("sittings"), world(40)
    whole, first = RelationModel(variant), RelationModel(variant)
    whole.learn(scenes)
    whole.save(folder / "whole")
    first.learn(scenes[:cut])
    first.save(folder / "parts")
    second = RelationModel.load(folder / "parts")
    second.learn(iter(scenes[cut:]))
    second.save(folder / "parts")
    assert (folder / "parts").read_bytes() == (folder / "whole").read_bytes()


def test_partial_labelling_infers_no_unrelated_pair():
    model = RelationModel()
    model.learn([*world(5), world(1)[0].replace(relations=[], unrelated=[(0, 2)])], partial=True)
    assert model.inspect("unrelated").pools[0].examples == 1


def test_a_scene_without_relations_teaches_nothing(model):
    before = model.summary
    model.learn([situation("robot", RULES[0][1], None, "horse")])
    assert model.summary == before


def test_an_error_part_way_leaves_the_model_as_it_was(model):
    before = model.summary, model.predict(world(1)[0])
    contradiction = world(1)[0].replace(unrelated=[(0, 1)])
    with pytest.raises(InputError, match=r"0.jpg: the pair \(0, 1\)"):
        model.learn([situation("robot", RULES[0][1], "fix", "car"), *world(600), contradiction])
    assert (model.summary, model.predict(world(1)[0])) == before


@pytest.mark.parametrize("label", ["Sofas", "SOFA", "couch"])
def test_another_form_of_a_label_gives_the_same_answer(model, label):
    subject, box, _, _ = RULES[4]
    assert answer(model, situation(subject, box, None, label)) == answer(
        model, situation(subject, box, None, "sofa")
    )


@pytest.mark.parametrize("variant", VARIANTS)
def test_an_unseen_label_borrows_from_its_kin(variant):
    model, box = RelationModel(variant), RULES[0][1]
    model.learn([situation("person", box, p, o, seed=n) for n in range(9) for p, o in PAIRED])
    assert answer(model, situation("man", box, None, "pony")).predicate == "ride"
    assert answer(model, situation("man", box, None, "armchair")).predicate == "sit on"
    model.choose_senses({"Pony": "armchair.n.01"})
    assert answer(model, situation("man", box, None, "pony")).predicate == "sit on"


PAIRED = [("ride", "horse"), ("sit on", "chair")]


def test_readings_name_the_sense_and_the_kin(model):
    pony, nonsense = model.readings(["horse", "Pony", "zxqv"])
    assert pony.kin[0] == "horse"
    assert pony.sense in str(pony)
    assert (nonsense.sense, nonsense.kin) == (None, [])
    assert answer(model, situation("zxqv", RULES[3][1], None, "table")).predicate == "under"


def test_balance_prefers_the_telling_predicate():
    model, scene = RelationModel.pretrained("vrd"), situation("person", RULES[0][1], "on", "horse")
    plain, balanced = (
        {
            r.predicate: r.score
            for r in model.predict(scene, k=None, annotated_pairs=True, balance=b).relations
        }
        for b in (False, True)
    )
    assert balanced["ride"] / balanced["on"] > 2 * plain["ride"] / plain["on"]
    assert sum(balanced.values()) == pytest.approx(1)


def test_the_bundled_model():
    model = RelationModel.pretrained("vrd")
    assert BUNDLED_MODELS["vrd"].stat().st_size < 5_000_000
    assert model.settings == RelationSettings(scores="mention", plausibility=False)
    assert (
        answer(
            model, situation("person", (0, 0, 60, 200), None, "shirt", base=(5, 40, 55, 110))
        ).predicate
        == "wear"
    )
