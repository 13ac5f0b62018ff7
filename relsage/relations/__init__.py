"""Learns relations between objects by analogy."""

from relsage.relations.explain.inspection import Inspection
from relsage.relations.explain.records import Explanation
from relsage.relations.model import BUNDLED_MODELS, RelationModel
from relsage.relations.request import Request
from relsage.relations.settings import RelationSettings
from relsage.relations.vote.unseen_labels import Reading

__all__ = [
    "BUNDLED_MODELS",
    "Explanation",
    "Inspection",
    "Reading",
    "RelationModel",
    "RelationSettings",
    "Request",
]
