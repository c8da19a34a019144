"""Assertions and dumps, which newer versions of ptoas have for debugging."""

from typing import Any

from ptodialect.ir.effects import Extent, Part
from ptodialect.ir.enums import Pipe
from ptodialect.ir.fields import Operand, operand, optional, prop, reads, writes
from ptodialect.ir.kinds import I1, PARTITION
from ptodialect.ir.op import Op
from ptodialect.ir.ops.base import TileOp
from ptodialect.ir.properties import STRING
from ptodialect.ir.rules.logic import known, require
from ptodialect.ir.rules.vocabulary import identical
from ptodialect.ir.target import Arch
from ptodialect.ir.versions import UNDATED, Added


class AssertOp(Op):
    """Stop the kernel with a fault unless `condition` holds."""

    name = "pto.assert"
    condition = operand(I1)
    message = optional(prop(STRING))
    syntax = "%condition{attrs} : !condition"
    prints = True
    history = (Added("0.70", earliest=UNDATED, instead="write pto.trap inside an scf.if"),)


class TDumpOp(TileOp):
    """Write a header of 64 bytes and then the valid region of a tile, from the start of a view on."""

    name = "pto.tdump"
    src = reads()
    dst = writes(PARTITION)
    runs_on = Pipe.MTE3
    rules = require(dst.bits == src.bits, known(src.shape), identical(dst.shape, src.valid))
    history = (Added("0.70", earliest=UNDATED, instead="write pto.tstore or pto.tprint"),)

    def extent(self, field: Operand[Any], arch: Arch) -> Extent:
        return Part.SOME if field.key == "dst" else Part.VALID
