"""Calls of the builders of PTO ops, with no more than they need. None is for an op that they would refuse."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from inspect import Parameter
from itertools import zip_longest
from typing import Any

from xdsl.ir import Attribute, SSAValue

from ptodialect.ir.cases import Case
from ptodialect.ir.construction import block_arg_types, has_one_result, inferred_types, takes_starred
from ptodialect.ir.enums import Event, SyncAllMode, SyncCoreType
from ptodialect.ir.fields import Arity, Property
from ptodialect.ir.kinds import PTR, TILE, VIEW
from ptodialect.ir.legality import form_problem, undeclared_properties
from ptodialect.ir.op import Op
from ptodialect.ir.ops.allocation import is_storable
from ptodialect.ir.target import Arch, arch_of
from ptodialect.ir.tiles import TileBufType
from ptodialect.ir.types import TensorViewType
from ptodialect.printers.python.forms import ATOM, Context, Part, Spelling, extras, has_one_block, is_located
from ptodialect.printers.python.layout import Expression, bracketed, call, call_with, listed, tupled
from ptodialect.printers.python.standard_forms import loop_bounds, spell_standard
from ptodialect.python.builders import derived, views
from ptodialect.python.builders.names import python_name
from ptodialect.python.builders.signatures import NO_MATCH
from ptodialect.python.builders.tiles import usual_tile
from ptodialect.python.builders.value import INDEX, Value

Keywords = dict[str, Expression | None]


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
    declaration, found = op.declaration(), {}
    for field in declaration.properties:
        attribute = op.properties.get(field.name)
        if attribute in (None, declaration.defaults.get(field.name)):
            value = None
        else:
            value = _plain(field, attribute)
        if value is not field.call_default:
            found[derived.parameter_name(field)] = value
    return found


def _is_said_by_its_word(op: Op, parameter: str, case: Case) -> bool:
    """A property may take several enums, which may share a word."""
    field = next(each for each in op.declaration().properties if derived.parameter_name(each) == parameter)
    return derived.property_form(field).convert(case.value) is case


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


def _operand_user(context: Context, op: Op, *, is_typed: bool) -> Callable[[SSAValue], str]:
    """What spells the op's operands: with numbers, if the builder would give them their types."""
    declaration = op.declaration()
    if all(context.number(value) is None for value in op.operands):
        return context.use
    values = declaration.values(op)
    given = {
        field.key: [Value(each) if (n := context.number(each)) is None else n for each in values[field.key]]
        for field in declaration.operands
    }
    is_exact = derived.types_taken(op, given, is_typed=is_typed) == [*op.operand_types]
    return context.use_number if is_exact else context.use


def _arguments(context: Context, op: Op, *, with_numbers: bool = True) -> tuple[list[Expression], Keywords]:
    """The arguments of the builder that follows from the op's declaration."""
    cls, declaration = type(op), op.declaration()
    result_types, values = _result_types(context, op), declaration.values(op)
    use = _operand_user(context, op, is_typed=bool(result_types)) if with_numbers else context.use
    positional = [
        f
        for f in declaration.operands
        if f.arity is Arity.ONE or f.was_required or takes_starred(declaration)
    ]
    args: list[Expression] = []
    for field in positional:
        args += [*map(use, values[field.key])] or [context.speller.value(None)] * field.was_required
    keywords: Keywords = {}
    for field in declaration.operands:
        if all(field is not each for each in positional) and (group := list(map(use, values[field.key]))):
            keywords[derived.parameter_name(field)] = (
                listed(group) if field.arity is Arity.VARIADIC else group[0]
            )
    # An enum's member says what it is; any other property goes by keyword, and so do those after it.
    parameters, by_position = derived.signature_of(cls).parameters, True
    for name, value in _properties(op).items():
        if parameters[name].kind is not Parameter.KEYWORD_ONLY:
            by_position = by_position and isinstance(value, Case)
        if by_position and parameters[name].kind is not Parameter.KEYWORD_ONLY:
            args.append(context.speller.value(value))
        elif isinstance(value, tuple):
            keywords[name] = listed(map(context.speller.value, value))
        else:
            is_said = isinstance(value, Case) and _is_said_by_its_word(op, name, value)
            keywords[name] = (context.speller.keyword if is_said else context.speller.value)(value)
    return args, {**keywords, **result_types, **extras(context, op)}


def _derived(context: Context, op: Op) -> Spelling | None:
    if not all(has_one_block(region, block_arg_types(type(op), op.operand_types)) for region in op.regions):
        return None
    expression = call_with(python_name(op.name), *_arguments(context, op))
    if not op.regions:
        return Spelling(expression, gives_tuple=not has_one_result(op.declaration()))
    parts = [Part(region, f".regions[{index}]" if index else "") for index, region in enumerate(op.regions)]
    return Spelling(expression, handle="region", parts=parts)


def _used(context: Context, **values: Any) -> Keywords:
    return {name: None if value is None else context.use(value) for name, value in values.items()}


def _is_usual(tile: TileBufType, arch: Arch) -> bool:
    return tile == usual_tile(tile.space, tile.shape, tile.element, arch).replace(
        valid=tile.valid
    ) and is_storable(tile)


def _alloc_tile(context: Context, op: Any) -> Spelling | None:
    """A tile in its memory's usual layout needs no type."""
    tile, speller = op.result.type, context.speller
    keywords: Keywords = {"addr": op.addr and context.use_number(op.addr)}
    operands = {"valid_row": op.valid_row, "valid_col": op.valid_col}
    is_complete = [each is None for each in tile.valid] == [each is not None for each in operands.values()]
    if not (is_complete and op.config is None and _is_usual(tile, arch_of(op))):
        keywords |= {key: value and context.use_number(value) for key, value in operands.items()}
        keywords["config"] = op.config and speller.attribute(op.config)
        return Spelling(call("alloc_tile", speller.attribute(tile), **keywords, **extras(context, op)))
    valid, numbers = list(map(str, tile.valid)), {}
    for axis, (key, value) in enumerate(operands.items()):
        if value is not None and context.number(value) is None:
            valid[axis] = context.use(value)
        # A `?` that is given no extent starts out whole.
        elif value is not None and (number := context.use_number(value)) != str(tile.shape[axis]):
            numbers[key] = number
    keywords |= {"valid": None if tile.valid == tile.shape else tupled(valid), **numbers}
    args = speller.keyword(tile.space), speller.value(tile.shape), speller.attribute(tile.element)
    return Spelling(call("alloc_tile", *args, **keywords, **extras(context, op)))


def _flag(context: Context, op: Any) -> Spelling | None:
    pipes = list(_properties(op).values())
    event: Expression
    if op.operands:
        event = context.use(op.event_id)
    else:
        event = (
            str(list(Event).index(last))
            if isinstance(last := pipes.pop(), Event)
            else context.speller.value(last)
        )
    builder = python_name(op.name).removesuffix("_dyn")
    return Spelling(call(builder, *map(context.speller.value, pipes), event, **extras(context, op)))


def _make_tensor_view(context: Context, op: Any) -> Spelling | None:
    shape, strides = ([_index(context, value) for value in values] for values in (op.shape, op.strides))
    with_numbers = op.layout is not None or not views.is_transposed(shape, strides)
    args, keywords = _arguments(context, op, with_numbers=with_numbers)
    # The builder would multiply values with ops of its own.
    if with_numbers and all(isinstance(extent, int) for extent in shape[1:] if len(shape) > 2):
        pairs = zip_longest(views.contiguous_strides(shape), strides)
        if all(getattr(a, "ssa", a) == getattr(b, "ssa", b) for a, b in pairs):
            return Spelling(call_with("make_tensor_view", args, keywords | {"strides": None}))
    return Spelling(
        call_with("make_tensor_view", args, keywords | {"strides": keywords.get("strides", "[]")})
    )


def _index(context: Context, value: SSAValue) -> Value | int:
    return Value(value) if (number := context.number(value)) is None else int(number)


def _slices(context: Context, op: Any, sizes: Sequence[SSAValue | int]) -> Spelling | None:
    """`source[i : i + m, :16]`. An offset is written twice, so it cannot be an expression."""
    starts = [_index(context, value) for value in op.offsets]
    lengths = [size if isinstance(size, int) else _index(context, size) for size in sizes]
    if not len(starts) == len(lengths) == len(op.source.type.shape) > 0:
        return None
    if any(
        isinstance(each, int) and not least <= each < 2**62
        for least, group in enumerate((starts, lengths))
        for each in group
    ):
        return None
    # The builder reads the fields of the op that gave the source.
    if isinstance(owner := op.source.owner, Op) and form_problem(owner):
        return None
    if any(map(context.is_folded, op.operands[1:])):
        return None
    if _result_types(context, op) or op.attributes or is_located(op.location):
        return None
    source, spans, built_first = context.use(op.source, ATOM), [], []
    for offset, size, start, length in zip(op.offsets, sizes, starts, lengths, strict=True):
        first, count = (
            context.use_number(offset),
            str(size) if isinstance(size, int) else context.use_number(size),
        )
        if first == "0":
            spans.append(f":{count}")
        elif isinstance(start, int) and isinstance(length, int):
            spans.append(f"{start}:{start + length}")
        else:
            spans.append(f"{first} : {first} + {count}")
            built_first += [value for value in (offset, size) if not isinstance(value, int)]
    return Spelling(bracketed(f"{source}[", spans, "]"), built_first=built_first)


def _partition_view(context: Context, op: Any) -> Spelling | None:
    # A slice of a window is cut from the view behind it.
    is_view = isinstance(op.source.type, TensorViewType)
    return (_slices(context, op, op.sizes) if is_view else None) or _derived(context, op)


def _subview(context: Context, op: Any) -> Spelling | None:
    is_plain = (
        op.valid_row is None and op.valid_col is None and not isinstance(_properties(op)["sizes"], Attribute)
    )
    # `i + 16` would build a constant for a size that the op holds as an attribute.
    is_static = all(context.number(offset) is not None for offset in op.offsets)
    return (_slices(context, op, op.sizes) if is_plain and is_static else None) or _derived(context, op)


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
    start, stop, step = loop_bounds(context, op)
    settings = {name: context.speller.value(value) for name, value in _properties(op).items()}
    expression = call("parallel_for", start, stop, step=step, **settings, **extras(context, op))
    return Spelling(expression, handle="loop", parts=[Part(op.body, is_loop=True)])


# The builders that are written by hand, and the ops that have a shorter form.
_WRITTEN_BY_HAND: dict[str, Callable[[Context, Any], Spelling | None]] = {
    "alloc_tile": _alloc_tile,
    "make_tensor_view": _make_tensor_view,
    "parallel_for": _parallel_for,
    "partition_view": _partition_view,
    "subview": _subview,
    **dict.fromkeys(("set_flag", "set_flag_dyn", "wait_flag", "wait_flag_dyn"), _flag),
    "spmd_launch": _spmd_launch,
    "syncall": _syncall,
    "yield_": spell_standard,
}


def spell_pto(context: Context, op: Op) -> Spelling | None:
    if form_problem(op) or undeclared_properties(op):
        return None
    return _WRITTEN_BY_HAND.get(python_name(op.name), _derived)(context, op)
