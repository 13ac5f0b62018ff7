"""Photos in, scenes out."""
