"""Ops that reduce the lanes of a virtual vector, or of each group of them, and histograms."""

from __future__ import annotations

from ptodialect.ir.fields import flag, gives, operand, optional, prop
from ptodialect.ir.kinds import I64
from ptodialect.ir.micro.base import RegisterOp
from ptodialect.ir.micro.vmi.base import Predicated
from ptodialect.ir.micro.vmi.vocabulary import (
    IEEE_FLOATS,
    PREDICATE,
    VECTOR,
    aligned,
    contiguous,
    dense,
    granularity,
    grouped,
    laid_out,
    lane_a_group,
    lanes,
    same_lanes,
    selects,
    vector_of,
)
from ptodialect.ir.micro.vocabulary import bytes_doubted, result, source
from ptodialect.ir.rules.logic import advise, first_known, require, when
from ptodialect.ir.rules.terms import Rule, Term, Test
from ptodialect.ir.rules.vocabulary import each, same_dtype


def _reassociates(reassoc: Term) -> Rule:
    given = Test("given", bool, reassoc, evident=True)
    return advise("the hardware adds floats in an order of its own", given)


class Reducing(RegisterOp):
    source = operand(VECTOR)
    mask = operand(PREDICATE)
    rules = require(same_dtype(source, result), selects(mask, source))


class Reduce(Reducing):
    result = gives(VECTOR, infer=vector_of(1, source.element))
    rules = require(lanes(result) == 1)


class VmiReduceAddFOp(Reduce):
    """The sum of the float lanes in the mask."""

    name = "pto.vmi.reduce_addf"
    reassoc = flag()
    rules = require(source.of(IEEE_FLOATS), _reassociates(reassoc))


class VmiReduceMinFOp(Reduce):
    """The smallest of the float lanes in the mask."""

    name = "pto.vmi.reduce_minf"
    rules = require(source.of(IEEE_FLOATS))


class VmiReduceMaxFOp(Reduce):
    """The largest of the float lanes in the mask."""

    name = "pto.vmi.reduce_maxf"
    rules = require(source.of(IEEE_FLOATS))


class VmiReduceAddIOp(Reduce):
    """The sum of the integer lanes in the mask."""

    name = "pto.vmi.reduce_addi"
    rules = require(source.of("int32"))


class VmiReduceMinIOp(Reduce):
    """The smallest of the integer lanes in the mask."""

    name = "pto.vmi.reduce_mini"
    rules = require(source.of("int"))


class VmiReduceMaxIOp(Reduce):
    """The largest of the integer lanes in the mask."""

    name = "pto.vmi.reduce_maxi"
    rules = require(source.of("int"))


class GroupReduce(Reducing):
    num_groups = prop(I64)
    result = gives(VECTOR, infer=vector_of(num_groups, source.element))
    rules = require(grouped(source, num_groups), dense(source), lane_a_group(result, num_groups))


class VmiGroupReduceAddFOp(GroupReduce):
    """For each group, the sum of its float lanes in the mask."""

    name = "pto.vmi.group_reduce_addf"
    reassoc = flag()
    rules = require(source.of(IEEE_FLOATS), _reassociates(reassoc))


class VmiGroupReduceMinFOp(GroupReduce):
    """For each group, the smallest of its float lanes in the mask."""

    name = "pto.vmi.group_reduce_minf"
    rules = require(source.of(IEEE_FLOATS))


class VmiGroupReduceMaxFOp(GroupReduce):
    """For each group, the largest of its float lanes in the mask."""

    name = "pto.vmi.group_reduce_maxf"
    rules = require(source.of(IEEE_FLOATS))


class VmiGroupReduceAddIOp(GroupReduce):
    """For each group, the sum of its integer lanes in the mask."""

    name = "pto.vmi.group_reduce_addi"
    rules = require(source.of("int"))


class VmiGroupReduceMinIOp(GroupReduce):
    """For each group, the smallest of its integer lanes in the mask."""

    name = "pto.vmi.group_reduce_mini"
    rules = require(source.of("int"))


class VmiGroupReduceMaxIOp(GroupReduce):
    """For each group, the largest of its integer lanes in the mask."""

    name = "pto.vmi.group_reduce_maxi"
    rules = require(source.of("int"))


class CrossLane(Predicated, Reducing):
    history = bytes_doubted(source)
    group = optional(prop(I64))
    result = gives(VECTOR, infer=vector_of(first_known(group, 1), source.element))
    rules = require(
        ~source.of("bf16x2"),
        when(
            group.present, grouped(source, group), lane_a_group(result, group), otherwise=lanes(result) == 1
        ),
    )


class VmiVCAddOp(CrossLane):
    """The sum of the lanes in the mask or, given `group`, one sum for each of that many groups."""

    name = "pto.vmi.vcadd"
    reassoc = flag()
    rules = require(when(~source.of("int"), _reassociates(reassoc)))


class VmiVCMinOp(CrossLane):
    """The smallest lane in the mask or, given `group`, the smallest in each of that many groups."""

    name = "pto.vmi.vcmin"


class VmiVCMaxOp(CrossLane):
    """The largest lane in the mask or, given `group`, the largest in each of that many groups."""

    name = "pto.vmi.vcmax"


class Histogram(RegisterOp):
    merges_into = 0
    acc = operand(VECTOR)
    source = operand(VECTOR)
    mask = operand(PREDICATE)
    result = gives(VECTOR, infer=acc)
    rules = require(
        each(acc, result, rule=lambda bins: bins.of("i16 ui16")),
        source.of("i8 ui8"),
        lanes(acc).among(128, 256),
        aligned(acc, result),
        same_lanes(source, mask),
        contiguous(acc, source, mask),
        when(laid_out(mask), granularity(mask) == "b8"),
    )


class VmiVDHistOp(Histogram):
    """Add to bin i of `acc` the number of bytes in the mask that equal i."""

    name = "pto.vmi.vdhist"


class VmiVCHistOp(Histogram):
    """Add to bin i of `acc` the number of bytes in the mask that are at most i."""

    name = "pto.vmi.vchist"
