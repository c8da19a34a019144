"""Ops that make virtual vectors from constants, scalars and shorter vectors."""

from __future__ import annotations

from xdsl.dialects.builtin import DenseIntOrFPElementsAttr

from ptodialect.ir.fields import gives, operand, optional, prop
from ptodialect.ir.kinds import FLOAT, I64, INTEGER
from ptodialect.ir.micro.base import RegisterOp
from ptodialect.ir.micro.kinds import NUMBER
from ptodialect.ir.micro.types import REGISTER_BITS
from ptodialect.ir.micro.vmi.vocabulary import (
    IEEE_FLOATS,
    PREDICATE,
    VECTOR,
    contiguous,
    dense,
    grouped,
    lane_a_group,
    lanes,
    value,
)
from ptodialect.ir.micro.vocabulary import fits_lanes, result
from ptodialect.ir.properties import STRING, Instances
from ptodialect.ir.rules.logic import require, when
from ptodialect.ir.rules.terms import Rule, Term, Topic, facet
from ptodialect.ir.rules.vocabulary import same_dtype

_type_of = facet("{}", Topic.ATTRIBUTE, lambda elements: elements.get_type())


def _groups_fit_registers(groups: Term) -> Rule:
    """No group begins in the middle of one register and ends in another."""
    size = (lanes(result) // groups).called("the size of a group")
    capacity = (REGISTER_BITS // result.bits).called("the lane count of a register")
    return grouped(result, groups) & when(groups > 1, size.multiple_of(capacity) | capacity.multiple_of(size))


def _spreads(vector: Term, groups: Term) -> Rule:
    return require(lane_a_group(vector, groups), grouped(result, groups), dense(result))


_one_value = when(value.is_a(VECTOR), lanes(value) == 1)


class Constant(RegisterOp):
    value = prop(Instances(DenseIntOrFPElementsAttr, "a dense<...> attribute"))
    syntax = ""
    rules = require(_type_of(value).volume == lanes(result))


class VmiConstantOp(Constant):
    """A vector whose lanes are listed in `value`."""

    name = "pto.vmi.constant"
    result = gives(VECTOR)
    rules = require(same_dtype(result, _type_of(value)))


class VmiConstantMaskOp(Constant):
    """A mask whose flags are listed in `value`."""

    name = "pto.vmi.constant_mask"
    result = gives(PREDICATE)
    rules = require(_type_of(value).of("int1"))


class Broadcasting(RegisterOp):
    value = operand(NUMBER | VECTOR)
    result = gives(VECTOR)
    rules = require(same_dtype(value, result))


class VmiBroadcastOp(Broadcasting):
    """Fill every lane with a scalar, or with the only lane of a vector."""

    name = "pto.vmi.broadcast"
    rules = require(_one_value)


class GroupBroadcasting:
    """An op that ptoas may join with the load of its operand."""


class VmiVBrcOp(Broadcasting, GroupBroadcasting):
    """Fill every lane with one value or, given `group`, each of that many groups with its lane of `value`."""

    name = "pto.vmi.vbrc"
    group = optional(prop(I64))
    rules = require(when(group.present, value.is_a(VECTOR), _spreads(value, group), otherwise=_one_value))


class VmiGroupBroadcastOp(RegisterOp, GroupBroadcasting):
    """Fill each group of lanes with its own lane of `source`."""

    name = "pto.vmi.group_broadcast"
    source = operand(VECTOR)
    num_groups = prop(I64)
    result = gives(VECTOR)
    rules = require(same_dtype(source, result), _spreads(source, num_groups))


class Counting(RegisterOp):
    base = operand(INTEGER | FLOAT)
    order = optional(prop(STRING))
    result = gives(VECTOR)
    rules = require(result.of(f"int {IEEE_FLOATS}"), fits_lanes(base, result), order.among("ASC", "DESC"))


class VmiIotaOp(Counting):
    """Lanes that count from `base`: upwards, or downwards if `order` is `DESC`."""

    name = "pto.vmi.iota"


class VmiGroupIotaOp(Counting):
    """Lanes that count from `base`, starting again in each of `group` groups."""

    name = "pto.vmi.group_iota"
    group = prop(I64)
    rules = require(group >= 2, _groups_fit_registers(group), contiguous(result))


class VmiVCiOp(Counting):
    """Lanes that count from `base` and, given `group`, start again in each of that many groups."""

    name = "pto.vmi.vci"
    group = optional(prop(I64))
    rules = require(_groups_fit_registers(group))
