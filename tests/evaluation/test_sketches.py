import pytest

from relsage.errors import InputError
from relsage.evaluation.sketches.scoring import Answer, Confusion, score
from relsage.evaluation.sketches.splits import divide
from relsage.ink import Drawing
from relsage.sketch import LabelScore, Prediction
from tests.sketch.drawings import drawings


def sources(examples):
    return [each.source for each in examples]


def test_the_last_fifth_is_tested_and_the_first_few_trained_on():
    (split,) = divide(drawings(10, labels=["face"]), train=2)
    assert sources(split.train) == ["face-0", "face-1"]
    assert sources(split.test) == ["face-8", "face-9"]


def test_folds_test_each_drawing_once():
    examples = drawings(7)
    splits = divide(examples, folds=3)
    assert sorted(s for split in splits for s in sources(split.test)) == sorted(sources(examples))
    for split in splits:
        assert sorted(sources(split.train + split.test)) == sorted(sources(examples))


@pytest.mark.parametrize("sizes", [{"train": 5}, {"test": 5}, {"test": 9}])
def test_training_never_reaches_into_the_test_drawings(sizes):
    with pytest.raises(InputError, match="'house' has too few drawings"):
        divide(drawings(5), **sizes)


def test_scores_of_a_worked_example():
    def answer(truth, ranked, familiarity, recognized=None):
        labels = tuple(LabelScore(label, 0.5) for label in ranked)
        prediction = Prediction(labels, familiarity < 1, familiarity)
        return Answer(Drawing(None, truth, "", recognized), prediction, truth != "z")

    found = score(
        [
            answer("a", "ba", 1.3, False),
            answer("a", "bcdefa", 1.2, True),
            answer("b", "ba", 1.1, True),
            answer("b", "ca", 0.8),
            answer("z", "ab", 0.9),
        ]
    )
    assert (found.drawings, found.top1, found.top5, found.unknown) == (4, 25, 50, 25)
    assert (found.recognized.top1, found.unrecognized.top1, found.ece) == (50, 0, 0.25)
    assert (found.confusion_labels, found.confusion) == (["b", "a", "c"], [[1, 0, 1], [2, 0, 0]])
    assert found.most_confused == [Confusion("a", "b", 2), Confusion("b", "c", 1)]
    assert (found.other_labels.unknown, found.other_labels.auroc) == (100, 75)
