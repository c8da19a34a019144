"""Loads of a product's inputs from l1 into l0a and l0b.

The `mte_l1_*` ops take either a shape and a first row and column, or the instruction's six own controls.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, ClassVar

from xdsl.dialects.builtin import IntegerType
from xdsl.ir import OpResult, SSAValue
from xdsl.parser import Parser

from ptodialect.ir.effects import Effect, Extent, Number, Part, Span, times
from ptodialect.ir.enums import Pipe
from ptodialect.ir.facets import literal_integer
from ptodialect.ir.fields import Arity, Operand, operand, optional, prop
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.kinds import I64
from ptodialect.ir.micro.addresses import constant_address, starts_aligned
from ptodialect.ir.micro.base import MicroCommand
from ptodialect.ir.micro.copies import BufferCopy, CubeCopy
from ptodialect.ir.micro.geometry import (
    FRACTAL_BYTES,
    FRACTAL_ROWS,
    Grid,
    block_values,
    ceil_div,
    item_bytes,
    round_up,
    shifted_down,
)
from ptodialect.ir.micro.spelling import Silent
from ptodialect.ir.micro.vocabulary import (
    destination,
    given,
    held_in,
    not_negative,
    omitted,
    same_itemsize,
    source,
    within,
)
from ptodialect.ir.op import Core
from ptodialect.ir.properties import BOOL
from ptodialect.ir.rules.logic import doubtful, require, when
from ptodialect.ir.rules.surroundings import Behind
from ptodialect.ir.rules.terms import AllOf, Ref, Term
from ptodialect.ir.rules.vocabulary import same_dtype
from ptodialect.ir.syntax.pieces import Draft, Plan
from ptodialect.ir.syntax.template import one_of
from ptodialect.ir.target import Arch

_LEFT_SHAPE = ("m", "k", "start_row", "start_col")
_RIGHT_SHAPE = ("k", "n", "start_row", "start_col")
_CONTROLS = ("m_start", "k_start", "m_step", "k_step", "src_stride", "dst_stride")
_SCALE_CONTROLS = ("x_start", "y_start", "x_step", "y_step", "src_stride", "dst_stride")

_from_l1 = require(held_in("l1", source), same_itemsize(source, destination))
_into_left = require(held_in("l0a", destination))
_into_right = require(held_in("l0b", destination))
_controls_fit = require(
    within(0, 65535, Ref("m_start"), Ref("k_start")),
    within(1, 255, Ref("m_step"), Ref("k_step")),
    within(1, 65535, Ref("src_stride"), Ref("dst_stride")),
)


MX_GROUP = 32
"""The elements that share one scale."""
BYTES_PER_SCALE_BYTE = 16
"""The scales of the data at an address of l0a or l0b are at this fraction of it, in a memory of their own."""


class GridLoad(MicroCommand):
    runs_on = Pipe.MTE1
    library = require(starts_aligned(source))

    def grid(self) -> Grid:
        raise NotImplementedError


class DataLoad(GridLoad):
    library = require(
        _controls_fit, starts_aligned(destination), doubtful(starts_aligned(destination, unit=FRACTAL_BYTES))
    )

    def transposes(self) -> bool | None:
        """None where only a run can tell."""
        raise NotImplementedError

    def grid(self) -> Grid:
        return Grid(FRACTAL_BYTES, *(self.operand(key) for key in _CONTROLS))

    def extent(self, field: Operand[Any], arch: Arch) -> Extent:
        grid, transposes = self.grid(), self.transposes()
        if field.key == "source":
            return grid.read
        if transposes is None:
            return Part.SOME
        return grid.transposed(block_values(self.operands[0])) if transposes else grid.written


def _scale_grid(x_start: Number, y_start: Number, x_step: Number, y_step: Number, *strides: Number) -> Grid:
    """A unit holds two scales for each of 16 rows."""
    return Grid(BLOCK_BYTES, y_start, x_start, y_step, x_step, *strides)


class Instruction(CubeCopy):
    rules = _from_l1


class FractalLoad(DataLoad, Instruction):
    m_start = operand(I64)
    k_start = operand(I64)
    m_step = operand(I64)
    k_step = operand(I64)
    src_stride = operand(I64)
    dst_stride = operand(I64)
    rules = _controls_fit


class PlainLoad(FractalLoad):
    transpose = prop(BOOL, default=False)
    rules = require(~source.of("fp4"), ~destination.of("fp4"))

    def transposes(self) -> bool:
        return self.transpose


class LoadCbufToCaOp(PlainLoad):
    """Load `m_step` by `k_step` fractals from l1 into l0a."""

    name = "pto.load_cbuf_to_ca"
    rules = _into_left


class LoadCbufToCbOp(PlainLoad):
    """Load `m_step` by `k_step` fractals from l1 into l0b."""

    name = "pto.load_cbuf_to_cb"
    rules = _into_right


class PackedLoad(FractalLoad):
    transpose = operand(I64)
    rules = require(source.of("fp4"), same_dtype(source, destination), within(0, 1, transpose))

    def transposes(self) -> bool | None:
        known = literal_integer(self.transpose)
        return None if known is None else bool(known)


class LoadCbufToCaS4Op(PackedLoad):
    """Load fractals of 4-bit floats from l1 into l0a."""

    name = "pto.load_cbuf_to_ca_s4"
    rules = _into_left


class LoadCbufToCbS4Op(PackedLoad):
    """Load fractals of 4-bit floats from l1 into l0b."""

    name = "pto.load_cbuf_to_cb_s4"
    rules = _into_right


class OfScaleMemory(GridLoad):
    loads_scales = True

    def scaled_data(self) -> Span:
        """No pointer leads to the scales. Their data stands in for them, since a product reads both."""
        grid = self.grid()
        return grid._replace(unit=grid.unit * BYTES_PER_SCALE_BYTE).written._replace(exact=False)


class ScaleLoad(OfScaleMemory, Instruction):
    x_start_position = operand(I64)
    y_start_position = operand(I64)
    x_step = operand(I64)
    y_step = operand(I64)
    src_stride = operand(I64)
    dst_stride = operand(I64)
    rules = require(not_negative(x_start_position, y_start_position))

    def grid(self) -> Grid:
        return _scale_grid(*self.operands[2:])

    def extent(self, field: Operand[Any], arch: Arch) -> Extent:
        return self.grid().read

    def effects(self, arch: Arch) -> Iterable[Effect]:
        read, write = self.accesses(arch)
        # The destination counts bytes of the scales' own memory.
        if (address := constant_address(self.destination)) is None:
            return [read]
        data = self.scaled_data()._replace(offset=address * (BYTES_PER_SCALE_BYTE - 1))
        return [read, write._replace(extent=data)]


class LoadCbufToCaMxOp(ScaleLoad):
    """Load the MX scales of the data in l0a from l1."""

    name = "pto.load_cbuf_to_ca_mx"
    rules = _into_left


class LoadCbufToCbMxOp(ScaleLoad):
    """Load the MX scales of the data in l0b from l1."""

    name = "pto.load_cbuf_to_cb_mx"
    rules = _into_right


class _NamedOperands(Silent):
    """Optional operands by name and in any order, as in `, k(%k), m(%m)`. This is read but never printed."""

    def parse(self, parser: Parser, draft: Draft) -> None:
        unread = [field.key for field in draft.declaration.operands if field.arity is Arity.OPTIONAL]
        while unread and parser.parse_optional_punctuation(","):
            key = parser.parse_keyword_in(unread)
            unread.remove(key)
            with parser.in_parens():
                draft.operands[key] = (parser.parse_unresolved_operand(),)

    def fits(self, plan: Plan) -> bool:
        return False


class _NamedTypes(Silent):
    def parse(self, parser: Parser, draft: Draft) -> None:
        for key in [key for key in draft.operands if key not in draft.types]:
            parser.parse_punctuation(",")
            draft.types[key] = (parser.parse_type(),)


def _forms(shape: tuple[str, ...], controls: tuple[str, ...]) -> str:
    return one_of(
        *(f"%source, %destination, %{', %'.join(keys)}{{attrs}} : !*" for keys in (shape, controls)),
        "%source, %destination$named_operands{attrs} : !*$named_types",
    )


def _one_form(shape: tuple[str, ...], controls: tuple[str, ...]) -> AllOf:
    by_shape, by_controls = [Ref(key) for key in shape], [Ref(key) for key in controls]
    return require(
        when(
            by_shape[0].present,
            given(*by_shape[1:]),
            omitted(*by_controls),
            otherwise=(given(*by_controls), omitted(*by_shape[1:])),
        )
    )


class Transfer(BufferCopy):
    directives = {"named_operands": _NamedOperands(), "named_types": _NamedTypes()}
    affinity = Core.CUBE
    kept: ClassVar[str]
    rules = require(_from_l1, not_negative(Ref("start_row"), Ref("start_col")))

    def by_shape(self) -> list[SSAValue] | None:
        """The rows or columns that it keeps, the depth that a product sums over, and where it starts."""
        if len(self.operands) != 2 + len(_LEFT_SHAPE):
            return None
        return [self.operand(key) for key in (self.kept, "k", "start_row", "start_col")]


class Left(Transfer):
    m = optional(operand(I64))
    k = optional(operand(I64))
    start_row = optional(operand(I64))
    start_col = optional(operand(I64))
    rules = _into_left
    kept = "m"


class Right(Transfer):
    k = optional(operand(I64))
    n = optional(operand(I64))
    start_row = optional(operand(I64))
    start_col = optional(operand(I64))
    rules = _into_right
    kept = "n"


class OfData(DataLoad, Transfer):
    m_start = optional(operand(I64))
    k_start = optional(operand(I64))
    m_step = optional(operand(I64))
    k_step = optional(operand(I64))
    src_stride = optional(operand(I64))
    dst_stride = optional(operand(I64))
    transpose = prop(BOOL, default=False, shown=True)
    rules = _controls_fit
    library = require(not_negative(Ref("k"), Ref("start_row"), Ref("start_col")))

    def grid(self) -> Grid:
        if (shape := self.by_shape()) is None:
            return super().grid()
        kept, depth, row, col = shape
        c0 = block_values(self.source)
        start = (row, shifted_down(col, 1) if c0 > BLOCK_BYTES else col)
        if not self.transpose:
            rows = ceil_div(kept, FRACTAL_ROWS)
            return Grid(FRACTAL_BYTES, *start, rows, ceil_div(depth, c0), rows, rows)
        # Only squares are transposed, so both sides are rounded up to theirs.
        width, height = (round_up(extent, max(FRACTAL_ROWS, c0)) for extent in (kept, depth))
        rows = ceil_div(height, FRACTAL_ROWS)
        return Grid(FRACTAL_BYTES, *start, rows, ceil_div(width, c0), rows, ceil_div(width, FRACTAL_ROWS))

    def transposes(self) -> bool:
        return self.transpose


def _address(pointer: Term) -> Term:
    def find(value: SSAValue) -> int | None:
        is_cast = isinstance(value, OpResult) and value.op.name == "pto.castptr"
        inputs = value.op.operands if isinstance(value, OpResult) and is_cast else ()
        return literal_integer(inputs[0]) if inputs and isinstance(inputs[0].type, IntegerType) else None

    return Behind("{}'s address", find, pointer)


class OfScales(OfScaleMemory, Transfer):
    x_start = optional(operand(I64))
    y_start = optional(operand(I64))
    x_step = optional(operand(I64))
    y_step = optional(operand(I64))
    src_stride = optional(operand(I64))
    dst_stride = optional(operand(I64))
    rules = require(
        not_negative(x_start, y_start, x_step, y_step, src_stride, dst_stride),
        _address(source).multiple_of(32),
        _address(destination).multiple_of(16),
    )
    library = require(starts_aligned(destination, unit=BYTES_PER_SCALE_BYTE))

    def grid(self) -> Grid:
        if (shape := self.by_shape()) is None:
            return _scale_grid(*self.operands[2:])
        kept, depth, row, col = shape
        groups = ceil_div(depth, MX_GROUP)
        units = ceil_div(times(groups, item_bytes(self.source)), 2)
        stride = units if self.kept == "m" else ceil_div(groups, 2)
        return _scale_grid(row, col, ceil_div(kept, FRACTAL_ROWS), units, stride, stride)

    def extent(self, field: Operand[Any], arch: Arch) -> Extent:
        return self.grid().read if field.key == "source" else self.scaled_data()


class MteL1L0aOp(OfData, Left):
    """Load the left input of a product from l1 into l0a, by its shape or by the instruction's controls."""

    name = "pto.mte_l1_l0a"
    syntax = _forms(_LEFT_SHAPE, _CONTROLS)
    rules = _one_form(_LEFT_SHAPE, _CONTROLS)


class MteL1L0bOp(OfData, Right):
    """Load the right input of a product from l1 into l0b, by its shape or by the instruction's controls."""

    name = "pto.mte_l1_l0b"
    syntax = _forms(_RIGHT_SHAPE, _CONTROLS)
    rules = _one_form(_RIGHT_SHAPE, _CONTROLS)


class MteL1L0aMxOp(OfScales, Left):
    """Load the MX scales of a product's left input, by its shape or by the instruction's controls."""

    name = "pto.mte_l1_l0a_mx"
    syntax = _forms(_LEFT_SHAPE, _SCALE_CONTROLS)
    rules = _one_form(_LEFT_SHAPE, _SCALE_CONTROLS)


class MteL1L0bMxOp(OfScales, Right):
    """Load the MX scales of a product's right input, by its shape or by the instruction's controls."""

    name = "pto.mte_l1_l0b_mx"
    syntax = _forms(_RIGHT_SHAPE, _SCALE_CONTROLS)
    rules = _one_form(_RIGHT_SHAPE, _SCALE_CONTROLS)
