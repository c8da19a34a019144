"""The `ops` tier: MLIR's structural rules, and each op by itself."""
