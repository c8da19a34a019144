"""pto-fuzz."""
