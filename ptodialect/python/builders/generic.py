"""What can build any IR at all: an op in generic form, further blocks, branches and forward references."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from xdsl.dialects.builtin import FloatAttr, IntegerAttr, LocationAttr, i1
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue, TypeAttribute
from xdsl.parser import ForwardDeclaredValue

from ptodialect._xdsl import set_exact_name
from ptodialect.diagnostics import Error, error
from ptodialect.ir.declaration import SEGMENTS, segment_sizes
from ptodialect.ir.standard.lookup import may_be_undefined, unregistered_op
from ptodialect.python.builders.caller import shown, wrong_kind, wrong_value
from ptodialect.python.builders.cursor import cursor, describe, insert, insert_standard, open_cursor, standard
from ptodialect.python.builders.literals import Attrs, Bits, encodable, named_attributes, number_attribute
from ptodialect.python.builders.names import known_op, op_named
from ptodialect.python.builders.regions import Body, Scope, region_of
from ptodialect.python.builders.signatures import checked
from ptodialect.python.builders.value import Operand, Value, as_is, of_type, of_types, returned, usual_type


@checked
def constant(
    value: bool | float | Bits | Attribute,
    *,
    type: TypeAttribute | None = None,
    attrs: Attrs | None = None,
    loc: LocationAttr | None = None,
) -> Value:
    """An `arith.constant` at this very place. Without `type`, an int is an `index` and a float an `f32`.

    At the top of a function, it is also the constant that this number stands for from then on.
    """
    if not isinstance(value, Attribute):
        value = number_attribute("value", value, type or usual_type(value))
    if not isinstance(own := getattr(value, "type", None), TypeAttribute):
        raise wrong_kind("value", "a number, or an attribute with a type", value)
    if type is not None and type != own:
        raise wrong_value("type", f"that of the value, {own}", type)
    op = insert_standard("arith.constant", [], [own], attrs, loc, value=value)
    if isinstance(value, IntegerAttr | FloatAttr) and not attrs and loc is None:
        cursor().constants.adopt(op, value)
    return Value(op.results[0])


@checked
def constants(*values: bool | float | Bits, type: TypeAttribute | None = None) -> tuple[Value, ...]:
    """An `ops.constant` for each number: `zero, one = ops.constants(0, 1)`."""
    return tuple(constant(number_attribute("values", each, type or usual_type(each))) for each in values)


def _op_class(op: object) -> type[Operation]:
    if not isinstance(op, str):
        if (name := op_named(getattr(op, "__name__", ""))) is None:
            raise wrong_kind("op", "the builder of a PTO op, or the name of an op", op)
        op = name
    if cls := known_op(op):
        return cls
    if not op or "\0" in op or not may_be_undefined(op):
        raise ValueError(f"there is no op {shown(op)}")
    return unregistered_op(encodable("op", op))


@checked
def operation(
    op: Any,
    *operands: Operand,
    types: Sequence[TypeAttribute] = (),
    properties: Attrs | None = None,
    regions: Sequence[Sequence[TypeAttribute] | None] = (),
    successors: Sequence[Body] = (),
    attrs: Attrs | None = None,
    loc: LocationAttr | None = None,
) -> Any:
    """Any op, as in MLIR's generic form: nothing is checked, inferred or added.

    `op` is a name such as "memref.alloc", or a PTO op's builder. Each of `regions` is the argument types of
    its first block, or None for no block. With regions it gives a `Scope`; otherwise None, the one result,
    or a tuple of them.
    """
    created = _op_class(op).create(
        operands=[as_is("operands", each) for each in operands],
        result_types=types,
        properties=named_attributes(properties),
        successors=[each.block for each in successors],
        regions=[Region() if arg_types is None else region_of(arg_types) for arg_types in regions],
    )
    if attrs and created.attributes.keys() & attrs.keys() & {"op_name__"}:
        raise ValueError("the attribute name 'op_name__' is xDSL's own")
    is_root = created.name == "builtin.module" and open_cursor.get() is None
    (describe if is_root else insert)(created, attrs, loc)
    return Scope(created) if regions or is_root else returned(created)


@checked
def block(*arg_types: TypeAttribute) -> Body:
    """Add a block to the open region, to branch to and to fill with `with`."""
    current, added = cursor(), Block(arg_types=arg_types)
    assert current.block.parent is not None
    current.block.parent.add_block(added)
    return Body(current._replace(block=added, following=None, previous=None))


@checked
def current_block() -> Body:
    """The block that ops are being added to."""
    return Body(cursor()._replace(previous=None))


def _passed(parameter: str, target: Body, args: Sequence[Operand]) -> list[SSAValue]:
    return of_types(parameter, args, target.block.arg_types)


@checked
def br(target: Body, *args: Operand, attrs: Attrs | None = None, loc: LocationAttr | None = None) -> None:
    """Go on in another block (`cf.br`)."""
    op = standard("cf.br").create(operands=_passed("args", target, args), successors=[target.block])
    insert(op, attrs, loc)


@checked
def cond_br(
    condition: Value | bool,
    if_true: Body,
    if_false: Body,
    *,
    true_args: Sequence[Operand] = (),
    false_args: Sequence[Operand] = (),
    attrs: Attrs | None = None,
    loc: LocationAttr | None = None,
) -> None:
    """Go on in one of two blocks (`cf.cond_br`)."""
    test = of_type("condition", condition, i1)
    op = standard("cf.cond_br").create(
        operands=[
            test,
            *_passed("true_args", if_true, true_args),
            *_passed("false_args", if_false, false_args),
        ],
        properties={SEGMENTS: segment_sizes((1, len(true_args), len(false_args)))},
        successors=[if_true.block, if_false.block],
    )
    insert(op, attrs, loc)


@checked
def forward(type: TypeAttribute) -> Value:
    """A stand-in for a value that is built further down; `ops.resolve` then replaces it."""
    return Value(ForwardDeclaredValue(type))


@checked
def resolve(stand_in: Value, value: Value) -> None:
    """Replace every use of a stand-in from `ops.forward`."""
    if not isinstance(stand_in.ssa, ForwardDeclaredValue):
        raise wrong_kind("stand_in", "from ops.forward(...), and not yet resolved", stand_in)
    if value.type != stand_in.type or isinstance(value.ssa, ForwardDeclaredValue):
        raise wrong_kind("value", f"a built value of type {stand_in.type}", value)
    # Or xDSL would pass the stand-in's name on.
    set_exact_name(stand_in.ssa, None)
    stand_in.ssa.replace_all_uses_with(value.ssa)
    stand_in.ssa = value.ssa


def refuse_unresolved(module: Operation) -> None:
    for op in module.walk():
        if any(isinstance(operand, ForwardDeclaredValue) for operand in op.operands):
            raise Error([error("python-call", op, "this op uses an ops.forward that is never resolved")])
