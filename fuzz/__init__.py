"""Hypothesis strategies for PTO, to test a compiler with. `pto-fuzz` runs our own properties over them."""

from importlib.util import find_spec

if find_spec("hypothesis") is None:
    raise ModuleNotFoundError("ptodialect.fuzz needs Hypothesis: pip install hypothesis", name="hypothesis")

from ptodialect.fuzz.comparison import difference
from ptodialect.fuzz.composition import modules
from ptodialect.fuzz.ops import single_ops
from ptodialect.fuzz.runnable.kernels import runnable_programs
from ptodialect.fuzz.runnable.micro.kernels import micro_programs
from ptodialect.fuzz.runnable.program import Runnable
from ptodialect.fuzz.values import attributes, locations, types

__all__ = [
    "Runnable",
    "attributes",
    "difference",
    "locations",
    "micro_programs",
    "modules",
    "runnable_programs",
    "single_ops",
    "types",
]
