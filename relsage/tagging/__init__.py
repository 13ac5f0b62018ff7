"""Photos in, scenes out: batching, searching, streaming, resuming and Ray."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from relsage.tagging.relater import find as find
    from relsage.tagging.tagger import Tagger as Tagger

# Loaded on first use: relating needs no detector, and drawing needs no model.
_HOMES = {"Tagger": "tagger", "find": "relater"}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
