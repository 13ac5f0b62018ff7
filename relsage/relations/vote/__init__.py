"""The first step: retrieve items by their labels, and let them vote."""
