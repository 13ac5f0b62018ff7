"""Files to and from scenes and ink."""

from typing import TYPE_CHECKING, Any

from relsage.formats.jsonl import encode_scene
from relsage.formats.reading import read_scenes, stream_scenes
from relsage.formats.writing import write_scenes

if TYPE_CHECKING:
    from relsage.formats.ink import read_ink

__all__ = ["encode_scene", "read_ink", "read_scenes", "stream_scenes", "write_scenes"]


def __getattr__(name: str) -> Any:
    # The ink readers are slow to import, and scenes do not need them.
    if name != "read_ink":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from relsage.formats.ink import read_ink

    return read_ink
