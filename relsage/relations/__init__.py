"""Learns relations between objects by analogy."""
