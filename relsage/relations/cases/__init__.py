"""Scenes as pairs of objects, and pairs as the cases that are learned and matched."""
