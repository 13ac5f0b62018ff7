"""Finding the scenes that show something."""
