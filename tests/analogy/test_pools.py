"""MAC/FAC and SAGE."""

import math
import pickle
import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings

from relsage.analogy import (
    Case,
    CaseLibrary,
    MatchSettings,
    Pools,
    RetrievalSettings,
    SageSettings,
    match,
)
from relsage.analogy.core.layout import MAX_NODES
from relsage.errors import InputError, LimitError, ModelError, OutputError
from relsage.storage import archive as storage
from tests.analogy import blocks
from tests.analogy.strategies import case, flat_facts, nested_facts, randoms

few = settings(max_examples=10)


def cases(*texts):
    return [Case.parse(text) for text in texts]


def cosine(one, other):
    ours, theirs = (
        Counter(t[0] for t in c.terms if isinstance(t, tuple) and t[0] != "eq")
        for c in (one, other)
    )
    product = sum(ours[functor] * theirs[functor] for functor in ours)
    return product and product / math.hypot(*ours.values()) / math.hypot(*theirs.values())


@pytest.mark.parametrize("functors", [6, 3000])
@pytest.mark.parametrize("band", [0.1, 1])
def test_mac_passes_on_the_best_cosines_and_fac_ranks_them(functors, band):
    rng = random.Random(functors)

    def draw():
        rare = [(f"p{rng.randrange(functors)}", rng.choice("abc")) for _ in range(8)]
        return case(flat_facts(rng, rng.randrange(4)) + rare)

    stored, probes = [draw() for _ in range(300)], [draw() for _ in range(12)]
    library = CaseLibrary(stored[:100], RetrievalSettings(top=4, band=band))
    assert [library.add(one) for one in stored[100:]] == list(range(100, 300))
    for probe in probes:
        found = library.retrieve(probe)
        best = sorted((cosine(one, probe) for one in stored), reverse=True)[:4]
        if band == 1:
            assert sorted((r.cosine for r in found), reverse=True) == pytest.approx(
                [c for c in best if c]
            )
        assert bool(found) == bool(best[0])
        for reminding in found:
            mapping = match(library[reminding.id], probe)[0]
            assert reminding[1:] == pytest.approx(
                (mapping.score, mapping.normalized(), cosine(stored[reminding.id], probe))
            )
            assert reminding.cosine >= max(best[-1], (1 - band) * best[0]) - 1e-6
            assert (1 - band) * found[0].similarity - 1e-6 <= reminding.similarity
            assert reminding.similarity <= found[0].similarity + 1e-9
    one, several = (library.retrieve_many(probes * 3, threads=threads) for threads in (1, 3))
    assert all(np.array_equal(*columns) for columns in zip(one, several, strict=True))


def test_a_library_takes_a_stream_and_survives_a_save(tmp_path):
    library, stream = (
        CaseLibrary(),
        (Case.parse(f"(p{n % 50} a) (q{n // 50} a)") for n in range(2500)),
    )
    assert library.extend(stream).tolist() == list(range(2500))
    library.save(tmp_path / "library")
    loaded = CaseLibrary.load(tmp_path / "library")
    assert (len(loaded), loaded.retrieve(Case.parse("(q48 x) (p7 x)"))[0].id) == (2500, 2407)


def test_empty_libraries_and_probes():
    assert CaseLibrary().retrieve(Case.parse("(red a)")) == []
    library = CaseLibrary(cases("", "(red a)"))
    assert library.retrieve(Case.parse("")) == library.retrieve(Case.parse("(big a)")) == []
    assert library.retrieve_many([]).items.shape == (0, 5)


def test_examples_merge_into_a_generalization_or_stay_outliers():
    pools = Pools(SageSettings(threshold=0.6, max_sources=2))
    examples = cases("(on a t) (red a)", "(in p q)", "(on b t) (red b) (big b)", "(on c t) (red c)")
    assert pools.add(examples, "cups", sources=[7, 8, 9, 10]).tolist() == [0, 1, 0, 0]
    assert pools[0].counts == {("on", "?1", "t"): 3, ("red", "?1"): 3, ("big", "?1"): 1}
    assert pools[0].case.probabilities == pytest.approx([1, 1, 1 / 3])
    assert (pools[0].sources, pools[1].sources, pools.counts.tolist()) == ((7, 9), (8,), [3, 1])
    assert pools[1].case == examples[1]
    assert "a generalization of 3 examples" in str(pools[0])
    assert "0.33" in pools[0]._repr_html_()


def test_a_fact_under_the_cutoff_keeps_its_count_and_can_return():
    pools = Pools(SageSettings(threshold=0.5, retrieval=RetrievalSettings(band=1)))
    plain, rare = cases("(on a b) (red a)", "(on a b) (red a) (big b)")
    pools.add([plain] * 8 + [rare], "p")
    assert (pools[0].case, pools[0].counts["big", "b"]) == (plain, 1)
    assert pools.classify(cases("(big x)")) == [None]
    pools.add([rare], "p")
    assert pools[0].case.probabilities == pytest.approx([1, 1, 0.2])
    assert pools.classify(cases("(big x)")) == ["p"]


def test_nested_facts_generalize():
    first, second = (
        [("on", ("f", "a"), "b")],
        [("on", ("g", "x"), "b"), ("not", ("big", ("g", "x")))],
    )
    pools = Pools(SageSettings(threshold=0.05))
    pools.add([case(first), case(second)], "p")
    assert str(pools[0].case) == "(on (f ?1) b)\n0.5 (not (big (f ?1)))"
    assert pools.add([case(first)], "p", merge=False).tolist() == [1]


def test_anchors_keep_their_roles_and_names():
    examples = cases("(on s o) (red s)", "(on o s) (red o)", "(on s o) (red s)")
    assert Pools().add(examples, "p").tolist() == [0, 0, 0]
    pools = Pools(SageSettings(anchors=("s", "o")))
    assert pools.add(examples, "p").tolist() == [0, 1, 0]
    assert pools[0].case == examples[0]


def test_pools_are_searched_together_or_apart_and_items_can_be_removed():
    pools = Pools()
    examples = cases("(on a b) (red a)", "(on a b) (big a)", "(on a b) (red a)")
    pools.add(examples, ["red", "big", "other"])
    assert pools.classify(examples) == ["red", "big", "red"]
    assert pools.retrieve(examples, ["big"]).items[:, 0].tolist() == [1, 1, 1]
    assert pools.retrieve(examples, np.eye(3, dtype=bool)[::-1]).pools[:, 0].tolist() == [2, 1, 0]
    pools.remove(0)
    pools.weights[2] = 30
    restored = Pools.from_state(*pools.to_state("x/"), "x/")
    for kept in (pools, restored, pickle.loads(pickle.dumps(pools))):
        assert kept.classify(examples[:1]) == ["other"]
        assert [(item.id, item.weight) for item in kept] == [(1, 1), (2, 30)]
    for mistake in (
        lambda: pools[0],
        lambda: pools.retrieve(examples, "blue"),
        lambda: pools.add(examples, ["a"]),
    ):
        with pytest.raises(InputError):
            mistake()


def learned(rng, count=60):
    make = rng.choice([flat_facts, nested_facts])
    examples = [case(make(rng, 6, rng.choice(["abc", "abxyz"]))) for _ in range(count)]
    chosen = SageSettings(
        threshold=rng.choice([0.0, 0.4]),
        anchors=rng.choice([(), ("a",)]),
        matching=MatchSettings(probability=rng.choice(["off", "product"])),
    )
    return chosen, examples, rng.choices("pq", k=count)


@few
@given(randoms)
def test_learning_in_parts_across_a_save_equals_learning_at_once(tmp_path_factory, rng):
    chosen, examples, names = learned(rng)
    whole, parts, path = Pools(chosen), Pools(chosen), tmp_path_factory.mktemp("pools") / "p"
    ids = whole.add(examples, names)
    parts.add(examples[:25], names[:25])
    parts.save(path)
    parts = Pools.load(path)
    assert parts.add(examples[25:], names[25:]).tolist() == ids[25:].tolist()
    parts.save(path)
    whole.save(path.with_name("whole"))
    assert path.read_bytes() == path.with_name("whole").read_bytes()
    assert whole.counts.tolist() == np.bincount(ids).tolist()
    assert all(max(item.counts.values()) <= item.count for item in whole)
    with pytest.raises(OutputError, match="already exists"):
        whole.save(path)


@few
@given(randoms)
def test_the_public_matcher_reproduces_what_is_retrieved(rng):
    chosen, examples, names = learned(rng)
    pools, scores = Pools(chosen), {("red", "unseen"): 0.002, "on": 0.001}
    pools.add(examples, names)
    probes = [case([*one.facts, ("unseen", "a")]) for one in examples[:10]]
    found = pools.retrieve(probes, local_scores=scores)
    for row, probe in enumerate(probes):
        item = pools[found.items[row, 0]]
        best = match(
            item.case, probe, chosen.matching, anchors=chosen.anchors, local_scores=scores
        )[0]
        assert (found.scores[row, 0], found.similarities[row, 0]) == pytest.approx(
            (best.score, best.normalized())
        )
        assert (found.item_self_scores[row, 0], found.probe_self_scores[row]) == pytest.approx(
            best.self_scores
        )


def test_a_full_generalization_goes_on_counting_what_it_holds():
    pools = Pools(SageSettings(threshold=0, retrieval=RetrievalSettings(band=1)))
    examples = [
        Case.from_facts([("red", "a"), *((f"p{n}.{k}", "a") for k in range(3000))])
        for n in range(8)
    ]
    assert pools.add(examples, "p").tolist() == [0] * 8
    assert (len(pools[0].case.nodes), pools[0].counts["red", "a"]) == (MAX_NODES, 8)


def test_an_example_past_a_limit_is_named_and_none_is_learned():
    pools, huge = Pools(), Case.from_facts([("red", number) for number in range(2000)])
    with pytest.raises(LimitError, match="case 1: too large"):
        pools.add([huge, huge], "p")
    assert (len(pools), pools.examples, pools.names) == (0, 0, ())


def test_damaged_state_is_refused_or_harmless(tmp_path):
    rng = random.Random(0)
    pools, probes = Pools(SageSettings(threshold=0.2)), [case(nested_facts(rng)) for _ in range(6)]
    pools.add(probes, "p")
    content, arrays = pools.to_state()
    refused = 0
    for name in sorted(arrays) * 15:
        damaged = arrays[name].copy()
        damaged.flat[rng.randrange(damaged.size)] = rng.choice([-2, -1, 0, 1, 3, 5, 30_000])
        try:
            loaded = Pools.from_state(
                content, {**arrays, name: damaged[: rng.choice([None] * 9 + [-1])]}
            )
        except ValueError:
            refused += 1
        else:
            assert len(loaded.add(probes, "p")) == len(loaded.classify(probes)) == 6
            assert all(str(item) and item.counts is not None for item in loaded)
    assert refused > 40
    arrays["arguments"][0] = 500
    storage.save_archive(tmp_path / "p", "pools", content, arrays, origin=None, force=False)
    with pytest.raises(ModelError, match="impossible arguments"):
        Pools.load(tmp_path / "p")


@pytest.mark.parametrize(("count", "least"), [(3, 0.9), (10, 0.95), (40, 0.99)])
def test_concepts_that_differ_only_in_structure_are_told_apart(count, least):
    assert blocks.accuracy(count, draws=5) >= least
    for rng in map(random.Random, range(5)):
        definitions = cases(*blocks.CONCEPTS.values())
        assert blocks.learned(count, rng).classify(definitions) == list(blocks.CONCEPTS)


def test_pools_that_were_stored_without_the_setting_classify_by_retrieval():
    rng = random.Random(0)
    pools, (probes, _) = blocks.learned(10, rng), blocks.examples(10, rng)
    content, arrays = pools.to_state()
    assert Pools.from_state(content, arrays).classify(probes) == pools.classify(probes)
    del content["settings"]["from_each_pool"]
    retrieved = [pools.names[pool] for pool in pools.retrieve(probes).pools[:, 0]]
    assert Pools.from_state(content, arrays).classify(probes) == retrieved != pools.classify(probes)
