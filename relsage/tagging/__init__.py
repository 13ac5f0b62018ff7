"""Photos in, scenes out: batching, searching, streaming, resuming and Ray."""

from typing import TYPE_CHECKING

from relsage.lazy import lazy_exports

if TYPE_CHECKING:
    from relsage.tagging.relater import find as find
    from relsage.tagging.tagger import Tagger as Tagger

# Loaded on first use: relating needs no detector, and drawing needs no model.
_HOMES = {"Tagger": "tagger", "find": "relater"}
__all__ = list(_HOMES)
__getattr__ = lazy_exports(__name__, _HOMES)
