"""Files to and from scenes and ink."""
