"""From votes to probabilities, and from those to a scene's ranked relations."""
