"""Retrieval by labels, where each is a class and where many share one."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from relsage import RelationModel, lexicon
from relsage.lexicon.kin import KinIndex
from relsage.lexicon.table import nouns
from relsage.relations.pools.records import Group
from relsage.relations.vote.label_classes import MAX_CLASSES, Centers
from relsage.relations.vote.label_index import LabelIndex
from relsage.relations.vote.likeness import Nearness, Words
from tests.relations.world import answer, situation

seeds = st.integers(0, 1000)
BOX = (150, 30, 230, 160)


@pytest.fixture(scope="module")
def vrd():
    return RelationModel.pretrained("vrd")._state.pools


@given(seed=seeds, class_count=st.sampled_from([100, 70]))
def test_the_nearest_cells_are_taken_once_each_up_to_the_quota(vrd, seed, class_count):
    chance, classes = np.random.default_rng(seed), np.arange(100) % class_count
    index = LabelIndex.of(vrd, vrd.voters_of(0), classes)
    gaps = (chance.random((2, 2, class_count)) ** chance.uniform(0.3, 3)).astype(np.float32)
    own = chance.integers(0, 30, 2) if class_count < 100 else np.array([-1, -1])
    near = Nearness(own, gaps, np.argsort(gaps[:, 0]).astype(np.uint32))
    found, _ = index.retrieve(Words("ab", None, None, None, near), np.array([[0, 1]]))
    cells, labels = found.cells[: found.ends[0]], index.cells.labels
    expected = gaps[[0, 1], [0, 1], classes[labels]] * (labels != own)
    assert len(set(cells)) == len(cells)
    assert np.array_equal(found.gaps[: len(cells)], expected[cells])
    taken, distances = np.isin(range(len(labels)), cells), expected.sum(axis=1)
    unrelated = vrd.groups.pool[index.order[index.starts[:-1]]] == 0
    for section, quota in zip((~unrelated, unrelated), index.cells.quotas, strict=False):
        # A cell of the pair's own labels may count twice toward the quota: alone and in its block.
        twice = index.cells.sizes[taken & section & (labels == own).any(axis=1)].sum()
        assert index.cells.sizes[taken & section].sum() + twice >= quota >= (taken & section).sum()
        assert distances[taken & section].max() <= distances[~taken & section].min() + 0.005


@given(seeds)
def test_the_gap_to_a_class_is_the_mean_gap_to_its_labels(seed):
    chance, classes = np.random.default_rng(seed), np.array([0, 1, 2, 1, 2, 2])
    roots, mix = chance.random((7, 40), np.float32), chance.random((2, 40), np.float32)
    each = (roots[:6] - roots[6]) ** 2 @ mix.T / 2
    expected = np.transpose([each[classes == n].mean(axis=0) for n in range(3)])
    assert Centers.of(roots[:6], classes, mix).gaps(roots[6], mix) == pytest.approx(expected, 1e-4)


@given(seeds)
def test_the_nearest_kin_are_the_best_of_all_kinships(seed):
    first, *others = map(lexicon.choose_sense, random.Random(seed).choices(nouns(), k=200))
    every = lexicon.kinships(first, others)
    best = [(n, every[n]) for n in np.argsort(-every, kind="stable")[:9] if every[n] > 0]
    assert KinIndex(others).nearest(first, 9)[: len(best)] == best


def test_fit_is_the_closeness_of_the_nearest_label_that_was_used():
    predictor = RelationModel.pretrained()._predictor()
    usage, unseen, pools = predictor.plausibility.usage, predictor.state.unseen, predictor.pools
    senses, uses = (
        list(map(unseen.sense, pools.symbols.labels.words)),
        Group.of(pools.triples.groups),
    )
    for word in "pony", "kayak", "man", "horse", "forklift", "democracy":
        kinships = lexicon.kinships(unseen.sense(word), senses) * (pools.label_counts > 0)
        kinships[unseen.same_labels(word)] = 1
        expected = usage.variety / (usage.variety + 10)
        for role, labels in enumerate(uses.labels.T):
            np.maximum.at(expected[role], uses.pool, ((kinships[labels] - 0.6) / 0.25).clip(0, 1))
        assert usage.fit(word) == pytest.approx(expected)


def test_a_label_that_shares_its_class_keeps_what_was_learned_of_it(tmp_path):
    words = random.Random(0).sample([word for word in nouns() if word.isalpha()], 3 * MAX_CLASSES)
    scenes = [situation(word, BOX, f"p{n % 400}", "table") for n, word in enumerate(words)]
    model = RelationModel()
    model.learn(scenes * 3)
    model.teach([situation("zorblax", BOX, "hover over", "table")])
    model.save(tmp_path / "model")
    loaded = RelationModel.load(tmp_path / "model")
    assert loaded._state.likeness.classes.max() <= MAX_CLASSES
    assert list(loaded.predict_many(scenes)) == list(model.predict_many(scenes))
    right = [answer(loaded, s).predicate == s.relations[0].predicate for s in scenes[::4]]
    assert np.mean(right) > 0.9
