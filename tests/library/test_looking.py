"""`--look`, with a stand-in for SigLIP that likes the color green."""

import numpy as np
import pytest

from relsage.library.looking import crop_of
from tests.tagging.support import paint, stable_scene


class GreenFinder:
    def embed_pictures(self, images):
        return np.array([(np.asarray(x) == (0, 255, 0)).all(axis=2).mean() for x in images])

    def logits(self, pictures, text):
        self.text = text
        return 100 * pictures


@pytest.fixture
def looker(monkeypatch):
    own = GreenFinder()
    monkeypatch.setattr("relsage.detection.siglip.siglip", lambda: own)
    return own


def test_crops_are_ranked_by_the_words_that_boxes_cannot_check(library, looker):
    query = "a green person"
    assert "green" in " ".join(library.search(query).notes)
    assert {hit.id for hit in library.search(query, look=True)[:3]} == {1, 3, 5}
    assert "green person" in looker.text


def test_a_missing_photo_is_named_and_the_others_are_looked_at(library, photos, looker):
    (photos / "002.png").unlink()
    results = library.search("person riding", look=True)
    assert "002.png" in " ".join(results.notes)
    assert len(results.leading()) == 3


def test_a_crop_holds_the_matching_objects_and_a_margin(library):
    hit = library.search("hat")[0]
    x0, y0, x1, y1 = hit.scene.objects[hit.objects[0]].box
    width, height = crop_of(paint(stable_scene(hit.id - 1)), hit).size
    assert x1 - x0 < width < 2 * (x1 - x0)
    assert y1 - y0 < height < 2 * (y1 - y0)
