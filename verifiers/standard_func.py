"""What MLIR 19 demands of modules, functions and calls."""

from __future__ import annotations

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, FunctionType, StringAttr
from xdsl.ir import Operation

from ptodialect.diagnostics import hint, note
from ptodialect.ir.wording import counted
from ptodialect.verifiers.standard import (
    Check,
    Symbols,
    Wrong,
    check_symbol,
    must_be,
    optional_property,
    parent_is,
    property_of,
    same_types,
    types_of,
)


def _require_prefix(name: str, owner: str) -> None:
    if "." not in name:
        raise Wrong(f"the attribute '{name}' of {owner} needs a dialect's prefix", hint(f"write 'my.{name}'"))


def _module(op: Operation, _: Symbols) -> None:
    types_of(op, 0, 0, regions=1)
    blocks = op.regions[0].blocks
    if len(blocks) != 1 or blocks[0].args:
        raise Wrong("its body must be one block without arguments")
    for name in op.attributes:
        if name not in ("sym_name", "sym_visibility"):
            _require_prefix(name, "a module")
    if optional_property(op, "sym_name", StringAttr, "a string") is not None:
        check_symbol(op)


def _function(op: Operation, _: Symbols) -> None:
    types_of(op, 0, 0, regions=1)
    property_of(op, "sym_name", StringAttr, "a string")
    type_ = property_of(op, "function_type", FunctionType, "a function type")
    entry = op.regions[0].first_block
    check_symbol(op, is_declaration=entry is None)
    for key, count, owner in (
        ("arg_attrs", len(type_.inputs), "an argument"),
        ("res_attrs", len(type_.outputs), "a result"),
    ):
        if (array := optional_property(op, key, ArrayAttr, "an array")) is not None:
            dictionaries = [each for each in array.data if isinstance(each, DictionaryAttr)]
            if not len(array) == len(dictionaries) == count:
                raise Wrong(f"'{key}' must hold {counted(count, 'set')} of attributes, but it is {array}")
            for name in (name for dictionary in dictionaries for name in dictionary.data):
                _require_prefix(name, owner)
    if entry is not None:
        same_types(entry.arg_types, type_.inputs.data, "its body takes {}, but its type takes {}")


def _return(op: Operation, _: Symbols) -> None:
    given = types_of(op, None, 0)
    function = parent_is(op, "func.func")
    if isinstance(type_ := function.properties.get("function_type"), FunctionType):
        same_types(given, type_.outputs.data, "it returns {}, but the function returns {}")


def _call_as(op: Operation, arguments: int, type_: FunctionType, callee: Operation | None = None) -> None:
    given = op.operand_types[len(op.operands) - arguments :]
    if (tuple(given), tuple(op.result_types)) != (type_.inputs.data, type_.outputs.data):
        notes = [] if callee is None else [note(callee, "the function")]
        same_types(given, type_.inputs.data, "it passes {}, but the function takes {}", *notes)
        same_types(op.result_types, type_.outputs.data, "it expects {}, but the function returns {}", *notes)


def _call(op: Operation, symbols: Symbols) -> None:
    types_of(op, None, None)
    callee = symbols.find(op, "callee", "func.func")
    if isinstance(type_ := callee.properties.get("function_type"), FunctionType):
        _call_as(op, len(op.operands), type_, callee)


def _call_indirect(op: Operation, _: Symbols) -> None:
    types_of(op, None, None)
    if not op.operands or not isinstance(type_ := op.operands[0].type, FunctionType):
        raise Wrong("its first operand must be a function")
    _call_as(op, len(op.operands) - 1, type_)


def _constant(op: Operation, symbols: Symbols) -> None:
    (result,) = types_of(op, 0, 1)
    wanted = symbols.find(op, "value", "func.func").properties.get("function_type")
    must_be(result == wanted, "its type", wanted, result)


def _conversion(op: Operation, _: Symbols) -> None:
    types_of(op, None, None)
    if not op.results:
        raise Wrong("it needs at least one result")


CHECKS: dict[str, Check] = {
    "builtin.module": _module,
    "builtin.unrealized_conversion_cast": _conversion,
    "func.func": _function,
    "func.return": _return,
    "func.call": _call,
    "func.call_indirect": _call_indirect,
    "func.constant": _constant,
}
