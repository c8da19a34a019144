"""The `arith` ops that xDSL lacks."""

from xdsl.dialects.arith import FloatingPointLikeBinaryOperation, signlessIntegerLike
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, result_def, traits_def
from xdsl.traits import Pure


@irdl_op_definition
class IndexCastUIOp(IRDLOperation):
    """Cast between `index` and an integer, extending with zeros."""

    name = "arith.index_castui"
    input = operand_def(signlessIntegerLike)
    result = result_def(signlessIntegerLike)
    traits = traits_def(Pure())
    assembly_format = "$input attr-dict `:` type($input) `to` type($result)"

    def __init__(self, value: SSAValue | Operation, target_type: Attribute) -> None:
        super().__init__(operands=[value], result_types=[target_type])


@irdl_op_definition
class RemfOp(FloatingPointLikeBinaryOperation):
    """The remainder of a floating-point division, with the sign of the dividend."""

    name = "arith.remf"
    traits = traits_def(Pure())


OPS = (IndexCastUIOp, RemfOp)
