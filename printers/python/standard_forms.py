"""Calls of the standard dialects' builders. Each function gives None for an op that they cannot make."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from xdsl.dialects import builtin as b
from xdsl.ir import Attribute, Operation, Region, TypeAttribute

from ptodialect.ir.cases import CaseAttr
from ptodialect.ir.declaration import SEGMENTS, segment_sizes
from ptodialect.ir.enums import KernelKind
from ptodialect.ir.standard.attributes import metadata_of
from ptodialect.ir.standard.lookup import is_terminator
from ptodialect.ir.target import ARCH_ATTRIBUTE
from ptodialect.printers.python.forms import (
    Context,
    Part,
    Spelling,
    changed_properties,
    extras,
    has_one_block,
    is_located,
)
from ptodialect.printers.python.layout import Expression, call, listed, parenthesized
from ptodialect.printers.python.numerals import number_literal, quoted
from ptodialect.python.builders import control
from ptodialect.python.builders.namespace import DIALECTS, builders_in
from ptodialect.python.builders.scalars import FLOATS, INTEGERS, truth_type
from ptodialect.python.builders.value import (
    ARITHMETIC,
    COMPARISONS,
    FLOAT_PREDICATES,
    INDEX,
    INTEGER_PREDICATES,
    is_integer,
    sort_of,
)

_LONGEST_HANDLE = 24
_OPERATORS = {
    (name, sort): symbol
    for symbol, names in (ARITHMETIC | COMPARISONS).items()
    for sort, name in enumerate(names)
    if name is not None
}


def _has(
    op: Operation, *properties: str, results: int | None = 0, regions: int = 0, successors: int = 0
) -> bool:
    counts = len(op.regions), len(op.successors)
    is_shaped = counts == (regions, successors) and results in (None, len(op.results))
    return is_shaped and changed_properties(op).keys() == set(properties)


def _operands(context: Context, op: Operation) -> list[str]:
    return [context.use(value) for value in op.operands]


def _list_unless_empty(items: Sequence[Expression]) -> Expression | None:
    return listed(items) if items else None


def _types_unless_empty(context: Context, types: Sequence[Attribute]) -> Expression | None:
    return context.speller.types(types) if types else None


def _with_operator(context: Context, op: Operation, name: str) -> Spelling | None:
    symbol = _OPERATORS.get((name, sort_of(op.operands[0].type) or 0))
    if symbol is None or sort_of(op.operands[0].type) is None or op.attributes or is_located(op.location):
        return None
    # Linters take `x == x` for a slip.
    if symbol in COMPARISONS and op.operands[0] is op.operands[1]:
        return None
    lhs, rhs = _operands(context, op)
    return Spelling(parenthesized(f"{lhs} {symbol} {rhs}", [lhs, f"{symbol} {rhs}"]))


def _scalar(context: Context, op: Operation) -> Spelling | None:
    dialect, _, name = op.name.partition(".")
    form = getattr(builders_in(dialect).get(name), "scalar_op", None) if dialect in DIALECTS else None
    if form is None or not _has(op, results=1) or len(op.operands) != form.operands:
        return None
    type, result = op.operands[0].type, op.results[0].type
    if not form.kind.accepts(type) or not (form.is_cast or {*op.operand_types} == {result}):
        return None
    if form.operands == 2 and (spelling := _with_operator(context, op, name)):
        return spelling
    if name == "negf" and sort_of(type) is not None and not op.attributes and not is_located(op.location):
        return Spelling(f"-{context.use(op.operands[0])}")
    target = [context.speller.attribute(result)] if form.is_cast else []
    return Spelling(call(op.name, *_operands(context, op), *target, **extras(context, op)))


def _comparison(context: Context, op: Operation) -> Spelling | None:
    kind, predicates = (
        (INTEGERS, INTEGER_PREDICATES) if op.name == "arith.cmpi" else (FLOATS, FLOAT_PREDICATES)
    )
    number, types = op.properties.get("predicate"), op.operand_types
    if not (
        _has(op, "predicate", results=1)
        and isinstance(number, b.IntegerAttr)
        and number.type == b.i64
        and 0 <= number.value.data < len(predicates)
        and len(types) == 2
        and types[0] == types[1]
        and kind.accepts(types[0])
        and op.results[0].type == truth_type(types[0])
    ):
        return None
    predicate = predicates[number.value.data]
    return _with_operator(context, op, predicate) or Spelling(
        call(op.name, quoted(predicate), *_operands(context, op), **extras(context, op))
    )


def _select(context: Context, op: Operation) -> Spelling | None:
    if not _has(op, results=1):
        return None
    type = op.results[0].type
    if op.operand_types not in ((b.i1, type, type), (truth_type(type), type, type)):
        return None
    return Spelling(call(op.name, *_operands(context, op), **extras(context, op)))


def _constant(context: Context, op: Operation) -> Spelling | None:
    if not _has(op, "value", results=1) or op.operands:
        return None
    value, type = op.properties["value"], op.results[0].type
    if getattr(value, "type", None) != type or not isinstance(type, TypeAttribute):
        return None
    if not isinstance(value, b.IntegerAttr | b.FloatAttr):
        return Spelling(call("constant", context.speller.attribute(value), **extras(context, op)))
    stated = None if type in (INDEX, b.i1, b.f32) else context.speller.attribute(type)
    return Spelling(call("constant", number_literal(value), type=stated, **extras(context, op)))


def _kernel_kind(op: Operation) -> KernelKind | None:
    kind = op.attributes.get(control.KIND_ATTRIBUTE)
    return kind.data if isinstance(kind, CaseAttr) and isinstance(kind.data, KernelKind) else None


def _string(attribute: Attribute | None) -> str | None:
    return attribute.data if isinstance(attribute, b.StringAttr) else None


def _optional(context: Context, **values: Any) -> dict[str, Expression | None]:
    return {name: None if value is None else context.speller.value(value) for name, value in values.items()}


def _module(context: Context, op: Operation) -> Spelling | None:
    name = _string(op.properties.get("sym_name"))
    if not _has(op, *["sym_name"] * (name is not None), regions=1) or op.operands:
        return None
    if not has_one_block(op.regions[0], ()):
        return None
    arch, kind = _string(op.attributes.get(ARCH_ATTRIBUTE)), _kernel_kind(op)
    arch = arch if arch in control.ARCH_WORDS else None
    said = [key for key, value in ((ARCH_ATTRIBUTE, arch), (control.KIND_ATTRIBUTE, kind)) if value]
    keywords = _optional(context, arch=arch, name=name, kind=kind, resources=metadata_of(op) or None)
    expression = call("module", **keywords, **extras(context, op, said=said))
    return Spelling(expression, handle="inner", parts=[Part(op.regions[0])])


def _ends(region: Region) -> bool:
    """Whether the first block has a terminator; its builder would add one otherwise."""
    return region.first_block is not None and is_terminator(region.first_block.last_op)


def _function(context: Context, op: Operation) -> Spelling | None:
    rest = dict(op.properties)
    name, type = _string(rest.pop("sym_name", None)), rest.pop("function_type", None)
    if name is None or not isinstance(type, b.FunctionType) or op.operands:
        return None
    if (visibility := _string(rest.get("sym_visibility"))) is not None:
        del rest["sym_visibility"]
    lists = {key: value.data for key, value in rest.items() if isinstance(value, b.ArrayAttr)}
    if not _has(op, *op.properties, regions=1) or not lists.keys() == rest.keys() <= {
        "arg_attrs",
        "res_attrs",
    }:
        return None
    if not all(isinstance(item, b.DictionaryAttr) for items in lists.values() for item in items):
        return None
    entry, speller, kind = op.regions[0].first_block, context.speller, _kernel_kind(op)
    if entry is not None and (entry.arg_types != type.inputs.data or not _ends(op.regions[0])):
        return None
    expression = call(
        "func",
        speller.text(name),
        speller.types(type.inputs.data),
        returns=_types_unless_empty(context, type.outputs.data),
        **_optional(context, kind=kind, visibility=visibility, external=entry is None or None),
        **{key: listed(speller.entries(item.data) for item in items) for key, items in lists.items()},
        **extras(context, op, said=[control.KIND_ATTRIBUTE] * bool(kind)),
    )
    parts = [Part(op.regions[0], terminator="func.return")] * (entry is not None)
    return Spelling(expression, handle=name if 0 < len(name) <= _LONGEST_HANDLE else "kernel", parts=parts)


def _call(context: Context, op: Operation) -> Spelling | None:
    symbol = op.properties.get("callee")
    if (
        not _has(op, "callee", results=None)
        or not isinstance(symbol, b.SymbolRefAttr)
        or symbol.nested_references
    ):
        return None
    name = symbol.root_reference.data
    known = context.function_named(name, op)
    if known and known[1].properties["function_type"] == b.FunctionType.from_lists(
        op.operand_types, op.result_types
    ):
        callee, types = known[0], None
    else:
        callee, types = context.speller.text(name), _types_unless_empty(context, op.result_types)
    return Spelling(call("call", callee, *_operands(context, op), types=types, **extras(context, op)))


def _terminator(context: Context, op: Operation) -> Spelling | None:
    if (owner := op.parent_op()) is None or not _has(op):
        return None
    returned = control.returned_types(owner)
    if op.name == "func.return":
        builder, fits = "return_", returned == op.operand_types
    elif op.name == "scf.condition":
        builder, fits = "condition", op.operand_types == (b.i1, *owner.result_types)
    else:
        builder, fits = "yield_", returned is None and control.yield_of(owner) == (op.name, op.operand_types)
    return Spelling(call(builder, *_operands(context, op), **extras(context, op))) if fits else None


def _is_body(region: Region, arg_types: Sequence[Attribute]) -> bool:
    return has_one_block(region, arg_types) and _ends(region)


def _for(context: Context, op: Operation) -> Spelling | None:
    types = op.operand_types
    if not _has(op, results=None, regions=1) or len(types) < 3 or not is_integer(types[0]):
        return None
    if types != (*[types[0]] * 3, *op.result_types) or not _is_body(op.regions[0], types[2:]):
        return None
    start, stop, step, *carried = _operands(context, op)
    expression = call(
        "for_", start, stop, step=step, carried=_list_unless_empty(carried), **extras(context, op)
    )
    return Spelling(
        expression, handle="loop", parts=[Part(op.regions[0], is_loop=True, terminator="scf.yield")]
    )


def _if(context: Context, op: Operation) -> Spelling | None:
    if not _has(op, results=None, regions=2) or op.operand_types != (b.i1,):
        return None
    parts = [Part(op.regions[0], terminator="scf.yield")]
    if op.regions[1].first_block is not None:
        parts.append(Part(op.regions[1], ".else_", terminator="scf.yield"))
    if not all(_is_body(part.region, ()) for part in parts):
        return None
    types = _types_unless_empty(context, op.result_types)
    expression = call("if_", *_operands(context, op), types=types, **extras(context, op))
    return Spelling(expression, handle="branch", parts=parts)


def _while(context: Context, op: Operation) -> Spelling | None:
    if not _has(op, results=None, regions=2):
        return None
    before, after = op.regions
    if not (_is_body(before, op.operand_types) and _is_body(after, op.result_types)):
        return None
    types = None if op.result_types == op.operand_types else context.speller.types(op.result_types)
    expression = call("while_", *_operands(context, op), types=types, **extras(context, op))
    parts = [Part(before, ".before"), Part(after, ".after", terminator="scf.yield")]
    return Spelling(expression, handle="loop", parts=parts)


def _branch(context: Context, op: Operation) -> Spelling | None:
    if not _has(op, successors=1) or op.operand_types != op.successors[0].arg_types:
        return None
    return Spelling(
        call("br", context.label(op.successors[0]), *_operands(context, op), **extras(context, op))
    )


def _conditional_branch(context: Context, op: Operation) -> Spelling | None:
    if not _has(op, SEGMENTS, successors=2):
        return None
    first, second = (block.arg_types for block in op.successors)
    sizes = segment_sizes((1, len(first), len(second)))
    if op.operand_types != (b.i1, *first, *second) or op.properties[SEGMENTS] != sizes:
        return None
    test, *passed = _operands(context, op)
    args = {"true_args": passed[: len(first)], "false_args": passed[len(first) :]}
    keywords = {name: _list_unless_empty(values) for name, values in args.items()}
    return Spelling(
        call("cond_br", test, *map(context.label, op.successors), **keywords, **extras(context, op))
    )


_FORMS: dict[str, Callable[[Context, Operation], Spelling | None]] = {
    "arith.cmpf": _comparison,
    "arith.cmpi": _comparison,
    "arith.constant": _constant,
    "arith.select": _select,
    "builtin.module": _module,
    "cf.br": _branch,
    "cf.cond_br": _conditional_branch,
    "func.call": _call,
    "func.func": _function,
    "func.return": _terminator,
    "pto.yield": _terminator,
    "scf.condition": _terminator,
    "scf.for": _for,
    "scf.if": _if,
    "scf.while": _while,
    "scf.yield": _terminator,
}


def spell_standard(context: Context, op: Operation) -> Spelling | None:
    return _FORMS.get(op.name, _scalar)(context, op)
