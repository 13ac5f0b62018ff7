import itertools

import numpy as np
import pytest
from PIL import Image

from relsage import Tagger
from relsage.errors import InputError
from tests.tagging.support import BlockDetector, paint, stable_scene


def wordings(scene):
    labels = [thing.label for thing in scene.objects]
    return [
        f"{labels[one.subject]} {one.predicate} {labels[one.object]}" for one in scene.relations
    ]


def test_a_path_an_image_and_an_array_give_one_scene(model, photos):
    tagger = Tagger(model, detector=BlockDetector())
    scene = tagger.tag(photos / "000.png")
    assert (scene.image, scene.width, scene.height) == (str(photos / "000.png"), 240, 180)
    assert set(wordings(scene)[:2]) == {"person ride horse", "person wear hat"}
    image = paint(stable_scene(0))
    assert tagger.tag(image) == tagger.tag(np.asarray(image)) == scene.replace(image="")


def test_batches_give_what_single_photos_do_in_order(model, photos):
    tagger = Tagger(model, detector=BlockDetector(), k=2)
    assert list(tagger.tag_many(photos)) == [tagger.tag(path) for path in sorted(photos.iterdir())]


def test_no_object_or_one_gives_no_relations(model):
    tagger = Tagger(model, detector=BlockDetector())
    scenes = list(tagger.tag_many(Image.new("RGB", (9, 9), color) for color in ("white", "red")))
    assert [(len(scene.objects), scene.relations) for scene in scenes] == [(0, []), (1, [])]


def test_an_unreadable_photo_raises_unless_it_is_to_be_skipped(model, photos):
    for name in ("000.png", "003.png"):
        (photos / name).write_text("no picture")
    tagger = Tagger(model, detector=BlockDetector())
    with pytest.raises(InputError, match=r"000\.png"):
        list(tagger.tag_many(photos))
    errors = []
    assert len(list(tagger.tag_many(photos, skip=errors.append))) == 4
    assert [str(error).partition(":")[0][-7:] for error in errors] == ["000.png", "003.png"]


def test_only_a_bounded_number_of_photos_is_read_ahead(model):
    taken = itertools.count()
    endless = (paint(stable_scene(number)) for number in taken)
    list(itertools.islice(Tagger(model, detector=BlockDetector()).tag_many(endless), 5))
    assert next(taken) < 40


def test_a_detector_s_failure_reaches_the_caller(model, photos):
    class Failing(BlockDetector):
        def detect(self, batch):
            raise MemoryError

    with pytest.raises(MemoryError):
        list(Tagger(model, detector=Failing()).tag_many(photos, skip=print))


def test_the_detector_is_asked_for_what_is_sought(model, photos, loads):
    Tagger(model, find="forklifts * horses").tag(photos / "000.png")
    Tagger(model, labels=["Pony", "person"]).tag(photos / "000.png")
    assert sorted(loads[0]["labels"]) == ["forklift", "hat", "horse", "person"]
    assert (loads[0]["only"], loads[0]["masks"]) == (False, False)
    assert (loads[1]["labels"], loads[1]["only"]) == (["pony", "person"], True)
