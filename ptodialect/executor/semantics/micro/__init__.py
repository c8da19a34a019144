"""The meanings of the micro-ops, one family a file."""
