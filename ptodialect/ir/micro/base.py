"""What every op below the tile level has in common."""

from ptodialect.ir.op import Op


class MicroOp(Op):
    """An op written as its operands, its attributes, their types and its results' types."""

    micro = True
    syntax = "%*{attrs} : !* -> !results"


class MicroCommand(MicroOp):
    """An op with no results."""

    syntax = "%*{attrs} : !*"
