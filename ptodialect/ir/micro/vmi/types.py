"""The types and layouts of virtual vectors."""
