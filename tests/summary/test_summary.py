"""What the bundled model tells of some boxes."""

import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from relsage import RelationModel, Scene, SceneObject, write_scenes
from relsage.errors import InputError
from relsage.lexicon.categories import category
from relsage.lexicon.english import counted, participle
from relsage.scene import Relation

RIDER = [
    ("person", (260, 40, 380, 300)),
    ("horse", (150, 150, 520, 470)),
    ("shirt", (275, 95, 370, 190)),
    ("face", (300, 55, 335, 92)),
    ("sky", (0, 0, 640, 200)),
]


def scene_of(things, score=None):
    objects = [SceneObject(label, box, *own or [score]) for label, box, *own in things]
    return Scene(image="a.jpg", width=640, height=480, objects=objects)


def workers(count):
    people = [("person", (20 + 120 * n, 100, 110 + 120 * n, 450)) for n in range(count)]
    hats = [("hard hat", (42 + 120 * n, 98, 88 + 120 * n, 135)) for n in range(count)]
    return people + hats


def test_it_leads_with_the_action_and_scores_it_as_predict_does(general):
    scene = scene_of(RIDER, 0.9)
    told = general.summarize(scene)
    assert told.triples()[0] == ("person", "ride", "horse")
    assert told.caption.startswith("A person riding a horse")
    assert told.objects == scene.objects
    for line in told.relations:
        why = general.explain(scene, line.subject, line.object, predicate=line.predicate)
        assert line.score == pytest.approx(why.score, rel=1e-4)


def test_repeats_are_counted_and_none_is_hidden(general, cli, tmp_path):
    write_scenes([scene_of(workers(5), 0.8)], tmp_path / "in.jsonl")
    assert "5 × person wear hard hat" in " ".join(cli("relate", tmp_path / "in.jsonl").out.split())
    record = json.loads(cli("relate", tmp_path / "in.jsonl", "--summary", "--json").out)
    worn = {(r["subject"], r["object"]) for r in record["relations"] if r["predicate"] == "wear"}
    assert worn == {(n, n + 5) for n in range(5)}
    assert record["caption"].startswith("Five people wearing hard hats")


def test_a_lone_thing_is_named(general, cli, tmp_path):
    scene = scene_of([("toilet", (200, 100, 420, 460), 0.9), ("bowl", (220, 250, 400, 380), 0.1)])
    told = general.summarize(scene)
    assert (told.relations, told.caption) == ([], "A toilet.")
    write_scenes([scene], tmp_path / "in.jsonl")
    assert "0.90  toilet #0" in cli("relate", tmp_path / "in.jsonl").out


def test_a_box_is_told_under_its_telling_label(general):
    box, grass = (150, 100, 500, 400), ("grass", (0, 300, 640, 480), 0.8)
    told = general.summarize(scene_of([("animal", box, 0.8), ("bear", box, 0.5), grass]))
    assert {triple[0] for triple in told.triples()} == {"bear"}


def test_one_strong_line_does_not_push_out_the_others():
    model, scene = RelationModel.pretrained(), scene_of(RIDER, 0.7)
    before = model.summarize(scene).triples()
    model.teach([scene.replace(relations=[Relation(0, "vault onto", 1)])])
    assert model.summarize(scene).triples() == [("person", "vault onto", "horse"), *before[1:]]


def test_a_models_own_predicate_is_told_whatever_its_things_are():
    scene = scene_of([("forklift", (100, 150, 420, 470)), ("wall", (380, 250, 560, 330))])
    model = RelationModel()
    model.learn([scene.replace(relations=[Relation(0, "tied to", 1)])] * 10)
    assert model.summarize(scene).caption == "A forklift tied to a wall."


def test_a_part_may_be_a_place_and_a_thing_boxed_twice_is_told_once(general):
    bird = (250, 150, 360, 280)
    told = general.summarize(
        scene_of([("animal", bird), ("bird", bird), ("branch", (20, 260, 620, 330))])
    )
    assert [triple[::2] for triple in told.triples()] == [("bird", "branch")]
    assert "animal" not in told.caption


LABELS = ["person", "person", "helmet", "shirt", "wheel", "bicycle", "sky", "dog", "table", "zib"]
corner, side = st.integers(0, 8).map(lambda n: 30 * n), st.integers(1, 8).map(lambda n: 30 * n)
box = st.builds(lambda x, y, w, h: (x, y, x + w, y + h), corner, corner, side, side)
things = st.lists(st.tuples(st.sampled_from(LABELS), box, st.sampled_from([0.3, 0.9])), max_size=12)


@given(things)
def test_a_summary_is_consistent(general, things):
    told = general.summarize(scene_of(things))
    objects, lines = told.objects, told.relations
    assert len({frozenset((r.subject, r.object)) for r in lines}) == len(lines)
    ends = {end for r in lines for end in (r.subject, r.object)}
    assert len({objects[end].box for end in ends}) == len(ends)
    owned = Counter(r.object for r in lines if r.predicate in ("has", "wear", "hold"))
    assert all(n == 1 for at, n in owned.items() if category(objects[at].label) != "thing")
    assert all(0.005 < line.score <= 1 for line in lines)
    assert general.summarize(told) == told


def test_predicting_again_drops_a_summarys_caption_but_not_the_users_own(general):
    scene = scene_of(RIDER)
    assert general.predict(general.summarize(scene)).extras == {}
    assert general.predict(scene.replace(extras={"caption": "mine"})).caption == "mine"


@pytest.mark.parametrize("option", [{"k": 2}, {"balance": True}, {"annotated_pairs": True}])
def test_an_option_that_a_summary_cannot_obey_is_refused(general, option):
    with pytest.raises(InputError, match=next(iter(option))):
        general.summarize(scene_of(RIDER), **option)


@pytest.mark.parametrize(
    ("label", "count", "words"),
    [
        ("apple", 1, "an apple"),
        ("person", 2, "two people"),
        ("bus", 3, "three buses"),
        ("wine glass", 12, "many wine glasses"),
        ("skis", 2, "skis"),
        ("water", 1, "water"),
        ("sky", 1, "the sky"),
        ("suv", 1, "an SUV"),
        ("tv", 2, "two TVs"),
    ],
)
def test_things_are_counted_in_english(label, count, words):
    assert counted(label, count, "a") == words


def test_verbs_take_their_ing_forms():
    verbs = "ride, sit on, lie on, carries, swing, ski on, feed, attached to, holding, next to"
    forms = "riding, sitting on, lying on, carrying, swinging, skiing on, feeding, attached to"
    assert ", ".join(map(participle, verbs.split(", "))) == f"{forms}, holding, next to"
