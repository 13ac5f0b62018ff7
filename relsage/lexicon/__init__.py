"""What labels mean and how closely they are related, from a bundled table of WordNet's nouns."""

from relsage.lexicon.kin import kinship, kinships
from relsage.lexicon.labels import choose_sense, senses, singular
from relsage.lexicon.table import Sense

__all__ = ["Sense", "choose_sense", "kinship", "kinships", "senses", "singular"]
