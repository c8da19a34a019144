"""The verification walk, shared analyses and cross-op rules."""
