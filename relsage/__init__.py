"""Says how the things in a picture relate, and shows why."""

from typing import TYPE_CHECKING

from relsage.lazy import lazy_exports

if TYPE_CHECKING:
    from relsage.errors import RelsageError as RelsageError
    from relsage.formats import read_ink as read_ink
    from relsage.formats import read_scenes as read_scenes
    from relsage.formats import write_scenes as write_scenes
    from relsage.ink import Ink as Ink
    from relsage.relations import RelationModel as RelationModel
    from relsage.relations import RelationSettings as RelationSettings
    from relsage.scene import Mask as Mask
    from relsage.scene import Relation as Relation
    from relsage.scene import Scene as Scene
    from relsage.scene import SceneObject as SceneObject
    from relsage.sketch import SketchModel as SketchModel
    from relsage.tagging import Tagger as Tagger

# Loaded on first use, so that `relsage --help` waits for neither numba nor torch.
_HOMES = {
    "Ink": "ink",
    "Mask": "scene",
    "Relation": "scene",
    "RelationModel": "relations",
    "RelationSettings": "relations",
    "RelsageError": "errors",
    "Scene": "scene",
    "SceneObject": "scene",
    "SketchModel": "sketch",
    "Tagger": "tagging",
    "read_ink": "formats",
    "read_scenes": "formats",
    "write_scenes": "formats",
}
__all__ = list(_HOMES)
__getattr__ = lazy_exports(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
