"""Symbolic integers, and a solver for conditions on them."""
