"""Kernels that exercise flags, locks and pipes under control flow that their arguments steer."""
