"""MLIR and Python out, and reports for people."""
