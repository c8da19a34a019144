"""MLIR out, Python out and back in, and reports for people."""
