"""Ray, on a cluster of two nodes that listens and connects on loopback only."""

import logging
import os
import secrets
import signal
from importlib.util import find_spec
from itertools import chain
from pathlib import Path

import pytest

from relsage import Library, Tagger
from relsage.formats import read_scenes
from relsage.tagging.jobs.ray_cluster import tag_on_ray, without_usage_reports
from relsage.tagging.photos import gather_photos
from tests.tagging.support import BlockDetector, write_photos

pytestmark = pytest.mark.skipif(not find_spec("ray"), reason="needs the ray extra")


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # loopback, on any system
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())
        patch.setenv("PYTHONPATH", str(Path(__file__).parents[2]), prepend=os.pathsep)
        from ray.cluster_utils import Cluster

        cluster = Cluster()
        try:
            with without_usage_reports():
                for _ in range(2):
                    cluster.add_node(node_ip_address="127.0.0.1", include_dashboard=False)
            assert cluster.address.startswith("127.0.0.1:")
            yield cluster.address
        finally:
            cluster.shutdown()


def test_records_equal_one_process_s_though_a_worker_is_killed(
    address, model, tmp_path, monkeypatch, capfd, caplog
):
    import ray

    monkeypatch.setattr(logging.getLogger("relsage"), "handlers", [caplog.handler])
    monkeypatch.chdir(tmp_path)
    (write_photos(Path("photos"), range(80)) / "007.png").write_text("no picture")
    photos = gather_photos(["photos"])
    Path("workers").mkdir()
    tagger = Tagger(model, detector=BlockDetector(delay=0.08, trace=tmp_path / "workers"))

    batches = tag_on_ray(tagger, photos, address=address)
    first = next(batches)
    assert len(ray.nodes()) == 2
    workers = {path.name for path in Path("workers").iterdir()}
    os.kill(int(min(workers)), signal.SIGKILL)
    outcomes = [*first, *chain.from_iterable(batches)]

    expected = [*chain.from_iterable(Tagger(model, detector=BlockDetector()).tag_batches(photos))]
    assert "007.png: damaged" in str(outcomes.pop(7))
    assert outcomes == expected[:7] + expected[8:]
    assert capfd.readouterr().out == ""
    assert "worker died" in caplog.text


def test_a_library_is_indexed_on_it(address, model, tmp_path):
    photos, found = write_photos(tmp_path / "photos", range(8)), []
    for ray in address, None:
        with Library(tmp_path / f"{bool(ray)}.lib") as library:
            library.index(photos, model=model, detector=BlockDetector(), ray=ray)
            found.append(list(library.scenes()))
    assert found[0] == found[1]
    assert len(found[0]) == 8


def test_the_command_with_the_real_detector(address, data, cli, tmp_path):
    photos = sorted((data / "vrd/images").iterdir())[:4]
    assert cli("tag", *photos, "--out", tmp_path / "one.jsonl").status == 0
    assert cli("tag", *photos, "--out", tmp_path / "two.jsonl", "--ray", address).status == 0
    one, two = (read_scenes(tmp_path / name) for name in ("one.jsonl", "two.jsonl"))
    for ours, theirs in zip(one, two, strict=True):
        assert ours.image == theirs.image
        assert [one.label for one in ours.objects] == [one.label for one in theirs.objects]
        scores = [
            {(r.subject, r.predicate, r.object): r.score for r in s.relations}
            for s in (ours, theirs)
        ]
        assert scores[0] == pytest.approx(scores[1], abs=1e-3)


def test_photos_and_results_behind_uris(cli, loads, model_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = write_photos(tmp_path / "photos", range(3))
    (folder / "notes.txt").touch()
    (folder / "001.png").write_text("no picture")
    out = tmp_path / "results" / "out.jsonl"
    arguments = ["tag", f"file://{folder}", "--model", model_file, "--out", f"file://{out}"]
    status, _, err = cli(*arguments)
    assert status == 3
    assert f"file://{folder}/001.png: damaged" in err
    assert [scene.image for scene in read_scenes(out)] == [
        f"file://{folder}/00{n}.png" for n in "02"
    ]
    assert "already exists" in cli(*arguments).err
    write_photos(folder, [1])
    assert "2 already done" in cli(*arguments, "--force").err
    assert len(read_scenes(out)) == 3
