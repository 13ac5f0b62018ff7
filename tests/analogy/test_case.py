import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from relsage.analogy import Case, CaseBatch, Functor, Vocabulary, match
from relsage.analogy.core.layout import MAX_DEPTH, MAX_NODES
from relsage.errors import InputError, LimitError
from tests.analogy.strategies import VOCABULARY, case, flat_facts, randoms

names = st.text(max_size=6) | st.sampled_from(['a "b" (c)', "", ";", "\\", "0.5", "\ufeff"])
terms = st.recursive(
    names, lambda inner: st.builds(lambda f, a: (f, *a), names, st.lists(inner, max_size=3))
)


@given(st.lists(st.tuples(names, terms, terms), max_size=4, unique=True), st.floats(0, 1))
def test_any_names_round_trip_through_text(facts, probability):
    original = Case.from_facts(facts, [probability] * len(facts))
    assert set(original.facts) == set(facts)
    assert Case.parse(str(original)) == original


def test_equal_expressions_and_symmetric_twins_are_one_node():
    parsed = Case.parse("(near a b) (near b a) (on a b) (cause (on a b) (near b a))", VOCABULARY)
    assert len(parsed.nodes) == 5
    assert str(parsed) == "(near a b)\n(on a b)\n(cause (on a b) (near a b))"


def test_text_as_editors_save_it():
    saved = "\ufeff; a comment (\r\n(on\ta\u00a0b) ; another\r0.5 (red a)\r\n"
    assert Case.parse(saved) == Case.from_facts([("on", "a", "b"), ("red", "a")], [1, 0.5])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(on a b)\n  (red a", "line 2, column 3: this '(' is never closed"),
        ("(on a b))", "line 1, column 9: this ')' closes nothing"),
        ('(on "a b)', "line 1, column 5: this quote is never closed"),
        ("(on a b) stray", "line 1, column 10: 'stray' is outside any fact"),
        ("on (a b)", "line 1, column 1: 'on' is neither a fact nor a probability"),
        ("1.5 (on a b)", "line 1, column 1: a probability lies between 0 and 1"),
        ("nan (on a b)", "a probability lies between 0 and 1"),
        ("\n((on a b))", "line 2, column 1: an expression must start with"),
        ("(on a ())", "an expression must start with"),
        ("(red a)\n(on (f a b) c)", "line 2, column 1: 'f' takes at most 1 arguments, not 2"),
    ],
)
def test_bad_text_is_refused_with_its_place(text, message):
    with pytest.raises(InputError) as caught:
        Case.parse(text, VOCABULARY)
    assert message in str(caught.value)


@pytest.mark.parametrize(
    "text",
    [
        "(f)",
        "f",
        "(f thing 1)",
        "(f function one)",
        "(f function 1 odd)",
        "(f (g) 1)",
        "(f function 1) (f relation 1)",
        "(vocabulary (f function 1)",
    ],
)
def test_bad_vocabularies_are_refused(text):
    with pytest.raises(InputError):
        Vocabulary.parse(text)


def test_vocabulary_from_text_or_objects():
    declared = Vocabulary([Functor("near", arity=2, symmetric=True)])
    assert Vocabulary.parse("(vocabulary (near relation 2 symmetric))") == declared
    assert len(Case.parse("(near a b) (near b a)", "(near relation 2 symmetric)")) == 1


def test_fuzzed_text_gives_a_case_or_one_clear_line():
    rng = random.Random(0)
    pieces = [*'()()() "\\;\n\0é', "f", "and", "near", "relation", "2", "²", "0.5", "vocabulary"]
    parsed = 0
    for _ in range(3000):
        text = " ".join(rng.choices(pieces, k=rng.randrange(9)))
        for read in (Vocabulary.parse, lambda text: Case.parse(text, VOCABULARY)):
            try:
                result = read(text)
            except InputError as error:
                assert "\n" not in str(error)  # noqa: PT017
            else:
                parsed += len(result)
    assert parsed > 0


def nest(depth, width=1):
    term = "a"
    for _ in range(depth):
        term = ("not", *[term] * width)
    return term


def test_limits_on_depth_and_size():
    deepest = Case.from_facts([nest(MAX_DEPTH)])
    assert len(deepest.nodes) == MAX_DEPTH + 1
    assert match(deepest, deepest)[0].entities == {"a": "a"}
    with pytest.raises(LimitError, match="written out"):
        Case.from_facts([nest(MAX_DEPTH, width=2)])
    shared = nest(MAX_DEPTH - 1)
    for facts in ([nest(MAX_DEPTH + 1)], [("p", shared), ("p", ("q", shared))]):
        with pytest.raises(LimitError, match="deep"):
            Case.from_facts(facts)
    with pytest.raises(LimitError, match="line 1, column 201"):
        Case.parse("(not " * 100_000)
    with pytest.raises(LimitError, match="at most 20,000"):
        Case.from_facts([("red", number) for number in range(MAX_NODES)])
    rows = np.column_stack([np.zeros(MAX_NODES), np.arange(MAX_NODES)])
    with pytest.raises(LimitError, match="case 1"):
        CaseBatch.from_arrays(rows, [1, MAX_NODES - 1], ["red"], list(map(str, range(MAX_NODES))))


@given(randoms)
def test_cases_from_arrays_equal_cases_from_facts(rng):
    lists = [flat_facts(rng, rng.randrange(15)) for _ in range(4)] + [[("on", "a", "a"), ("f",)]]
    facts = [fact for facts in lists for fact in facts]
    functors, chances = sorted({fact[0] for fact in facts}), [rng.random() for _ in facts]
    rows = [[functors.index(f[0]), *map("abcde".index, f[1:]), -1, -1][:3] for f in facts]
    batch = CaseBatch.from_arrays(
        rows, list(map(len, lists)), functors, "abcde", chances, VOCABULARY
    )
    given_chances = iter(chances)
    expected = [case(facts, [next(given_chances) for _ in facts]) for facts in lists]
    assert list(batch) == list(CaseBatch.of(expected)) == expected
    assert [one.flags for one in batch] == [one.flags for one in expected]


@pytest.mark.parametrize(
    ("rows", "sizes", "message"),
    [
        ([[2, 0, -1]], [1], "row 0 of the facts: no functor"),
        ([[0, 0, 1], [0, 0, 2]], [2], "row 1 of the facts: no entity"),
        ([[0, 0, 2**32]], [1], "no entity"),
        ([[0, -1, 1]], [1], "follows the padding"),
        ([[1, 0, 1]], [1], "too many arguments for 'f'"),
        ([[0, 0, 1]], [2], "add up"),
        ([0, 0, 1], [3], "must be rows"),
    ],
)
def test_bad_arrays_are_refused(rows, sizes, message):
    with pytest.raises(InputError, match=message):
        CaseBatch.from_arrays(rows, sizes, ["on", "f"], ["a", "b"], vocabulary=VOCABULARY)
