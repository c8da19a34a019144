"""Pointers, and the ops that work on memory: transfers, `pto.ub` and the cube."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from typing import Any

from ptodialect.fuzz.runnable.evaluator.formulas import Formula, apply
from ptodialect.fuzz.runnable.evaluator.memory import Grid, Pointer, element_of
from ptodialect.fuzz.runnable.evaluator.micro.meanings import means
from ptodialect.fuzz.runnable.evaluator.micro.registers import LANEWISE
from ptodialect.fuzz.runnable.evaluator.numbers import OPEN, any_loose, total

_BLOCK = 32
_Loop = Sequence[int]
"""A count, and the bytes by which the source and the destination move."""

means("addptr")(lambda op: op.ptr._replace(start=op.ptr.start + op.offset * op.ptr.element.size))
means("castptr")(
    lambda op: Pointer(op.core.memories[op.types[0].space], element_of(op.types[0].element), op.input)
)
means("mem_bar")(lambda op: None)


def _set(register: str, op: Any) -> None:
    op.core.registers[register] = op.operands


_ROUTED = [
    f"loop{part}_{route}" for part in ("_size", "1_stride", "2_stride") for route in ("outtoub", "ubtoout")
]
for _name in _ROUTED:
    means(f"set_{_name}")(partial(_set, _name))
means("ub.set_mask")(partial(_set, "mask"))
means("ub.set_mask_count")(lambda op: op.core.registers.update(counts=True))
means("ub.set_mask_norm")(lambda op: op.core.registers.update(counts=False))


def _loops(op: Any, route: str) -> list[_Loop]:
    registers = op.core.registers
    if getattr(op, "loop_counts", ()):
        registers.pop(f"loop_size_{route}", None)
        return list(zip(op.loop_counts, op.loop_src_strides, op.loop_dst_strides, strict=True))
    outer, inner = registers.get(f"loop_size_{route}", (1, 1))
    counts = enumerate((inner, outer), 1)
    return [(count, *registers.get(f"loop{level}_stride_{route}", (0, 0))) for level, count in counts]


def _copy(op: Any, length: int, loops: Sequence[_Loop], *, fills: bool = False) -> None:
    """The first loop is the innermost. A copy that `fills` goes on to the end of each burst's last block."""
    source, destination, size = op.source, op.destination, op.source.element.size
    pad = OPEN if getattr(op, "pad_value", None) is None else op.pad_value
    for indices in product(*(range(count) for count, _, _ in reversed(loops))):
        at, to = (
            sum(n * loop[side] for n, loop in zip(indices, reversed(loops), strict=True)) // size
            for side in (1, 2)
        )
        for n in range((length + -length % _BLOCK * fills) // size):
            destination.write(to + n, source.read(at + n) if n * size < length else pad)


@means("mte_gm_ub", "copy_gm_to_ubuf")
def _load(op: Any) -> None:
    raw = hasattr(op, "gm_stride")
    strides = (op.gm_stride, op.ub_stride) if raw else (op.nburst_src_stride, op.nburst_dst_stride)
    _copy(op, op.len_burst, [(op.n_burst, *strides), *_loops(op, "outtoub")], fills=True)


@means("mte_ub_gm", "copy_ubuf_to_gm")
def _store(op: Any) -> None:
    prefix = "burst" if hasattr(op, "burst_src_stride") else "nburst"
    strides = (getattr(op, f"{prefix}_{side}_stride") for side in ("src", "dst"))
    _copy(op, op.len_burst, [(op.n_burst, *strides), *_loops(op, "ubtoout")])


@means("mte_ub_ub")
def _move(op: Any) -> None:
    strides = (_BLOCK * (op.len_burst + gap) for gap in (op.src_stride, op.dst_stride))
    _copy(op, _BLOCK * op.len_burst, [(op.n_burst, *strides)])


def _active(op: Any, lanes: int) -> Iterator[tuple[int, int]]:
    """The repeats and the lanes that the mask lets through."""
    low, high = op.core.registers.get("mask", (-1, -1))
    if op.core.registers.get("counts"):
        return (divmod(n, lanes) for n in range(low))
    mask = low % 2**64 | high << 64
    return ((repeat, lane) for repeat in range(op.repeat) for lane in range(lanes) if mask >> lane & 1)


def _in_memory(formula: Formula, op: Any) -> None:
    element = op.dst.element
    width = _BLOCK // element.size

    def index(key: str, repeat: int, lane: int) -> int:
        blocks, repeats = (getattr(op, f"{key}_{level}_stride") for level in ("block", "repeat"))
        return int(width * (repeat * repeats + lane // width * blocks) + lane % width)

    keys = [key for key in ("src", "src0", "src1") if hasattr(op, key)]
    scalar = [element.decode(op.shift_dist % 2**element.bits)] if hasattr(op, "shift_dist") else []
    for place in _active(op, 8 * width):
        sources = (getattr(op, key).read(index(key, *place)) for key in keys)
        op.dst.write(index("dst", *place), apply(formula, element, *sources, *scalar))


for _name in LANEWISE.keys() - {"neg", "xor", "prelu", "lrelu", "shls", "shrs"}:
    means(f"ub.v{_name}")(partial(_in_memory, LANEWISE[_name]))


def _fractals(pointer: Pointer, rows: int, cols: int, height: int, width: int = 0) -> Grid:
    """A matrix as strips of `width` columns, by default 32 bytes, each with room for `height` rows."""
    width = width or _BLOCK // pointer.element.size

    def position(i: int, j: int) -> int:
        return (j // width * height + i) * width + j % width

    return Grid(pointer.memory, pointer.element, pointer.start, position, rows, cols)


def _whole(count: int, unit: int = 16) -> int:
    return count + -count % unit


@means("mte_gm_l1_frac")
def _load_fractals(op: Any) -> None:
    size = op.source.element.size
    pitch, cols = op.src_inner_stride // size, op.d_value
    down, across = (pitch, 1) if op.mode == "nd2nz" else (1, pitch)
    matrix = _fractals(op.destination, op.n_value, _whole(cols, _BLOCK // size), op.dst_loop3_stride)
    matrix.fill(lambda i, j: op.source.read(i * down + j * across) if j < cols else 0)


@means("mte_l1_l0a", "mte_l1_l0b")
def _load_factor(op: Any) -> None:
    """In l0, the depth that a product sums over runs along the rows of both factors."""
    kept, side = op.m if hasattr(op, "m") else op.n, max(16, _BLOCK // op.source.element.size)
    factor = _fractals(op.destination, kept, op.k, _whole(kept, side if op.transpose else 16))
    if op.transpose:
        source = _fractals(op.source, op.k, kept, _whole(op.k, side))
        factor.fill(lambda i, j: source.at(j, i))
    else:
        factor.fill(_fractals(op.source, kept, op.k, _whole(kept)).at)


def _multiply(accumulates: bool, op: Any) -> None:
    left, right = (
        [_fractals(pointer, count, op.k, _whole(count)).row(i) for i in range(count)]
        for pointer, count in ((op.lhs, op.m), (op.rhs, op.n))
    )
    sums = _fractals(op.dst, op.m, op.n, _whole(op.m), 16)

    def element_at(i: int, j: int) -> Any:
        if any_loose(left[i]) or any_loose(right[j]):
            return OPEN
        terms = [a * b for a, b in zip(left[i], right[j], strict=True)]
        return total(sums.element, terms + [sums.at(i, j)] * accumulates)

    sums.fill(element_at)


means("mad")(partial(_multiply, False))
means("mad_acc")(partial(_multiply, True))


@means("mte_l0c_gm")
def _drain(op: Any) -> None:
    sums = _fractals(op.source, op.m, op.n, op.src_stride, 16)
    for i, j in sums.places():
        op.destination.write(i * op.dst_stride + j, sums.at(i, j))
