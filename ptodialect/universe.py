"""What xDSL's tools and other hosts see of ptodialect.

Every run of `xdsl-opt` imports this module, so it loads nothing until it is asked for.
"""

from __future__ import annotations

from xdsl.context import Context
from xdsl.ir import Dialect
from xdsl.universe import Universe
from xdsl.utils.frontend import Frontend
from xdsl.utils.target import Target

from ptodialect.transforms import PASSES

__all__ = ["UNIVERSE", "register"]


def _dialect() -> Dialect:
    from ptodialect.ir.dialect import pto_dialect

    return pto_dialect()


def _frontend() -> type[Frontend]:
    from ptodialect.formats import PtoFrontend

    return PtoFrontend


def _mlir_target() -> type[Target]:
    from ptodialect.formats import PtoTarget

    return PtoTarget


def _python_target() -> type[Target]:
    from ptodialect.formats import PythonTarget

    return PythonTarget


UNIVERSE = Universe(
    all_dialects={"pto": _dialect},
    all_passes=PASSES,
    all_frontends={"pto": _frontend},
    all_targets={"pto": _mlir_target, "pto-python": _python_target},
)


def register(ctx: Context) -> None:
    """Let a host's context read PTO: registers `pto` and the standard dialects that kernels use.

    A dialect that the context already has is left alone, and none is loaded before its first use.
    """
    from xdsl.dialects import get_all_dialects

    dialects = {**get_all_dialects(), **UNIVERSE.all_dialects}
    for name in ("builtin", "arith", "cf", "func", "llvm", "math", "memref", "scf", "pto"):
        if name not in ctx.registered_dialect_names:
            ctx.register_dialect(name, dialects[name])
