"""From MLIR functions to Python source."""
