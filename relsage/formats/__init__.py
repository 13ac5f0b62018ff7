"""Files to and from scenes and ink."""

from typing import TYPE_CHECKING

from relsage.formats.jsonl import encode_scene
from relsage.formats.reading import read_scenes, stream_scenes
from relsage.formats.writing import check_not_input, output_format, write_scenes
from relsage.lazy import lazy_exports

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
# The ink readers are slow to import, and scenes do not need them.
__getattr__ = lazy_exports(__name__, {"read_ink": "ink_files", "stream_drawings": "ink_files"})
