"""Copies of bursts of bytes: the `mte_*` transfers, and the instructions that they stand for."""

from typing import Any

import numpy as np

from ptodialect.executor.declarations import element_dtype, element_name
from ptodialect.executor.elements import Array, DType
from ptodialect.executor.faults import invalid
from ptodialect.executor.machine.configuration import DataRoute, configuration_of
from ptodialect.executor.machine.cores import CoreState
from ptodialect.executor.machine.dma import assign, bytes_of, on_core, store
from ptodialect.executor.machine.memory import Pointer
from ptodialect.executor.registry import semantics
from ptodialect.executor.semantics.micro.control import set_pad
from ptodialect.ir.effects import Span
from ptodialect.ir.facets import literal_integer
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.micro.geometry import SMALL_C0, Bursts, FractalLayout, nz_placement

_BURSTS = {"bursts": lambda op: op.bursts()}
_MARGINS = {**_BURSTS, "left": lambda op: op.margins()[0], "right": lambda op: op.margins()[1]}
_BLOCK = np.dtype(f"V{BLOCK_BYTES}")
_TAIL = (
    "Whole 32-byte blocks are written. What is not padded of a burst's last one is undefined, unless "
    "the bursts have no gaps between them."
)


def _looped(core: CoreState, route: DataRoute, bursts: Bursts) -> Bursts:
    """A copy without loops of its own runs in those of the registers. One with loops resets them."""
    loops = configuration_of(core).loops[route]
    if len(bursts.repeats) > 1:
        loops.trips = (1, 1)
    return bursts if loops.trips == (1, 1) else bursts.inside(*loops.repeats())


def _load(
    source: Pointer, destination: Pointer, bursts: Bursts, left: int, right: int, pad: Array | None
) -> None:
    values = bytes_of(source, bursts.read)
    written: Any = bursts.written
    length, ((count, pitch), *loops) = values.shape[-1], written.repeats
    row = left + length + right
    if not values.size or (row == length and not row % BLOCK_BYTES):
        assign(bytes_of(destination, written), values)
        return
    # Bursts with no gaps between them are one run, and only its end is filled up.
    rows, runs = (count, 1) if pitch == row else (1, count)
    target = bytes_of(destination, Span(0, rows * row + -rows * row % BLOCK_BYTES, ((runs, pitch), *loops)))
    filled = np.empty(target.shape, np.uint8)
    if pad is None:
        # A device fills with what it likes. Data is harder to take for padding than zeros are.
        pad = values[(0,) * (values.ndim - 1)][: source.dtype.itemsize]
    filled[...] = np.tile(pad, target.shape[-1] // pad.size)
    data = filled[..., : rows * row].reshape(*target.shape[:-1], rows, row)
    data[..., left : left + length] = values.reshape(*data.shape[:-1], length)
    assign(target, filled)


@semantics(
    "pto.mte_gm_ub",
    given={**_MARGINS, "pad_dtype": lambda op: op.pad_value and element_dtype(op.pad_value.type)},
    note=f"{_TAIL} Padding ends with that block, as in pto-isa, and not at the stride, as in ptoas's manual.",
)
def mte_gm_ub(
    core: CoreState,
    source: Pointer,
    destination: Pointer,
    bursts: Bursts,
    left: int,
    right: int,
    pad_value: Any,
    pad_dtype: DType,
) -> None:
    if pad_value is not None:
        set_pad(core, pad_value, pad_dtype)
    copy_gm_to_ubuf(core, source, destination, bursts, left, right, pad_value is not None)


@semantics("pto.copy_gm_to_ubuf", given=_MARGINS, note=_TAIL)
def copy_gm_to_ubuf(
    core: CoreState,
    source: Pointer,
    destination: Pointer,
    bursts: Bursts,
    left: int,
    right: int,
    data_select_bit: int,
) -> None:
    pad = configuration_of(core).ub_pad if data_select_bit else None
    _load(source, destination, _looped(core, "outtoub", bursts), left, right, pad)


@semantics("pto.mte_gm_l1", "pto.copy_gm_to_cbuf", given=_BURSTS, note=_TAIL)
def load_l1(core: CoreState, source: Pointer, destination: Pointer, bursts: Bursts) -> None:
    _load(source, destination, _looped(core, "outtol1", bursts), 0, 0, None)


@semantics("pto.mte_ub_gm", "pto.copy_ubuf_to_gm", given=_BURSTS)
def store_ub(core: CoreState, source: Pointer, destination: Pointer, bursts: Bursts) -> None:
    bursts = _looped(core, "ubtoout", bursts)
    values, target = bytes_of(source, bursts.read), bytes_of(destination, bursts.written)
    store(destination, target, values, configuration_of(core).ctrl)


@semantics("pto.mte_ub_ub", "pto.copy_ubuf_to_ubuf", "pto.mte_l1_fb", "pto.copy_cbuf_to_fbuf", given=_BURSTS)
def copy(source: Pointer, destination: Pointer, bursts: Bursts) -> None:
    assign(bytes_of(destination, bursts.written), bytes_of(source, bursts.read))


@semantics("pto.mte_ub_l1", "pto.copy_ubuf_to_cbuf", given=_BURSTS)
def copy_to_cube(core: CoreState, source: Pointer, destination: Pointer, bursts: Bursts) -> None:
    there = on_core(core, destination, "cube")
    if core.monitor and (races := core.monitor.races):
        races.changes_nothing = np.array_equal(bytes_of(there, bursts.written), bytes_of(source, bursts.read))
    copy(source, there, bursts)


@semantics("pto.copy_cbuf_to_ubuf", given=_BURSTS, note="`sid` picks the vector core.")
@semantics(
    "pto.mte_l1_ub",
    given={**_BURSTS, "sid": lambda op: 0},
    note="Writes to vector core 0. The units are those that ptoas compiles and tests; its manual says bytes.",
)
def copy_to_vector(core: CoreState, source: Pointer, destination: Pointer, bursts: Bursts, sid: int) -> None:
    copy(source, on_core(core, destination, "vector", sid & 1), bursts)


def _unconverted(op: Any) -> str | None:
    if element_name(op.source.type) == "f16" and not literal_integer(op.conv_control):
        return "no public source says what a product makes of f16 biases that are not widened"
    return None


_BIASES = {**_BURSTS, "widening": lambda op: op.widening()}


@semantics("pto.mte_l1_bt", given=_BIASES)
@semantics(
    "pto.copy_cbuf_to_bt", given=_BIASES, refuse=_unconverted, note="Refused for f16 that is not widened."
)
def load_biases(source: Pointer, destination: Pointer, bursts: Bursts, widening: int) -> None:
    values = bytes_of(source, bursts.read)
    if widening > 1:
        values = values.view(source.dtype).astype(np.float32).view(np.uint8)
    assign(bytes_of(destination, bursts.widened(widening)), values)


@semantics(
    "pto.mte_gm_l1_frac",
    given={"layout": lambda op: op.layout(), "by_column": lambda op: op.mode == "dn2nz"},
)
def load_fractals(
    source: Pointer, destination: Pointer, layout: FractalLayout, by_column: bool, smallc0_en: int
) -> None:
    size = source.dtype.itemsize
    values = bytes_of(source, layout.read(size, by_column=by_column))
    target = bytes_of(destination, layout.written(size, small=bool(smallc0_en)))
    if not values.size:
        return
    if by_column:
        values = np.ascontiguousarray(values.view(f"u{size}").swapaxes(1, 2)).view(np.uint8)
    groups, _, length = values.shape
    if smallc0_en and length > SMALL_C0 * size:
        raise invalid(f"a small C0 holds {SMALL_C0} columns, not {length // size}")
    if short := -length % (SMALL_C0 * size if smallc0_en else BLOCK_BYTES):
        values = np.pad(values, ((0, 0), (0, 0), (0, short)))
    if smallc0_en:
        values = values.reshape(groups, -1)
        assign(target, np.pad(values, ((0, 0), (0, target.shape[1] - values.shape[1]))))
    else:
        assign(target.view(_BLOCK)[..., 0], values.view(_BLOCK).swapaxes(1, 2))


@semantics("pto.copy_gm_to_cbuf_multi_nd2nz", "pto.copy_gm_to_cbuf_multi_dn2nz")
def copy_fractals(
    core: CoreState,
    source: Pointer,
    destination: Pointer,
    n_value: int,
    d_value: int,
    loop1_src_stride: int,
    loop4_src_stride: int,
    by_column: bool,
    smallc0_en: int,
) -> None:
    placement = nz_placement(configuration_of(core).nz_para)
    layout = FractalLayout.of(n_value, d_value, loop1_src_stride, loop4_src_stride, *placement)
    load_fractals(source, destination, layout, by_column, smallc0_en)


@semantics("pto.create_cbuf_matrix", "pto.raw_fill_l1", given={"span": lambda op: op.accesses()[0].extent})
def fill(dst: Pointer, span: Span, raw_value: int, fill_word_bits: int) -> None:
    bytes_of(dst, span).view(f"u{fill_word_bits // 8}")[...] = raw_value % (1 << fill_word_bits)
