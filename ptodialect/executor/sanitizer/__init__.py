"""What lowered code calls around each op under `sanitize=True`."""

from ptodialect.executor.sanitizer.shadow import undefined

__all__ = ["undefined"]
