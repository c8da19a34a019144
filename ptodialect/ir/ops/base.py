"""What most tile ops have in common."""

from typing import ClassVar

from ptodialect.ir.enums import Pipe
from ptodialect.ir.op import Op
from ptodialect.ir.rules.terms import Term


class TileOp(Op):
    """An op that is given its output, `dst`, as an operand."""

    syntax = "ins(%* : !*) outs(%dst : !*){attrs}"


class VectorOp(TileOp):
    """A tile op of the vector unit."""

    runs_on: ClassVar[Pipe | Term | None] = Pipe.V
