"""The reference executor. Its entry points, such as `run`, are exported by `ptodialect` itself."""

from ptodialect.executor.faults import Fault
from ptodialect.executor.machine.memory import window_base

__all__ = ["Fault", "window_base"]
