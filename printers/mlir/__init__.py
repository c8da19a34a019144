"""MLIR text out."""
