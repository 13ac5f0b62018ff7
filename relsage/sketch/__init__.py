"""Sketch recognition by part-based hierarchical analogical learning (PHAL)."""

from relsage.sketch.explanation import SketchExplanation
from relsage.sketch.inspection import SketchInspection
from relsage.sketch.model import SketchModel
from relsage.sketch.retrieval import LabelScore, Prediction
from relsage.sketch.settings import Level, SketchSettings

__all__ = [
    "LabelScore",
    "Level",
    "Prediction",
    "SketchExplanation",
    "SketchInspection",
    "SketchModel",
    "SketchSettings",
]
