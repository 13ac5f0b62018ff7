"""Tagging on Ray Data. Each worker runs `Tagger.tag_batches`, as a single process does."""

import logging
import math
import os
import pickle
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any
from unittest import mock

import numpy as np

from relsage.errors import InputError, RelsageError
from relsage.formats.scenes.jsonl import decode_scene, encode_scene
from relsage.scene import Scene
from relsage.storage import remote
from relsage.tagging.photos import Photo, name_of
from relsage.tagging.tagger import Tagger

LOCAL = "local"
# Read when Ray is imported: despite its name, it keeps Ray on loopback on any system.
_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
# Private to Ray, so pyproject.toml bounds its version.
PRINT_HOOK = "ray._private.worker.print_to_stdstream"
DASHBOARD_HOOK = "ray._private.services.start_api_server"
# Photos handed to a worker at once: about a minute of a core's time, or seconds of a GPU's.
CPU_BLOCK, GPU_BLOCK = 32, 512
BLOCKS_A_WORKER = 4

# In the one column that comes back, a record's first byte says what it is.
_SCENE, _UNREADABLE, _FATAL = b"S", b"U", b"F"


def tag_on_ray(
    tagger: Tagger, photos: Iterable[Photo], *, address: str = "auto"
) -> Iterator[list[Scene | InputError]]:
    """As `tagger.tag_batches`, with a worker for each GPU of a cluster, or else for each core.

    `address` is as for `ray.init`; "local" starts a cluster that only this machine can reach.
    A connection that the caller has already made is used as it is.
    """
    places = [photo.place for photo in photos]
    if not places:
        return
    names = map(name_of, places)
    with (
        mock.patch.dict(os.environ, _LOOPBACK if address == LOCAL else {}),
        _connected(address) as ray,
    ):
        try:
            for block in _dataset(ray, tagger, places).iter_batches(batch_size=None):
                yield [_outcome(record, next(names)) for record in block["record"]]
        except ray.exceptions.RayError as error:
            raise RelsageError(f"the Ray job failed: {' '.join(str(error).split())}") from error


def _dataset(ray: Any, tagger: Tagger, places: list[str]) -> Any:
    resources = ray.cluster_resources()
    gpus = int(resources.get("GPU", 0))
    workers = min(gpus or max(int(resources.get("CPU", 0)), 1), len(places))
    blocks = max(
        math.ceil(len(places) / (GPU_BLOCK if gpus else CPU_BLOCK)),
        min(workers * BLOCKS_A_WORKER, len(places)),
    )
    # Workers have their own current folder.
    rows = [
        {"place": os.fsencode(place if remote.is_uri(place) else os.path.abspath(place))}  # noqa: PTH100
        for place in places
    ]
    dataset = ray.data.from_items(rows, override_num_blocks=blocks)
    dataset.context.execution_options.preserve_order = True
    return dataset.map_batches(
        _Worker,
        # As bytes, since arrays that Ray itself carries arrive read-only.
        fn_constructor_args=(pickle.dumps(tagger),),
        batch_size=None,
        compute=ray.data.ActorPoolStrategy(min_size=1, initial_size=workers, max_size=workers),
        num_cpus=max(int(resources.get("CPU", 0)) // gpus, 1) if gpus else 1,
        num_gpus=1 if gpus else 0,
    )


class _Worker:
    def __init__(self, tagger: bytes) -> None:
        self.tagger: Tagger = pickle.loads(tagger)

    def __call__(self, block: dict[str, Any]) -> dict[str, Any]:
        places = [os.fsdecode(place) for place in block["place"]]
        try:
            records = [
                _SCENE + encode_scene(one) if isinstance(one, Scene) else _told(_UNREADABLE, one)
                for one in chain.from_iterable(self.tagger.tag_batches(places))
            ]
        except Exception as error:  # Ray would bury the cause in pages of its own advice
            cause = error if isinstance(error, RelsageError) else f"a worker failed: {error!r}"
            records = [_told(_FATAL, cause)]
        return {"record": np.array(records, dtype=object)}


def _told(kind: bytes, error: object) -> bytes:
    return kind + str(error).encode(errors="backslashreplace")


def _outcome(record: bytes, name: str) -> Scene | InputError:
    kind, content = record[:1], record[1:]
    if kind == _FATAL:
        raise RelsageError(content.decode())
    if kind == _UNREADABLE:
        return InputError(content.decode())
    return decode_scene(content).replace(image=name)


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    try:
        import ray
        import ray.data
    except ImportError as error:
        raise RelsageError("--ray needs relsage's `ray` extra, which is not installed") from error
    if ray.is_initialized():
        yield ray
        return
    try:
        with without_usage_reports():
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise RelsageError(f"cannot reach a Ray cluster at {address}: {cause}") from error
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    # Ray prints its notices on stdout, where they would break JSON lines.
    with mock.patch(PRINT_HOOK, _log_notice):
        try:
            yield ray
        finally:
            ray.shutdown()


def _log_notice(notice: dict[str, Any], **_: Any) -> None:
    for line in notice["lines"]:
        logging.getLogger("relsage").warning(f"Ray: {line.partition('. ')[0]}")


@contextmanager
def without_usage_reports() -> Iterator[None]:
    """A cluster started in this block has no dashboard process.

    Even with the dashboard and usage statistics turned off, Ray starts that process, and it
    queries the clouds' metadata addresses. No public setting prevents this.
    """
    with (
        mock.patch.dict(os.environ, RAY_USAGE_STATS_ENABLED="0"),
        mock.patch(DASHBOARD_HOOK, return_value=("", None)),
    ):
        yield
