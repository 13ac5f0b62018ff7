import pytest

from relsage.relations import RelationModel
from tests.relations.world import world


@pytest.fixture(scope="session")
def learned_file(tmp_path_factory):
    model = RelationModel()
    model.learn(world(120))
    path = tmp_path_factory.mktemp("learned") / "world.relsage"
    model.save(path)
    return path


@pytest.fixture
def model(learned_file):
    return RelationModel.load(learned_file)
