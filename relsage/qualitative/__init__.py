"""Geometry to facts, each defined once with its English wording."""
