"""pto-reduce: shrink a file while it keeps failing."""
