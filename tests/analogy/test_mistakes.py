"""Calls that a newcomer makes, and that must not give a quietly different answer."""

import pytest

from relsage.analogy import Case, CaseBatch, CaseLibrary, Pools, Vocabulary, match, match_scores
from relsage.errors import InputError

WORDS = "(pressure function 1) (heat function 1) (near relation 2 symmetric)"
ON = Case.parse("(on a b)")
MEETINGS = [
    match,
    lambda a, b: match_scores([a], [b]),
    lambda a, b: CaseBatch.of([a, b]),
    lambda a, b: CaseLibrary([a]).add(b),
    lambda a, b: CaseLibrary([a]).retrieve(b),
    lambda a, b: match(CaseLibrary([a])[0], CaseBatch.of([b])[0]),
]


@pytest.mark.parametrize("meet", MEETINGS)
@pytest.mark.parametrize("facts", ["(high (heat x))", "(near x y)"])
@pytest.mark.parametrize("other", [None, "(heat relation 1) (near relation 2 commutative)"])
def test_cases_must_agree_on_their_functors(meet, facts, other):
    declared = Case.parse("(high (pressure a)) (near a b)", WORDS)
    for pair in ((declared, Case.parse(facts, other)), (Case.parse(facts, other), declared)):
        with pytest.raises(InputError, match="same vocabulary"):
            meet(*pair)
    meet(declared, Case.parse(facts, Vocabulary.parse(WORDS + "(more function 1)")))
    meet(declared, ON)


def test_saved_pools_remember_declarations(tmp_path):
    near = Case.parse("(near a b)", WORDS)
    CaseLibrary([near]).save(tmp_path / "cases")
    library = CaseLibrary.load(tmp_path / "cases")
    assert library.retrieve(near)
    with pytest.raises(InputError, match="'near'"):
        library.retrieve(Case.parse("(near a b)"))


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda: match("(on a b)", "(on x y)"), "Case.parse"),
        (lambda: match(ON, ON, Vocabulary.parse(WORDS)), "vocabulary goes to"),
        (lambda: match_scores([ON], [ON], WORDS), "vocabulary goes to"),
        (lambda: CaseLibrary().add([ON, ON]), "extend"),
        (lambda: CaseLibrary().add("(on a b)"), "Case.parse"),
        (lambda: Pools().add([ON], "on", sources=["s1.txt"]), "whole numbers"),
        (lambda: Pools().add([ON], "on", sources=[0.5]), "whole numbers"),
    ],
)
def test_wrong_arguments_are_named(call, advice):
    with pytest.raises(InputError, match=advice):
        call()


@pytest.mark.parametrize("ending", ["1 symmetric", "3 symmetric", "2 symmetric n-ary"])
def test_only_two_arguments_can_be_symmetric(ending):
    with pytest.raises(InputError, match="takes two arguments"):
        Case.parse("(f a)", f"(f relation {ending})")


def test_an_anchor_must_be_in_a_case():
    case = Case.parse("(on a b)")
    for call, side in (match, case), (match_scores, [case]):
        with pytest.raises(InputError, match=r"anchors, such as .*nope"):
            call(side, side, anchors=["nope"])
    assert match(case, case, anchors=["a", "unfilled"])[0].normalized() == 1
