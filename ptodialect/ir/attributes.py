"""The attributes of the tile level that are not plain enums."""

from __future__ import annotations

from typing import Self

from xdsl.dialects.builtin import IntegerAttr
from xdsl.parser import AttrParser
from xdsl.utils.exceptions import VerifyException

from ptodialect.ir.cases import Case, CaseAttr
from ptodialect.ir.enums import (
    BLayout,
    CompactMode,
    FixpipeLayout,
    FixpipeQuant,
    FixpipeRelu,
    PadValue,
    SLayout,
)
from ptodialect.ir.parameters import NUMBER, Words
from ptodialect.ir.properties import Cases
from ptodialect.ir.records import Record, parse_int64, parse_key
from ptodialect.ir.tiles import FRACTAL_SIZES


class AccPushEpilogueAttr(Record):
    """What the fixpipe does to an accumulator as it is pushed to the vector cores."""

    name = "pto.acc_push_epilogue"
    FIELDS = {"layout": Words(FixpipeLayout), "quant": Words(FixpipeQuant), "relu": Words(FixpipeRelu)}

    layout: FixpipeLayout
    quant: FixpipeQuant
    relu: FixpipeRelu

    def __init__(
        self, layout: FixpipeLayout | str, quant: FixpipeQuant | str, relu: FixpipeRelu | str
    ) -> None:
        super().__init__(FixpipeLayout(layout), FixpipeQuant(quant), FixpipeRelu(relu))

    def spell(self) -> str:
        return f"<layout = {self.layout}, quant = {self.quant}, relu = {self.relu}>"

    @classmethod
    def parse(cls, parser: AttrParser) -> Self:
        values: list[Case] = []
        with parser.in_angle_brackets():
            for key, enum in zip(cls.FIELDS, (FixpipeLayout, FixpipeQuant, FixpipeRelu), strict=True):
                parse_key(parser, key, first=not values)
                values.append(enum.parse(parser))
        return cls(*values)


class VectorFunctionAttr(Record):
    """Marks a function as the body of a vector loop."""

    name = "pto.vector_function"


class TileBufConfigAttr(Record):
    """A tile's layout options on their own."""

    name = "pto.tile_buf_config"
    FIELDS = {
        "blayout": Cases(BLayout),
        "slayout": Cases(SLayout),
        "s_fractal_size": NUMBER,
        "pad": Cases(PadValue),
        "compact": Cases(CompactMode),
    }

    blayout: BLayout
    slayout: SLayout
    s_fractal_size: int
    pad: PadValue
    compact: CompactMode

    def __init__(
        self,
        *,
        blayout: BLayout | str = BLayout.ROW_MAJOR,
        slayout: SLayout | str = SLayout.NONE_BOX,
        s_fractal_size: int = 512,
        pad: PadValue | str = PadValue.NULL,
        compact: CompactMode | str = CompactMode.NULL,
    ) -> None:
        super().__init__(
            BLayout(blayout), SLayout(slayout), s_fractal_size, PadValue(pad), CompactMode(compact)
        )

    def verify(self) -> None:
        if self.s_fractal_size not in FRACTAL_SIZES:
            raise VerifyException(f"a fractal takes 32, 512 or 1024 bytes, not {self.s_fractal_size}")

    def spell(self) -> str:
        entries = (f"{key}={getattr(value, 'attr', value)}" for key, value in self.fields().items())
        return f"<{', '.join(entries)}>"

    @classmethod
    def parse(cls, parser: AttrParser) -> Self:
        values = cls().fields()

        def parse_entry() -> None:
            key = parser.parse_keyword_in(tuple(values))
            parser.parse_punctuation("=")
            enum = type(values[key])
            values[key] = _parse_case(parser, enum) if issubclass(enum, Case) else parse_int64(parser)

        parser.parse_comma_separated_list(parser.Delimiter.ANGLE, parse_entry)
        return cls(**values)


def _parse_case(parser: AttrParser, enum: type[Case]) -> Case:
    """Read an enum's attribute, or the number of its case."""
    start, attribute = parser.pos, parser.parse_attribute()
    if isinstance(attribute, CaseAttr) and attribute.enum_type is enum:
        return attribute.data
    if isinstance(attribute, IntegerAttr) and 0 <= attribute.value.data < len(enum):
        return list(enum)[attribute.value.data]
    parser.raise_error(f"expected a #pto.{enum.__mnemonic__} attribute or the number of its case", start)
