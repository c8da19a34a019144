"""The attributes of the bridge: which function of the device's library is meant, and for which tiles."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from enum import auto
from typing import Any, ClassVar, Self

from xdsl.ir import Attribute
from xdsl.parser import AttrParser
from xdsl.utils.exceptions import VerifyException

from ptodialect.ir.cases import Case, CaseAttr
from ptodialect.ir.elements import element_set, name_of
from ptodialect.ir.enums import AccPhase, Space
from ptodialect.ir.parameters import NUMBER, OrNone
from ptodialect.ir.properties import BOOL, Cases, Instances
from ptodialect.ir.records import Record, parse_int64
from ptodialect.ir.tiles import TileBufType
from ptodialect.ir.wording import either

_SPACES = (Space.VEC, Space.MAT, Space.LEFT, Space.RIGHT, Space.ACC)
_ELEMENTS = "int8 int16 int32 f16 bf16 f32"
_ENDS = {1: (Space.ACC, Space.VEC), 2: (Space.VEC, Space.MAT)}
_LAST_SPLIT = 4
_LARGEST = 2**31 - 1


class BridgeEntry(Case, attr="bridge_entry"):
    """A function of the device's library that code of micro-ops can call."""

    PIPE_INIT = auto()
    PIPE_PUSH = auto()
    PIPE_POP = auto()
    PIPE_FREE = auto()
    CUBE_TMATMUL = auto()
    CUBE_TMATMUL_ACC = auto()
    PRINT_F32 = auto()
    PRINT_I64 = auto()
    PRINT_U64 = auto()
    PRINT_STRING = auto()
    PRINT_INIT = auto()
    PRINT_FINISH = auto()


class BridgeCore(Case, attr="bridge_core"):
    """The kind of core that an instance of a bridge entry is compiled for."""

    ANY = auto()
    VECTOR = auto()
    CUBE = auto()


def _demand(holds: bool, message: str) -> None:
    if not holds:
        raise VerifyException(message)


def _in_full(parser: AttrParser, sigil: str) -> bool:
    """Inside an attribute, MLIR lets a parameter of a known class leave out its name."""
    return parser.lexer.input.content.startswith(sigil, parser.pos)


class BridgeTileSpecAttr(Record):
    """The type of a tile that a bridge entry gets by its address alone."""

    name = "pto.bridge_tile_spec"
    FIELDS = {"tile": Instances(TileBufType, "a tile type")}

    tile: TileBufType

    def __init__(self, tile: Attribute) -> None:
        super().__init__(tile)

    def verify(self) -> None:
        tile = self.tile
        _demand(isinstance(tile, TileBufType), f"#{self.name} holds a tile type, not {tile}")
        _demand(
            all(v is not None and 0 < v <= n for v, n in zip(tile.valid, tile.shape, strict=True)),
            "a bridge's tile must have a static valid shape that is not empty",
        )
        _demand(tile.space in _SPACES, f"a bridge's tile must be in {either(_SPACES)}, not in {tile.space}")
        allowed = element_set(_ELEMENTS)
        _demand(name_of(tile.element) in allowed, f"a bridge's tile must hold {either(allowed.labels())}")

    def spell(self) -> str:
        return f"<{self.tile}>"

    @classmethod
    def parse(cls, parser: AttrParser) -> Self:
        with parser.in_angle_brackets():
            return cls(parser.parse_type() if _in_full(parser, "!") else TileBufType.parse(parser))


_TILE = Instances(BridgeTileSpecAttr)


def _parse_tile(parser: AttrParser) -> Attribute:
    return parser.parse_attribute() if _in_full(parser, "#") else BridgeTileSpecAttr.parse(parser)


def _parse_phase(parser: AttrParser) -> Case:
    if not _in_full(parser, "#"):
        return AccPhase.parse(parser)
    start, attribute = parser.pos, parser.parse_attribute()
    if not (isinstance(attribute, CaseAttr) and attribute.enum_type is AccPhase):
        parser.raise_error("expected a case of #pto.acc_phase", start)
    return attribute.data


def _camel_case(key: str) -> str:
    first, *others = key.split("_")
    return first + "".join(map(str.capitalize, others))


def _spelled(value: object) -> str:
    return value.body if isinstance(value, Record) else str(value).lower()


class BridgeSpec(Record):
    """Written as `key = value` pairs, in any order."""

    PARSERS: ClassVar[Mapping[str, Callable[[AttrParser], Any]]]
    """For the fields that are not numbers."""

    def verify(self) -> None:
        for key, kind in self.FIELDS.items():
            value = getattr(self, key)
            _demand(kind.accepts(kind.encode(value)), f"{_camel_case(key)} must be {kind}, not {value}")

    def spell(self) -> str:
        given = ((key, value) for key, value in self.fields().items() if value is not None)
        return f"<{', '.join(f'{_camel_case(key)} = {_spelled(value)}' for key, value in given)}>"

    @classmethod
    def parse(cls, parser: AttrParser) -> Self:
        start, unread = parser.pos, {_camel_case(key): key for key in cls.FIELDS}
        values: dict[str, Any] = {}

        def parse_entry() -> None:
            key = unread.pop(parser.parse_keyword_in(tuple(unread)))
            parser.parse_punctuation("=")
            values[key] = cls.PARSERS.get(key, parse_int64)(parser)

        parser.parse_comma_separated_list(parser.Delimiter.ANGLE, parse_entry)
        if missing := [word for word, key in unread.items() if not isinstance(cls.FIELDS[key], OrNone)]:
            parser.raise_error(f"#{cls.name} needs {missing[0]}", start)
        return cls(**values)


class BridgePipeSpecAttr(BridgeSpec):
    """A pipe in one direction, as every bridge entry that works on it must know it."""

    name = "pto.bridge_pipe_spec"
    FIELDS = {
        **dict.fromkeys(("dir_mask", "slot_size", "slot_num", "local_slot_num", "flag_base"), NUMBER),
        "nosplit": BOOL,
        "split": OrNone(NUMBER),
        "producer": OrNone(_TILE),
        "consumer": OrNone(_TILE),
    }
    PARSERS = {"nosplit": AttrParser.parse_boolean, "producer": _parse_tile, "consumer": _parse_tile}

    dir_mask: int
    slot_size: int
    slot_num: int
    local_slot_num: int
    flag_base: int
    nosplit: bool
    split: int | None
    producer: BridgeTileSpecAttr | None
    consumer: BridgeTileSpecAttr | None

    def __init__(
        self,
        *,
        dir_mask: int,
        slot_size: int,
        slot_num: int,
        local_slot_num: int,
        flag_base: int,
        nosplit: bool,
        split: int | None = None,
        producer: BridgeTileSpecAttr | None = None,
        consumer: BridgeTileSpecAttr | None = None,
    ) -> None:
        super().__init__(
            dir_mask, slot_size, slot_num, local_slot_num, flag_base, bool(nosplit), split, producer, consumer
        )

    def verify(self) -> None:
        super().verify()
        _demand(self.dir_mask in _ENDS, f"a bridge's pipe has the dirMask 1 or 2, not {self.dir_mask}")
        _demand(
            all(0 < n <= _LARGEST for n in (self.slot_size, self.slot_num, self.local_slot_num)),
            "slotSize, slotNum and localSlotNum must be positive and fit in an i32",
        )
        _demand(0 <= self.flag_base <= _LARGEST, "flagBase must not be negative, and must fit in an i32")
        _demand(0 <= (self.split or 0) <= _LAST_SPLIT, f"split must be from 0 to {_LAST_SPLIT}")
        for end, space in zip(("producer", "consumer"), _ENDS[self.dir_mask], strict=True):
            spec = getattr(self, end)
            _demand(
                spec is None or spec.tile.space is space,
                f"with the dirMask {self.dir_mask}, the {end}'s tile must be in {space}",
            )


class BridgeCubeSpecAttr(BridgeSpec):
    """The tiles and the phase of a product that a bridge entry computes."""

    name = "pto.bridge_cube_spec"
    FIELDS = {"dst": _TILE, "lhs": _TILE, "rhs": _TILE, "acc_phase": Cases(AccPhase), "acc_in": OrNone(_TILE)}
    PARSERS = {**dict.fromkeys(("dst", "lhs", "rhs", "acc_in"), _parse_tile), "acc_phase": _parse_phase}

    dst: BridgeTileSpecAttr
    lhs: BridgeTileSpecAttr
    rhs: BridgeTileSpecAttr
    acc_phase: AccPhase
    acc_in: BridgeTileSpecAttr | None

    def __init__(
        self,
        *,
        dst: BridgeTileSpecAttr,
        lhs: BridgeTileSpecAttr,
        rhs: BridgeTileSpecAttr,
        acc_phase: AccPhase | str,
        acc_in: BridgeTileSpecAttr | None = None,
    ) -> None:
        super().__init__(dst, lhs, rhs, AccPhase(acc_phase), acc_in)

    def verify(self) -> None:
        super().verify()
        dst, lhs, rhs, acc_in = (
            spec.tile for spec in (self.dst, self.lhs, self.rhs, self.acc_in or self.dst)
        )
        _demand(
            (dst.space, lhs.space, rhs.space, acc_in.space)
            == (Space.ACC, Space.LEFT, Space.RIGHT, Space.ACC),
            "dst and accIn must be in acc, lhs in left and rhs in right",
        )
        (m, k), (depth, n) = lhs.shape, rhs.shape
        _demand(
            k == depth and dst.shape == acc_in.shape == (m, n),
            "lhs must be m by k, rhs k by n, and dst and accIn m by n",
        )
