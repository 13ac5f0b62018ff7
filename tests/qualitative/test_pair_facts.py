import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from relsage.qualitative.pair_facts import FACT_SETS, FACTS, GRADED, FactTable
from relsage.relations.cases.pairs import gather
from relsage.scene import Scene, SceneObject

corners = st.tuples(*[st.integers(0, 12)] * 2, *[st.integers(1, 12)] * 2)
boxes = corners.map(lambda c: (c[0], c[1], c[0] + c[2], c[1] + c[3]))


def facts_of(*things, pair=(0, 1)):
    objects = [t if isinstance(t, SceneObject) else SceneObject("thing", t) for t in things]
    pairs = gather([Scene(objects=objects)], [np.array([pair])])
    holds = FactTable(list(FACTS.values())).state(pairs.things, pairs.ends)[0]
    return {name for name, true in zip(FACTS, holds, strict=True) if true}


@pytest.mark.parametrize(
    ("box", "relation"),
    [
        ((11, 0, 20, 10), "DC"),
        ((10, 0, 20, 10), "EC"),
        ((10, 10, 20, 20), "EC"),
        ((9, 0, 20, 10), "PO"),
        ((0, 0, 10, 10), "EQ"),
        ((0, -1, 11, 11), "TPP"),
        ((-1, -1, 11, 11), "NTPP"),
        ((0, 1, 9, 9), "TPPi"),
        ((1, 1, 9, 9), "NTPPi"),
    ],
)
def test_rcc8(box, relation):
    assert f"(rcc8-{relation} subject object)" in facts_of((0, 0, 10, 10), box)


@pytest.mark.parametrize(
    ("width", "size"),
    [(24, "Tiny"), (25, "Small"), (49, "Small"), (50, "Medium"), (74, "Medium"), (76, "Large")],
)
def test_the_papers_sizes(width, size):
    facts = facts_of((0, 0, width, 1), (0, 0, 100, 1))
    assert {f"(area{size} subject)", "(areaLarge object)"} == {f for f in facts if "(area" in f}


@pytest.mark.parametrize(
    "fact",
    {f.definition: f for f in reversed(FACTS.values()) if f.definition}.values(),
    ids=lambda f: f.name,
)
def test_each_definition_has_a_case_on_each_side_of_its_boundary(fact):
    for boxes, expected in (fact.definition.holds, True), (fact.definition.fails, False):
        first, *others = (tuple(map(float, box.split())) for box in boxes.split(","))
        assert (fact.name in facts_of(first, (0, 0, 100, 100), *others)) == expected


def test_up_is_toward_the_top_of_the_image():
    facts = facts_of((20, 0, 30, 10), (0, 10, 10, 20))
    wanted = ["above", "rightOf", "centerAbove", "centerRightOf", "higher-0.8", "topHigher-0.85"]
    assert {f"({functor} subject object)" for functor in wanted} <= facts
    assert not {f"({functor} object subject)" for functor in wanted} & facts


@given(boxes, boxes)
def test_exactly_one_rcc8_relation_holds(a, b):
    assert sum("rcc8" in fact for fact in facts_of(a, b)) == 1


@given(
    st.lists(boxes, min_size=2, max_size=5), st.integers(-50, 50), st.sampled_from([0.125, 3, 7])
)
def test_moving_or_zooming_changes_no_fact(things, shift, zoom):
    moved = [tuple((side + shift) * zoom for side in box) for box in things]
    assert facts_of(*moved) == facts_of(*things)


@given(boxes, boxes)
def test_a_rung_implies_those_below_it(a, b):
    facts = facts_of(a, b)
    for fact in (fact for fact in GRADED if fact.name in facts):
        assert all(
            f.name in facts for f in GRADED if f.ladder == fact.ladder and f.rung < fact.rung
        )


def test_a_box_without_area_has_facts():
    assert "(rcc8-NTPP subject object)" in facts_of((5, 5, 5, 5), (0, 0, 10, 10))


def test_a_nearer_twin_is_a_rival_unless_it_is_less_sure():
    far, shirt = SceneObject("person", (50, 0, 70, 60), 0.8), SceneObject("shirt", (2, 9, 18, 30))
    outdone = "(outdoneByTwin subject object)"
    assert outdone in facts_of(far, shirt, SceneObject("person", (0, 0, 20, 60), 0.9))
    assert outdone not in facts_of(far, shirt, SceneObject("person", (0, 0, 20, 60), 0.3))
    assert outdone not in facts_of(far, shirt, SceneObject("dog", (0, 0, 20, 60), 0.9))


def test_names_and_wordings_are_distinct():
    facts = [fact for facts in FACT_SETS.values() for fact in facts]
    assert len(FACTS) == len({fact.wording.format(*fact.arguments) for fact in facts}) == len(facts)
