"""What every op below the tile level has in common."""

from ptodialect.ir.op import Core, Effect, Op


class MicroOp(Op):
    """An op written as its operands, its attributes, their types and its results' types."""

    micro = True
    syntax = "%*{attrs} : !* -> !results"


class MicroCommand(MicroOp):
    """An op with no results."""

    syntax = "%*{attrs} : !*"


class VectorMicroOp(MicroOp):
    """An op that only a vector core can run."""

    affinity = Core.VECTOR


class RegisterOp(VectorMicroOp):
    """An op that computes vector or predicate registers from its operands alone."""

    effect = Effect.PURE
