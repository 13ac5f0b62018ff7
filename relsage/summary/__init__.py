"""Telling what a photo is about: a few lines, the things that stand alone, and a caption."""
