"""What a model has seen: SAGE pools and raw records. Nothing here is fitted."""
