"""Models from the Hugging Face hub or from a folder: quietly, and offline once cached.

transformers is slow to import, so only those functions that use it do so.
"""

import logging
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import huggingface_hub

from relsage.detection.hardware import first_line
from relsage.detection.settings import OWL_VIT, SAM, SIGLIP
from relsage.errors import InputError, ModelError

# The revisions that were calibrated and measured. `name@revision` asks for another.
REVISIONS = {
    OWL_VIT: "cbc355fb364588351c5d51c7f74465e8e7ec6f72",
    SAM: "de431c4043854a71d8101e17995dfe596bf101a5",
    SIGLIP: "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    "facebook/detr-resnet-50": "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    "timm/resnet18.a1_in1k": "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    "timm/vgg16.tv_in1k": "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
}
_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*(@.+)?")

Part = TypeVar("Part")


def load_part(
    kind: Any, name: str, is_whole: Callable[[Any], bool] = lambda _: True, **options: Any
) -> Any:
    """`kind.from_pretrained`, asking the hub only for what the cache lacks."""
    is_folder = Path(name).is_dir()
    if not is_folder and not _HUB_NAME.fullmatch(name):
        raise InputError(f"{name}: no such folder")
    source, _, revision = (name, "", "") if is_folder else name.partition("@")
    options |= {"revision": revision or REVISIONS.get(source, "main"), "trust_remote_code": False}

    def load(*, download: bool) -> Any:
        with _quiet(progress=download):
            part = kind.from_pretrained(source, local_files_only=not download, **options)
        if not is_whole(part):
            raise ValueError("some of its files are missing")
        return part

    return _cached_or_fetched(name, load)


def hub_file(name: str, file: str) -> str:
    """The path of one of a pinned model's files."""

    def load(*, download: bool) -> str:
        options: Any = {"revision": REVISIONS[name], "local_files_only": not download}
        with _quiet(progress=True) if download else nullcontext():
            return str(huggingface_hub.hf_hub_download(name, file, **options))

    return _cached_or_fetched(name, load)


def _cached_or_fetched(name: str, load: Callable[..., Part]) -> Part:
    is_folder = Path(name).is_dir()
    with suppress(Exception):
        return load(download=False)
    try:
        if not is_folder and not huggingface_hub.is_offline_mode():
            _announce_download(name)
        return load(download=True)
    except Exception as error:  # from the network, the cache or the files, of every kind
        meant_as_folder = not is_folder and "/" in name and Path(name).parent.is_dir()
        failure = "no such folder, nor can the hub give it" if meant_as_folder else "cannot load it"
        raise ModelError(f"{name}: {failure}: {first_line(error)}") from error


def load_text_processor(name: str) -> Any:
    from transformers import AutoProcessor

    # After a download cut short, transformers makes a tokenizer of a few special tokens only.
    return load_part(AutoProcessor, name, lambda part: len(part.tokenizer) > 100)


def load_network(kind: Any, name: str) -> Any:
    """A network in full precision, with none of its weights left random."""
    network, report = load_part(kind, name, dtype="float32", output_loading_info=True)
    if missing := sorted(report["missing_keys"]):
        raise ModelError(f"{name}: not trained for this job: it has no weights for {missing[0]}")
    return network.eval()


def model_type(name: str) -> str:
    from transformers import AutoConfig

    return str(load_part(AutoConfig, name).model_type)


def load_backbone(name: str, *, pretrained: bool) -> Any:
    """A timm classifier. Without its weights, it needs nothing from the hub."""
    if not pretrained:
        import timm

        return timm.create_model(name.removeprefix("timm/"))
    from transformers import AutoModelForImageClassification

    return load_network(AutoModelForImageClassification, name).timm_model


@cache
def _announce_download(name: str) -> None:
    logging.getLogger("relsage").info("Fetching %s from the Hugging Face hub, once.", name)


@contextmanager
def _quiet(*, progress: bool) -> Iterator[None]:
    from transformers import logging as library

    loggers = [logging.getLogger(name) for name in ("transformers", "huggingface_hub")]
    levels = [logger.level for logger in loggers]
    had_progress = library.is_progress_bar_enabled()
    try:
        for logger in loggers:
            logger.setLevel(logging.CRITICAL)
        with warnings.catch_warnings(action="ignore"):
            if not (progress and sys.stderr.isatty()):
                library.disable_progress_bar()
            yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
        if had_progress:
            with warnings.catch_warnings(action="ignore"):
                library.enable_progress_bar()
