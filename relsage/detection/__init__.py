"""Pixels to objects. Importing this does not import torch: loading a detector does."""

from relsage.detection.base import Detector, Prepared
from relsage.detection.loading import add_masks, load_detector
from relsage.detection.settings import DetectionSettings

__all__ = ["DetectionSettings", "Detector", "Prepared", "add_masks", "load_detector"]
