"""`tiny`: a tensor dialect of two ops."""

from typing import ClassVar

from xdsl.dialects.builtin import FloatAttr, TensorType
from xdsl.ir import Dialect
from xdsl.irdl import (
    IRDLOperation,
    VarConstraint,
    base,
    irdl_op_definition,
    operand_def,
    prop_def,
    result_def,
)


@irdl_op_definition
class AddOp(IRDLOperation):
    name = "tiny.add"
    T: ClassVar = VarConstraint("T", base(TensorType))
    lhs = operand_def(T)
    rhs = operand_def(T)
    result = result_def(T)
    assembly_format = "$lhs `,` $rhs attr-dict `:` type($result)"


@irdl_op_definition
class ScaleOp(IRDLOperation):
    name = "tiny.scale"
    T: ClassVar = VarConstraint("T", base(TensorType))
    input = operand_def(T)
    factor = prop_def(FloatAttr)
    result = result_def(T)
    assembly_format = "$input `by` `(` $factor `)` attr-dict `:` type($result)"


Tiny = Dialect("tiny", [AddOp, ScaleOp])
