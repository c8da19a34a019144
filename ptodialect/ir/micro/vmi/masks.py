"""Ops that make, combine and use virtual masks."""

from __future__ import annotations

import re

from xdsl.ir import SSAValue

from ptodialect.ir.effects import Number
from ptodialect.ir.fields import gives, operand, optional, prop
from ptodialect.ir.kinds import I32, I64, INDEX
from ptodialect.ir.micro.base import RegisterOp
from ptodialect.ir.micro.demand import UNKNOWN, WHOLE, MaskSource, Prefix, folded, picked_by
from ptodialect.ir.micro.geometry import least, most
from ptodialect.ir.micro.kinds import NUMBER
from ptodialect.ir.micro.vmi.base import Predicated
from ptodialect.ir.micro.vmi.types import PRED, VmiMaskType
from ptodialect.ir.micro.vmi.vocabulary import (
    FLOATS,
    NUMBERS,
    PREDICATE,
    VECTOR,
    granularity,
    laid_out,
    lanes,
    mask_for,
    same_lanes,
    selects,
)
from ptodialect.ir.micro.vocabulary import lhs, result
from ptodialect.ir.properties import STRING
from ptodialect.ir.rules.logic import require, when
from ptodialect.ir.rules.terms import Derived, Ref, Rule, Term, Test
from ptodialect.ir.rules.vocabulary import same, same_dtype

_LEADING_LANES = re.compile(r"PAT_VL0*([1-9][0-9]{0,18})")
_RELATIONS = ("eq", "ne", "lt", "le", "gt", "ge")
_ORDERED_RELATIONS = tuple(f"o{relation}" for relation in _RELATIONS)


def _abstract_or_laid_out(mask: Term) -> Rule:
    return when(granularity(mask) != PRED, laid_out(mask))


def _leading_lanes(pattern: str) -> int | None:
    match = _LEADING_LANES.fullmatch(pattern)
    return int(match[1]) if match else None


class Leading(RegisterOp, MaskSource):
    """An op that gives a mask of the first lanes of each group."""

    def leading(self) -> tuple[Number, int]:
        """How many lanes of a group it picks, and how many groups there are."""
        raise NotImplementedError

    def picked(self) -> Prefix:
        (count, groups), mask = self.leading(), self.results[0].type
        assert isinstance(mask, VmiMaskType)
        count = folded(count)
        if groups == 1:
            return Prefix(most(least(count, mask.lanes), 0), 1, capacity=mask.lanes)
        return WHOLE if isinstance(count, int) and count * groups >= mask.lanes else UNKNOWN


class VmiCreateMaskOp(Leading):
    """A mask of the first `active_lanes` lanes."""

    name = "pto.vmi.create_mask"
    active_lanes = operand(INDEX)
    result = gives(PREDICATE)

    def leading(self) -> tuple[Number, int]:
        return self.active_lanes, 1


class VmiCreateGroupMaskOp(Leading):
    """A mask of the first `active_elems_per_group` lanes of every group."""

    name = "pto.vmi.create_group_mask"
    active_elems_per_group = operand(INDEX)
    num_groups = prop(I64)
    group_size = prop(I64)
    result = gives(PREDICATE)
    rules = require(num_groups >= 1, lanes(result) == num_groups * group_size)

    def leading(self) -> tuple[Number, int]:
        return self.active_elems_per_group, self.num_groups


class Patterned(Leading):
    pattern = prop(STRING)
    group = optional(prop(I64))
    result = gives(PREDICATE)
    syntax = "#pattern{attrs} : !result"
    rules = require(_abstract_or_laid_out(result))


class VmiPSetOp(Patterned):
    """A mask of every lane."""

    name = "pto.vmi.pset"
    rules = require(Patterned.pattern == "PAT_ALL")

    def leading(self) -> tuple[Number, int]:
        return self.result.type.lanes, 1


class VmiPGeOp(Patterned):
    """A mask of the first lanes, or given `group` of each of that many groups: 16 for `PAT_VL16`."""

    name = "pto.vmi.pge"
    rules = require(
        Test(
            "PAT_VL and a positive number", lambda text: _leading_lanes(text) is not None, Patterned.pattern
        ),
        Derived("the number in {}", _leading_lanes, Patterned.pattern) <= lanes(result),
    )

    def leading(self) -> tuple[Number, int]:
        return _leading_lanes(self.pattern) or 0, 1 if self.group is None else self.group


class VmiPLtOp(Leading):
    """A mask of the first `scalar` lanes, and the count that is left for the next step of a loop."""

    name = "pto.vmi.plt"
    scalar = operand(I32)
    mask = gives(PREDICATE)
    scalar_out = gives(I32)
    rules = require(_abstract_or_laid_out(mask))

    def leading(self) -> tuple[Number, int]:
        return self.scalar, 1


class MaskBinary(RegisterOp):
    lhs = operand(PREDICATE)
    rhs = operand(PREDICATE)
    result = gives(PREDICATE, infer=lhs)
    rules = require(same(lhs, rhs, result))


class VmiMaskAndOp(MaskBinary):
    """The lanes that are in both masks."""

    name = "pto.vmi.mask_and"


class VmiMaskOrOp(MaskBinary):
    """The lanes that are in either mask."""

    name = "pto.vmi.mask_or"


class VmiMaskXorOp(MaskBinary):
    """The lanes that are in just one of the masks."""

    name = "pto.vmi.mask_xor"


class VmiMaskNotOp(RegisterOp):
    """The lanes that are not in the mask."""

    name = "pto.vmi.mask_not"
    source = operand(PREDICATE)
    result = gives(PREDICATE, infer=source)
    rules = require(same(source, result))


class Compare(RegisterOp):
    predicate = prop(STRING)
    lhs = operand(VECTOR)
    rhs = operand(VECTOR)
    result = gives(PREDICATE, infer=mask_for(lhs))
    syntax = "#predicate, %*{attrs} : !* -> !result"
    rules = require(same(lhs, rhs), selects(result, lhs))


class VmiCmpFOp(Compare):
    """The float lanes where `predicate`, such as `olt`, holds between `lhs` and `rhs`."""

    name = "pto.vmi.cmpf"
    rules = require(lhs.of(FLOATS))


class VmiCmpIOp(Compare):
    """The integer lanes where `predicate`, such as `slt`, holds between `lhs` and `rhs`."""

    name = "pto.vmi.cmpi"
    rules = require(lhs.of("int"))


class SeededCompare(RegisterOp, MaskSource):
    cmp = prop(STRING)
    pmode = optional(prop(STRING))
    result = gives(PREDICATE, infer=Ref("seed"))
    # ptoas has `zeroing` here for what every other op calls `zero`.
    rules = require(cmp.among(*_RELATIONS, *_ORDERED_RELATIONS), pmode.among("zeroing", "merge"))

    def picked(self) -> SSAValue:
        return self.operand("seed")

    def lanes_read(self) -> Prefix:
        return picked_by(self.picked())


def _compares(vector: Term, seed: Term) -> Rule:
    return require(
        vector.of(NUMBERS),
        when(vector.of("int"), SeededCompare.cmp.among(*_RELATIONS)),
        selects(seed, vector),
        same_lanes(seed, result),
    )


class VmiVCmpOp(SeededCompare):
    """The lanes of `seed` where `cmp` holds between `lhs` and `rhs`."""

    name = "pto.vmi.vcmp"
    lhs = operand(VECTOR)
    rhs = operand(VECTOR)
    seed = operand(PREDICATE)
    rules = require(same(lhs, rhs), _compares(lhs, seed))


class VmiVCmpSOp(SeededCompare):
    """The lanes of `seed` where `cmp` holds between `src` and a scalar."""

    name = "pto.vmi.vcmps"
    src = operand(VECTOR)
    scalar = operand(NUMBER, infer=src.element)
    seed = operand(PREDICATE)
    rules = require(same_dtype(src, scalar), _compares(src, seed))


class Selecting(RegisterOp):
    lanewise = True
    merges_into = 2
    mask = operand(PREDICATE)
    true_value = operand(VECTOR)
    false_value = operand(VECTOR)
    result = gives(VECTOR, infer=true_value)
    rules = require(same(true_value, false_value, result), selects(mask, result))


class VmiSelectOp(Selecting):
    """The lanes of `true_value` that are in the mask, and of `false_value` elsewhere."""

    name = "pto.vmi.select"


class VmiVSelOp(Predicated, Selecting):
    """As `pto.vmi.select`. ptoas ignores its `pmode`."""

    name = "pto.vmi.vsel"


class VmiActivePrefixIndexOp(RegisterOp):
    """For each lane, how many lanes before it are in the mask."""

    name = "pto.vmi.active_prefix_index"
    mask = operand(PREDICATE)
    result = gives(VECTOR)
    rules = require(result.of("signless"), selects(mask, result))
