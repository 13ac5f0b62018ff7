"""Files to and from scenes and ink."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from relsage.formats.jsonl import encode_scene
from relsage.formats.reading import read_scenes, stream_scenes
from relsage.formats.writing import check_not_input, output_format, write_scenes

if TYPE_CHECKING:
    from relsage.formats.ink_files import read_ink, stream_drawings

__all__ = [
    "check_not_input",
    "encode_scene",
    "output_format",
    "read_ink",
    "read_scenes",
    "stream_drawings",
    "stream_scenes",
    "write_scenes",
]


def __getattr__(name: str) -> Any:
    # The ink readers are slow to import, and scenes do not need them.
    if name not in ("read_ink", "stream_drawings"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("relsage.formats.ink_files"), name)
