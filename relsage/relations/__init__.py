"""Learns relations between objects by analogy."""

from relsage.relations.explanation import Explanation
from relsage.relations.inspection import Inspection
from relsage.relations.kin import Reading
from relsage.relations.model import BUNDLED_MODEL, RelationModel
from relsage.relations.settings import RelationSettings

__all__ = [
    "BUNDLED_MODEL",
    "Explanation",
    "Inspection",
    "Reading",
    "RelationModel",
    "RelationSettings",
]
