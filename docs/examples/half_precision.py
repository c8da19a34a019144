"""From PTO to PTO: make a kernel of f32 work in f16."""

from xdsl.context import Context
from xdsl.dialects.builtin import FloatAttr, ModuleOp, f16, f32
from xdsl.ir import Attribute
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import (
    PatternRewriter,
    PatternRewriteWalker,
    RewritePattern,
    TypeConversionPattern,
    op_type_rewrite_pattern,
)

from ptodialect.dialect import TCvtOp, TMovOp


class F32ToF16(TypeConversionPattern):
    """With `recursive`, xDSL finds the f32 inside pointers, views, tiles and constants."""

    def convert_type(self, typ: Attribute, /) -> Attribute | None:
        if isinstance(typ, FloatAttr):
            # xDSL has changed the constant's type, but has not rounded its value.
            return FloatAttr(typ.value.data, typ.type)
        return f16 if typ == f32 else None


class CopyInsteadOfConverting(RewritePattern):
    """A conversion between f16 and f32 will have nothing to convert."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: TCvtOp, rewriter: PatternRewriter) -> None:
        if {op.src.type.element, op.dst.type.element} == {f16, f32}:
            rewriter.replace(op, TMovOp(op.src, op.dst))


class HalfPrecision(ModulePass):
    name = "half-precision"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for pattern in (CopyInsteadOfConverting(), F32ToF16(recursive=True)):
            PatternRewriteWalker(pattern).rewrite_module(op)
