"""The terms and rules that several families of micro-ops share."""

from __future__ import annotations

from typing import Any

from xdsl.dialects.builtin import IntegerAttr, IntegerType, MemRefType, NoneAttr
from xdsl.ir import Attribute, Operation

from ptodialect.ir.elements import bits_of, name_of
from ptodialect.ir.enums import Space
from ptodialect.ir.facets import space_of
from ptodialect.ir.kinds import SIGNLESS
from ptodialect.ir.micro.types import REGISTER_BITS, VRegType
from ptodialect.ir.rules.logic import described, known, when
from ptodialect.ir.rules.surroundings import SIMT_ENTRY, SIMT_SECTION, enclosing, inside, is_simt_code, placed
from ptodialect.ir.rules.terms import AllOf, Derived, Ref, Rule, Term, Test, Topic, facet
from ptodialect.ir.rules.vocabulary import each, same
from ptodialect.ir.versions import Change, Doubted

# The usual fields, for rules in a class that inherits them.
source, destination, input_, lhs, rhs, mask, result = map(
    Ref, ("source", "destination", "input", "lhs", "rhs", "mask", "result")
)

# Memories go by their hardware names at this level. A memref may give one's position in this list.
_MEMORIES = ("zero", "gm", "l1", "l0a", "l0b", "l0c", "ub", "bt", "fb")
_MEMORY_OF_SPACE = dict(zip(Space, _MEMORIES, strict=True))
_UNSTATED = "unstated"


def _memory_of(type: Any) -> str:
    if space := space_of(type):
        return _MEMORY_OF_SPACE[space]
    stated: Attribute = type.memory_space if isinstance(type, MemRefType) else NoneAttr()
    if isinstance(stated, IntegerAttr) and stated.value.data in range(len(_MEMORIES)):
        return _MEMORIES[stated.value.data] if stated.value.data else _UNSTATED
    return _UNSTATED if isinstance(stated, NoneAttr) else str(stated)


memory = facet("{}'s memory", Topic.SPACE, _memory_of)
lane_bits = facet("{}'s lane width in bits", Topic.OPERANDS, lambda type: getattr(type, "lane_bits", None))


def held_in(name: str, *buffers: Term) -> Rule:
    return each(*buffers, rule=lambda buffer: memory(buffer) == name)


def in_global(buffer: Term) -> Rule:
    return described(memory(buffer), "gm", memory(buffer).among("gm", "zero"))


def on_chip(buffer: Term) -> Rule:
    return described(memory(buffer), "on the chip", ~in_global(buffer))


def in_cube_memory(buffer: Term) -> Rule:
    phrase = "one of the cube's, such as l1"
    return described(memory(buffer), phrase, ~memory(buffer).among("gm", "zero", "ub", _UNSTATED))


def same_itemsize(*buffers: Term) -> Rule:
    def whole_bytes(buffer: Term) -> Rule:
        return described(buffer, "a buffer of numbers of a byte or more", known(buffer.itemsize))

    return each(*buffers, rule=whole_bytes) & same(*(buffer.itemsize for buffer in buffers))


def fits_lanes(scalar: Term, register: Term) -> Rule:
    """The scalar can stand in a lane. A signless integer stands for a signed or an unsigned one."""
    signless = scalar.is_a(SIGNLESS) & register.of("int") & (scalar.bits == register.bits)
    return when(
        described(scalar, "a signless integer as wide as the lanes", signless),
        otherwise=scalar.dtype == register.dtype,
    )


def lane_scalar(register: Term) -> Term:
    """The type of a constant that can stand in a lane."""

    def signless(element: Attribute) -> Attribute:
        return IntegerType(element.bitwidth) if isinstance(element, IntegerType) else element

    return Derived("a scalar of {}", signless, register.element)


def governs(mask: Term, register: Term) -> Rule:
    """The mask has one flag for each lane of the register."""
    return lane_bits(mask) == register.bits


def _register_of(element: Attribute) -> VRegType | None:
    if isinstance(element, VRegType):
        return element
    bits = bits_of(name_of(element))
    return VRegType(REGISTER_BITS // bits, element) if bits and REGISTER_BITS % bits == 0 else None


def register_of(element: Term) -> Term:
    """The type of a register filled with this element."""
    return Derived("a register of {}", _register_of, element)


def immediate(operand: Term) -> Rule:
    return Test("a constant", lambda value: value is not None, operand.constant, total=True, evident=True)


def within(low: int, high: int, *operands: Term) -> Rule:
    """Those of the operands that are constants lie in this range."""
    return each(*operands, rule=lambda operand: operand.constant.between(low, high))


def not_negative(*operands: Term) -> Rule:
    return each(*operands, rule=lambda operand: operand.constant >= 0)


def given(*fields: Term) -> Rule:
    return AllOf(*(field.present for field in fields))


def omitted(*fields: Term) -> Rule:
    return AllOf(*(field.absent for field in fields))


def together(first: Term, *rest: Term) -> Rule:
    """Optional fields that are all given or all left out."""
    return when(first.present, given(*rest), otherwise=omitted(*rest))


def in_simt_function(op: Operation) -> bool:
    function = enclosing(op, "func.func")
    return function is not None and SIMT_ENTRY in function.attributes


in_simt_code = placed(f"inside a {SIMT_ENTRY} function or a {SIMT_SECTION}", is_simt_code)
in_vector_scope = inside("pto.vecscope", "pto.strict_vecscope")


def bytes_doubted(lanes: Term) -> tuple[Change, ...]:
    """The history of an op for which a fork refuses 8-bit integers."""
    return (Doubted("0.70", "of 8-bit integers", lanes.of("int8"), instead="widen them first"),)
