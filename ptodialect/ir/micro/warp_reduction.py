"""Reductions over the lanes of a warp."""

from __future__ import annotations

from ptodialect.edits import VALUE, Rewrite, renamed
from ptodialect.ir.fields import gives, operand, optional, prop
from ptodialect.ir.kinds import I32, scalars
from ptodialect.ir.micro.enums import Signedness
from ptodialect.ir.micro.generic.base import no_other_options, with_generic_ops
from ptodialect.ir.micro.simt import WarpOp
from ptodialect.ir.micro.spelling import Keywords
from ptodialect.ir.rules.logic import require, when
from ptodialect.ir.rules.terms import Ref
from ptodialect.ir.rules.vocabulary import same
from ptodialect.ir.versions import Added, Dropped

_value = Ref("value")


def _split(name: str, for_integers: Rewrite | None = None) -> tuple[Dropped, ...]:
    """The op gave way to one for integers and one for floats."""
    return tuple(
        with_generic_ops(Dropped, f"of {what}", where, instead=f"write {new}", fix=fix or renamed(new))
        for what, where, new, fix in (
            ("integers", _value.of("i32"), f"{name}i", for_integers),
            ("floats", _value.of("float"), f"{name}f", None),
        )
    )


class Redux(WarpOp):
    value = operand(scalars("i32 f16 f32"))
    signedness = optional(prop(Keywords(Signedness)))
    result = gives(value.kind, infer=value)
    syntax = "%value[? #signedness?]{attrs} : !value -> !result"
    rules = require(same(value, result), when(value.of("float"), signedness.absent))


class ReduxAddOp(Redux):
    """The sum of `value` over the active lanes."""

    name = "pto.redux_add"
    history = _split(
        name,
        Rewrite(rf"(?P<name>[\w.]+) {VALUE}(?P<sign> (?:un)?signed)? :", {"name": f"{name}i", "sign": ""}),
    )


class OrderedRedux(Redux):
    rules = require(when(_value.of("i32"), Redux.signedness.present))


class ReduxMaxOp(OrderedRedux):
    """The largest `value` of the active lanes."""

    name = "pto.redux_max"
    history = _split(name)


class ReduxMinOp(OrderedRedux):
    """The smallest `value` of the active lanes."""

    name = "pto.redux_min"
    history = _split(name)


class TypedRedux(WarpOp):
    rules = no_other_options
    history = (with_generic_ops(Added, instead="leave out the last letter of its name"),)


class IntegerRedux(TypedRedux):
    value = operand(I32)
    result = gives(I32)
    syntax = "%value{attrs} : !value -> !result"


class SignedRedux(IntegerRedux):
    signedness = prop(Keywords(Signedness))
    syntax = "%value #signedness{attrs} : !value -> !result"


class FloatRedux(TypedRedux):
    value = operand(scalars("f16 f32"))
    result = gives(value.kind, infer=value)
    syntax = IntegerRedux.syntax
    rules = require(same(value, result))


class ReduxAddIOp(IntegerRedux):
    """The sum of the integers of the active lanes."""

    name = "pto.redux_addi"


class ReduxAddFOp(FloatRedux):
    """The sum of the floats of the active lanes."""

    name = "pto.redux_addf"


class ReduxMaxIOp(SignedRedux):
    """The largest integer of the active lanes."""

    name = "pto.redux_maxi"


class ReduxMaxFOp(FloatRedux):
    """The largest float of the active lanes."""

    name = "pto.redux_maxf"


class ReduxMinIOp(SignedRedux):
    """The smallest integer of the active lanes."""

    name = "pto.redux_mini"


class ReduxMinFOp(FloatRedux):
    """The smallest float of the active lanes."""

    name = "pto.redux_minf"
