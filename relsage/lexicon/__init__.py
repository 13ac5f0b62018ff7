"""Labels as WordNet senses."""
