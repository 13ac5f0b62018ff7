import os
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.browsing"]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=50,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real data; tests that ask for it are skipped without one."""
    folder = os.environ.get("RELSAGE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("RELSAGE_DATA names no folder")
    return Path(folder).resolve()


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(scope="session")
def general():
    """Shared, so not to be taught."""
    from relsage import RelationModel

    return RelationModel.pretrained()


@pytest.fixture
def cli(capfd, monkeypatch):
    """Run the command line in this process. Any traceback fails the test."""
    from relsage.cli import main

    def run(*arguments):
        capfd.readouterr()
        monkeypatch.setattr(sys, "argv", ["relsage", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Outcome(stop.value.code or 0, *capfd.readouterr())

    return run
