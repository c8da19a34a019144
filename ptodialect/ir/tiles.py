"""The types of on-chip tiles."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self, TypeVar, cast

from xdsl.ir import Attribute
from xdsl.parser import AttrParser
from xdsl.utils.exceptions import VerifyException

from ptodialect.ir.cases import Case
from ptodialect.ir.elements import bytes_of, name_of
from ptodialect.ir.enums import BLayout, CompactMode, PadValue, SLayout, Space
from ptodialect.ir.parameters import NUMBER, SHAPE, TYPE
from ptodialect.ir.properties import Cases, Instances
from ptodialect.ir.records import (
    Container,
    PTOType,
    Readers,
    Shaped,
    parse_extent,
    parse_int64,
    parse_key,
    parse_option,
    parse_shaped,
    spell_shape,
)
from ptodialect.ir.target import Arch, arch_of_parser

CaseT = TypeVar("CaseT", bound=Case)

FRACTAL_SIZES = (32, 512, 1024)
SLOT_COUNTS = range(2, 17)


def left_layout(arch: Arch) -> BLayout:
    """The block layout that the cube unit reads its left operand in, whatever a file says."""
    return BLayout.COL_MAJOR if arch is Arch.A5 else BLayout.ROW_MAJOR


class TileBufType(Shaped, Container):
    """A two-dimensional buffer in on-chip memory, of which the `valid` corner holds data."""

    name = "pto.tile_buf"
    FIELDS = {
        "space": Cases(Space),
        "shape": SHAPE,
        "element": TYPE,
        "valid": SHAPE,
        "blayout": Cases(BLayout),
        "slayout": Cases(SLayout),
        "fractal": NUMBER,
        "pad": Cases(PadValue),
        "compact": Cases(CompactMode),
    }

    space: Space
    shape: tuple[int, int]
    valid: tuple[int | None, int | None]
    blayout: BLayout
    slayout: SLayout
    fractal: int
    pad: PadValue
    compact: CompactMode

    def __init__(
        self,
        space: Space | str,
        shape: Sequence[int],
        element: Attribute,
        *,
        valid: Sequence[int | None] | None = None,
        blayout: BLayout | str = BLayout.ROW_MAJOR,
        slayout: SLayout | str = SLayout.NONE_BOX,
        fractal: int = 512,
        pad: PadValue | str = PadValue.NULL,
        compact: CompactMode | str = CompactMode.NULL,
    ) -> None:
        extents = (tuple(shape), element, tuple(shape if valid is None else valid))
        layout = (BLayout(blayout), SLayout(slayout), fractal, PadValue(pad), CompactMode(compact))
        super().__init__(Space(space), *extents, *layout)

    @property
    def size(self) -> int | None:
        """The bytes that the whole tile takes; None when its element has no size in bytes."""
        width = bytes_of(name_of(self.element))
        rows, cols = self.shape
        if self.compact is CompactMode.ROW_PLUS_ONE:
            rows, cols = (rows, cols + 1) if self.blayout is BLayout.ROW_MAJOR else (rows + 1, cols)
        return None if width is None else rows * cols * width

    @property
    def storage(self) -> TileBufType:
        return self

    def transposed(self) -> TileBufType:
        """The type under which the same bytes are this tile's transpose."""
        blayout = BLayout.COL_MAJOR if self.blayout is BLayout.ROW_MAJOR else BLayout.ROW_MAJOR
        boxes = {SLayout.ROW_MAJOR: SLayout.COL_MAJOR, SLayout.COL_MAJOR: SLayout.ROW_MAJOR}
        slayout = boxes.get(self.slayout, self.slayout)
        return self.replace(shape=self.shape[::-1], valid=self.valid[::-1], blayout=blayout, slayout=slayout)

    def verify(self) -> None:
        if self.space in (Space.GM, Space.ZERO):
            raise VerifyException(f"a tile lives in on-chip memory, not in {self.space}")
        if len(self.shape) != 2 or not all(extent is not None and extent > 0 for extent in self.shape):
            raise VerifyException(f"a tile has two positive extents, not {spell_shape(self.shape) or 'none'}")
        pairs = zip(self.valid, self.shape, strict=False)
        if len(self.valid) != 2 or not all(0 <= (valid or 0) <= whole for valid, whole in pairs):
            raise VerifyException(
                f"the valid shape {spell_shape(self.valid)} does not fit in a {spell_shape(self.shape)} tile"
            )
        if self.fractal not in FRACTAL_SIZES:
            raise VerifyException(f"a fractal takes 32, 512 or 1024 bytes, not {self.fractal}")

    def spell(self) -> str:
        options = (
            ("valid", spell_shape(self.valid), spell_shape(self.shape)),
            ("blayout", self.blayout, BLayout.ROW_MAJOR),
            ("slayout", self.slayout, SLayout.NONE_BOX),
            ("fractal", self.fractal, 512),
            ("pad", list(PadValue).index(self.pad), 0),
            ("compact", list(CompactMode).index(self.compact), 0),
        )
        changed = "".join(f", {key}={value}" for key, value, default in options if value != default)
        return f"<{self.space}, {spell_shape(self.shape)}x{self.element}{changed}>"

    @classmethod
    def parse(cls, parser: AttrParser) -> TileBufType:
        with parser.in_angle_brackets():
            keyed = parser.parse_optional_keyword("loc")
            return _build(parser, _parse_keyed(parser) if keyed else _parse_compact(parser, _OPTIONS))


class MultiTileBufType(PTOType):
    """Several tiles of one type, used in turn."""

    name = "pto.multi_tile_buf"
    FIELDS = {"slot": Instances(TileBufType, "a tile"), "count": NUMBER}

    slot: TileBufType
    count: int

    def __init__(self, slot: TileBufType, count: int) -> None:
        super().__init__(slot, count)

    @property
    def storage(self) -> TileBufType:
        return self.slot

    def verify(self) -> None:
        if not isinstance(self.slot, TileBufType):
            raise VerifyException(f"the slots of a multi-tile buffer are tiles, not {self.slot}")
        if self.count not in SLOT_COUNTS:
            raise VerifyException(f"a multi-tile buffer has 2 to 16 slots, not {self.count}")

    def spell(self) -> str:
        return f"<{self.slot}, count={self.count}>"

    @classmethod
    def parse(cls, parser: AttrParser) -> Self:
        with parser.in_angle_brackets():
            if (slot := parser.parse_optional_type()) is not None:
                parse_key(parser, "count")
                return cls(cast(TileBufType, slot), parse_int64(parser))
            fields = _parse_compact(parser, _OPTIONS | {"count": parse_int64})
            if "count" not in fields:
                parser.raise_error("expected ', count = N'")
            count = fields.pop("count")
            return cls(_build(parser, fields), count)


def _build(parser: AttrParser, fields: dict[str, Any]) -> TileBufType:
    if fields["space"] is Space.LEFT:
        fields["blayout"] = left_layout(arch_of_parser(parser))
    try:
        return TileBufType(**fields)
    except VerifyException as error:
        parser.raise_error(str(error))


def _parse_numbered(parser: AttrParser, enum: type[CaseT]) -> CaseT:
    start, cases = parser.pos, list(enum)
    if not 0 <= (number := parser.parse_integer()) < len(cases):
        parser.raise_error("expected " + ", ".join(f"{i} ({case})" for i, case in enumerate(cases)), start)
    return cases[number]


def _parse_valid(parser: AttrParser) -> tuple[int | None, int | None]:
    rows = parse_extent(parser)
    parser.parse_shape_delimiter()
    return rows, parse_extent(parser)


def _parse_keyed_extent(parser: AttrParser) -> int | None:
    if parser.parse_optional_punctuation("?"):
        return None
    extent = parse_int64(parser)
    return None if extent == -1 else extent


_LAYOUT: Readers = {
    "blayout": lambda parser: BLayout.parse(parser, quoted=True),
    "slayout": lambda parser: SLayout.parse(parser, quoted=True),
    "fractal": parse_int64,
    "pad": lambda parser: _parse_numbered(parser, PadValue),
}
_OPTIONS: Readers = {
    "valid": _parse_valid,
    **_LAYOUT,
    "compact": lambda parser: _parse_numbered(parser, CompactMode),
}
_KEYED: Readers = {
    "dtype": lambda parser: parser.parse_type(),
    "rows": parse_int64,
    "cols": parse_int64,
    "v_row": _parse_keyed_extent,
    "v_col": _parse_keyed_extent,
    **_LAYOUT,
}


def _parse_keyed(parser: AttrParser) -> dict[str, Any]:
    """Read what follows `loc` in `loc=vec, dtype=f32, rows=...`, where every key has its place."""
    parser.parse_punctuation("=")
    fields: dict[str, Any] = {"space": Space.parse(parser, quoted=True)}
    for key, read in _KEYED.items():
        parse_key(parser, key)
        fields[key] = read(parser)
    if parser.parse_optional_punctuation(","):
        parse_key(parser, "compact", first=True)
        fields["compact"] = _OPTIONS["compact"](parser)
    fields["element"] = fields.pop("dtype")
    fields["shape"] = fields.pop("rows"), fields.pop("cols")
    fields["valid"] = fields.pop("v_row"), fields.pop("v_col")
    return fields


def _parse_compact(parser: AttrParser, options: Readers) -> dict[str, Any]:
    """Read `vec, 16x16xf32, valid=...`, where the options come in any order, but `count` last."""
    fields: dict[str, Any] = {"space": Space.parse(parser, quoted=True)}
    parser.parse_punctuation(",")
    fields["shape"], fields["element"] = parse_shaped(parser)
    while "count" not in fields and parser.parse_optional_punctuation(","):
        parse_option(parser, options, fields)
    return fields
