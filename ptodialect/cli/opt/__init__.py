"""pto-opt."""
