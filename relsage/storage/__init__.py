"""Where files are written, and the archive that holds a model."""
