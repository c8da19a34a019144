"""pto-run."""
