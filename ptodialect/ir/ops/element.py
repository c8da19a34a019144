"""Ops that read or write one element of a tile, and ops that print."""

from collections.abc import Iterator
from typing import Any

from ptodialect.ir.effects import DRAIN, Effect, Element, Extent
from ptodialect.ir.enums import Pipe, PrintFormat, Space
from ptodialect.ir.fields import Operand, gives, operand, optional, prop, reads, scratch, writes
from ptodialect.ir.kinds import DATA, FLOAT, INDEX, INTEGER, PARTITION, SCALAR, TENSOR, TILE, UNSIGNED
from ptodialect.ir.op import Core, Op, Purity
from ptodialect.ir.ops.base import TileOp, unsigned_allowed
from ptodialect.ir.ops.indexed import nd_view
from ptodialect.ir.ops.vector_words import NUMBERS_AND_INT8
from ptodialect.ir.properties import STRING
from ptodialect.ir.rules.logic import advise, choose, doubtful, is_a3, require, when
from ptodialect.ir.rules.vocabulary import in_vec, same_dtype
from ptodialect.ir.target import Arch


class TGetValOp(Op):
    """Read the element at `offset`, counted from the start of the tile's storage."""

    name = "pto.tgetval"
    src = reads()
    offset = operand(INDEX)
    dst = gives(SCALAR | UNSIGNED, infer=src.element)
    history = (unsigned_allowed(dst),)
    syntax = "ins(%* : !*) outs : !dst{attrs}"
    runs_on = Pipe.S
    purity = Purity.OBSERVES
    rules = require(in_vec(src), same_dtype(src, dst))

    def extent(self, field: Operand[Any], arch: Arch) -> Extent:
        return Element(self.offset)


class TSetValOp(TileOp):
    """Write the element at `offset`, counted from the start of the tile's storage."""

    name = "pto.tsetval"
    dst = writes(DATA)
    offset = operand(INDEX)
    val = operand(SCALAR | UNSIGNED)
    history = (unsigned_allowed(val),)
    runs_on = Pipe.S
    rules = require(when(dst.is_a(TENSOR), same_dtype(dst, val)))
    library = require(in_vec(dst))

    def extent(self, field: Operand[Any], arch: Arch) -> Extent:
        return Element(self.offset)


class TPrintOp(Op):
    """Print a tile or a view, for debugging. A tile outside vec goes through `tmp`, in global memory."""

    name = "pto.tprint"
    src = reads(TILE | PARTITION)
    tmp = optional(scratch(PARTITION))
    print_format = optional(prop(PrintFormat, "printFormat"))
    syntax = "ins(%* : !*){attrs}"
    prints = True
    runs_on = Pipe.S
    affinity = choose(
        (src.space == Space.VEC, Core.VECTOR), (src.is_a(TILE), Core.CUBE), otherwise=Core.SHARED
    )
    rules = require(
        when(
            src.is_a(TILE),
            advise("print a view of it in global memory, or use pto-run --trace", src.of(NUMBERS_AND_INT8)),
            otherwise=tmp.absent,
        ),
        when(tmp.absent, in_vec(src)),
        when(
            is_a3,
            src.space.among(Space.VEC, Space.MAT, Space.ACC),
            otherwise=src.space.among(Space.VEC, Space.ACC),
        ),
        same_dtype(src, tmp),
        nd_view(tmp),
    )
    library = require(
        when(
            tmp.present,
            tmp.volume >= src.volume,
            doubtful(advise("the library also prints tmp, which it never wrote", src.space != Space.VEC)),
        )
    )

    def effects(self, arch: Arch) -> Iterator[Effect]:
        # The scalar pipe has printed each element before it issues anything else.
        yield DRAIN
        yield from self.accesses(arch)
        yield DRAIN


class PrintOp(Op):
    """Print a scalar with a `printf` format, for debugging."""

    name = "pto.print"
    format = prop(STRING)
    scalar = operand(INTEGER | FLOAT)
    syntax = "ins(#format, %scalar : !*){attrs}"
    prints = True
