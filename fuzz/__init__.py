"""Hypothesis strategies for PTO, and properties over them."""
