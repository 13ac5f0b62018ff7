"""What holds for every match."""

import os
import random
import subprocess
import sys
from functools import cache
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings

from relsage.analogy import MatchSettings, match, match_scores, self_scores
from tests.analogy.strategies import case, flat_facts, randoms, related_facts, renamed

many = settings(max_examples=300)


def arguments_agree(base, target, pairs):
    images = [pairs.get(argument) for argument in base[1:]]
    if base[0] == "and":
        return len(base) == len(target) and set(images) == set(target[1:])
    return images == list(target[1:]) or (base[0] == "near" and images == list(target[:0:-1]))


@many
@given(randoms)
def test_mappings_are_one_to_one_and_parallel_connected(rng):
    base, target = map(case, related_facts(rng))
    found = match(base, target, MatchSettings(cutoff=rng.choice([0, 0.8])))
    for mapping in found:
        pairs = [*mapping.entities.items(), *(pair[:2] for pair in mapping.expressions)]
        functors = {(pair.base[0], pair.target[0]) for pair in mapping.expressions}
        for relation in (pairs, functors):
            assert len({b for b, _ in relation}) == len({t for _, t in relation}) == len(relation)
        assert all(arguments_agree(*pair[:2], dict(pairs)) for pair in mapping.expressions)
    scores = [round(mapping.score, 9) for mapping in found]
    assert scores == sorted(scores, reverse=True)


@given(randoms)
def test_renaming_entities_changes_no_score(rng):
    lists = related_facts(rng)
    names = [dict(zip("abcde", rng.sample("abcdexyz", 5), strict=True)) for _ in lists]
    others = [[renamed(f, new) for f in facts] for facts, new in zip(lists, names, strict=True)]
    before, after = (match(*map(case, pair)) for pair in (lists, others))
    assert [mapping.score for mapping in before] == [mapping.score for mapping in after]


def brute_force(base, target):
    """The best score over every one-to-one, parallel-connected set of correspondences."""

    def extend(pairs, left):
        if not left:
            return score(pairs)
        first, best = left[0], extend(pairs, left[1:])
        for other in expressions(target):
            trial = {**pairs, first: other}
            functors = {(b[0], t[0]) for b, t in trial.items() if isinstance(b, tuple)}
            if (
                other not in pairs.values()
                and (first[0] == other[0] or {first[0], other[0]} == {"f", "g"})
                and len(dict(functors)) == len({t for _, t in functors}) == len(functors)
                and arguments_agree(first, other, pairs)
            ):
                best = max(best, extend(trial, left[1:]))
        return best

    def score(pairs):
        @cache
        def own(term):
            local = 0 if isinstance(term, str) else 0.0005 if term[0] == pairs[term][0] else 0.0002
            return local + 8 * sum(own(p) for p in pairs if isinstance(p, tuple) and term in p[1:])

        return sum(map(own, pairs))

    def expressions(one):
        return [term for term in one.terms if isinstance(term, tuple)]

    return max(
        extend(dict(zip("abc", order, strict=True)), expressions(base))
        for order in permutations("abc")
    )


@settings(max_examples=100)
@given(randoms)
def test_no_score_exceeds_the_brute_force_best(rng):
    base, target = map(case, related_facts(rng, size=4, entities="abc"))
    assert match_scores([base], [target])[0] <= brute_force(base, target) * (1 + 1e-9)


def seeding_facts(rng, size, entities):
    """Without those that SME aligns only as arguments, which brute force aligns anywhere."""
    return [fact for fact in flat_facts(rng, size, entities) if fact[0] != "eq"]


@settings(max_examples=100)
@given(randoms)
def test_no_score_is_under_that_of_the_least_two_facts_that_match(rng):
    base, target = related_facts(rng, seeding_facts, size=4, entities="abc")
    alone = [brute_force(case([ours]), case([theirs])) for ours in base for theirs in target]
    least = min(filter(None, alone), default=0)
    assert match_scores([case(base)], [case(target)])[0] >= least * (1 - 1e-9)


def test_the_greedy_merge_nearly_always_finds_the_brute_force_best():
    pairs = [
        [*map(case, related_facts(random.Random(n), seeding_facts, size=5, entities="abc"))]
        for n in range(150)
    ]
    found, best = (
        match_scores(*zip(*pairs, strict=True)),
        np.array([brute_force(*p) for p in pairs]),
    )
    assert np.count_nonzero(best) > 100
    assert np.isclose(found, best).mean() > 0.9


def test_brute_force_is_a_tight_bound():
    one = case([("cause", ("near", "a", "b"), ("on", ("f", "a"), ("g", "c")))])
    assert brute_force(one, one) == pytest.approx(match(one, one)[0].score) == self_scores([one])[0]


@settings(max_examples=500)
@given(randoms)
def test_the_flat_shortcut_equals_the_general_matcher(rng):
    entities = rng.choice(["abc", "abcdefgh", [str(number) for number in range(64)]])
    lists = related_facts(rng, flat_facts, rng.choice([3, 12, 90]), entities)
    base, target = (case(facts, rng.choices([1, 1, 0.5, 0.3], k=len(facts))) for facts in lists)
    chosen = MatchSettings(
        trickle_down=rng.choice([8, 8, 0, 1.5]),
        cutoff=rng.choice([0.8, 0]),
        max_mappings=rng.choice([1, 3, 6]),
        probability=rng.choice(["off", "off", "difference", "utility", "product"]),
    )
    keys = ["red", "near", ("red", "big"), ("big", "red"), ("near", "on"), ("in", "eq")]
    keys += [(rng.choice(base.facts), rng.choice(target.facts)) for _ in range(3)]
    anchors = rng.sample(entities, rng.choice([0, 0, 1, 2]))
    options = {
        "anchors": anchors if {*base.entities, *target.entities} & {*anchors} else [],
        "local_scores": {
            key: rng.choice([0, 0.001, -0.002, rng.random()])
            for key in rng.sample(keys, rng.choice([0, 0, 3, 9]))
        },
    }
    quick = match(base, target, chosen, **options)
    # Any excluded pair turns the shortcut off, even one that could never correspond.
    idle = [(base.entities[0], target.facts[0])]
    general = match(base, target, chosen, excluded=idle, **options)
    assert [m.score for m in quick] == pytest.approx([m.score for m in general])
    assert [(m.entities, m.expressions) for m in quick] == [
        (m.entities, m.expressions) for m in general
    ]


@settings(max_examples=5)
@given(randoms)
def test_batches_equal_single_matches_on_any_number_of_threads(rng):
    pairs = [related_facts(rng) if n % 3 else related_facts(rng, flat_facts) for n in range(200)]
    bases, targets = ([case(pair[side]) for pair in pairs] for side in range(2))
    options = {"anchors": ["a"], "local_scores": {("red", "big"): 0.001}}
    singles = [match(b, t, **options) for b, t in zip(bases, targets, strict=True)]
    expected = [found[0].score if found else 0 for found in singles]
    for threads in (1, 3):
        assert match_scores(bases, targets, threads=threads, **options).tolist() == expected


def test_results_do_not_depend_on_the_hash_seed():
    code = """
import random
from relsage.analogy import *
from tests.analogy.strategies import *
rng, pools = random.Random(0), Pools(SageSettings(threshold=0.3))
settings = MatchSettings(taxonomy={"on": ("at", "by"), "in": ("by", "at"), "near": ("by",)})
for _ in range(20):
    print(*match(*map(case, related_facts(rng)), settings))
    pools.add([case(flat_facts(rng))], rng.choice("pq"))
print(*pools, pools.to_state())
"""
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", code],
            env={**os.environ, "PYTHONHASHSEED": seed},
            cwd=Path(__file__).parents[2],
        )
        for seed in ("1", "2")
    }
    assert len(outputs) == 1
