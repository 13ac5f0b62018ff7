from .relater import find as find
from .tagger import Tagger as Tagger
