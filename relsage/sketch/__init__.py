"""Sketch recognition by part-based hierarchical analogical learning (PHAL)."""

from relsage.sketch.explanation import SketchExplanation
from relsage.sketch.inspection import SketchInspection
from relsage.sketch.model import LabelScore, Prediction, SketchModel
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
