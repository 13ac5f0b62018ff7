import numpy as np
import pytest

from relsage.config import read_config
from relsage.errors import InputError
from relsage.relations import RelationModel, RelationSettings
from relsage.scene import Relation
from tests.relations.world import RULES, answer, situation, world

LIFT = ("forklift", (20, 60, 160, 230), "lift", "pallet")


def corrected(scene, *predicates):
    return scene.replace(relations=[Relation(0, predicate, 1) for predicate in predicates])


def test_a_new_predicate_with_new_labels_counts_at_once(model):
    model.teach(situation(*LIFT, seed=n) for n in range(3))
    assert answer(model, situation(*LIFT, seed=99)).predicate == "lift"
    assert all(answer(model, s).predicate == s.relations[0].predicate for s in world(10, 500))


def test_many_unrelated_lessons_crowd_out_no_predicate():
    model = RelationModel(RelationSettings(voters=3))
    model.teach(
        [situation(*LIFT), *(s.replace(relations=[], unrelated=[(0, 1)]) for s in world(9))]
    )
    assert answer(model, world(1, 500)[0], annotated_pairs=True) == Relation(0, "lift", 1, 1)


def test_one_lesson_does_not_take_over_a_small_model():
    model = RelationModel()
    model.learn(world(20))
    model.teach([corrected(world(1)[0], "groom")])
    assert answer(model, situation(*RULES[1], seed=500)).predicate == "next to"


def test_teaching_alone_makes_a_model(tmp_path):
    model = RelationModel()
    model.teach(world(5))
    model.save(tmp_path / "taught")
    model = RelationModel.load(tmp_path / "taught")
    assert all(answer(model, s).predicate == s.relations[0].predicate for s in world(5, 500))


@pytest.mark.parametrize("config", [None, "vrd-paper"])
def test_a_correction_outranks_any_support_and_survives_learning(config, tmp_path):
    model, scene = RelationModel(read_config(config, "relations", RelationSettings)), world(1)[0]
    model.learn([scene] * 300 + world(10))
    model.teach([corrected(scene, "Groom")])
    model.learn([scene] * 10)
    model.save(tmp_path / "model")
    model = RelationModel.load(tmp_path / "model")
    assert answer(model, scene).predicate == "groom"
    assert "outranks the vote" in str(model.explain(scene, 0, 1))


def test_a_correction_holds_in_other_company(model):
    scene = world(1)[0]
    model.teach([corrected(scene, "under").replace(objects=scene.objects[:2])])
    crowd = scene.replace(objects=[*scene.objects, *situation(*RULES[0], seed=7).objects])
    assert answer(model, crowd).predicate == "under"


def test_the_latest_correction_wins_and_replaces_the_last(model):
    scene = world(1)[0]
    model.teach([corrected(scene, "groom")])
    model.teach([scene.replace(relations=[], unrelated=[(0, 1)])])
    assert answer(model, scene).score == 0
    assert "groom" not in model.predicates
    model.teach([corrected(scene, "on"), corrected(scene, "under", "next to", "under")])
    first, second = model.predict(scene, k=2, annotated_pairs=True).relations
    assert {first.predicate, second.predicate} == {"under", "next to"}
    assert second.score > 0.49


def test_teaching_raises_no_count_and_refits_nothing(model):
    before, weights = model.inspect(items=99), model._state.weights
    model.teach(world(1))
    for old, new in zip(
        before.pools, sorted(model.inspect(items=99).pools, key=order(before)), strict=True
    ):
        assert [c for c in new.largest if not c.item.taught] == old.largest
        assert new.taught == (new.predicate == "ride")
    after = model._state.weights
    assert np.array_equal(weights.items, after.items[: len(weights.items)])
    assert all(map(np.array_equal, weights._replace(items=0), after._replace(items=0)))


def order(inspection):
    names = [pool.predicate for pool in inspection.pools]
    return lambda pool: names.index(pool.predicate)


@pytest.mark.parametrize("form", ["rides", "riding", "is riding"])
def test_another_form_of_a_predicate_gets_a_remark(model, form):
    (advice,) = model.teach([corrected(world(1)[0], form), situation(*LIFT)])
    assert (advice.kind, advice.words) == ("similar predicate", (form, "ride"))


def test_dropping_a_predicate_leaves_the_others_weights(model):
    scene = world(5)[3]
    before = model.explain(scene, 0, 1).answer.votes
    model.drop_predicate("Ride")
    assert "ride" not in {*model.predicates, *(triple[1] for triple in model.triples)}
    assert model.explain(scene, 0, 1).answer.votes == pytest.approx(before)


def test_renaming_changes_only_the_name(model):
    before = answer(model, world(1)[0], scores="mention")
    model.rename_predicate("ride", "mount")
    assert answer(model, world(1)[0], scores="mention") == Relation(0, "mount", 1, before.score)


def test_renaming_to_another_predicate_joins_the_pools(model, tmp_path):
    model.rename_predicate("ride", "on")
    model.learn(world(5)[1:])
    model.save(tmp_path / "joined")
    joined = RelationModel.load(tmp_path / "joined")
    assert sorted(joined.predicates) == ["next to", "on", "under"]
    assert joined.inspect("on").pools[0].examples == 24 + 48 + 2
    assert answer(joined, world(1)[0]).predicate == "on"


def test_removing_an_item_keeps_the_other_ids(model):
    largest, *others = (c.item for c in model.inspect("on", items=99).pools[0].largest)
    model.remove_item(largest.id)
    assert [c.item for c in model.inspect("on", items=99).pools[0].largest] == others
    with pytest.raises(InputError, match=f"no item {largest.id}"):
        model.remove_item(largest.id)


def test_an_edited_probability_is_matched_saved_and_shown(model, tmp_path):
    scene, fact = world(1)[0], "(centerAbove subject object)"
    before = model.explain(scene, 0, 1).answer.evidence[0]
    model.set_probability(before.item.id, fact, 0.25)
    model.save(tmp_path / "edited")
    model = RelationModel.load(tmp_path / "edited")
    assert model.explain(scene, 0, 1).answer.evidence[0].vote < before.vote
    shown = model.inspect("ride", items=1).pools[0].largest[0].facts
    assert [f.probability for f in shown if f.fact == fact] == [0.25]


def test_an_unknown_predicate_gets_the_nearest(model):
    with pytest.raises(InputError, match="nearest are 'ride'"):
        model.drop_predicate("rdie")
    with pytest.raises(InputError, match="not a predicate"):
        model.rename_predicate("ride", "Unrelated")
