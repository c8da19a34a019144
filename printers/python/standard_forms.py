"""Calls of the standard dialects' builders. Each function takes a well-formed op, and may give None."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from xdsl.dialects import builtin as b
from xdsl.ir import Attribute, Operation, SSAValue

from ptodialect.ir.cases import CaseAttr
from ptodialect.ir.enums import KernelKind
from ptodialect.ir.standard.attributes import metadata_of
from ptodialect.ir.standard.lookup import is_terminator
from ptodialect.ir.target import ARCH_ATTRIBUTE, ARCH_WORDS
from ptodialect.printers.python.forms import (
    ATOM,
    Context,
    Part,
    Spelling,
    changed_properties,
    extras,
    is_located,
    is_spellable,
)
from ptodialect.printers.python.layout import Expression, call, listed, parenthesized
from ptodialect.printers.python.numerals import number_literal, quoted
from ptodialect.python.builders import control
from ptodialect.python.builders.value import ARITHMETIC, COMPARISONS, INDEX, sort_of, takes_number
from ptodialect.standard.arith import Cast, Comparison
from ptodialect.standard.declaration import StandardOp, declaration_of
from ptodialect.standard.func import Function

_LONGEST_HANDLE = 24
_USUAL_TYPES = (INDEX, b.i1, b.f32)
_SUM, _PRODUCT, _UNARY = 1, 2, 3
# How tightly an operator binds, and how tightly its left and its right side must.
# Comparisons would chain, and few readers know how the bitwise operators rank.
_BINDINGS = dict.fromkeys("+-", (_SUM, _SUM, _PRODUCT)) | dict.fromkeys(
    ("*", "/", "//"), (_PRODUCT, _PRODUCT, _UNARY)
)
_COMPARING, _BITWISE = (0, _SUM, _SUM), (0, _UNARY, _UNARY)
_OPERATORS = {
    (name, sort): symbol
    for symbol, names in (ARITHMETIC | COMPARISONS).items()
    for sort, name in enumerate(names)
    if name is not None
}


def _has(op: Operation, *properties: str) -> bool:
    return changed_properties(op).keys() == set(properties)


def _operands(context: Context, op: Operation) -> list[str]:
    return [context.use(value) for value in op.operands]


def _typed_operands(context: Context, op: Operation) -> list[str]:
    """For a builder that knows the type of each operand."""
    return [context.use_number(value) for value in op.operands]


def _carried(context: Context, values: Sequence[SSAValue]) -> list[str]:
    """For a builder that takes the types from the operands."""
    return [(context.use_number if v.type in _USUAL_TYPES else context.use)(v) for v in values]


def loop_bounds(context: Context, op: Operation) -> tuple[str, str, str | None]:
    """The start, the stop and the `step=` of a counted loop."""
    start, stop, step = op.operands[:3]
    use = context.use_number if start.type == INDEX else context.use
    bounds = use(start), use(stop), (use if (context.number(step) or 0) > 0 else context.use)(step)
    return bounds[0], bounds[1], None if bounds[2] == "1" else bounds[2]


def _list_unless_empty(items: Sequence[Expression]) -> Expression | None:
    return listed(items) if items else None


def _types_unless_empty(context: Context, types: Sequence[Attribute]) -> Expression | None:
    return context.speller.types(types) if types else None


def _scalar(context: Context, op: Operation, declared: type[StandardOp]) -> Spelling | None:
    """A call of one of the declaration's `builders`, or the operator that stands for it."""
    is_comparison, name = issubclass(declared, Comparison), op.name.partition(".")[2]
    if name not in declared.builders or not _has(op, *["predicate"] * is_comparison):
        return None
    if issubclass(declared, Comparison):
        name = declared(op).predicate
    sort, values = sort_of(op.operands[0].type), op.operands
    if sort is not None and not op.attributes and not is_located(op.location):
        if name == "negf":
            return Spelling(f"-{context.use(values[0], ATOM)}", binding=_UNARY)
        symbol = _OPERATORS.get((name, sort))
        # Linters take `x == x` for a slip.
        if symbol is not None and not (is_comparison and values[0] is values[1]):
            return _operator(context, symbol, *values)
    as_number = _number_among(context, values[-2:]) if values[1:] else None
    operands = [
        (context.use_number if index - len(values) == as_number else context.use)(value)
        for index, value in enumerate(values)
    ]
    target = [context.speller.attribute(op.results[0].type)] if issubclass(declared, Cast) else []
    return Spelling(call(op.name, *[quoted(name)] * is_comparison, *operands, *target, **extras(context, op)))


def _number_among(context: Context, pair: Sequence[SSAValue]) -> int | None:
    """A number takes the type of the other operand, so only one of the two may be a number: -1 or -2."""
    return next((index for index in (-1, -2) if context.number(pair[index]) is not None), None)


def _operator(context: Context, symbol: str, lhs: SSAValue, rhs: SSAValue) -> Spelling:
    as_number = _number_among(context, (lhs, rhs))
    if as_number is not None and not takes_number(
        symbol, context.number((lhs, rhs)[as_number]), lhs.type, is_right=as_number == -1
    ):
        as_number = None
    own, on_left, on_right = _COMPARING if symbol in COMPARISONS else _BINDINGS.get(symbol, _BITWISE)
    left = (context.use_number if as_number == -2 else context.use)(lhs, on_left)
    right = (context.use_number if as_number == -1 else context.use)(rhs, on_right)
    return Spelling(parenthesized(f"{left} {symbol} {right}", [left, f"{symbol} {right}"]), binding=own)


def stated_type(context: Context, type: Attribute) -> Expression | None:
    """The `type=` of a constant, unless its number says it."""
    return None if type in _USUAL_TYPES else context.speller.attribute(type)


def _constant(context: Context, op: Operation) -> Spelling | None:
    value = op.properties["value"]
    if not isinstance(value, b.IntegerAttr | b.FloatAttr):
        return Spelling(call("constant", context.speller.attribute(value), **extras(context, op)))
    stated = stated_type(context, value.type)
    return Spelling(call("constant", number_literal(value), type=stated, **extras(context, op)))


def _kernel_kind(op: Operation) -> KernelKind | None:
    kind = op.attributes.get(control.KIND_ATTRIBUTE)
    return kind.data if isinstance(kind, CaseAttr) and isinstance(kind.data, KernelKind) else None


def _string(attribute: Attribute | None) -> str | None:
    return attribute.data if isinstance(attribute, b.StringAttr) else None


def _optional(context: Context, **values: Any) -> dict[str, Expression | None]:
    return {name: None if value is None else context.speller.keyword(value) for name, value in values.items()}


def _module(context: Context, op: Any) -> Spelling | None:
    if "sym_visibility" in op.properties or op.body.block.args:
        return None
    name = _string(op.sym_name)
    arch, kind = _string(op.attributes.get(ARCH_ATTRIBUTE)), _kernel_kind(op)
    arch = arch if arch in ARCH_WORDS else None
    said = [key for key, value in ((ARCH_ATTRIBUTE, arch), (control.KIND_ATTRIBUTE, kind)) if value]
    keywords = _optional(context, arch=arch, name=name, kind=kind, resources=metadata_of(op) or None)
    expression = call("module", **keywords, **extras(context, op, said=said))
    return Spelling(expression, handle="inner", parts=[Part(op.regions[0])])


def _function(context: Context, op: Operation) -> Spelling | None:
    function, speller, kind = Function(op), context.speller, _kernel_kind(op)
    name, type, entry = function.sym_name, function.function_type, function.body.first_block
    # The builder would add a terminator where there is none.
    if entry is not None and not is_terminator(entry.last_op):
        return None
    arrays = {"arg_attrs": function.arg_attrs, "res_attrs": function.res_attrs}
    expression = call(
        "func",
        speller.text(name),
        speller.types(type.inputs.data),
        returns=_types_unless_empty(context, type.outputs.data),
        **_optional(context, kind=kind, visibility=function.sym_visibility, external=entry is None or None),
        **{
            key: listed(speller.entries(each.data) for each in array)
            for key, array in arrays.items()
            if array is not None
        },
        **extras(context, op, said=[control.KIND_ATTRIBUTE] * bool(kind)),
    )
    parts = [Part(op.regions[0], terminator="func.return")] * (entry is not None)
    return Spelling(expression, handle=name if 0 < len(name) <= _LONGEST_HANDLE else "kernel", parts=parts)


def _call(context: Context, op: Any) -> Spelling | None:
    if op.callee.nested_references:
        return None
    name, type = op.callee.root_reference.data, b.FunctionType.from_lists(op.operand_types, op.result_types)
    if (known := context.function_named(name, op)) and known[1].properties["function_type"] == type:
        callee, types, args = known[0], None, _typed_operands(context, op)
    else:
        callee, types = context.speller.text(name), _types_unless_empty(context, op.result_types)
        args = _carried(context, op.operands)
    return Spelling(call("call", callee, *args, types=types, **extras(context, op)))


def _terminator(context: Context, op: Operation) -> Spelling | None:
    if (owner := op.parent_op()) is None:
        return None
    returned = control.returned_types(owner)
    if op.name == "func.return":
        builder, fits = "return_", returned == op.operand_types
    elif op.name == "scf.condition":
        builder, fits = "condition", op.operand_types == (b.i1, *owner.result_types)
    else:
        builder, fits = "yield_", returned is None and control.yield_of(owner) == (op.name, op.operand_types)
    return Spelling(call(builder, *_typed_operands(context, op), **extras(context, op))) if fits else None


def _for(context: Context, op: Operation) -> Spelling | None:
    start, stop, step = loop_bounds(context, op)
    carried = _carried(context, op.operands[3:])
    expression = call(
        "for_", start, stop, step=step, carried=_list_unless_empty(carried), **extras(context, op)
    )
    return Spelling(
        expression, handle="loop", parts=[Part(op.regions[0], is_loop=True, terminator="scf.yield")]
    )


def _if(context: Context, op: Operation) -> Spelling | None:
    parts = [Part(op.regions[0], terminator="scf.yield")]
    if op.regions[1].first_block is not None:
        parts.append(Part(op.regions[1], ".else_", terminator="scf.yield"))
    types = _types_unless_empty(context, op.result_types)
    expression = call("if_", *_operands(context, op), types=types, **extras(context, op))
    return Spelling(expression, handle="branch", parts=parts)


def _while(context: Context, op: Operation) -> Spelling | None:
    before, after = op.regions
    types = None if op.result_types == op.operand_types else context.speller.types(op.result_types)
    expression = call("while_", *_carried(context, op.operands), types=types, **extras(context, op))
    parts = [Part(before, ".before"), Part(after, ".after", terminator="scf.yield")]
    return Spelling(expression, handle="loop", parts=parts)


def _branch(context: Context, op: Operation) -> Spelling | None:
    return Spelling(
        call("br", context.label(op.successors[0]), *_operands(context, op), **extras(context, op))
    )


def _conditional_branch(context: Context, op: Operation) -> Spelling | None:
    test, *passed = _operands(context, op)
    count = len(op.successors[0].args)
    keywords = {
        "true_args": _list_unless_empty(passed[:count]),
        "false_args": _list_unless_empty(passed[count:]),
    }
    return Spelling(
        call("cond_br", test, *map(context.label, op.successors), **keywords, **extras(context, op))
    )


_FORMS: dict[str, Callable[[Context, Operation], Spelling | None]] = {
    "arith.constant": _constant,
    "builtin.module": _module,
    "cf.br": _branch,
    "cf.cond_br": _conditional_branch,
    "func.call": _call,
    "func.func": _function,
    "func.return": _terminator,
    "scf.condition": _terminator,
    "scf.for": _for,
    "scf.if": _if,
    "scf.while": _while,
    "scf.yield": _terminator,
}


def spell_standard(context: Context, op: Operation) -> Spelling | None:
    if op.name == "pto.yield":
        return (
            None if op.properties or op.results or op.regions or op.successors else _terminator(context, op)
        )
    if not is_spellable(op) or (declared := declaration_of(op.name)) is None:
        return None
    return _FORMS[op.name](context, op) if op.name in _FORMS else _scalar(context, op, declared)
