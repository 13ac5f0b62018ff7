"""A case is wholly like itself, whatever its entities are called and its facts' order."""

import random

import pytest
from hypothesis import given, settings

from relsage.analogy import CaseLibrary, MatchSettings, Pools, match, read_terms
from tests.analogy.strategies import case, flat_facts, nested_facts, randoms, renamed
from tests.analogy.test_properties import arguments_agree

OPEN_ORDERS = {
    "(and (cause (p c) (p d)) (cause (p d) (p a)))": 1.319,
    "(q c) (and (q a) (q b))": 0.086,
    "(and (and (near a c) (near b c)) (near a b))": 1.3225,
}


def copy_of(facts, rng):
    """With other names, and its facts and commutative arguments in another order."""
    entities = case(facts).entities
    names = dict(zip(entities, rng.sample(range(1000), len(entities)), strict=True))
    done = {}

    def shuffled(term):
        if isinstance(term, tuple) and term not in done:
            arguments = list(map(shuffled, term[1:]))
            if term[0] in ("and", "near"):
                rng.shuffle(arguments)
            done[term] = (term[0], *arguments)
        return done.get(term, term)

    # Two orders of the same arguments are two expressions, and must stay so.
    while len(case(copy := [renamed(shuffled(f), names) for f in facts]).nodes) != len(
        case(facts).nodes
    ):
        done.clear()
    return rng.sample(copy, len(copy))


def rings(*sizes):
    return [("on", f"{n}.{i}", f"{n}.{(i + 1) % k}") for n, k in enumerate(sizes) for i in range(k)]


def one_relation(rng, size, entities):
    return [(rng.choice(["on", "on", "and"]), *rng.sample(entities, 2)) for _ in range(size)]


@settings(max_examples=400)
@given(randoms)
def test_every_case_matches_a_copy_of_itself_at_1(rng):
    make = rng.choice([flat_facts, nested_facts, nested_facts, one_relation])
    facts = case(make(rng, rng.choice([2, 5, 12, 30]), rng.choice(["abc", "abcdefghij"]))).facts
    base, target = case(facts), case(copy_of(facts, rng))
    best = match(base, target)[0]
    assert best.normalized() == pytest.approx(1)
    pairs = best.entities | {pair.base: pair.target for pair in best.expressions}
    assert set(pairs) == set(base.terms)
    assert set(pairs.values()) == set(target.terms)
    assert all(arguments_agree(*pair[:2], pairs) for pair in best.expressions)


@pytest.mark.parametrize("seed", range(5))
def test_entities_that_look_alike_are_told_apart_by_trial(seed):
    facts, rng = rings(3, 6, 3, 4, 8), random.Random(seed)
    assert match(case(facts), case(copy_of(facts, rng)))[0].normalized() == pytest.approx(1)
    assert match(case(facts), case(copy_of(rings(6, 6, 4, 8), rng)))[0].normalized() < 0.95


@pytest.mark.parametrize(("text", "score"), OPEN_ORDERS.items())
def test_arguments_in_an_open_order_count_in_the_merge(text, score):
    facts, rng = read_terms(text), random.Random(0)
    nearly_a_copy = case([*copy_of(facts, rng), ("other", "thing")])
    assert match(case(facts), nearly_a_copy)[0].score == pytest.approx(score)


@pytest.mark.parametrize("facts", [*map(read_terms, OPEN_ORDERS), rings(3, 6, 3, 4)])
def test_copies_make_one_generalization_and_are_retrieved_at_1(facts):
    rng, pools = random.Random(1), Pools()
    copies = [case(copy_of(facts, rng)) for _ in range(4)]
    assert pools.learn(copies, "same").tolist() == [0] * 4
    assert set(pools[0].case.probabilities) == {1}
    assert CaseLibrary(copies[:1]).retrieve(copies[1])[0].similarity == pytest.approx(1)


def test_a_copy_obeys_anchors_constraints_and_probabilities():
    facts = [("on", "a", "a"), ("in", "b", "b")]
    base, target = case(facts), case([renamed(fact, {"a": "b", "b": "a"}) for fact in facts])
    assert match(base, target)[0].normalized() == pytest.approx(1)
    for steering in {"anchors": ["a"]}, {"excluded": [("a", "b")]}, {"required": {"a": "a"}}:
        assert all(m.entities.get("a") != "b" for m in match(base, target, **steering))
    unsure = match(base, case(facts, [1, 0.5]), MatchSettings(probability="difference"))
    assert unsure[0].score == pytest.approx(0.0045 * 1.5)
