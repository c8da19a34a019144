"""-p: finds passes by name, ours or xDSL's, and runs them."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable
from functools import cache

from xdsl.context import Context
from xdsl.dialects import get_all_dialects
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.transforms import get_all_passes
from xdsl.utils.arg_spec import ArgSpec, parse_pipeline
from xdsl.utils.exceptions import ArgSpecParseError, DiagnosticException

from ptodialect.cli.entry import unknown
from ptodialect.cli.status import CommandError
from ptodialect.diagnostics import Error, error
from ptodialect.ir.versions import keeping_version
from ptodialect.transforms import PASSES
from ptodialect.transforms.verify import KernelWarning
from ptodialect.universe import register

_MENDED = ("canonicalize", "cse")
"""xDSL's passes of these names have faults, so the names run ours."""


def parse_passes(pipelines: Iterable[str]) -> tuple[ModulePass, ...]:
    """The passes that pipelines such as `cse,pto-verify{checks=ops}` name. Raises CommandError."""
    available = {**get_all_passes(), **PASSES}
    specs: list[ArgSpec] = []
    for pipeline in pipelines:
        try:
            specs += parse_pipeline(pipeline.strip().replace(", ", ","))
        except (ArgSpecParseError, ValueError):
            form = "NAME,NAME{OPTION=VALUE OPTION=VALUE}"
            raise CommandError(f"cannot read the passes '{pipeline}'; the form is {form}") from None
    return tuple(_instantiate(spec, available) for spec in specs)


def _instantiate(spec: ArgSpec, available: dict[str, Callable[[], type[ModulePass]]]) -> ModulePass:
    if spec.name in _MENDED:
        spec = ArgSpec(f"pto-{spec.name}", spec.parameters)
    if spec.name not in available:
        raise unknown("pass", spec.name, available)
    try:
        return available[spec.name]().from_spec(spec)
    except (ValueError, ImportError) as reason:
        raise CommandError(f"cannot set up the pass {spec.name}: {reason}") from None


@cache
def _context() -> Context:
    context = Context(allow_unregistered=True)
    for name, dialect in get_all_dialects().items():
        context.register_dialect(name, dialect)
    register(context)
    return context


def apply_pass(module_pass: ModulePass, module: ModuleOp) -> None:
    """Raises pto.Error if the pass refuses the module."""
    try:
        with warnings.catch_warnings(), keeping_version(module):
            # pto-opt verifies after every pass, and reports warnings itself.
            warnings.simplefilter("ignore", KernelWarning)
            module_pass.apply(_context(), module)
    except (Error, MemoryError):
        raise
    except Exception as reason:
        # xDSL's passes are for many dialects, and refuse others with whatever exception is at hand.
        is_ours = module_pass.name in PASSES and module_pass.name.removeprefix("pto-") not in _MENDED
        if is_ours and not isinstance(reason, DiagnosticException):
            raise
        detail = str(reason).strip().partition("\n")[0] or type(reason).__name__
        raise Error([error("pass-failed", module, f"the pass {module_pass.name} failed: {detail}")]) from None
