import math
import random

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from relsage.analogy import Case, MatchSettings, match
from relsage.config import read_config
from relsage.formats import read_scenes
from relsage.relations import RelationModel, RelationSettings
from relsage.scene import Relation, Scene, SceneObject
from tests.relations.world import RULES, answer, situation, world

ROLES = ("subject", "object")
FLAT = MatchSettings(trickle_down=0, probability="product")


def cases_of(evidence):
    theirs = [fact for fact in evidence.facts if fact.item_fact]
    item = Case.from_facts([f.item_fact for f in theirs], [f.probability for f in theirs])
    return item, Case.from_facts([f.pair_fact for f in evidence.facts if f.pair_fact])


def vote_by_matcher(evidence):
    facts = evidence.facts
    local = {
        (f.item_fact, f.pair_fact): f.local_score for f in facts if f.item_fact and f.pair_fact
    }
    mapping = match(*cases_of(evidence), FLAT, anchors=ROLES, local_scores=local)[0]
    costs = sum(f.item_cost * f.probability + f.pair_cost * bool(f.pair_fact) for f in facts)
    return evidence.weight * math.exp(mapping.score - costs)


def score_by_matcher(why):
    against, *votes = (
        sum(map(vote_by_matcher, a.evidence)) for a in (why.unrelated, why.answer, *why.rivals)
    )
    ours, related = votes[0] ** why.confidence, sum(vote**why.confidence for vote in votes)
    odds = (sum(votes) / against) ** why.steepness * math.exp(why.offset)
    return (
        ours
        / related
        * odds
        / (1 + odds)
        * why.factors.get("subject", 1)
        * why.factors.get("object", 1)
    )


def test_the_matcher_reproduces_the_score():
    model = RelationModel(RelationSettings(scores="mention", plausibility=False))
    model.learn(world(120))
    model.teach([situation("dog", RULES[0][1], "sit on", "horse")])
    model.set_probability(0, "(above subject object)", 0.4)
    for scene in [*world(5, 500), situation("man", RULES[0][1], None, "pony")]:
        scene = scene.replace(objects=[SceneObject(o.label, o.box, 0.9) for o in scene.objects])
        why = model.explain(scene, 0, 1, items=None)
        assert score_by_matcher(why) == pytest.approx(answer(model, scene).score, rel=1e-4)


def test_the_matcher_reproduces_the_bundled_models_score(data):
    model, scene = (
        RelationModel.pretrained("vrd"),
        read_scenes(data / "vrd/lu2016/detections.jsonl")[0],
    )
    for relation in model.predict(scene).relations[::40]:
        why = model.explain(scene, relation.subject, relation.object, items=None)
        assert score_by_matcher(why) == pytest.approx(relation.score, rel=1e-4)


@given(
    st.integers(0, 10_000),
    st.sampled_from([None, "on", "under", "near"]),
    st.sampled_from(["true", "mention"]),
)
def test_with_several_datasets_the_parts_add_up_and_the_matcher_gives_each_vote(
    general, seed, predicate, scores
):
    chance = random.Random(seed)
    corners = [(chance.uniform(0, 150), chance.uniform(0, 150)) for _ in range(2)]
    labels = chance.sample(["person", "horse", "table", "cup", "hat", "goat", "kitchen"], 2)
    objects = [
        SceneObject(label, (x, y, x + chance.uniform(20, 200), y + chance.uniform(20, 200)), 0.8)
        for label, (x, y) in zip(labels, corners, strict=True)
    ]
    scene, options = Scene(objects=objects), {"predicate": predicate, "scores": scores}
    why, told = general.explain(scene, 0, 1, **options), answer(general, scene, **options)
    assert (why.predicate, why.score) == (told.predicate, pytest.approx(told.score, rel=1e-4))
    assert math.prod(why.factors.values()) == pytest.approx(why.score, rel=1e-4)
    shares = sum(e.share for e in why.answer.evidence) + why.answer.other_share
    assert shares == pytest.approx(why.score) == sum(why.answer.datasets.values())
    for evidence in why.answer.evidence:
        assert vote_by_matcher(evidence) == pytest.approx(evidence.vote, rel=1e-3)


def test_the_matcher_reproduces_the_papers_score():
    model, scene = (
        RelationModel(read_config("vrd-paper", "relations", RelationSettings)),
        world(1, 500)[0],
    )
    model.learn(world(40))
    why = model.explain(scene, 0, 1, items=None)
    votes = []
    for evidence in (e for pool in (why.answer, *why.rivals) for e in pool.evidence):
        item, pair = cases_of(evidence)
        heavy = {fact[0]: 4 * 0.0005 for fact in pair.facts if fact[0].startswith("isa-")}
        shared, whole = (
            match(base, pair, anchors=ROLES, local_scores=heavy)[0].score for base in (item, pair)
        )
        votes.append(evidence.weight * math.exp(20 * shared / whole))
    assert len(votes) > 1
    assert votes[0] / sum(votes) == pytest.approx(answer(model, scene).score)


@pytest.mark.parametrize(
    "options", [{}, {"balance": True}, {"scores": "mention"}, {"annotated_pairs": True}]
)
@pytest.mark.parametrize("corrected", [False, True])
def test_factors_multiply_and_shares_add_to_the_score(model, options, corrected):
    scene = world(3)[2]
    if corrected:
        model.teach([scene.replace(relations=[Relation(0, "under", 1)])])
    why = model.explain(scene, 0, 1, items=1, **options)
    assert why.score == pytest.approx(answer(model, scene, **options).score)
    assert why.score == pytest.approx(math.prod(why.factors.values()))
    for pool in why.answer, *why.rivals, why.unrelated:
        assert sum(e.share for e in pool.evidence) + pool.other_share == pytest.approx(pool.score)


def test_it_reads_as_english_and_names_its_sources(model):
    why = model.explain(situation("man", RULES[0][1], None, "horse"), 0, 1, versus="Under")
    text, item = str(why), why.answer.evidence[0].item
    assert "Why ride:" in text
    assert "Why not under" in text
    assert "'man' is taken as man.n.01" in text
    assert "it knows the person, and this is the man" in text
    assert [source.image for source in item.sources] == ["0.jpg", "5.jpg", "10.jpg"]
    assert msgspec.json.decode(msgspec.json.encode(why), type=type(why)) == why


@pytest.mark.parametrize("versus", [None, "next to"])
def test_the_sentence_and_the_details_name_the_same_rival(general, versus):
    things = [SceneObject("cup", (170, 15, 410, 310)), SceneObject("plate", (75, 70, 480, 390))]
    why = general.explain(Scene(objects=things), 0, 1, predicate="on", versus=versus)
    assert f"“{why.rivals[0].predicate}” is less likely" in why.gist
