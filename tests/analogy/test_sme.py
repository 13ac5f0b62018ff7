"""The matcher's rules, one example each."""

import subprocess
import sys

import pytest

from relsage.analogy import Case, MatchSettings, match, match_scores
from relsage.errors import InputError, LimitError
from tests.analogy.strategies import VOCABULARY


def mappings(base, target, settings=None, **options):
    cases = Case.parse(base, VOCABULARY), Case.parse(target, VOCABULARY)
    return match(*cases, settings or MatchSettings(), **options)


def test_flat_facts_score_by_their_entities():
    (mapping,) = mappings("(above a b) (red a) (big c)", "(above x y) (red x) (tall y)")
    assert mapping.score == pytest.approx(0.0085 + 0.0045)
    assert mapping.entities == {"a": "x", "b": "y"}
    assert (mapping.unmatched_base, mapping.unmatched_target) == ([("big", "c")], [("tall", "y")])


@pytest.mark.parametrize(
    ("base", "target"),
    [
        ("", "(red a)"),
        ("", ""),
        ("(red a)", "(big a)"),
        ("(on a)", "(on x y)"),
        ("(f a)", "(g x)"),
        ("(eq a b)", "(eq x y) (red x)"),
    ],
)
def test_nothing_in_common_gives_no_mapping(base, target):
    assert mappings(base, target) == []


def test_different_functions_align_as_arguments_and_one_to_one():
    base, target = "(on (f a) (f b)) (big (f c))", "(on (g x) (g y)) (big (f z))"
    (mapping,) = mappings(base, target)
    assert mapping.entities == {"a": "x", "b": "y"}
    assert mapping.score == pytest.approx(0.0005 + 2 * 9 * (0.0002 + 0.004))
    assert mappings(base, target, MatchSettings(identical_functions=True))[0].entities == {"c": "z"}


def test_ubiquitous_functors_align_only_as_arguments_and_suggest_nothing():
    (mapping,) = mappings("(not (eq a b)) (eq b c)", "(not (eq x y))")
    assert mapping.entities == {"a": "x", "b": "y"}
    assert mapping.inferences == []


@pytest.mark.parametrize("functor", ["near", "and"])
def test_unordered_arguments_follow_the_other_facts(functor):
    best = mappings(f"(not ({functor} a b)) (red a)", f"(not ({functor} x y)) (red y)")[0]
    assert best.entities == {"a": "y", "b": "x"}
    assert len(best.facts) == 2


def test_forced_commutative_arguments_count_towards_the_cutoff():
    base = "(and (on a b) (on c d)) (red a) (not (in b a))"
    best = mappings(base, "(and (on w x) (on y z)) (red w) (not (in w q))")[0]
    assert best.entities == {"a": "w", "b": "x", "c": "y", "d": "z"}


def test_minimal_ascension():
    taxonomy = {"push": ("move",), "pull": ("move",), "tow": ("pull",)}
    near, far = (MatchSettings(taxonomy=taxonomy, max_ascension=steps) for steps in (1, 2))
    damped = 0.8 * (0.0005 + 8 * 0.0005)
    assert mappings("(not (push a))", "(not (pull x))", near)[0].score == pytest.approx(
        0.0005 + 9 * damped
    )
    assert mappings("(push a)", "(pull x)", near) == []
    assert mappings("(not (push a))", "(not (tow x))", near) == []
    assert mappings("(not (push a))", "(not (tow x))", far)[0].expressions[
        0
    ].local == pytest.approx(0.00032)
    mapping = mappings(
        "(not (push a)) (push b) (on a b)", "(not (pull x)) (push y) (on x y)", near
    )[0]
    assert [str(inference) for inference in mapping.inferences] == ["(pull y)"]


def test_required_and_excluded_correspondences():
    base, target = "(on a b) (red a)", "(on x y) (red x) (red y)"
    assert mappings(base, target)[0].entities["a"] == "x"
    for options in (
        {"required": {"a": "y"}},
        {"excluded": [("a", "x")]},
        {"required": [("(red a)", ("red", "y"))]},
    ):
        assert [m.entities for m in mappings(base, target, **options)] == [{"a": "y"}]
    (mapping,) = mappings("(red a)", "(big x)", required={"a": "x"})
    assert (mapping.score, list(map(str, mapping.inferences))) == (0, ["(red x)"])
    with pytest.raises(InputError, match="not in the target"):
        mappings(base, target, required={"a": "q"})
    for impossible in ([("a", "x"), ("b", "x")], [("(red a)", "(on x y)")]):
        with pytest.raises(InputError, match="cannot all hold"):
            mappings(base, target, required=impossible)


def test_an_anchor_corresponds_only_to_its_namesake():
    assert mappings("(on s o)", "(on o s)", anchors=["s", "o"])[0].score == 0
    assert mappings("(red s)", "(red x)", anchors=["s"]) == []


@pytest.mark.parametrize(
    ("mode", "factor"), [("off", 1), ("difference", 0.6), ("utility", 0.49), ("product", 0.45)]
)
def test_probability_modes(mode, factor):
    (mapping,) = mappings("0.5 (red a)", "0.9 (red x)", MatchSettings(probability=mode))
    assert mapping.score == pytest.approx(0.0045 * factor)


def test_supplied_scores_add_up_and_are_not_one_to_one():
    scores = {("horse", "pony"): 0.5, ("horse", "mule"): -0.25, "on": 0, "tall": 9}
    scores[("tall", "s"), ("tall", "s")] = 2
    scores[("red", "o"), ("pink", "o")] = 4
    (mapping,) = mappings(
        "(horse s) (horse o) (on s o) (tall s) (tall o) (red o) (red s)",
        "(pony s) (mule o) (on s o) (tall s) (tall o) (pink o) (pink s)",
        MatchSettings(trickle_down=0),
        required={"s": "s", "o": "o"},
        local_scores=scores,
    )
    assert [pair.score for pair in mapping.facts] == [0.5, -0.25, 0, 2, 9, 4]
    assert mapping.score == 15.25
    with pytest.raises(InputError, match="out of range"):
        mappings("(red a)", "(red x)", local_scores={"red": float("nan")})


def test_inferences_skolems_support_and_extrapolation():
    (mapping,) = mappings("(cause (red a) (on a b))", "(red x) (big x)")
    (inference,) = mapping.inferences
    assert str(inference) == "(cause (red x) (on x (:skolem b)))"
    assert inference.support == pytest.approx(0.0045)
    outside, inside = 0.0005 + 0.0045 + 8 * 0.0045, 0.0045 + 16 * 0.0045
    assert inference.extrapolation == pytest.approx(outside / (outside + inside))
    assert [i.expression for i in mapping.reverse_inferences] == [("big", "a")]


def test_names_stay_text_when_shown():
    (mapping,) = mappings('(on "<b>" c) (red c)', '(on "x\x1b[2J" y)')
    assert "\x1b" not in str(mapping)
    assert "(red y)" in str(mapping)
    for shown in (mapping, mapping.base):
        assert "&lt;b&gt;" in shown._repr_html_()
        assert "<b>" not in shown._repr_html_()


@pytest.mark.parametrize(
    "settings",
    [{"cutoff": 2}, {"max_mappings": 0}, {"probability": "on"}, {"taxonomy": {"a": "b"}}],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(InputError):
        MatchSettings(**settings)


def test_bad_pairs_are_refused():
    cases = [Case.parse("(red a)")]
    for options in ({"pairs": [[0, 1]]}, {"pairs": [[-1, 0]]}, {"pairs": [0]}):
        with pytest.raises(InputError, match="pairs must be"):
            match_scores(cases, cases, **options)
    with pytest.raises(InputError, match="say which"):
        match_scores(cases, cases * 2)


def twins(depth, prefix="e"):
    return (
        prefix
        if depth == 0
        else ("near", twins(depth - 1, prefix + "l"), twins(depth - 1, prefix + "r"))
    )


@pytest.mark.parametrize(
    "facts",
    [[("red", n) for n in range(2000)], [twins(6)], [("and", *range(900))]],
    ids=["many seeds", "many twins", "many options"],
)
def test_huge_matches_are_refused_and_the_next_is_right(facts):
    huge = Case.from_facts(facts, vocabulary=VOCABULARY)
    with pytest.raises(LimitError):
        match(huge, huge)
    assert mappings("(not (red a))", "(not (red x))")[0].score == pytest.approx(0.041)


def test_importing_the_package_loads_none_of_it():
    code = "import sys, relsage.analogy; print([m for m in sys.modules if 'analogy.' in m])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
