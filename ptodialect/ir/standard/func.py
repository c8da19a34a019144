"""The `func` ops that xDSL lacks."""

from collections.abc import Sequence

from xdsl.dialects.builtin import FunctionType, SymbolRefAttr
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.traits import Pure


@irdl_op_definition
class ConstantOp(IRDLOperation):
    """A function as a value."""

    name = "func.constant"
    value = prop_def(SymbolRefAttr)
    result = result_def(FunctionType)
    traits = traits_def(Pure())

    def __init__(self, function: str, function_type: FunctionType) -> None:
        super().__init__(properties={"value": SymbolRefAttr(function)}, result_types=[function_type])


@irdl_op_definition
class CallIndirectOp(IRDLOperation):
    """Call a function value."""

    name = "func.call_indirect"
    callee = operand_def(FunctionType)
    arguments = var_operand_def()
    res = var_result_def()

    def __init__(
        self, callee: SSAValue, arguments: Sequence[SSAValue], result_types: Sequence[Attribute]
    ) -> None:
        super().__init__(operands=[callee, arguments], result_types=[result_types])


OPS = (ConstantOp, CallIndirectOp)
