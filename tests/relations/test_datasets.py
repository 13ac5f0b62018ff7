"""Learning from data that is annotated in different ways, and ruling out the impossible."""

import pytest

from relsage import RelationModel, Scene, SceneObject, write_scenes
from relsage.lexicon.predicates import implied_by, inverse_of, meaning
from relsage.relations import BUNDLED_MODELS
from relsage.scene import Relation
from tests.relations.world import RULES, answer, situation

RIDING, BESIDE = RULES[0][1], RULES[1][1]
LOAD = (280, 150, 400, 210)


def many(subject, box, predicate, object_, count=40):
    return [situation(subject, box, predicate, object_, seed=n) for n in range(count)]


def chance(model, scene, predicate):
    return answer(model, scene, predicate=predicate).score


def test_predicates_know_their_kinds_synonyms_and_inverses():
    assert implied_by("riding") == {"on"} < implied_by("sleep on")
    assert meaning("in the front of") == "in front of" == inverse_of("behind")


def test_silence_counts_only_where_the_annotators_could_have_spoken():
    places, actions = many("person", BESIDE, "next to", "horse"), []
    for scene in many("person", RIDING, "ride", "horse", 400):
        onlooker = SceneObject("person", BESIDE)
        actions.append(scene.replace(objects=[*scene.objects, onlooker]))
    apart, together = RelationModel(), RelationModel()
    apart.learn(places, dataset="places")
    apart.learn(actions, dataset="actions")
    together.learn(places + actions)
    beside = [
        model.predict(actions[0], predicate="next to").relations for model in (apart, together)
    ]
    ours, theirs = (next(r.score for r in x if (r.subject, r.object) == (3, 1)) for x in beside)
    assert ours > 0.8 > 0.4 > theirs


def test_a_vaguer_word_is_no_evidence_against_its_kind(cli, tmp_path):
    write_scenes(many("person", RIDING, "on", "horse", 300), tmp_path / "vague.jsonl")
    write_scenes(many("person", RIDING, "ride", "horse"), tmp_path / "exact.jsonl")
    files, names = [tmp_path / "vague.jsonl", tmp_path / "exact.jsonl"], ["vague", "exact"]
    options = [word for name in names for word in ("--dataset", name)]
    assert cli("train", *files, *options, "--out", tmp_path / "m").status == 0
    model, scene = RelationModel.load(tmp_path / "m"), situation("person", RIDING, None, "horse")
    assert model.datasets == tuple(names)
    assert chance(model, scene, "on") >= chance(model, scene, "ride") > 0.8
    assert answer(model, scene).predicate == "ride"


@pytest.mark.parametrize("partial", [False, True])
def test_ten_examples_say_nothing_of_strangers_or_of_things_far_apart(partial):
    model = RelationModel()
    model.learn(many("pallet", LOAD, "lift", "forklift", 10), partial=partial)
    assert chance(model, situation("pallet", LOAD, None, "forklift"), "lift") > 0.8
    assert chance(model, situation("sky", LOAD, None, "cat"), "lift") < 0.2
    assert chance(model, situation("pallet", (900, 150, 1020, 210), None, "forklift"), "lift") < 0.2


@pytest.mark.parametrize("annotated", [False, True])
@pytest.mark.parametrize(
    ("subject", "object_", "impossible"),
    [
        (("person", (10, 50, 150, 450)), ("jacket", (700, 120, 820, 280)), "wear has in on"),
        (("sky", (0, 400, 800, 600)), ("tower", (200, 10, 400, 330)), "above"),
        (("bowl", (700, 10, 760, 50)), ("desk", (50, 250, 350, 500)), "on in"),
    ],
)
def test_the_boxes_rule_out_what_the_labels_suggest(
    general, subject, object_, impossible, annotated
):
    objects = [SceneObject(*subject), SceneObject(*object_)]
    scene = Scene(objects=objects, relations=[Relation(0, "?", 1)])
    assert answer(general, scene, annotated_pairs=annotated).predicate not in impossible.split()
    assert all(chance(general, scene, word) < 0.05 for word in impossible.split())


def test_a_model_remembers_the_labels_that_it_was_taught_with(tmp_path):
    model = RelationModel.pretrained()
    scene = situation("person", RIDING, "push", "pallet jack")
    model.teach([scene.replace(objects=[*scene.objects, SceneObject("bollard", (0, 0, 9, 9))])])
    model.save(tmp_path / "m")
    sought = RelationModel.load(tmp_path / "m").sought_labels
    assert sought["pallet jack"] == sought["bollard"] == 0 < sought["toilet"]


def test_bundled_models_go_by_name_unless_a_file_has_it(general, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "vrd").mkdir()
    assert "in the front of" in cli("inspect", "vrd").out
    assert "in front of" in general.predicates
    assert BUNDLED_MODELS["general"].stat().st_size < 15_000_000
    RelationModel.pretrained("vrd").save("general")
    assert RelationModel.open("general").datasets == ("VRD",)
