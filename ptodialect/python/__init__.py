"""Kernels in Python: the builders, and the reader of printed Python."""
