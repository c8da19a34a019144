"""Reads a kernel that is written in Python, without running it."""
