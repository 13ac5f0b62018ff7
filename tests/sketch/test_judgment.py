"""Mirror images, the unknown flag and named parts."""

from pathlib import Path

import numpy as np
import pytest
import shapely

from relsage.ink import Ink
from relsage.sketch import SketchModel, SketchSettings
from relsage.sketch.encoding import Encoder, readings_of
from tests.sketch.drawings import SYMBOLS, box, circle, drawings

RELEASED = Path(__file__).parents[1] / "released" / "format-1" / "sketch-default.relsage"
FISH = [[(0, 3), (2, 1), (5, 1), (10, 5), (10, 1), (5, 5), (2, 5), (0, 3)]]
FLAG = [[(0, 12), (0, 0)], [(0, 0), (7, 2.5), (0, 5)]]


def ink(strokes):
    return Ink.from_strokes(strokes, layout="points")


def flipped(strokes):
    return [np.array(stroke) * (-1, 1) for stroke in strokes]


def arrow(head):
    return [[(0, 5), (10, 5)], [(10 - head, 5 - head), (10, 5), (10 - head, 5 + head)]]


def test_mirror_images_are_told_apart_even_in_each_others_style():
    model = SketchModel()
    model.learn([(ink(arrow(3.5)), "right"), (ink(flipped(arrow(2))), "left")])
    model.learn(drawings(1, labels=("house", "face", "ladder", "cross")))
    assert not any(part.reading.mirrored for part in model.explain(ink(arrow(2))).parts)
    assert model.predict(ink(arrow(2))).label == "right"
    assert model.predict(ink(flipped(arrow(3.5)))).label == "left"


def test_a_label_without_a_twin_is_also_its_mirror_image():
    model = SketchModel()
    model.learn(drawings(2))
    model.drop("left")
    found = model.predict(ink(SYMBOLS["left"]))
    assert (found.label, found.unknown) == ("right", False)


@pytest.mark.parametrize("others", range(1, 5))
@pytest.mark.parametrize("strokes", [arrow(3), FISH, FLAG], ids=["arrow", "fish", "flag"])
def test_a_small_model_knows_a_mirror_image_unless_told_not_to(strokes, others):
    examples = [(ink(strokes), "it"), *drawings(1, labels=tuple(SYMBOLS)[:others])]
    model, plain = SketchModel(), SketchModel(SketchSettings(mirror=0))
    model.learn(examples)
    plain.learn(examples)
    found = model.predict(ink(flipped(strokes)))
    assert (found.label, found.unknown) == ("it", False)
    assert found.familiarity > 2 * plain.predict(ink(flipped(strokes))).familiarity


def test_a_rival_that_only_resembles_the_mirror_image_does_not_make_it_unknown(monkeypatch):
    monkeypatch.setattr("relsage.sketch.mirrors.NEARER", 2)  # any rival passes for a twin
    model = SketchModel()
    model.learn([(ink(FISH), "fish"), (ink(SYMBOLS["house"]), "house")])
    assert not model.predict(ink(flipped(FISH))).unknown


def test_a_mirrored_match_is_worded_for_the_drawing_as_it_is():
    model = SketchModel()
    model.learn(ink([[(0, 0), (10, 10)]]), "line")
    parts = [part for part in model.explain(ink([[(0, 10), (10, 0)]])).parts if part.kind == "spot"]
    shared = " ".join(fact for part in parts if part.reading.mirrored for fact in part.shared)
    assert "rising" in shared
    assert "much falling" not in shared


@pytest.mark.parametrize("number", range(len(SketchSettings().levels)))
def test_a_mirrored_reading_is_the_case_of_the_mirror_image(number):
    settings, strokes = SketchSettings(), drawings(1, labels=("house",))[0].ink.strokes
    strokes = [*strokes, [(8, 3), (9, 0), (11, 1)]]
    readings = readings_of(settings.levels[number], settings)
    own, image = (
        Encoder(ink(s), settings).cases(number, readings) for s in (strokes, flipped(strokes))
    )
    differing = np.bitwise_count(own[:, None, 1] ^ image[:, 0]).sum(axis=2).min(axis=1)
    assert differing.mean() < 2


def test_strangers_are_unknown_and_their_scores_say_so():
    model, labels = SketchModel(), ("check", "box", "ring", "cross", "house")
    model.learn(drawings(3, labels=labels))
    for found in model.predict_many(each.ink for each in drawings(4, seed=1, labels=labels)):
        assert not found.unknown
        assert found.labels[0].score > 0.9
    scribble = np.random.default_rng(0).random((1, 9, 2))
    for strokes in ([[(0, 9), (10, 0)]], [box(0, 0, 4, 4), box(6, 0, 10, 4)], scribble):
        found = model.predict(ink(strokes))
        assert found.unknown
        assert found.none > 0.5 > found.labels[0].score


def test_looser_examples_allow_more():
    tight, loose = SketchModel(), SketchModel()
    tight.learn(drawings(3, labels=("box",)))
    loose.learn([ink([box(0, 0, 10, height)]) for height in (10, 25, 40)], "box")
    wide = ink([box(0, 0, 10, 7)])
    assert loose.predict(wide).familiarity > tight.predict(wide).familiarity


def test_a_house_is_explained_by_its_roof_walls_and_door():
    model = SketchModel()
    model.learn(drawings(3, labels=("house", "box", "face")))
    house = ink([np.array(stroke) * 10 + 500 for stroke in SYMBOLS["house"]])
    parts = model.explain(house).telling_parts()
    roof, walls, door = sorted(parts, key=lambda part: np.min(part.outline, axis=0)[1])
    expected = [(510, 500, 590, 540), (510, 540, 590, 600), (540, 570, 560, 600)]
    for part, bounds, name in zip(
        (roof, walls, door), expected, ("tri", "rect", "rect"), strict=True
    ):
        assert shapely.linestrings(part.outline).bounds == pytest.approx(bounds, abs=6)
        assert f"{name}angle" in part.name
        assert part.name == part.learned.name
        assert part.learned.source.startswith("house-")
        assert len(part.learned.strokes) == len(SYMBOLS["house"])


def test_a_pens_overshoot_is_no_telling_part_but_a_dot_is():
    flag = [[(0, 12), (0, 0)], [(-1.1, -0.4), (7, 2.5), (0, 5)], [(6, 10)]]
    model = SketchModel()
    model.learn(ink(flag), "flag")
    why = model.explain(ink(flag))
    assert len(why.named_parts) == 5  # the whole, the cloth, the pole, the dot and the overshoot
    names = sorted(part.name.split()[-1] for part in why.telling_parts())
    assert names == ["dot", "line", "triangle"]


def test_strokes_and_cycles_have_plain_names():
    model = SketchModel()
    model.learn(drawings(1))
    strokes = [
        circle(0, 0, 2),
        [(4, 0), (9, 0)],
        [(0, 4), (2, 8), (4, 4)],
        [(8, 7)],
        circle(7, 3, 2, 0.4),
    ]
    names = {part.name for part in model.explain(ink(strokes)).named_parts}
    assert names == {"whole drawing", "circle", "horizontal line", "angle", "dot", "curve"}


def test_only_the_first_labels_are_rivals_however_they_are_learned():
    settings, examples = SketchSettings(rivals=2), drawings(2)
    whole, steps, two = SketchModel(settings), SketchModel(settings), SketchModel(settings)
    whole.learn(examples)
    two.learn(examples[:4])
    for example in examples:
        steps.learn(example)
    assert steps.predict(examples[0].ink) == whole.predict(examples[0].ink)
    assert two.inspect("house") == whole.inspect("house")


def test_a_released_model_is_explained_and_goes_on_learning(tmp_path):
    model, house = SketchModel.load(RELEASED), ink(SYMBOLS["house"])
    assert "triangle" in str(model.explain(house))
    model.learn(drawings(2, labels=("face",)))
    model.save(tmp_path / "m")
    assert SketchModel.load(tmp_path / "m").predict(house) == model.predict(house)
    assert model.predict(house).none == 0
