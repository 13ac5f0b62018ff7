"""The bitset shortcut equals the general matcher and the general SAGE."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from relsage.analogy import Case, Pools, RetrievalSettings, SageSettings, match
from relsage.analogy.aligned import AlignedPools, pack, unpack

ROLES = ("s", "o")
FACTS = [(f"f{n}", *ends) for n in range(18) for ends in (("s",), ("o",))] + [
    (f"r{n}", *ends) for n in range(17) for ends in (ROLES, ROLES[::-1])
]
SCORES = np.array([0.0005 * (1 + 8 * (len(fact) - 1)) for fact in FACTS])


def case_of(row):
    return Case.from_facts([fact for fact, holds in zip(FACTS, row, strict=True) if holds])


def noisy_copies(seed, count):
    random = np.random.default_rng(seed)
    kinds = random.random((3, len(FACTS))) < 0.4
    return kinds[random.integers(0, 3, count)] ^ (random.random((count, len(FACTS))) < 0.08)


@given(arrays(bool, (2, len(FACTS))))
def test_similarity_is_smes(rows):
    pools = AlignedPools(SCORES, threshold=1, cutoff=0)
    pools.add(pack(rows[:1]), np.zeros(1, np.int64))
    expected = (
        match(*map(case_of, rows), anchors=ROLES)[0].normalized() if rows.any(axis=1).all() else 0
    )
    assert pools.retrieve(pack(rows[1:]))[1][0, 0] == pytest.approx(expected)


@given(st.integers(0, 10_000), st.sampled_from([0.2, 0.5]))
def test_pools_are_sages(seed, cutoff):
    rows, groups = noisy_copies(seed, 30), np.arange(30) % 2
    quick = AlignedPools(SCORES, threshold=0.8003, cutoff=cutoff, reminded=30)
    general = Pools(SageSettings(0.8003, cutoff, ROLES, retrieval=RetrievalSettings(30, 1)))
    homes = quick.add(pack(rows), groups)
    assert homes.tolist() == general.add(map(case_of, rows), list(map(str, groups))).tolist()
    for item, counts, visible in zip(
        general, quick.counts(), unpack(quick.items.visible, len(FACTS)), strict=True
    ):
        assert item.counts == {fact: n for fact, n in zip(FACTS, counts, strict=True) if n}
        assert set(item.case.facts) == set(case_of(visible).facts)


@given(st.integers(0, 10_000), st.integers(0, 40))
def test_adding_in_two_parts_across_a_save(seed, cut):
    cases, groups = pack(noisy_copies(seed, 40)), np.arange(40) % 3
    whole, first, second = (AlignedPools(SCORES, threshold=0.8, cutoff=0.2) for _ in range(3))
    whole.add(cases, groups)
    first.add(cases[:cut], groups[:cut])
    second.restore(first.to_arrays("x"), "x")
    second.add(cases[cut:], groups[cut:])
    np.testing.assert_equal(second.to_arrays("x"), whole.to_arrays("x"))
