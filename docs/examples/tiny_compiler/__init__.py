"""A small compiler that embeds PTO: it reads its own dialect, lowers it, and verifies the result."""

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

import ptodialect as pto
from ptodialect.universe import register

from .dialect import Tiny
from .lowering import TinyToPto


def context() -> Context:
    ctx = Context()
    ctx.load_dialect(Tiny)
    register(ctx)
    return ctx


def compile_tiny(text: str) -> ModuleOp:
    ctx = context()
    module = pto.parse(text, context=ctx)
    TinyToPto().apply(ctx, module)
    if errors := [found for found in pto.verify(module) if found.severity == "error"]:
        raise pto.Error(errors)
    return module
