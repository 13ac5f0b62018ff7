import random

import pytest

from relsage import read_scenes
from relsage.errors import InputError
from relsage.evaluation.checks.image_names import pair_images
from relsage.evaluation.checks.mismatches import check_belonging
from relsage.scene import SceneObject
from tests.evaluation.scenes import LABELS, scene, stacked, with_boxes, with_predicates

TRUTH = stacked(30)
MISTAKES = {
    "x and y swapped": lambda x0, y0, x1, y1: (y0, x0, y1, x1),
    "from 0 to 1": lambda *box: tuple(value / 5000 for value in box),
    "resized images": lambda *box: tuple(value * 0.4 for value in box),
    "corners taken for width": lambda x0, y0, x1, y1: (x0, y0, x0 + x1, y0 + y1),
}


def check(truth, predictions, given=False):
    check_belonging(truth, list(zip(truth, predictions, strict=True)), given=given)


def relabeled(scenes, change):
    return [
        each.replace(
            objects=[SceneObject(change(thing.label), thing.box) for thing in each.objects]
        )
        for each in scenes
    ]


@pytest.mark.parametrize("cause", MISTAKES)
def test_misread_boxes_are_refused_by_name(cause):
    with pytest.raises(InputError, match=cause):
        check(TRUTH, with_boxes(TRUTH, MISTAKES[cause]))


def test_a_real_detector_passes_until_its_boxes_are_misread(data):
    truth = read_scenes(data / "vrd/annotations_test.json")
    detections = pair_images(truth, read_scenes(data / "vrd/lu2016/detections.jsonl"))
    check(truth, detections)
    for cause, mistake in MISTAKES.items():
        with pytest.raises(InputError, match=cause):
            check(truth, with_boxes(detections, mistake))
    predictions = pair_images(truth, read_scenes(data / "vrd/lu2016/reldt_predictions.jsonl"))
    with pytest.raises(InputError, match="--task reldt"):
        check(truth, predictions, given=True)


def test_poor_boxes_pass_on_real_data(data):
    truth = read_scenes(data / "vrd/annotations_test.json")
    generator = random.Random(0)

    def anywhere(*_):
        x, y = generator.uniform(0, 700), generator.uniform(0, 500)
        return x, y, x + generator.uniform(5, 500), y + generator.uniform(5, 400)

    def shrunk(x0, y0, x1, y1):
        return (3 * x0 + x1) / 4, (3 * y0 + y1) / 4, (x0 + 3 * x1) / 4, (y0 + 3 * y1) / 4

    for poor in (anywhere, shrunk, lambda *_: (0, 0, 1024, 768), lambda *_: (0, 0, 50, 50)):
        check(truth, with_boxes(truth, poor))


def test_one_image_is_enough_to_see_swapped_axes():
    with pytest.raises(InputError, match="swapped"):
        check(TRUTH[:1], with_boxes(TRUTH[:1], MISTAKES["x and y swapped"]))


def test_foreign_words_are_refused():
    with pytest.raises(InputError, match="predicates are ids"):
        check(TRUTH, with_predicates(TRUTH, lambda word: str(len(word))))
    with pytest.raises(InputError, match="none of its labels"):
        check(TRUTH, relabeled(TRUTH, lambda word: word[::-1]))


def test_a_wrong_word_with_a_digit_is_no_id_where_the_truth_has_digits_too():
    check(with_predicates(TRUTH, lambda _: "p1"), with_predicates(TRUTH, lambda _: "p2"))


def test_labels_off_by_one_are_refused_only_where_the_objects_are_given():
    shifted = relabeled(TRUTH, lambda word: LABELS[LABELS.index(word) - 1])
    check(TRUTH, shifted)
    with pytest.raises(InputError, match="true objects"):
        check(TRUTH, shifted, given=True)


@pytest.mark.parametrize("given", [False, True])
def test_poor_predictions_pass(given):
    check(TRUTH, with_predicates(TRUTH, lambda _: "above"), given)
    check(TRUTH, with_predicates(TRUTH, lambda _: "feed"), given)
    check(TRUTH, [scene(each.image, []) for each in TRUTH], given)
    check(TRUTH, with_boxes(TRUTH, lambda x0, y0, x1, y1: (x0 + 5, y0 - 4, x1 + 5, y1)), given)


def paired(true_names, names):
    found = pair_images([scene(name, []) for name in true_names], [scene(n, []) for n in names])
    return [each and each.image for each in found]


def test_names_match_whatever_their_folder_suffix_case_or_zeros():
    names = ["C:\\photos\\B.JPG", "out/a.gif", "42"]
    assert paired(["a.jpg", "b.jpg", "00042.jpg", "c.jpg"], names) == [*names[1::-1], "42", None]


def test_folders_tell_namesakes_apart():
    assert paired(["x/1.jpg", "y/1.jpg"], ["all/y/1.jpg", "all/z/1.jpg", "all/x/1.jpg"]) == [
        "all/x/1.jpg",
        "all/y/1.jpg",
    ]
    assert paired(["x/1.jpg", "y/1.jpg"], ["all/y/1.jpg"]) == [None, "all/y/1.jpg"]
    with pytest.raises(InputError, match="could be"):
        paired(["x/1.jpg", "y/1.jpg"], ["1.jpg"])


def test_foreign_names_are_refused():
    with pytest.raises(InputError, match=r"image names.*'q\.jpg'.*'a\.jpg'"):
        paired(["a.jpg", "b.jpg"], ["q.jpg"])


def test_unnamed_scenes_pair_in_order():
    assert paired(["", ""], ["", ""]) == ["", ""]
    with pytest.raises(InputError, match="order"):
        paired(["", ""], [""])


def test_an_image_on_several_lines_is_one_scene():
    whole = TRUTH[0]
    lines = [whole.replace(relations=[relation]) for relation in whole.relations]
    assert pair_images([whole], lines) == [whole]
