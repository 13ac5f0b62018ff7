"""A picture's objects and the relations between them: the data that every stage shares."""

from relsage.scene.boxes import Box, Convention, tidy, to_box
from relsage.scene.graph import MAX_OBJECTS, Relation, Scene, SceneObject, check_predicate, word_key
from relsage.scene.mask import Mask, check_mask_size

__all__ = [
    "MAX_OBJECTS",
    "Box",
    "Convention",
    "Mask",
    "Relation",
    "Scene",
    "SceneObject",
    "check_mask_size",
    "check_predicate",
    "tidy",
    "to_box",
    "word_key",
]
