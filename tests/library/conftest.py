import pytest

from relsage import Library
from tests.tagging.support import BlockDetector, stable_model, write_photos


@pytest.fixture(scope="session")
def model():
    return stable_model()


@pytest.fixture
def detector(monkeypatch):
    own = BlockDetector()
    monkeypatch.setattr("relsage.tagging.tagger.load_detector", lambda *_, **__: own)
    return own


@pytest.fixture
def photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_photos(tmp_path / "photos", range(6))


@pytest.fixture
def library(photos, model, detector):
    """Of six photos; the even ones show a rider."""
    with Library("photos.lib") as opened:
        opened.index(photos, model=model)
        yield opened
