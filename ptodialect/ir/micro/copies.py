"""Copies between memories, each one hardware instruction: `n_burst` runs of `len_burst` units.

The loops around a copy, and what it pads with, come from the registers that `control.py` sets.
"""

from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

from xdsl.ir import SSAValue

from ptodialect.ir.configuration import Configured, Configures, LastSetter
from ptodialect.ir.effects import Access, AccessMode, Effect, Extent, Number, Part, Span, plus, times
from ptodialect.ir.enums import Pipe
from ptodialect.ir.facets import literal_integer
from ptodialect.ir.fields import Operand, operand, reads, writes
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.kinds import I1, I64, PTR
from ptodialect.ir.micro import control
from ptodialect.ir.micro.addresses import rows_apart, starts_aligned
from ptodialect.ir.micro.base import MicroCommand
from ptodialect.ir.micro.demand import folded
from ptodialect.ir.micro.geometry import Bursts, FractalLayout, Repeat, bit_field, item_bytes, nz_placement
from ptodialect.ir.micro.kinds import BUFFER
from ptodialect.ir.micro.vocabulary import (
    destination,
    held_in,
    in_cube_memory,
    memory,
    not_negative,
    on_chip,
    same_itemsize,
    source,
    within,
)
from ptodialect.ir.op import Core
from ptodialect.ir.rules.logic import advise, doubtful, on_a3, require, when
from ptodialect.ir.rules.terms import Ref, Rule, Term
from ptodialect.ir.target import Arch

inwards = require(memory(source) != "ub", on_chip(destination), same_itemsize(source, destination))
within_ub = require(held_in("ub", source, destination))
ub_to_l1 = require(held_in("ub", source), in_cube_memory(destination))
l1_to_ub = require(in_cube_memory(source), held_in("ub", destination), same_itemsize(source, destination))


FB_UNIT_BYTES = 64
_MOST_BURSTS = (1 << 21) - 1
_n_burst, _len_burst = Ref("n_burst"), Ref("len_burst")


def pitched(pointer: Term, pitch: Term) -> Rule:
    """The on-chip side of a copy to or from gm. Its rows start on a block, unless they have no gaps."""
    apart = (_n_burst.constant > 1) & (pitch.constant != _len_burst.constant)
    return require(
        within(0, _MOST_BURSTS, _n_burst, _len_burst),
        starts_aligned(pointer),
        when(apart, pitch.constant.multiple_of(BLOCK_BYTES)),
    )


def bursts_apart(src_stride: Term, dst_stride: Term) -> Rule:
    """A source stride of zero repeats one burst, which is a fair thing to want."""
    count, length = _n_burst.constant, _len_burst.constant
    return require(
        not_negative(src_stride, dst_stride),
        rows_apart(count, dst_stride.constant, length, "bytes"),
        when(src_stride.constant != 0, rows_apart(count, src_stride.constant, length, "bytes")),
    )


def in_blocks(*gaps: Term) -> Rule:
    return within(0, 0xFFFF, _n_burst, _len_burst, *gaps) & starts_aligned(source, destination)


whole_blocks_on_a3 = on_a3(
    doubtful(
        advise(
            "ptoas drops the bytes past the last whole block", _len_burst.constant.multiple_of(BLOCK_BYTES)
        )
    )
)


class BufferCopy(MicroCommand):
    source = reads(BUFFER)
    destination = writes(BUFFER)


class PointerCopy(MicroCommand):
    source = reads(PTR)
    destination = writes(PTR)


class InBursts(MicroCommand):
    """A copy that moves runs of bytes as they are."""

    def bursts(self) -> Bursts:
        raise NotImplementedError

    def extent(self, field: Operand[Any], arch: Arch) -> Extent:
        return self.bursts().read if field.key == "source" else self.bursts().written


class InRegisterLoops(InBursts, Configured, Configures):
    """A copy without loops of its own runs in those of the registers. One with loops resets them."""

    def loop_registers(self) -> tuple[type[control.Setter], ...]:
        """That of the loops' sizes, then those of the inner and the outer loop's strides."""
        raise NotImplementedError

    def resets(self, register: type[Configures]) -> bool:
        return register is self.loop_registers()[0] and len(self.bursts().repeats) > 1

    def _loops(self, last: LastSetter) -> Iterator[Repeat]:
        size, *strides = self.loop_registers()
        if self.resets(size) or (sizes := last(size)) is None:
            return
        for level, register in enumerate(strides):
            if (trips := _trips(sizes, level)) != 1:
                yield Repeat(trips, *_strides(last(register)))

    def effects_after(self, arch: Arch, last: LastSetter) -> Iterable[Effect]:
        loops = list(self._loops(last))
        for effect in super().effects_after(arch, last):
            if loops and isinstance(effect, Access) and isinstance(span := effect.extent, Span):
                outer = ((n, written if effect.writes else read) for n, read, written in loops)
                effect = effect._replace(extent=span._replace(repeats=(*span.repeats, *outer)))
            yield effect


def _trips(setter: Any, level: int) -> Number:
    if isinstance(setter, control.SetPair):
        return folded((setter.second, setter.first)[level])
    return bit_field(folded(setter.value), 21 * level, 21)


def _strides(setter: Any) -> tuple[Number, Number]:
    if isinstance(setter, control.SetPair):
        return folded(setter.first), folded(setter.second)
    word = 0 if setter is None else folded(setter.value)
    return bit_field(word, 0, 40), bit_field(word, 40, 21)


class FromGlobal(InRegisterLoops):
    """A load, which writes whole blocks: what it does not pad of a burst's last one is left undefined."""

    runs_on = Pipe.MTE2

    def loop_registers(self) -> tuple[type[control.Setter], ...]:
        if self.affinity is Core.CUBE:
            return (
                control.SetLoopSizeOutToL1Op,
                control.SetLoop1StrideOutToL1Op,
                control.SetLoop2StrideOutToL1Op,
            )
        return control.SetLoopSizeOutToUbOp, control.SetLoop1StrideOutToUbOp, control.SetLoop2StrideOutToUbOp

    def margins(self) -> tuple[Number, Number]:
        """The bytes of padding that it is asked for, before and after each burst."""
        return 0, 0

    @property
    def pads(self) -> bool:
        return False

    def effects(self, arch: Arch) -> Iterable[Effect]:
        read, write = self.accesses(arch)
        bursts, (left, right) = self.bursts(), self.margins()
        yield read
        yield write._replace(extent=bursts.written._replace(length=plus(left, bursts.length)))
        length = literal_integer(bursts.length) if isinstance(bursts.length, SSAValue) else None
        if length is None or length % BLOCK_BYTES or (left, right) != (0, 0):
            mode = AccessMode.WRITE if self.pads else AccessMode.WRITE | AccessMode.SCRATCH
            yield write._replace(mode=mode, extent=bursts.padding(left, right))


class ToGlobal(InRegisterLoops, control.GlobalStore):
    runs_on = Pipe.MTE3

    def loop_registers(self) -> tuple[type[control.Setter], ...]:
        return control.SetLoopSizeUbToOutOp, control.SetLoop1StrideUbToOutOp, control.SetLoop2StrideUbToOutOp


def margins_of(pointer: SSAValue, *counts: SSAValue | None) -> tuple[Number, Number]:
    left, right = (
        0 if n is None or literal_integer(n) == 0 else times(n, item_bytes(pointer)) for n in counts
    )
    return left, right


class CopyGmToUbufOp(FromGlobal, BufferCopy):
    """Copy bursts of bytes from gm to ub, with padding on either side of each."""

    name = "pto.copy_gm_to_ubuf"
    sid = operand(I64)
    n_burst = operand(I64)
    len_burst = operand(I64)
    left_padding_count = operand(I64)
    right_padding_count = operand(I64)
    data_select_bit = operand(I1)
    l2_cache_ctl = operand(I64)
    gm_stride = operand(I64)
    ub_stride = operand(I64)
    affinity = Core.VECTOR
    rules = inwards
    library = require(pitched(destination, ub_stride), bursts_apart(gm_stride, ub_stride))

    def bursts(self) -> Bursts:
        return Bursts(self.len_burst, (Repeat(self.n_burst, self.gm_stride, self.ub_stride),))

    def margins(self) -> tuple[Number, Number]:
        return margins_of(self.destination, self.left_padding_count, self.right_padding_count)

    @property
    def pads(self) -> bool:
        return literal_integer(self.data_select_bit) != 0


class CopyUbufToGmOp(ToGlobal, BufferCopy):
    """Copy bursts of bytes from ub to gm."""

    name = "pto.copy_ubuf_to_gm"
    sid = operand(I64)
    n_burst = operand(I64)
    len_burst = operand(I64)
    l2_cache_ctl = operand(I64)
    burst_dst_stride = operand(I64)
    burst_src_stride = operand(I64)
    affinity = Core.VECTOR
    rules = require(on_chip(source), memory(destination) != "ub", same_itemsize(source, destination))
    library = require(
        pitched(source, burst_src_stride),
        bursts_apart(burst_src_stride, burst_dst_stride),
        whole_blocks_on_a3,
    )

    def bursts(self) -> Bursts:
        return Bursts(self.len_burst, (Repeat(self.n_burst, self.burst_src_stride, self.burst_dst_stride),))


class BlockCopy(InBursts, PointerCopy):
    sid = operand(I64)
    n_burst = operand(I64)
    len_burst = operand(I64)
    src_stride = operand(I64)
    dst_stride = operand(I64)
    library = require(in_blocks(src_stride, dst_stride))

    def bursts(self) -> Bursts:
        return Bursts.gapped(self.n_burst, self.len_burst, self.src_stride, self.dst_stride, BLOCK_BYTES)


class CopyUbufToUbufOp(BlockCopy):
    """Copy bursts of 32-byte blocks within ub."""

    name = "pto.copy_ubuf_to_ubuf"
    affinity = Core.VECTOR
    rules = within_ub
    runs_on = Pipe.V


class CopyUbufToCbufOp(BlockCopy):
    """Copy bursts of 32-byte blocks from ub to l1."""

    name = "pto.copy_ubuf_to_cbuf"
    affinity = Core.VECTOR
    rules = ub_to_l1
    runs_on = Pipe.MTE3


class CopyCbufToUbufOp(BlockCopy):
    """Copy bursts of 32-byte blocks from l1 to ub."""

    name = "pto.copy_cbuf_to_ubuf"
    affinity = Core.CUBE
    rules = l1_to_ub
    runs_on = Pipe.MTE1


class CubeCopy(PointerCopy):
    affinity = Core.CUBE


class CopyGmToCbufOp(FromGlobal, CubeCopy):
    """Copy bursts from gm to l1."""

    name = "pto.copy_gm_to_cbuf"
    n_burst = operand(I64)
    len_burst = operand(I64)
    src_stride = operand(I64)
    dst_stride = operand(I64)
    library = require(pitched(destination, dst_stride), bursts_apart(src_stride, dst_stride))

    def bursts(self) -> Bursts:
        return Bursts(self.len_burst, (Repeat(self.n_burst, self.src_stride, self.dst_stride),))


class IntoFractals(MicroCommand):
    runs_on = Pipe.MTE2
    library = require(not_negative(Ref("n_value"), Ref("d_value")), starts_aligned(destination))

    def fractal_extent(
        self, field: Operand[Any], layout: FractalLayout, by_column: bool, small: SSAValue
    ) -> Span:
        size = item_bytes(self.operands[0])
        if field.key == "source":
            return layout.read(size, by_column=by_column)
        return layout.written(size, small=bool(literal_integer(small)))


def source_rows_apart(rows: Term, cols: Term, pitch: Term) -> Rule:
    row = (cols.constant * source.itemsize).called("the bytes of a row")
    return when(pitch.constant != 0, rows_apart(rows.constant, pitch.constant, row, "bytes"))


class FractalCopy(IntoFractals, CubeCopy, Configured):
    sid = operand(I64)
    loop1_src_stride = operand(I64)
    l2_cache_ctrl = operand(I64)
    n_value = operand(I64)
    d_value = operand(I64)
    loop4_src_stride = operand(I64)
    smallc0_en = operand(I1)
    by_column: ClassVar[bool]

    def extent(self, field: Operand[Any], arch: Arch) -> Extent:
        return Part.SOME

    def effects_after(self, arch: Arch, last: LastSetter) -> Iterable[Effect]:
        if not isinstance(setter := last(control.SetMte2NzParaOp), control.SetWord):
            return self.effects(arch)
        shape = self.n_value, self.d_value, self.loop1_src_stride, self.loop4_src_stride
        layout = FractalLayout.of(*shape, *nz_placement(folded(setter.value)))
        return [
            each._replace(extent=self.fractal_extent(each.field, layout, self.by_column, self.smallc0_en))
            for each in self.accesses(arch)
        ]


class CopyGmToCbufMultiNd2NzOp(FractalCopy):
    """Copy row-major matrices from gm into NZ fractals in l1."""

    name = "pto.copy_gm_to_cbuf_multi_nd2nz"
    by_column = False
    library = require(
        source_rows_apart(FractalCopy.n_value, FractalCopy.d_value, FractalCopy.loop1_src_stride)
    )


class CopyGmToCbufMultiDn2NzOp(FractalCopy):
    """Copy column-major matrices from gm into NZ fractals in l1."""

    name = "pto.copy_gm_to_cbuf_multi_dn2nz"
    by_column = True
    library = require(
        source_rows_apart(FractalCopy.d_value, FractalCopy.n_value, FractalCopy.loop1_src_stride)
    )


class IntoBiasTable(InBursts):
    runs_on = Pipe.MTE1

    def widening(self) -> int:
        """Every bias takes four bytes in the table."""
        return 4 // min(item_bytes(self.operands[0]), 4)

    def extent(self, field: Operand[Any], arch: Arch) -> Extent:
        return self.bursts().read if field.key == "source" else self.bursts().widened(self.widening())


class CopyCbufToBtOp(IntoBiasTable, CubeCopy):
    """Copy biases from l1 to the bias table, widening them to `f32` if `conv_control` is set."""

    name = "pto.copy_cbuf_to_bt"
    conv_control = operand(I1)
    n_burst = operand(I64)
    len_burst = operand(I64)
    source_gap = operand(I64)
    dst_gap = operand(I64)
    library = require(in_blocks(source_gap, dst_gap))

    def bursts(self) -> Bursts:
        return Bursts.gapped(self.n_burst, self.len_burst, self.source_gap, self.dst_gap, BLOCK_BYTES)


class CopyCbufToFbufOp(InBursts, CubeCopy):
    """Copy the fixpipe's parameters from l1 to its buffer."""

    name = "pto.copy_cbuf_to_fbuf"
    n_burst = operand(I64)
    len_burst = operand(I64)
    source_gap = operand(I64)
    dst_gap = operand(I64)
    runs_on = Pipe.FIX
    library = require(in_blocks(source_gap, dst_gap))

    def bursts(self) -> Bursts:
        return Bursts.gapped(self.n_burst, self.len_burst, self.source_gap, self.dst_gap, FB_UNIT_BYTES)
