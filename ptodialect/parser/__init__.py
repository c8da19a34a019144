"""MLIR text in."""
