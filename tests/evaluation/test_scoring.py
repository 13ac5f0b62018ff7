import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask
from sklearn.metrics import average_precision_score, precision_recall_curve

from relsage import read_scenes
from relsage.errors import InputError
from relsage.evaluation import metrics
from relsage.evaluation.protocol import Protocol, iou, triples_of
from relsage.evaluation.scoring import score
from relsage.scene import Relation
from tests.evaluation.scenes import scene, stacked, with_predicates

PERSON, HORSE = ("person", (0, 0, 10, 10)), ("horse", (20, 0, 30, 10))
TASKS = ("predt", "reldt", "phrdt")


def riding(*predicates):
    """A person and a horse, with these predicates ranked in order."""
    rows = [(0, predicate, 1, 1 / place) for place, predicate in enumerate(predicates, 1)]
    return scene("a", [PERSON, HORSE], rows)


def recall(truth, predicted, *protocol, **options):
    return score([truth], [predicted], Protocol(*protocol, **options), resamples=0)["recall@50"]


def repeated(predicted):
    """Every object twice, and every relation once for each choice of copies."""
    count = len(predicted.objects)
    relations = [
        Relation(each.subject + first, each.predicate, each.object + second, each.score)
        for each in predicted.relations
        for first in (0, count)
        for second in (0, count)
    ]
    return predicted.replace(objects=predicted.objects * 2, relations=relations)


@pytest.mark.parametrize(
    ("file", "task", "expected"),
    [
        (
            "predt",
            "predt",
            {
                "recall@50": 48.73,
                "zero_shot_recall@50": 12.92,
                "per_pair_recall@50": 47.28,
                "one_answer_recall@50": 48.49,
            },
        ),
        ("reldt", "reldt", {"recall@50": 14.11, "recall@100": 14.96}),
        ("reldt", "phrdt", {"recall@50": 16.46, "recall@100": 17.33}),
    ],
)
def test_the_released_predictions_of_lu_et_al(data, file, task, expected):
    truth = read_scenes(data / "vrd/annotations_test.json")
    seen = triples_of(read_scenes(data / "vrd/annotations_train.json"))
    by_name = {s.image: s for s in read_scenes(data / f"vrd/lu2016/{file}_predictions.jsonl")}
    predictions = [by_name[each.image] for each in truth]
    for scenes in (predictions, map(repeated, predictions)):
        result = score(truth, scenes, Protocol(task), seen=seen, resamples=0)
        assert {name: round(result[name], 2) for name in expected} == expected
        assert (result.images, result.rows, result.zero_shot_rows) == (1000, 7638, 1169)


corners = st.integers(0, 6)
boxes = st.builds(lambda x, y, w, h: (x, y, x + w + 2, y + h + 2), *[corners] * 4)
objects = st.lists(st.tuples(st.sampled_from("ab"), boxes), min_size=3, max_size=3, unique=True)
rows = st.tuples(st.integers(0, 2), st.sampled_from("pq"), st.integers(0, 2))
scenes = st.builds(scene, st.just("a"), objects, st.lists(rows, min_size=1, max_size=8))


@given(boxes, boxes)
def test_iou_is_that_of_coco(a, b):
    a_coco, b_coco = ([[x0, y0, x1 - x0, y1 - y0]] for x0, y0, x1, y1 in (a, b))
    assert iou(a, b) == pytest.approx(mask.iou(a_coco, b_coco, [0])[0, 0])


@given(scenes, scenes, st.sampled_from(TASKS), st.sampled_from([1, 2, None]))
def test_repeating_changes_no_figure(truth, predicted, task, k):
    protocol = Protocol(task, k, cutoffs=(2, 50))
    once, often = (
        score([truth], [s], protocol, resamples=0) for s in (predicted, repeated(predicted))
    )
    assert once == often


def test_a_pair_answers_once_a_row_unless_asked_once_a_pair():
    truth = riding("ride", "ride", "on")
    assert recall(truth, riding("ride")) == pytest.approx(200 / 3)
    assert recall(truth, riding("ride"), per_pair=True) == pytest.approx(100 / 3)
    assert recall(truth, riding("ride", "ride", "on"), "predt", 70) == pytest.approx(200 / 3)
    assert recall(truth, riding("ride", "ride"), "reldt") == pytest.approx(100 / 3)


def test_the_number_of_rows_cannot_be_used_to_give_more_answers():
    assert recall(riding("ride", "on"), riding("ride", "on")) == 50


def test_rare_unlike_answers_count_as_given_and_are_pointed_out():
    truth = [riding("ride", "on")] * 20
    result = score(truth, [riding("ride", "on"), *[riding("ride")] * 19])
    assert (result["recall@50"], result["one_answer_recall@50"]) == pytest.approx((52.5, 50))
    assert "1 repeated pairs" in result.notes[0]


@pytest.mark.parametrize("task", TASKS)
def test_k_holds_for_each_pair(task):
    assert [recall(riding("on"), riding("a", "b", "on"), task, k) for k in (1, 2, 3)] == [0, 0, 100]


def test_a_nudged_copy_of_a_given_object_is_no_new_pair():
    nudged = ("person", (0, 0, 10, 10.5))
    predicted = scene("a", [PERSON, HORSE, nudged], [(0, "on", 1, 0.9), (2, "ride", 1, 0.8)])
    assert recall(riding("ride"), predicted, "predt") == 0
    assert recall(riding("ride"), predicted, "reldt") == 100


def test_both_ends_must_overlap_by_half_but_a_phrase_only_as_a_whole():
    def with_person(box):
        return scene("a", [("Person", box), HORSE], [(0, "RIDE", 1)])

    assert recall(riding("ride"), with_person((0, 0, 10, 5)), "reldt") == 100
    assert recall(riding("ride"), with_person((0, 0, 10, 4.9)), "reldt") == 0
    assert recall(riding("ride"), with_person((0, 0, 10, 4.9)), "phrdt") == 100


def test_an_answer_claims_the_row_that_it_overlaps_most():
    tall, taller = ("person", (0, 0, 10, 16)), ("person", (0, 0, 10, 30))
    truth = scene("a", [tall, PERSON, HORSE], [(0, "on", 2), (1, "on", 2)])
    predicted = scene("a", [PERSON, taller, HORSE], [(0, "on", 2, 0.9), (1, "on", 2, 0.8)])
    assert recall(truth, predicted, "reldt") == 100


@pytest.mark.parametrize("task", TASKS)
def test_confident_junk_takes_its_places(task):
    junk = [("cup", (100 + n, 100, 200, 200)) for n in range(50)]
    rows = [(0, "ride", 1, 0.1), *((2 + n, "on", 1, 0.9) for n in range(50))]
    result = score([riding("ride")], [scene("a", [PERSON, HORSE, *junk], rows)], Protocol(task))
    assert (result["recall@50"], result["recall@100"]) == (0, 100)


def test_pooled_per_image_mean_and_zero_shot_recall_differ():
    cups = [("cup", (20 * n, 0, 20 * n + 9, 9)) for n in range(10)]
    crowded = scene("b", cups, [(n, "near", n + 1) for n in range(9)])
    truth = [riding("ride"), crowded, scene("empty", [])]
    predicted = [riding("ride"), crowded.replace(relations=crowded.relations[:3]), truth[2]]
    result = score(truth, predicted, seen={("person", "ride", "horse")})
    assert (result.images, result.rows, result.zero_shot_rows) == (3, 10, 9)
    assert result["recall@50"] == pytest.approx(40)
    assert result["per_image_recall@50"] == pytest.approx(200 / 3)
    assert result["mean_recall@50"] == pytest.approx(200 / 3)
    assert result["zero_shot_recall@50"] == pytest.approx(100 / 3)


def test_top1_and_calibration_by_row_and_by_pair():
    result = score([riding("ride", "on")], [scene("a", [PERSON, HORSE], [(0, "on", 1, 0.6)])])
    assert result["top1_accuracy"] == 100
    assert (result.ece, result.per_pair_ece) == pytest.approx((0.1, 0.4))
    assert score([riding("on")], [scene("a", [PERSON, HORSE], [(0, "on", 1, 17.0)])]).ece is None


def test_calibration_error_tells_honest_scores_from_overconfident_ones():
    generator = np.random.default_rng(0)
    scores = generator.random(20_000)
    honest, bold = (generator.random(20_000) < chance for chance in (scores, scores / 2))
    assert metrics.calibration_error(metrics.reliability(scores, honest)) < 0.015
    error = metrics.calibration_error(metrics.reliability(scores, bold))
    assert error == pytest.approx(0.25, abs=0.01)


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans()), min_size=1))
def test_ap_and_threshold_are_those_of_scikit_learn(answers):
    scores, right = map(np.array, zip(*answers, (3, True), strict=True))
    ranking = metrics.rank_quality(scores.astype(float), right, right.sum())
    precision, found, thresholds = precision_recall_curve(right, scores)
    f1 = 2 * precision * found / np.maximum(precision + found, 1e-12)
    assert ranking.average_precision == pytest.approx(average_precision_score(right, scores))
    assert ranking.f1 == pytest.approx(f1.max())
    assert f1[list(thresholds).index(ranking.threshold)] == pytest.approx(f1.max())


def test_intervals_resample_images_and_not_rows():
    truth = stacked(200)
    half = [*truth[:100], *with_predicates(truth[100:], lambda _: "wrong")]
    result = score(truth, half)
    margin = 196 * (0.25 / 200) ** 0.5
    assert result.intervals["recall@50"] == pytest.approx((50 - margin, 50 + margin), abs=1)
    assert result.lead_over(result) == (0, 0)


def test_a_truth_without_relations_is_refused():
    with pytest.raises(InputError, match="no relations"):
        score([riding()], [riding("on")])
