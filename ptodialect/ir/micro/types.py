"""The types of vector registers."""
