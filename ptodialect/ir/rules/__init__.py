"""The language that legality is stated in. `terms.py` explains it; the rest are its words."""
