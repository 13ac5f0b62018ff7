import numpy as np
import pytest

from relsage import Ink
from relsage.errors import InputError, ModelError
from relsage.evaluation.sketches.baselines import BASELINES

SHAPES = {
    "square": [(0, 0), (9, 0), (9, 9), (0, 9), (0, 0)],
    "cross": [(0, 0), (9, 9), (4, 4), (9, 0), (0, 9)],
    "line": [(0, 0), (9, 0)],
}


def drawings(each, seed, names=tuple(SHAPES)):
    chance = np.random.default_rng(seed)
    labels = list(names) * each
    return [Ink.from_strokes([chance.normal(SHAPES[name], 0.2)]) for name in labels], labels


def accuracy(baseline, inks, labels):
    return np.mean(np.array(baseline.labels)[baseline.scores(inks).argmax(axis=1)] == labels)


@pytest.fixture
def make(monkeypatch):
    """The baselines, with small untrained networks in place of those that are downloaded."""

    def backbone(_name, *, pretrained):
        import timm

        return timm.create_model("test_resnet")

    def network(_kind, _name):
        from transformers import Dinov2Config, Dinov2Model

        config = Dinov2Config(hidden_size=24, num_hidden_layers=1, num_attention_heads=2)
        return Dinov2Model(config).eval()

    def make(name):
        if name in ("resnet-50", "dinov2-probe"):
            pytest.importorskip("torch").manual_seed(0)
            monkeypatch.setattr("relsage.detection.hub.load_backbone", backbone)
            monkeypatch.setattr("relsage.detection.hub.load_network", network)
        baseline = BASELINES[name]()
        if name in ("lenet", "resnet-50"):
            baseline.min_steps = 60
        return baseline

    return make


@pytest.mark.parametrize("name", BASELINES)
def test_each_learns_easy_shapes(make, name):
    baseline = make(name)
    baseline.fit(*drawings(11, 0))  # one more than a batch
    assert baseline.labels == ("cross", "line", "square")
    assert accuracy(baseline, *drawings(5, 1)) > 0.85
    assert baseline.scores([]).shape == (0, 3)


@pytest.mark.parametrize("name", ["food-cnn", "hog-svm"])
def test_one_example_each_of_two_labels_gives_repeatable_scores(make, name):
    baseline, (inks, labels) = make(name), drawings(1, 0, ["square", "cross"])
    baseline.fit(inks, labels)
    scores = baseline.scores(inks)
    baseline.fit(inks, labels)
    assert np.array_equal(scores, baseline.scores(inks))
    assert accuracy(baseline, inks, labels) == 1


def test_the_food_cnn_keeps_its_best_epoch(make):
    baseline, (inks, labels) = make("food-cnn"), drawings(5, 0)
    labels[-3:] = labels[-2:] + labels[-3:-2]  # wrong labels for validation, so early is best
    baseline.fit(inks, labels)
    losses = [epoch.validation_loss for epoch in baseline.history]
    scores = baseline.scores(inks[-3:])
    right = scores[range(3), [baseline.labels.index(label) for label in labels[-3:]]]
    assert len(losses) == 20
    assert min(losses) < losses[-1]
    assert np.mean(np.log(np.exp(scores).sum(axis=1)) - right) == pytest.approx(min(losses), 1e-3)


def test_misuse_is_explained(make):
    with pytest.raises(ModelError, match="not been fitted"):
        make("hog-svm").scores(drawings(1, 0)[0])
    with pytest.raises(InputError, match="two labels"):
        make("hog-svm").fit(*drawings(2, 0, ["line"]))
