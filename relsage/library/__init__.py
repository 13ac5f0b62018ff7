"""A file of photos' objects and relations, to search and to correct."""

from relsage.library.lessons import Lesson
from relsage.library.library import Library
from relsage.library.results import Hit, Results

__all__ = ["Hit", "Lesson", "Library", "Results"]
