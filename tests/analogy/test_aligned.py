"""Each compiled loop of the aligned engine equals its reference, and that the general matcher."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from relsage.analogy import Case, MatchSettings, Pools, RetrievalSettings, SageSettings, match
from relsage.analogy.aligned import folded, nearest, reference, vote
from relsage.analogy.aligned.bits import pack, unpack
from relsage.analogy.aligned.pools import AlignedPools

ROLES = ("s", "o")
FACTS = [(f"f{n}", *ends) for n in range(18) for ends in (("s",), ("o",))] + [
    (f"r{n}", *ends) for n in range(17) for ends in (ROLES, ROLES[::-1])
]
# No functor is stated in two ways, so content vectors tell as much as bits do.
ONE_WAY_FACTS = [(f"f{n}", *(ROLES if n % 2 else ROLES[:1])) for n in range(len(FACTS))]
seeds = st.integers(0, 10_000)
two_cases = arrays(bool, (2, len(FACTS))).filter(lambda rows: (rows[0] & rows[1]).any())


def scores_of(facts):
    return np.array([0.0005 * (1 + 8 * (len(fact) - 1)) for fact in facts])


def case_of(row, facts=FACTS):
    return Case.from_facts([f for f, p in zip(facts, row, strict=True) if p], row[row > 0] * 1.0)


def noisy_copies(seed, count, kinds=3, noise=0.08):
    random = np.random.default_rng(seed)
    models = random.random((kinds, len(FACTS))) < 0.4
    return models[random.integers(0, kinds, count)] ^ (random.random((count, len(FACTS))) < noise)


@given(two_cases)
def test_the_references_similarities_are_smes(rows):
    cases = list(map(case_of, rows))
    for by, name in enumerate(("mean", "target")):
        expected = match(*cases, anchors=ROLES)[0].normalized(name)
        assert reference.similarity(*rows, scores_of(FACTS), by) == pytest.approx(expected)
    even = match(*cases, MatchSettings(trickle_down=0), anchors=ROLES)[0]
    assert reference.cosine(*rows) == pytest.approx(even.normalized("geometric"))


@given(two_cases, seeds)
def test_the_references_match_is_smes_score_less_what_each_case_pays(rows, seed):
    shares, matched, extra, missing = np.random.default_rng(seed).uniform(0.1, 1, (4, len(FACTS)))
    item, probe = rows[0] * shares, rows[1]
    local = dict(zip(zip(FACTS, FACTS, strict=True), matched + extra + missing, strict=True))
    settings = MatchSettings(trickle_down=0, probability="product")
    mapping = match(case_of(item), case_of(probe), settings, anchors=ROLES, local_scores=local)[0]
    expected = mapping.score - missing @ item - extra @ probe
    assert reference.fact_matches(item, probe, matched, extra, missing).sum() == pytest.approx(
        expected, abs=1e-5
    )


@given(seeds, st.sampled_from([1, 4]), st.booleans(), st.booleans())
def test_the_shortlist_is_the_closest_scored_by_similarity(seed, weight, unit_vectors, by):
    probe, *items = rows = noisy_copies(seed, 21)
    pools = AlignedPools(scores_of(FACTS[:40]), threshold=1, cutoff=0, unit_vectors=unit_vectors)
    pools.widen(scores_of(FACTS[40:]), weight)
    pools.add(pack(rows[1:]), np.zeros(20, np.int64), np.arange(20), merge=False)
    (found,), (scores,) = pools.retrieve(pack(rows[:1]), np.arange(20), by_probe=by)
    times = np.where(np.arange(len(FACTS)) < 40, 1, weight)
    near = np.array(
        [reference.closeness(i, probe, times, unit_vectors=unit_vectors) for i in items]
    )
    assert np.sort(near[found]) == pytest.approx(np.sort(near)[-5:])
    assert scores == pytest.approx(
        [reference.similarity(items[n], probe, scores_of(FACTS) * times, by) for n in found]
    )


@given(seeds)
def test_the_nearest_item_has_the_highest_weighted_cosine(seed):
    random = np.random.default_rng(seed)
    facts = random.choice([256, 500])
    items, others, readings = (random.random((count, facts)) < 0.3 for count in (30, 4, 3))
    index = (
        nearest.Index.of(pack(items)).compared(pack(others).reshape(2, 2, -1)).weighted(1.2, 0.4)
    )
    confusability = [
        [max(reference.cosine(i, o) for o in others[side::2]) for i in items] for side in range(2)
    ]
    weights = 1.2 - 0.4 * np.array(confusability)
    sides, worths = np.array([0, 1, 0]), np.array([1, 0.98, 0.9])
    probes = nearest.Probes.of([pack(readings)[None]], np.column_stack([worths, sides]))
    means, best = np.zeros((1, 2)), np.zeros((1, 2), np.int64)
    index.search(probes, np.ones(1, bool), means, best)
    cosines = np.array([[reference.cosine(item, case) for item in items] for case in readings])
    evidence, ((item, reading),) = cosines * weights[sides] * worths[:, None], best
    assert means[0] == pytest.approx([evidence.max(), cosines[reading, item]], rel=1e-5)
    assert evidence[reading, item] == pytest.approx(evidence.max(), rel=1e-5)
    assert nearest.cosines(pack(readings), pack(items)) == pytest.approx(cosines)


@given(seeds)
def test_each_item_votes_its_weight_times_the_exp_of_its_match(seed):
    random, cases = np.random.default_rng(seed), noisy_copies(seed, 4)
    sizes, pools = random.integers(0, 5, 12), random.integers(0, 3, 12)
    counts = random.integers(0, sizes[:, None] + 1, (12, len(FACTS)))
    facts, costs, gaps, factors, log_weights = (
        random.random(shape, np.float32)
        for shape in ((3, 3, len(FACTS)), (3, 2), (1, 2, 2), (4, 2), 12)
    )
    items = vote.Items(
        vote.padded(counts),
        sizes.astype("f"),
        pools,
        np.array([0, 4, 8, 12]),
        np.full(12, 0.5, "f"),
    )
    lists = vote.Shortlists(np.array([0]), np.array([2]), np.array([2, 0], np.uint32), gaps[0])
    probes = vote.Probes(pack(cases), np.zeros(4, np.int64), factors)
    expected = np.zeros((4, 3))
    for probe, (cell, gap) in ((p, c) for p in range(4) for c in zip((2, 0), gaps[0], strict=True)):
        for item in filter(sizes.__getitem__, range(4 * cell, 4 * cell + 4)):
            pool, shares = pools[item], counts[item] / sizes[item]
            matched = reference.fact_matches(shares, cases[probe], *facts[pool]).sum()
            expected[probe, pool] += np.exp(
                log_weights[item] + matched - costs[pool] @ (gap * factors[probe])
            )
    scores = vote.Scores(vote.padded(facts), costs, log_weights)
    votes, totals = vote.pool_votes(vote.Vote(items, scores, lists, probes))
    assert votes == pytest.approx(expected, rel=1e-4, abs=0)
    assert totals == pytest.approx(expected.sum(axis=1) / 2, rel=1e-4, abs=0)


@given(seeds, st.sampled_from([30, 148, 400]))
def test_the_folded_vote_is_the_plain_one(seed, facts):
    random = np.random.default_rng(seed)
    sizes, pools = random.integers(1, 5, 40), random.integers(0, 3, 40)
    counts, starts = random.integers(0, sizes[:, None] + 1, (40, facts)), np.array([0, 1, 22, 40])
    local, costs, gaps, log_weights, parts = (
        random.random(shape, np.float32) for shape in ((3, 3, facts), (3, 2), (3, 2), 40, 40)
    )
    items = vote.Items(vote.padded(counts), sizes.astype("f"), pools, starts, parts)
    scores = vote.Scores(vote.padded(local / 10), costs, log_weights)
    lists = vote.Shortlists(np.array([0, 2]), np.array([2, 3]), np.array([2, 1, 0], "I"), gaps)
    rows, factors = np.array([0, 1, 0, 1]), random.random((2, 2), np.float32)
    probes = vote.Probes(pack(random.random((4, facts)) < 0.3), rows, factors[rows])
    quick = folded.Voter(folded.Folded.of(items, scores, pools), 3, 40).pool_votes(lists, probes)
    plain = vote.pool_votes(vote.Vote(items, scores, lists, probes))
    for ours, theirs in zip(quick, plain, strict=True):
        assert ours == pytest.approx(theirs, rel=2e-4, abs=0)


def both_sages(rows, facts, cutoff, reminded=None):
    groups = np.arange(len(rows)) % 2
    shortlist = {"reminded": reminded} if reminded else {}
    quick = AlignedPools(scores_of(facts), threshold=0.8, cutoff=cutoff, **shortlist)
    retrieval = RetrievalSettings(reminded, band=1) if reminded else RetrievalSettings(band=1)
    general = Pools(SageSettings(0.8, cutoff, ROLES, max_sources=3, retrieval=retrieval))
    homes = quick.add(pack(rows), groups, np.arange(len(rows)))
    theirs = general.learn([case_of(row, facts) for row in rows], list(map(str, groups)))
    return quick, general, homes, theirs


@given(seeds, st.sampled_from([0.2, 0.5]), st.sampled_from([(FACTS, 120), (ONE_WAY_FACTS, None)]))
def test_the_two_sages_make_the_same_pools(seed, cutoff, way):
    """At their default shortlists if MAC sees the same in both, and otherwise without MAC."""
    facts, reminded = way
    quick, general, homes, theirs = both_sages(noisy_copies(seed, 120, 12), facts, cutoff, reminded)
    assert len(quick) > 20  # so that each pool has more items than MAC passes on
    assert homes.tolist() == theirs.tolist()
    visible = unpack(quick.items.visible, len(facts))
    for item, counts in zip(general, quick.counts(), strict=True):
        assert item.counts == {fact: n for fact, n in zip(facts, counts, strict=True) if n}
        assert set(item.case.facts) == set(case_of(visible[item.id], facts).facts)
        assert list(item.sources) == quick.sources(item.id)


def test_at_default_shortlists_the_aligned_mac_also_sees_roles():
    """Of seven items with the same functors, only it can tell the one that the example is like."""
    ways = np.random.default_rng(0).random((7, 35)) < 0.5
    kinds = np.stack([ways, ~ways], axis=2).reshape(7, -1)
    _, _, homes, theirs = both_sages(kinds[[*range(7), 6]].repeat(2, axis=0), FACTS, 0.2)
    assert homes[-1] == homes[-3]
    assert theirs[-1] != theirs[-3]
