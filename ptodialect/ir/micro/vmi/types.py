"""The types and layouts of virtual vectors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

from xdsl.ir import Attribute
from xdsl.parser import AttrParser
from xdsl.utils.exceptions import VerifyException

from ptodialect.ir.elements import bits_of, name_of
from ptodialect.ir.micro.types import REGISTER_BITS, MaskType, VRegType
from ptodialect.ir.parameters import NUMBER, TYPE, OrNone
from ptodialect.ir.properties import STRING, Instances
from ptodialect.ir.records import Container, Record, Shape, Shaped, parse_extent, parse_int64
from ptodialect.ir.wording import either

CONTIGUOUS = "contiguous"
DEINTERLEAVED = "deinterleaved"
BLOCK_DEINTERLEAVED = "block_deinterleaved"
GROUP_SLOTS = "num_groups"
PRED = "pred"

_OPTIONS_OF_KIND = {
    CONTIGUOUS: ("lane_stride",),
    DEINTERLEAVED: ("lane_stride",),
    BLOCK_DEINTERLEAVED: (),
    GROUP_SLOTS: ("slots", "lane_stride"),
}
_DEFAULTS = {"slots": 0, "lane_stride": 1}
_GRANULARITY_BITS = {PRED: None, "b8": 8, "b16": 16, "b32": 32}
_LANE_BITS = (8, 16, 32)
_BLOCKS_IN_A_REGISTER = 8


class VmiLayoutAttr(Record):
    """How the lanes of a virtual vector are spread over registers.

    `contiguous` keeps them in order. `deinterleaved` deals them out to `factor` sets of registers, and
    `block_deinterleaved` deals out 32-byte blocks. `num_groups` holds one value for each of `factor` groups,
    `slots` to a register. Neighbours within a register lie `lane_stride` lanes apart.
    """

    name = "pto.vmi.layout"
    FIELDS = {"kind": STRING, "factor": NUMBER, "slots": NUMBER, "lane_stride": NUMBER}

    kind: str
    factor: int
    slots: int
    lane_stride: int

    def __init__(
        self, kind: str = CONTIGUOUS, factor: int = 1, *, slots: int = 0, lane_stride: int = 1
    ) -> None:
        super().__init__(kind, factor, slots, lane_stride)

    def _options(self) -> dict[str, int]:
        return {key: getattr(self, key) for key in _DEFAULTS if getattr(self, key) != _DEFAULTS[key]}

    def verify(self) -> None:
        if self.kind not in _OPTIONS_OF_KIND:
            raise VerifyException(f"a layout is {either(_OPTIONS_OF_KIND)}, not {self.kind!r}")
        if extra := sorted(self._options().keys() - _OPTIONS_OF_KIND[self.kind]):
            raise VerifyException(f"a {self.kind} layout has no {either(extra)}")
        if self.lane_stride < 1:
            raise VerifyException(f"lane_stride must be at least 1, but it is {self.lane_stride}")
        if self.slots < 0:
            raise VerifyException(f"slots must be at least 0, but it is {self.slots}")
        if self.kind == GROUP_SLOTS:
            if self.factor < 1:
                raise VerifyException(f"num_groups must be at least 1, but it is {self.factor}")
        elif self.factor not in (factors := (1,) if self.kind == CONTIGUOUS else (2, 4)):
            allowed = either(map(str, factors))
            raise VerifyException(f"the factor of a {self.kind} layout is {allowed}, not {self.factor}")

    def spell(self) -> str:
        head = self.kind if self.kind == CONTIGUOUS else f"{self.kind} = {self.factor}"
        return f"<{head}{''.join(f', {key} = {value}' for key, value in self._options().items())}>"

    @classmethod
    def parse(cls, parser: AttrParser) -> Self:
        def parse_value() -> int:
            parser.parse_punctuation("=")
            return parse_int64(parser)

        with parser.in_angle_brackets():
            kind = parser.parse_keyword_in(tuple(_OPTIONS_OF_KIND))
            factor = 1 if kind == CONTIGUOUS else parse_value()
            options = dict(_DEFAULTS)
            while _OPTIONS_OF_KIND[kind] and parser.parse_optional_punctuation(","):
                key = parser.parse_keyword_in(_OPTIONS_OF_KIND[kind])
                options[key] = parse_value()
        return cls(kind, factor, **options)

    def block(self, capacity: int) -> int:
        """How many lanes are dealt out at a time, to registers of `capacity` lanes."""
        return capacity // _BLOCKS_IN_A_REGISTER if self.kind == BLOCK_DEINTERLEAVED else 1

    def register_count(self, lanes: int, capacity: int, stride: int) -> int:
        """How many registers of `capacity` lanes it takes to hold `lanes` that lie `stride` apart."""
        if self.kind == GROUP_SLOTS:
            return -(-self.factor // self.slots) if self.slots else -(-lanes // capacity)
        block = self.block(capacity)
        rounds, rest = divmod(lanes, block * self.factor)
        shares = (rounds * block + min(max(rest - turn * block, 0), block) for turn in range(self.factor))
        return sum((share - 1) * stride // capacity + 1 for share in shares if share)


_LAYOUT = OrNone(Instances(VmiLayoutAttr))


class VmiType(Shaped):
    """Any number of lanes, with a layout once the compiler has chosen one."""

    in_registers = True
    lanes: int
    layout: VmiLayoutAttr | None

    @property
    def shape(self) -> Shape:
        return (self.lanes,)

    @property
    def register(self) -> Attribute | None:
        """The type of the registers that hold this value, if any can."""
        raise NotImplementedError

    @property
    def register_count(self) -> int | None:
        """How many registers hold this value; unknown without a layout."""
        raise NotImplementedError

    def verify(self) -> None:
        if self.lanes < 1:
            raise VerifyException(f"!{self.name} must have at least one lane, but it has {self.lanes}")
        if not isinstance(self.layout, VmiLayoutAttr | None):
            raise VerifyException(f"the layout of !{self.name} is a #pto.vmi.layout, not {self.layout}")

    def spell(self) -> str:
        lanes, lane, layout = self.fields().values()
        return f"<{lanes}x{lane}>" if layout is None else f"<{lanes}x{lane}, {layout}>"


def _parse_lanes(parser: AttrParser, parse_lane: Callable[[], Any]) -> tuple[Any, ...]:
    with parser.in_angle_brackets():
        start = parser.pos
        if (lanes := parse_extent(parser)) is None:
            parser.raise_error("the lane count must be a number", start)
        parser.parse_shape_delimiter()
        lane = parse_lane()
        return lanes, lane, parser.parse_attribute() if parser.parse_optional_punctuation(",") else None


class VmiVRegType(VmiType, Container):
    """A virtual vector: any number of 8-, 16- or 32-bit lanes, in as many registers as they need."""

    name = "pto.vmi.vreg"
    FIELDS = {"lanes": NUMBER, "element": TYPE, "layout": _LAYOUT}

    def __init__(self, lanes: int, element: Attribute, *, layout: VmiLayoutAttr | None = None) -> None:
        super().__init__(lanes, element, layout)

    @property
    def register(self) -> VRegType:
        bits = bits_of(name_of(self.element))
        assert bits is not None
        return VRegType(REGISTER_BITS // bits, self.element)

    @property
    def register_count(self) -> int | None:
        if self.layout is None:
            return None
        return self.layout.register_count(self.lanes, self.register.lanes, self.layout.lane_stride)

    def verify(self) -> None:
        super().verify()
        if bits_of(name_of(self.element)) not in _LANE_BITS:
            raise VerifyException(f"a virtual vector holds numbers of 8, 16 or 32 bits, not {self.element}")
        if self.layout is not None and self.layout.kind == GROUP_SLOTS and self.layout.factor != self.lanes:
            raise VerifyException(
                f"a vector with num_groups = {self.layout.factor} has a lane for each group, not {self.lanes}"
            )

    @classmethod
    def parse(cls, parser: AttrParser) -> Self:
        lanes, element, layout = _parse_lanes(parser, parser.parse_type)
        return cls(lanes, element, layout=layout)


class VmiMaskType(VmiType):
    """A flag for each lane of a virtual vector: `pred` for any lane width, or `b8`, `b16` or `b32`."""

    name = "pto.vmi.mask"
    FIELDS = {"lanes": NUMBER, "granularity": STRING, "layout": _LAYOUT}

    granularity: str

    def __init__(self, lanes: int, granularity: str = PRED, *, layout: VmiLayoutAttr | None = None) -> None:
        super().__init__(lanes, granularity, layout)

    @property
    def lane_bits(self) -> int | None:
        return _GRANULARITY_BITS[self.granularity]

    @property
    def register(self) -> MaskType | None:
        # A predicate register has no stride: it spaces flags out by being coarser.
        bits = (self.lane_bits or 0) * (1 if self.layout is None else self.layout.lane_stride)
        return MaskType(f"b{bits}") if bits in _LANE_BITS else None

    @property
    def register_count(self) -> int | None:
        if self.layout is None or (register := self.register) is None:
            return None
        return self.layout.register_count(self.lanes, REGISTER_BITS // register.lane_bits, 1)

    def verify(self) -> None:
        super().verify()
        if self.granularity not in _GRANULARITY_BITS:
            raise VerifyException(f"a mask is {either(_GRANULARITY_BITS)}, not {self.granularity!r}")
        if self.granularity == PRED and self.layout is not None:
            raise VerifyException("a mask with a layout is b8, b16 or b32, not pred")

    @classmethod
    def parse(cls, parser: AttrParser) -> Self:
        lanes, word, layout = _parse_lanes(parser, lambda: parser.parse_keyword_in(tuple(_GRANULARITY_BITS)))
        return cls(lanes, word, layout=layout)
