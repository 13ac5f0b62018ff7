"""Recognizes sketches by hierarchical analogy (PHAL)."""
