"""Runnable kernels of micro-ops, one family a file."""
