"""The types of the tile level, other than tiles (`tiles.py`, `conv_tiles.py`) and `elements.py`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

from xdsl.ir import Attribute
from xdsl.parser import AttrParser
from xdsl.utils.exceptions import VerifyException

from ptodialect.ir.cases import CaseAttr
from ptodialect.ir.conv_tiles import ConvLayout
from ptodialect.ir.elements import element_set, name_of
from ptodialect.ir.enums import Layout, Space
from ptodialect.ir.parameters import NUMBER, SHAPE, TYPE, ArrayOf, OrNone
from ptodialect.ir.properties import Cases
from ptodialect.ir.records import (
    Container,
    NewerForm,
    PTOType,
    Shape,
    Shaped,
    parse_int64,
    parse_shaped,
    spell_shape,
    spell_shaped,
)
from ptodialect.ir.scale_layouts import LOGICAL_SINCE, UNBOXED

# A pointer reads a memory's tile name or its hardware name, and prints the latter.
_HARDWARE_NAMES = {
    Space.GM: "gm",
    Space.MAT: "l1",
    Space.LEFT: "l0a",
    Space.RIGHT: "l0b",
    Space.ACC: "l0c",
    Space.VEC: "ub",
    Space.BIAS: "bt",
    Space.SCALING: "fb",
}
_SPACES = {word: space for space, name in _HARDWARE_NAMES.items() for word in (name, space.value)}


class PtrType(PTOType):
    """The address of elements in one memory."""

    name = "pto.ptr"
    FIELDS = {"element": TYPE, "space": Cases(Space)}

    element: Attribute
    space: Space

    def __init__(self, element: Attribute, space: Space | str = Space.GM) -> None:
        super().__init__(element, _SPACES.get(space, space))

    def verify(self) -> None:
        if self.space not in _HARDWARE_NAMES:
            raise VerifyException(f"a pointer's memory is one of {', '.join(_SPACES)}, not {self.space}")

    def spell(self) -> str:
        return f"<{self.element}, {_HARDWARE_NAMES[self.space]}>"

    @classmethod
    def parse(cls, parser: AttrParser) -> Self:
        with parser.in_angle_brackets():
            element = parser.parse_type()
            word = parser.parse_keyword_in(_SPACES) if parser.parse_optional_punctuation(",") else "gm"
            return cls(element, word)


class ShapedContainer(Shaped, Container):
    """A type written `<4x?xf32>`."""

    FIELDS = {"shape": SHAPE, "element": TYPE}

    shape: Shape

    def __init__(self, shape: Sequence[int | None], element: Attribute) -> None:
        super().__init__(tuple(shape), element)

    def verify(self) -> None:
        if any(extent is not None and extent < 0 for extent in self.shape):
            raise VerifyException(f"extents cannot be negative, as in {spell_shape(self.shape)}")

    def spell(self) -> str:
        return f"<{spell_shaped(self.shape, self.element)}>"

    @classmethod
    def parse(cls, parser: AttrParser) -> Self:
        with parser.in_angle_brackets():
            return cls(*parse_shaped(parser))


_VIEW_LAYOUTS: dict[str, Layout | ConvLayout] = {case.value: case for case in (*Layout, *ConvLayout)}


class ViewType(ShapedContainer):
    """A type written `<4x?xf32>`, or with its layout `<4x?xf32, #pto.layout<dn>>`."""

    FIELDS = {**ShapedContainer.FIELDS, "layout": OrNone(Cases[Layout | ConvLayout](Layout, ConvLayout))}

    layout: Layout | ConvLayout | None

    def __init__(
        self,
        shape: Sequence[int | None],
        element: Attribute,
        *,
        layout: Layout | ConvLayout | str | None = None,
    ) -> None:
        if layout is not None and layout not in _VIEW_LAYOUTS:
            raise VerifyException(f"a view's layout is one of {', '.join(_VIEW_LAYOUTS)}, not {layout!r}")
        Container.__init__(self, tuple(shape), element, layout and _VIEW_LAYOUTS[layout])

    @property
    def newer_form(self) -> NewerForm | None:
        if self.layout in UNBOXED:
            return NewerForm(LOGICAL_SINCE, f"a view in the layout {self.layout}")
        return None if self.layout is None else NewerForm("0.68", "a layout in the type of a view")

    def spell(self) -> str:
        layout = "" if self.layout is None else f", {self.layout.attr}"
        return f"<{spell_shaped(self.shape, self.element)}{layout}>"

    @classmethod
    def parse(cls, parser: AttrParser) -> Self:
        with parser.in_angle_brackets():
            shape, element = parse_shaped(parser)
            if not parser.parse_optional_punctuation(","):
                return cls(shape, element)
            start, layout = parser.pos, parser.parse_optional_attribute()
            if not (isinstance(layout, CaseAttr) and layout.enum_type in (Layout, ConvLayout)):
                parser.raise_error(f"expected a layout such as {Layout.ND.attr}", start)
            return cls(shape, element, layout=layout.data)


class TensorViewType(ViewType):
    """A strided tensor in global memory."""

    name = "pto.tensor_view"


class PartitionViewType(ViewType):
    """A window into a tensor view."""

    name = "pto.partition_tensor_view"


class TileType(ShapedContainer):
    """A tile as a value, with no storage."""

    name = "pto.tile"


class LocalArrayType(ShapedContainer):
    """An array of scalars on a core's stack."""

    name = "pto.local_array"

    def verify(self) -> None:
        if not self.shape or not all(extent is not None and extent > 0 for extent in self.shape):
            raise VerifyException("a local array needs at least one extent, each constant and positive")
        if name_of(self.element) not in element_set("int float"):
            raise VerifyException(f"a local array holds integers or floats, not {self.element}")


class StructType(PTOType):
    """A record of scalars and other structs on a core's stack."""

    name = "pto.struct"
    FIELDS = {"members": ArrayOf(TYPE)}

    members: tuple[Attribute, ...]

    def __init__(self, members: Sequence[Attribute]) -> None:
        super().__init__(tuple(members))

    def verify(self) -> None:
        if not self.members:
            raise VerifyException("a struct needs at least one member")
        scalars = element_set("int8 int16 int32 int64 f16 bf16 f32 f64")
        for member in self.members:
            if not isinstance(member, StructType) and name_of(member) not in scalars:
                raise VerifyException(
                    f"a struct holds structs, integers of 8 to 64 bits, f16, bf16, f32 or f64, not {member}"
                )

    def spell(self) -> str:
        return f"<{', '.join(map(str, self.members))}>"

    @classmethod
    def parse(cls, parser: AttrParser) -> Self:
        return cls(parser.parse_comma_separated_list(parser.Delimiter.ANGLE, parser.parse_type))


class EventIdArrayType(PTOType):
    """An array of event ids, indexed at run time."""

    name = "pto.eventid_array"
    FIELDS = {"size": NUMBER}

    size: int

    def __init__(self, size: int) -> None:
        super().__init__(size)

    def spell(self) -> str:
        return f"<{self.size}>"

    @classmethod
    def parse(cls, parser: AttrParser) -> Self:
        with parser.in_angle_brackets():
            return cls(parse_int64(parser))


class PipeType(PTOType):
    """A ring of slots between a cube core and its vector cores."""

    name = "pto.pipe"


class AsyncSessionType(PTOType):
    """A channel for asynchronous transfers."""

    name = "pto.async_session"


class AsyncEventType(PTOType):
    """The completion of an asynchronous transfer."""

    name = "pto.async_event"


class PrefetchContextType(PTOType):
    """The state of asynchronous prefetches."""

    name = "pto.prefetch_async_context"
