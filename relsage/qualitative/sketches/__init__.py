"""A drawing as parts, and the facts that hold of each."""
