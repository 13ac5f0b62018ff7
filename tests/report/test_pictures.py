from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageColor

from relsage.formats import read_scenes
from relsage.relations import Request
from relsage.report.pictures import ARROWS, FONT_SIZE, draw_scene
from relsage.report.pictures.diagram import diagram_of
from relsage.report.pictures.gallery import Gallery
from relsage.scene import Mask, Relation, Scene, SceneObject
from relsage.scene.shortlist import shortlist
from tests.tagging.support import paint, stable_scene


@st.composite
def crowds(draw):
    side = st.integers(-50, 700)
    corners = draw(st.lists(st.tuples(side, side, side, side), min_size=1, max_size=10))
    words = st.sampled_from(["a", "person", "in the front of", "$x^$ <b>", "ü\n" * 40])
    objects = [
        SceneObject(draw(words), (min(a, b), min(c, d), max(a, b), max(c, d)))
        for a, b, c, d in corners
    ]
    end = st.integers(0, len(objects) - 1)
    relations = draw(st.lists(st.builds(Relation, end, words, end, st.none()), max_size=12))
    width, height = draw(st.sampled_from([(None, None), (640, 480), (4000, 10), (1, 1)]))
    return Scene(width=width, height=height, objects=objects, relations=relations)


def assert_legible(diagram):
    labels = [thing.label for thing in diagram.things.values() if thing.label]
    labels += [link.label for link in diagram.links.values()]
    for a, b in combinations(labels, 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]
    assert all(diagram.things[end].label for pair in diagram.links for end in pair)
    return labels


@given(crowds())
@settings(max_examples=30)
def test_no_two_labels_overlap(scene):
    assert_legible(diagram_of(scene, scene.relations, None, FONT_SIZE))
    assert max(draw_scene(scene).size) == 1000


def test_nearly_every_arrow_of_real_scenes_finds_room_on_the_canvas(data):
    wanted = drawn = 0
    for scene in read_scenes(data / "vrd/annotations_test.json")[:100]:
        relations = shortlist(scene, ARROWS)
        diagram = diagram_of(scene, relations, None, FONT_SIZE)
        for x0, y0, x1, y1 in assert_legible(diagram):
            assert 0 <= x0 < x1 <= diagram.canvas[0]
            assert 0 <= y0 < y1 <= diagram.canvas[1]
        wanted += len({(one.subject, one.object) for one in relations})
        drawn += len(diagram.links)
    assert drawn >= 0.98 * wanted


def test_an_arrow_points_from_the_subject_to_the_object():
    objects = [SceneObject("left", (0, 40, 20, 60)), SceneObject("right", (80, 40, 100, 60))]
    scene = Scene(width=100, height=100, objects=objects, relations=[Relation(1, "see", 0)])
    outline = diagram_of(scene, scene.relations, None, FONT_SIZE).links[1, 0].outline
    tail, _, _, tip, *_ = outline[::2]
    assert tip < 400 < 600 < tail


def test_boxes_and_masks_are_drawn_where_they_are():
    pixels = np.zeros((100, 200), bool)
    pixels[30:80, 20:60] = True
    scene = Scene(objects=[SceneObject("cat", (20, 30, 100, 80), mask=Mask.from_array(pixels))])
    picture = draw_scene(scene, Image.new("RGB", (200, 100), "black"))
    color = ImageColor.getrgb(diagram_of(scene, [], (200, 100), FONT_SIZE).things[0].color)
    assert picture.size == (1000, 500)
    assert picture.getpixel((498, 300)) == color
    assert picture.getpixel((200, 300)) == pytest.approx([0.3 * part for part in color], abs=2)
    assert picture.getpixel((400, 300)) == (0, 0, 0)


def test_the_photo_given_is_left_as_it_was():
    photo = paint(stable_scene(0))
    draw_scene(stable_scene(0), photo)
    assert photo == paint(stable_scene(0))


def test_an_empty_scene_is_a_plain_picture():
    assert len(draw_scene(Scene()).getcolors()) == 1


def test_each_scene_gets_its_own_picture_inside_the_folder(tmp_path):
    names = ["a/1.jpg", "b/1.jpg", "1.png", "1-2.jpg", "../up.jpg", "", "", "é" * 300]
    scenes = [Scene(image=name) for name in names]
    gallery = Gallery(tmp_path / "out", lambda _: None, Request(), force=False)
    for scene in scenes:
        gallery.add(scene)
    assert [path.parent.name for path in tmp_path.rglob("*.jpg")] == ["out"] * len(names)
