"""MLIR's own dialects, a module each. One declaration gives an op's syntax, checks, builder and folding."""
