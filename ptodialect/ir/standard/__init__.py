"""What MLIR 19's own dialects have and xDSL lacks. Everything else in the IR is xDSL's class."""
