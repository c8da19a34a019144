"""The regions that a kernel is divided into, and how a block learns who it is."""

from collections.abc import Iterable, Iterator

from xdsl.traits import IsTerminator, NoTerminator

from ptodialect.ir.effects import Effect, SetThreads, Trap
from ptodialect.ir.fields import gives, operand, prop, region, variadic
from ptodialect.ir.kinds import I32, I64
from ptodialect.ir.op import Core, Op, Purity
from ptodialect.ir.ops.clauses import NotEmpty
from ptodialect.ir.rules.logic import require
from ptodialect.ir.rules.surroundings import Around, enclosing, inside, parent, placed
from ptodialect.ir.rules.vocabulary import each
from ptodialect.ir.target import Arch


def function_is_marked(op: Op, attribute: str) -> bool:
    function = enclosing(op, "func.func")
    return function is not None and attribute in function.attributes


class Section(Op):
    """A region of a mixed kernel that one kind of core, its `affinity`, runs and the other skips."""

    body = region()
    syntax = "^body{attrs}"
    structure = (NoTerminator(),)


class SectionCubeOp(Section):
    """The part of a mixed kernel that the cube core runs."""

    name = "pto.section.cube"
    affinity = Core.CUBE


class SectionVectorOp(Section):
    """The part of a mixed kernel that each vector core runs."""

    name = "pto.section.vector"
    affinity = Core.VECTOR


class SectionSimtOp(Op):
    """Run the body on a grid of SIMT threads of the vector core."""

    name = "pto.section.simt"
    dim_x = prop(I32, "dimX")
    dim_y = prop(I32, "dimY")
    dim_z = prop(I32, "dimZ")
    body = region()
    syntax = "<<<#dim_x, #dim_y, #dim_z>>> ^body{attrs}"
    structure = (NoTerminator(),)
    affinity = Core.VECTOR
    rules = require(
        inside("func.func"),
        each(dim_x, dim_y, dim_z, rule=lambda extent: extent >= 0),
        ~placed("in a function marked `pto.simt_entry`", lambda op: function_is_marked(op, "pto.simt_entry")),
        ~inside("pto.section.simt"),
    )

    def effects(self, arch: Arch) -> Iterable[Effect]:
        return [SetThreads(self.dim_x, self.dim_y, self.dim_z)]


class YieldOp(Op):
    """End a `pto.fusion_region` and give its results."""

    name = "pto.yield"
    values = variadic(operand())
    syntax = "(%values){attrs} : (!values) -> ()"
    structure = (IsTerminator(),)
    rules = require(parent == "pto.fusion_region")


class FusionRegionOp(Op):
    """Ops that ptoas fuses into one vector loop. They run in order, as they would without it."""

    name = "pto.fusion_region"
    outputs = variadic(gives())
    body = region()
    syntax = "^body{attrs} : !outputs$some"
    directives = {"some": NotEmpty("outputs")}
    rules = require(
        Around("the number of its body's arguments", lambda op: len(op.body.block.args)) == 0,
        placed("ended by a pto.yield", lambda op: isinstance(op.body.block.last_op, YieldOp)),
        Around("what the body yields", lambda op: op.body.block.last_op.operand_types) == outputs,
    )


class BlockQuery(Op):
    """A fact about the core that runs the op, fixed for the whole launch."""

    result = gives(I64)
    syntax = "{attrs}"
    purity = Purity.PURE


class GetBlockIdxOp(BlockQuery):
    """The index of this block in its launch."""

    name = "pto.get_block_idx"


class GetBlockNumOp(BlockQuery):
    """The number of blocks in the launch."""

    name = "pto.get_block_num"


class GetSubBlockIdxOp(BlockQuery):
    """Which of its block's vector cores this is."""

    name = "pto.get_subblock_idx"


class GetSubBlockNumOp(BlockQuery):
    """The number of cores of this kind in the block."""

    name = "pto.get_subblock_num"


class TrapOp(Op):
    """Stop the kernel with a fault."""

    name = "pto.trap"
    syntax = "{attrs}"

    def effects(self, arch: Arch) -> Iterator[Effect]:
        yield Trap()
