"""Measuring sketch recognizers: splits, scores, and the methods to compare."""
