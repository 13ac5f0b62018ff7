import pytest

from tests.tagging.support import BlockDetector, stable_model, write_photos


@pytest.fixture(scope="session")
def model():
    return stable_model()


@pytest.fixture(scope="session")
def model_file(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "stable.relsage"
    model.save(path)
    return path


@pytest.fixture
def photos(tmp_path):
    return write_photos(tmp_path / "my photos", range(6))


@pytest.fixture
def loads(monkeypatch):
    """Puts the block detector in the real one's place, and notes what each load asked for."""
    asked = []

    def load(settings, labels, *, masks, only, **_):
        asked.append({"name": settings.detector, "labels": [*labels], "masks": masks, "only": only})
        return BlockDetector(masks=masks)

    monkeypatch.setattr("relsage.tagging.tagger.load_detector", load)
    return asked
