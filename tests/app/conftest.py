import shutil
import threading
import time
from types import SimpleNamespace

import httpx
import pytest
import uvicorn

from relsage import Library
from relsage.app import server
from relsage.app.service import Service
from tests.tagging.support import BlockDetector, stable_model, write_photos


@pytest.fixture(scope="session")
def indexed(tmp_path_factory):
    """A folder with 30 photos and their library. The odd ids show a rider."""
    folder = tmp_path_factory.mktemp("indexed")
    with Library(folder / "photos.db") as library:
        photos = write_photos(folder / "photos", range(30))
        library.index(photos, model=stable_model(), detector=BlockDetector())
    return folder


@pytest.fixture
def folder(indexed, tmp_path, monkeypatch):
    monkeypatch.setattr("relsage.tagging.tagger.load_detector", lambda *_, **__: BlockDetector())
    monkeypatch.chdir(shutil.copytree(indexed, tmp_path / "own"))
    return tmp_path / "own"


@pytest.fixture
def serve(folder):
    """Starts the real server on a copy of the library."""
    running = []

    def start(token=None):
        service, listening = Service(Library("photos.db")), server.listen("127.0.0.1", 0, token)
        web = uvicorn.Server(uvicorn.Config(server.make_app(service, token), log_level="warning"))
        thread = threading.Thread(target=web.run, args=[[listening]])
        url = f"http://127.0.0.1:{listening.getsockname()[1]}/"
        client = httpx.Client(base_url=f"{url}api/", timeout=60, trust_env=False)
        running.append((service, web, thread, client))
        service.background.start(None)
        thread.start()

        def settle():
            while service.library.database.rows("SELECT 1 FROM updates"):
                time.sleep(0.02)

        return SimpleNamespace(url=url, api=client, library=service.library, settle=settle)

    yield start
    for service, web, thread, client in running:
        client.close()
        web.should_exit = True
        thread.join()
        service.background.stop()


@pytest.fixture
def app(serve):
    return serve()
