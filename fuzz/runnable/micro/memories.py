"""Statements whose ops work on memory: transfers, `pto.ub` and the cube."""

from __future__ import annotations

from typing import Any, NamedTuple

from ptodialect import ops
from ptodialect.fuzz.runnable.evaluator.numbers import ELEMENTS
from ptodialect.fuzz.runnable.micro.staging import Stage, flag, on_chip, per_block
from ptodialect.fuzz.runnable.program import Buffer
from ptodialect.fuzz.runnable.writer import Writer
from ptodialect.ir.hardware import BLOCK_BYTES

_ON_ANY = ("add", "sub", "mul", "max", "min", "adds", "muls", "maxs", "mins")
_ON_FLOATS = (*_ON_ANY, "div", "abs", "exp", "ln", "relu", "sqrt")
_ON_INTEGERS = (*_ON_ANY, "and", "or", "not")
_UNARY = ("abs", "exp", "ln", "relu", "sqrt", "not")
_FRACTAL_ROWS = 16


def _whole(count: int, unit: int) -> int:
    return count + -count % unit


class _Level(NamedTuple):
    """The bursts of a transfer, or a loop around them. Its strides are bytes."""

    trips: int
    outside: int
    inside: int


def _levels(w: Writer, length: int, size: int) -> list[_Level]:
    """Each stride clears all that lies within it."""
    levels, outside, inside = list[_Level](), length, _whole(length, BLOCK_BYTES)
    for _ in range(w.pick((1, 2, 3))):
        gaps = (
            size * w.pick((0, 5)),
            BLOCK_BYTES * w.pick((0, 1) if levels or not length % BLOCK_BYTES else (0,)),
        )
        levels.append(level := _Level(w.pick((2, 1, 3)), outside + gaps[0], inside + gaps[1]))
        outside, inside = level.trips * level.outside, level.trips * level.inside
    return levels


def transfer(w: Writer) -> None:
    """A strided load or store, in loops of its own or in those of the registers."""
    element, is_load, stage = w.pick(("f32", "f16", "i8")), w.maybe(), Stage(w)
    size, is_raw = ELEMENTS[element].size, w.maybe()
    length = BLOCK_BYTES * w.pick((1, 2, 3)) - (0 if is_raw and is_load else size * w.pick((0, 1, 3)))
    (burst, *loops) = levels = _levels(w, length, size)
    outside = w.pointer(Buffer(element, levels[-1].trips * levels[-1].outside // size), "x")
    inside = stage.array(element, levels[-1].trips * levels[-1].inside // size)
    ops.barrier("ALL")
    route = "outtoub" if is_load else "ubtoout"
    strides = [(each.outside, each.inside)[:: 1 if is_load else -1] for each in levels]
    own: dict[str, Any] = {
        "loop_counts": [each.trips for each in loops],
        "loop_src_strides": [src for src, _ in strides[1:]],
        "loop_dst_strides": [dst for _, dst in strides[1:]],
    }
    by_registers = is_raw or w.maybe(4)
    if by_registers:
        own = {}
        for level, pair in enumerate(strides[1:], 1):
            getattr(ops, f"set_loop{level}_stride_{route}")(*pair)
        inner, outer, *_ = (*(each.trips for each in loops), 1, 1)
        getattr(ops, f"set_loop_size_{route}")(outer, inner)
    if is_raw and is_load:
        ops.copy_gm_to_ubuf(outside, inside, 0, burst.trips, length, 0, 0, False, 0, *strides[0])
    elif is_raw:
        ops.copy_ubuf_to_gm(inside, outside, 0, burst.trips, length, 0, burst.outside, burst.inside)
    elif is_load:
        pad = ops.constant(7, type=getattr(ops, element)) if length % BLOCK_BYTES else None
        ops.mte_gm_ub(outside, inside, 0, length, burst.trips, *strides[0], pad_value=pad, **own)
    else:
        ops.mte_ub_gm(inside, outside, length, burst.trips, *strides[0], **own)
    if by_registers:
        getattr(ops, f"set_loop_size_{route}")(1, 1)
    flag("MTE2", "MTE3")
    stage.finish()


def copy(w: Writer) -> None:
    element, stage = w.pick(("f32", "f16", "i8")), Stage(w)
    count, length, *gaps = (w.pick((1, 2, 3)), w.pick((1, 2, 5)), w.pick((0, 1, 3)), w.pick((0, 2)))
    source, target = (stage.array(element, count * (length + gap) * per_block(element)) for gap in gaps)
    with stage.working_on("V"):
        ops.mte_ub_ub(source, target, count, length, *gaps)


def in_memory(w: Writer) -> None:
    """One `pto.ub` op, under a mask of bits or a count."""
    element, stage, repeats = w.pick(("f32", "i32", "f16", "i16")), Stage(w), w.pick((1, 2, 3))
    name, lanes = w.pick(_ON_FLOATS if element.startswith("f") else _ON_INTEGERS), 8 * per_block(element)
    has_scalar = name.endswith("s") and name not in _UNARY
    blocks = [w.pick((1, 2)), *(w.pick((1, 0, 2)) for _ in range(1 if has_scalar or name in _UNARY else 2))]
    strides = [8 * blocks[0] + w.pick((0, 1)), *(w.pick((8, 0, 3, 16)) for _ in blocks[1:])]
    extents = (
        8 * max(block, 1) + stride * (repeats - 1) for block, stride in zip(blocks, strides, strict=True)
    )
    pointers = [stage.array(element, extent * per_block(element)) for extent in extents]
    scalar = [ELEMENTS[element].encode(w.pick((3, -2, 0)))] * has_scalar
    with stage.working_on("V"):
        if w.maybe(3):
            ops.ub_set_mask_count()
            ops.ub_set_mask(repeats * lanes - w.pick((0, 1, lanes - 3)), 0)
        else:
            ops.ub_set_mask_norm()
            ops.ub_set_mask(w.pick((-1, 0xFF, 0x5A5A_0000_0F01)), w.pick((-1, 0, 0x81)) if lanes > 64 else 0)
        getattr(ops, f"ub_v{name}")(*pointers, *scalar, repeats, *blocks, *strides)


def _factor(w: Writer, element: str, kept: int, depth: int, *, is_left: bool) -> ops.Value:
    """From a matrix that lies by rows or by columns, and that may be transposed on its way to l0."""
    size, side = ELEMENTS[element].size, max(_FRACTAL_ROWS, per_block(element))
    # A transposing load pads what it keeps to whole squares, and a product expects no more than fractals.
    transpose = _whole(kept, side) == _whole(kept, _FRACTAL_ROWS) and w.maybe()
    (rows, cols), mode = (depth, kept) if transpose else (kept, depth), w.pick(("nd2nz", "dn2nz"))
    lines, pitch = (rows, cols) if mode == "nd2nz" else (cols, rows)
    pitch += w.pick((0, 3))
    source = w.pointer(Buffer(element, lines * pitch, "any" if element == "i8" else "tame"), "x")
    staged, height = (
        on_chip(32768 * is_left, element, "mat"),
        _whole(rows, side if transpose else _FRACTAL_ROWS),
    )
    ops.mte_gm_l1_frac(source, staged, rows, cols, pitch * size, 1, 1, height, 0, 0, False, mode)
    flag("MTE2", "MTE1")
    factor = on_chip(w.pick((0, 512)), element, "left" if is_left else "right")
    if is_left:
        ops.mte_l1_l0a(staged, factor, m=kept, k=depth, start_row=0, start_col=0, transpose=transpose)
    else:
        ops.mte_l1_l0b(staged, factor, k=depth, n=kept, start_row=0, start_col=0, transpose=transpose)
    return factor


def product(w: Writer) -> None:
    element, sides = w.pick(("f16", "f32", "bf16", "i8")), (16, 1, 7, 17, 32)
    m, n, result = w.pick(sides), w.pick(sides), "i32" if element == "i8" else "f32"
    sums = on_chip(w.pick((0, 1024)), result, "acc")
    for multiply in (ops.mad, ops.mad_acc)[: w.pick((1, 2))]:
        k = w.pick((*sides, 40))
        left, right = _factor(w, element, m, k, is_left=True), _factor(w, element, n, k, is_left=False)
        flag("MTE1", "M")
        multiply(left, right, sums, m, n, k, disable_gemv=True)
        ops.barrier("ALL")
    pitch = n + w.pick((0, 3))
    out = w.pointer(Buffer(result, m * pitch), "out")
    ops.mte_l0c_gm(sums, out, m, n, _whole(m, _FRACTAL_ROWS), pitch, 0, 0, mode=ops.DrainLayout.NZ2ND)
    ops.barrier("ALL")
