"""IR from Python."""
