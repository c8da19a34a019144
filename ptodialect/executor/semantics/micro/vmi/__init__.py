"""The meanings of the ops on virtual vectors."""
