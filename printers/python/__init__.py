"""Python out."""
