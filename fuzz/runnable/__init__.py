"""Kernels that run, with their inputs, and a second opinion on what they compute."""
