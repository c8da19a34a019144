"""The reference executor. Its entry points, such as `run`, are exported by `ptodialect` itself."""

from ptodialect.executor.faults import Fault
from ptodialect.executor.machine.memory import window_base
from ptodialect.executor.registry import Like, Valid, Whole, semantics

__all__ = ["Fault", "Like", "Valid", "Whole", "semantics", "window_base"]
