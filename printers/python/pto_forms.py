"""Calls of the builders of PTO ops, with no more than they need. None is for an op that they would refuse."""

from __future__ import annotations

from collections.abc import Callable
from inspect import Parameter
from typing import Any

from xdsl.ir import Attribute

from ptodialect.ir.cases import Case
from ptodialect.ir.construction import block_arg_types, has_one_result, inferred_types, takes_starred
from ptodialect.ir.enums import SyncAllMode, SyncCoreType
from ptodialect.ir.fields import Arity, Property
from ptodialect.ir.kinds import PTR, TILE, VIEW
from ptodialect.ir.legality import form_problem, undeclared_properties
from ptodialect.ir.op import Op
from ptodialect.ir.target import arch_of
from ptodialect.printers.python.forms import Context, Part, Spelling, extras, has_one_block
from ptodialect.printers.python.layout import Expression, call, call_with, listed
from ptodialect.printers.python.standard_forms import spell_standard
from ptodialect.python.builders import derived
from ptodialect.python.builders.names import python_name
from ptodialect.python.builders.signatures import NO_MATCH
from ptodialect.python.builders.value import INDEX


def _plain(field: Property[Any], attribute: Attribute) -> Any:
    """The plain value, if the builder would make this very attribute of it, and otherwise the attribute."""
    plain = field.kind.decode(attribute)
    converted = derived.property_form(field).convert(plain)
    try:
        return (
            plain
            if converted is not NO_MATCH and derived.encode(field, converted) == attribute
            else attribute
        )
    except ValueError:
        return attribute


def _properties(op: Op) -> dict[str, Any]:
    """By parameter, less those that the op would get anyway."""
    declaration = op.declaration()
    return {
        derived.parameter_name(field): _plain(field, attribute)
        for field in declaration.properties
        if (attribute := op.properties.get(field.name)) not in (None, declaration.defaults.get(field.name))
    }


def _result_types(context: Context, op: Op) -> dict[str, Expression]:
    declaration = op.declaration()
    if not op.results:
        return {}
    values = declaration.values(op)
    operands = {field.key: values[field.key] for field in declaration.operands}
    # Inference may look at what defines an operand, which a stand-in hides.
    is_visible = not context.has_stand_ins and all(map(context.is_built, op.operands))
    if is_visible and inferred_types(declaration, arch_of(op), operands, op.properties) == [*op.result_types]:
        return {}
    if has_one_result(declaration):
        return {"type": context.speller.attribute(op.results[0].type)}
    return {"types": context.speller.types(op.result_types)}


def _derived(context: Context, op: Op) -> Spelling | None:
    cls, declaration = type(op), op.declaration()
    if not all(has_one_block(region, block_arg_types(cls, op.operand_types)) for region in op.regions):
        return None
    result_types, values, properties = _result_types(context, op), declaration.values(op), _properties(op)
    args: list[Expression] = []
    keywords: dict[str, Expression | None] = {}
    for field in declaration.operands:
        group = [context.use(value) for value in values[field.key]]
        if field.arity is Arity.ONE or takes_starred(declaration):
            args += group
        elif group:
            keywords[derived.parameter_name(field)] = (
                listed(group) if field.arity is Arity.VARIADIC else group[0]
            )
    # An enum's member says what it is; any other property goes by keyword, and so do those after it.
    parameters, by_position = derived.signature_of(cls).parameters, True
    named: dict[str, Expression | None] = {}
    for name, value in properties.items():
        if parameters[name].kind is not Parameter.KEYWORD_ONLY:
            by_position = by_position and isinstance(value, Case)
        if by_position and parameters[name].kind is not Parameter.KEYWORD_ONLY:
            args.append(context.speller.value(value))
        elif isinstance(value, tuple):
            named[name] = listed(map(context.speller.value, value))
        else:
            named[name] = context.speller.value(value)
    expression = call_with(
        python_name(op.name), args, {**keywords, **named, **result_types, **extras(context, op)}
    )
    if not op.regions:
        return Spelling(expression, gives_tuple=not has_one_result(declaration))
    parts = [Part(region, f".regions[{index}]" if index else "") for index, region in enumerate(op.regions)]
    return Spelling(expression, handle="region", parts=parts)


def _used(context: Context, **values: Any) -> dict[str, Expression | None]:
    return {name: None if value is None else context.use(value) for name, value in values.items()}


def _alloc_tile(context: Context, op: Any) -> Spelling | None:
    operands = _used(context, addr=op.addr, valid_row=op.valid_row, valid_col=op.valid_col)
    return Spelling(
        call("alloc_tile", context.speller.attribute(op.result.type), **operands, **extras(context, op))
    )


def _syncall(context: Context, op: Any) -> Spelling | None:
    buffers, is_soft = op.gm_workspace, op.mode is SyncAllMode.SOFT
    counts = (1, 3 if op.core_type is SyncCoreType.MIX else 2)
    if len(buffers) not in counts if is_soft else op.operands:
        return None
    if not all(
        kind.accepts(each.type) for kind, each in zip((PTR | VIEW, TILE, TILE), buffers, strict=False)
    ):
        return None
    expression = call(
        "syncall",
        mode=context.speller.value(op.mode) if is_soft else None,
        core_type=context.speller.value(op.core_type),
        **_used(context, **dict(zip(("gm_workspace", "scratch", "scratch_l1"), buffers, strict=False))),
        **_used(context, used_cores=op.used_cores),
        **extras(context, op),
    )
    return Spelling(expression)


def _spmd_launch(context: Context, op: Any) -> Spelling | None:
    properties = _properties(op)
    if any(isinstance(value, Attribute) for value in properties.values()) or op.core_num <= 0:
        return None
    del properties["callee"]
    known = (context.function_named(name, op) for name in op.kernels)
    kernels = [
        each[0] if each else context.speller.text(name) for each, name in zip(known, op.kernels, strict=True)
    ]
    settings = {name: context.speller.value(value) for name, value in properties.items()}
    kernel = listed(kernels) if kernels[1:] else kernels[0]
    return Spelling(
        call("spmd_launch", kernel, *map(context.use, op.args), **settings, **extras(context, op))
    )


def _parallel_for(context: Context, op: Any) -> Spelling | None:
    if not has_one_block(op.body, [INDEX]):
        return None
    start, stop, step = map(context.use, op.operands)
    settings = {name: context.speller.value(value) for name, value in _properties(op).items()}
    expression = call("parallel_for", start, stop, step=step, **settings, **extras(context, op))
    return Spelling(expression, handle="loop", parts=[Part(op.body, is_loop=True)])


# One for each builder in `builders/special.py`, and for `yield_`, which serves `scf` too.
_WRITTEN_BY_HAND: dict[str, Callable[[Context, Any], Spelling | None]] = {
    "alloc_tile": _alloc_tile,
    "parallel_for": _parallel_for,
    "spmd_launch": _spmd_launch,
    "syncall": _syncall,
    "yield_": spell_standard,
}


def spell_pto(context: Context, op: Op) -> Spelling | None:
    if form_problem(op) or undeclared_properties(op):
        return None
    return _WRITTEN_BY_HAND.get(python_name(op.name), _derived)(context, op)
