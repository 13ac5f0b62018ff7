"""The hand-written gradient, and what the fit is worth."""

import numpy as np
import pytest

from relsage.analogy.aligned.gradient import FLOOR
from relsage.evaluation.scoring import score
from relsage.formats import read_scenes
from relsage.relations import RelationModel, RelationSettings
from relsage.relations.fit.held_out import HeldOutSample
from relsage.relations.vote.weights import Weights
from tests.relations.world import situation, world

BY_POOL = ("pool_facts", "pools", "pool_roles")


def muddled(count, start=0):
    """Height decides the predicate, and all else about the subject's box varies widely."""
    scenes = []
    for seed in range(start, start + count):
        random = np.random.default_rng(seed)
        x, width, height = random.uniform(0, 400), *random.uniform(20, 300, 2)
        y = 160 + random.choice([-1, 1]) * random.uniform(10, 40)
        box = x - width / 2, y - height / 2, x + width / 2, y + height / 2
        labels = random.choice(["cup", "cat", "hat"]), random.choice(["table", "sofa"])
        scenes.append(
            situation(
                str(labels[0]), box, "over" if y < 160 else "under", str(labels[1]), seed=seed
            )
        )
    return scenes


def losses(sample, weights, batch):
    """Of the predicate, and of being related."""
    votes, (answers, complete, emphasis) = (
        sample.votes(weights, batch, lambda votes, _: votes),
        (t[batch] for t in sample.targets),
    )
    related = votes[:, 1:].sum(axis=1)
    naming = -emphasis * np.log(votes[range(len(batch)), answers] / related + FLOOR)
    odds = np.exp(float(weights.odds[0, 0])) * np.log(related / votes[:, 0]) + float(
        weights.odds[0, 1]
    )
    return naming[answers > 0].sum(), np.logaddexp(0, np.where(answers > 0, -odds, odds))[
        complete
    ].sum()


@pytest.mark.parametrize(
    "field", [f for f in Weights._fields if f not in ("confidence", "unmentioned")]
)
def test_the_gradient_matches_finite_differences(field):
    model, random = RelationModel(RelationSettings(fit=False)), np.random.default_rng(0)
    model.learn(muddled(150) + world(50))
    state = model._state
    sample = HeldOutSample(state.pools, state.likeness, 0)
    batch = np.concatenate(list(sample.batches(1))[:3])
    weights = Weights._make(w + random.uniform(0, 0.02, w.shape).astype("f") for w in state.weights)
    direction = random.uniform(-0.5, 1, getattr(weights, field).shape).astype("f")

    def slopes(moved_field, along, step):
        ahead, behind = (
            losses(
                sample,
                weights._replace(**{moved_field: getattr(weights, moved_field) + s * along}),
                batch,
            )
            for s in (step, -step)
        )
        return (np.array(ahead) - behind) / (2 * step)

    step = 1e-3 if "facts" in field else 2e-2
    expected = slopes(field, direction, step)[0]
    # The second loss moves only the calibration and the unrelated pool's scores.
    if field == "odds":
        expected += slopes(field, direction, step)[1]
    elif field in ("facts", "roles", *BY_POOL):
        own = {"facts": "pool_facts", "roles": "pool_roles"}.get(field, field)
        along = np.zeros_like(getattr(weights, own))
        along[0] = direction[0] if field in BY_POOL else direction
        expected += slopes(own, along, step)[1]
    else:
        batch = batch[sample.targets.pools[batch] > 0]
        sample.targets.against_none[:] = False
        expected = slopes(field, direction, step)[0]
    found = (getattr(sample.gradient(weights, batch), field) * direction).sum()
    assert abs(expected) > 1e-3
    assert found == pytest.approx(expected, rel=0.03)


def test_fitted_weights_beat_neutral_ones():
    tests, chances = muddled(300, start=5000), {}
    for fit in (False, True):
        model = RelationModel(RelationSettings(fit=fit, plausibility=False))
        model.learn(muddled(600))
        answers = model.predict_many(tests, annotated_pairs=True, predicate="over")
        over = np.array([scene.relations[0].score for scene in answers])
        chances[fit] = np.where([s.relations[0].predicate == "over" for s in tests], over, 1 - over)
    assert np.log(chances[True]).mean() > np.log(chances[False]).mean() + 0.2


def test_fitting_raises_recall_on_held_out_real_scenes(data):
    scenes, recalls = read_scenes(data / "vrd/annotations_train.json"), []
    for fit in (False, True):
        model = RelationModel(RelationSettings(fit=fit))
        model.learn(scenes[:3000])
        answers = model.predict_many(scenes[3000:], annotated_pairs=True)
        recalls.append(score(scenes[3000:], answers, resamples=0)["recall@50"])
    assert recalls[1] > recalls[0] + 2
