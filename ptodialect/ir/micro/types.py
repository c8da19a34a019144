"""The types of the vector unit's registers."""

from __future__ import annotations

from typing import Self

from xdsl.dialects.builtin import VectorType
from xdsl.ir import Attribute, SSAValue
from xdsl.parser import AttrParser
from xdsl.utils.exceptions import VerifyException

from ptodialect.ir.elements import bits_of, name_of
from ptodialect.ir.facets import element_of
from ptodialect.ir.micro.enums import Granularity
from ptodialect.ir.parameters import NUMBER, TYPE, Words
from ptodialect.ir.records import Container, PTOType, Shape, Shaped, parse_shaped

REGISTER_BYTES = 256
REGISTER_BITS = 8 * REGISTER_BYTES


class VRegType(Shaped, Container):
    """A vector register: 256 bytes, divided into lanes of one element type."""

    in_registers = True
    name = "pto.vreg"
    FIELDS = {"lanes": NUMBER, "element": TYPE}

    lanes: int

    def __init__(self, lanes: int, element: Attribute) -> None:
        super().__init__(lanes, element)

    @property
    def shape(self) -> Shape:
        return (self.lanes,)

    def verify(self) -> None:
        if (bits := bits_of(name_of(self.element))) is None:
            raise VerifyException(f"a vector register holds integers or floats, not {self.element}")
        if self.lanes * bits != REGISTER_BITS:
            raise VerifyException(
                f"a vector register has {REGISTER_BITS} bits, "
                f"but {self.lanes} lanes of {self.element} take {self.lanes * bits}"
            )

    def spell(self) -> str:
        return f"<{self.lanes}x{self.element}>"

    @classmethod
    def parse(cls, parser: AttrParser) -> Self:
        with parser.in_angle_brackets():
            start = parser.pos
            shape, element = parse_shaped(parser)
            if len(shape) != 1 or shape[0] is None:
                parser.raise_error("expected a lane count and an element type, as in 64xf32", start)
            return cls(shape[0], element)


class MaskType(PTOType):
    """A predicate register, seen as one flag for each lane of 8, 16 or 32 bits."""

    in_registers = True
    name = "pto.mask"
    FIELDS = {"granularity": Words(Granularity)}

    granularity: Granularity

    def __init__(self, granularity: Granularity | str) -> None:
        super().__init__(Granularity(granularity))

    @property
    def lane_bits(self) -> int:
        return int(self.granularity.removeprefix("b"))

    def spell(self) -> str:
        return f"<{self.granularity}>"

    @classmethod
    def parse(cls, parser: AttrParser) -> Self:
        with parser.in_angle_brackets():
            return cls(Granularity.parse(parser))


class AlignType(PTOType):
    """The bytes that one unaligned load or store leaves over for the next."""

    in_registers = True
    name = "pto.align"


def lane_bytes(value: SSAValue) -> int:
    """The width of a lane of a register or a mask."""
    type = value.type
    assert isinstance(type, VRegType | MaskType)
    return type.lane_bits // 8 if isinstance(type, MaskType) else REGISTER_BYTES // type.lanes


def element_bytes(pointer: SSAValue) -> int:
    """What one step of a pointer or a memref covers."""
    element = element_of(pointer.type)
    count = 1
    if isinstance(element, VectorType):
        count, element = element.element_count(), element.element_type
    return count * max((bits_of(name_of(element)) or 8) // 8, 1)
