"""The few PTO ops whose builders are written by hand, because they take more than the op's own fields."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, overload

from xdsl.dialects.builtin import LocationAttr
from xdsl.ir import TypeAttribute

from ptodialect.ir.enums import BLayout, SLayout, Space, SyncAllMode, SyncCoreType
from ptodialect.ir.kinds import PTR, TILE, VIEW
from ptodialect.ir.ops.allocation import AllocTileOp
from ptodialect.ir.ops.cross_core import SyncAllOp
from ptodialect.ir.ops.launch import ParallelForOp, SpmdLaunchOp
from ptodialect.ir.target import Arch, arch_of
from ptodialect.ir.tiles import TileBufType, left_layout
from ptodialect.python.builders.caller import KindError, wrong_kind, wrong_value
from ptodialect.python.builders.control import Function, loop_bounds
from ptodialect.python.builders.cursor import enclosing_op
from ptodialect.python.builders.derived import build
from ptodialect.python.builders.literals import Attrs
from ptodialect.python.builders.regions import Loop, region_of
from ptodialect.python.builders.signatures import NO_MATCH, checked, form_of
from ptodialect.python.builders.value import INDEX, Operand, Value, of_type

_SHAPE = form_of(Sequence[int])


def usual_layout(space: Space, arch: Arch) -> dict[str, Any]:
    """The layout in which the cube unit works on each of its memories; the others are flat."""
    layouts: dict[Space, dict[str, Any]] = {
        Space.MAT: {"blayout": BLayout.COL_MAJOR, "slayout": SLayout.ROW_MAJOR},
        Space.LEFT: {"blayout": left_layout(arch), "slayout": SLayout.ROW_MAJOR},
        Space.RIGHT: {"blayout": BLayout.ROW_MAJOR, "slayout": SLayout.COL_MAJOR},
        Space.ACC: {"blayout": BLayout.COL_MAJOR, "slayout": SLayout.ROW_MAJOR, "fractal": 1024},
    }
    return layouts.get(space, {})


@overload
def alloc_tile(
    type: TileBufType,
    /,
    *,
    addr: Value | int | None = None,
    valid_row: Value | int | None = None,
    valid_col: Value | int | None = None,
    attrs: Attrs | None = None,
    loc: LocationAttr | None = None,
) -> Value: ...
@overload
def alloc_tile(
    space: Space | str,
    shape: Sequence[int],
    element: TypeAttribute,
    /,
    *,
    flat_layout: bool = False,
    addr: Value | int | None = None,
    valid_row: Value | int | None = None,
    valid_col: Value | int | None = None,
    attrs: Attrs | None = None,
    loc: LocationAttr | None = None,
) -> Value: ...
@checked
def alloc_tile(
    tile: TileBufType | Space | str,
    *shape_and_element: Any,
    flat_layout: bool = False,
    addr: Value | int | None = None,
    valid_row: Value | int | None = None,
    valid_col: Value | int | None = None,
    attrs: Attrs | None = None,
    loc: LocationAttr | None = None,
) -> Value:
    """Allocate a tile: `alloc_tile("vec", (32, 32), ops.f32)`, or `alloc_tile(type)` for any other layout.

    The first form gives the usual layout of that memory, or with `flat_layout` an L1 tile without boxes.
    There a Python int for `valid_row` or `valid_col` goes into the type, and a value makes the extent `?`.
    `addr` is the byte address, for a kernel that places its own tiles.
    """
    valid = {"valid_row": valid_row, "valid_col": valid_col}
    if not isinstance(tile, TileBufType):
        tile = _usual_tile(Space(tile), shape_and_element, flat_layout, (valid_row, valid_col))
        valid = {name: extent for name, extent in valid.items() if isinstance(extent, Value)}
    elif shape_and_element or flat_layout:
        raise KindError("a tile's type already says its shape, element and layout")
    return Value(
        build(AllocTileOp, {"type": tile, "addr": addr, **valid, "attrs": attrs, "loc": loc}).results[0]
    )


def _usual_tile(
    space: Space, rest: Sequence[Any], is_flat: bool, valid: Sequence[Value | int | None]
) -> TileBufType:
    if len(rest) != 2:
        raise KindError('after the space come the shape and the element, as in ("vec", (32, 32), ops.f32)')
    shape, element = _SHAPE.convert(rest[0]), rest[1]
    if shape is NO_MATCH or len(shape) != 2:
        raise wrong_kind("shape", "two integers, (rows, columns)", rest[0])
    if not isinstance(element, TypeAttribute):
        raise wrong_kind("element", "a type such as ops.f32", element)
    if is_flat and space is not Space.MAT:
        raise ValueError(f"flat_layout is for a tile in L1 (mat), but this one is in {space}")
    extents = [
        whole if part is None else None if isinstance(part, Value) else part
        for part, whole in zip(valid, shape, strict=True)
    ]
    layout = {} if is_flat else usual_layout(space, arch_of(enclosing_op()))
    return TileBufType(space, shape, element, valid=extents, **layout)


@checked
def syncall(
    *,
    core_type: SyncCoreType | str,
    mode: SyncAllMode | str = SyncAllMode.HARD,
    gm_workspace: Value | None = None,
    used_cores: Value | int | None = None,
    scratch: Value | None = None,
    scratch_l1: Value | None = None,
    attrs: Attrs | None = None,
    loc: LocationAttr | None = None,
) -> None:
    """Wait until every core of `core_type` in the launch has arrived.

    A soft barrier counts in `gm_workspace`, among `used_cores` participants. Scratch tiles are an extension:
    `scratch` is the vec tile for "aiv_only" and "mix" and the L1 tile for "aic_only", and `scratch_l1` is the
    L1 tile of "mix".
    """
    buffers = {"gm_workspace": gm_workspace, "scratch": scratch, "scratch_l1": scratch_l1}
    for name, given in {**buffers, "used_cores": used_cores}.items():
        if given is not None and mode is SyncAllMode.HARD:
            raise KindError(f'{name} is for a soft barrier; give mode="soft", or leave it out')
    if mode is SyncAllMode.SOFT and gm_workspace is None:
        raise KindError("gm_workspace is missing; a soft barrier counts in it")
    if scratch_l1 is not None and core_type is not SyncCoreType.MIX:
        advice = "; give the L1 tile as scratch" * (core_type is SyncCoreType.AIC_ONLY)
        raise KindError(f"scratch_l1 is for core_type 'mix' only, but this is '{core_type}'{advice}")
    if core_type is SyncCoreType.MIX and (scratch is None) != (scratch_l1 is None):
        missing = "scratch" if scratch is None else "scratch_l1"
        raise KindError(f"{missing} is missing; a 'mix' barrier takes both scratch tiles or neither")
    for (name, given), kind in zip(buffers.items(), (PTR | VIEW, TILE, TILE), strict=True):
        if given is not None and not kind.accepts(given.type):
            raise wrong_kind(name, kind, given)
    present = [given for given in buffers.values() if given is not None]
    fields = {"gm_workspace": present, "used_cores": used_cores, "mode": mode, "core_type": core_type}
    build(SyncAllOp, {**fields, "attrs": attrs, "loc": loc})


@checked
def spmd_launch(
    kernel: Function | str | Sequence[Function | str],
    *args: Operand,
    core_num: int,
    sync_start: bool | None = None,
    attrs: Attrs | None = None,
    loc: LocationAttr | None = None,
) -> None:
    """Run a kernel, or a (cube, vector) pair of them, on `core_num` blocks. An extension.

    With `sync_start=True` all blocks start together, as a hard barrier needs.
    """
    if core_num <= 0:
        raise wrong_value("core_num", "a positive number of blocks", core_num)
    kernels = [kernel] if isinstance(kernel, Function | str) else kernel
    if len(kernels) != 2 and kernels is kernel:
        raise wrong_value("kernel", "one kernel, or a (cube, vector) pair", kernel)
    names = [each.name if isinstance(each, Function) else each for each in kernels]
    fields = {
        "callee": names if len(names) == 2 else names[0],
        "args": _launched(kernels[0], args),
        "core_num": core_num,
        "sync_start": sync_start,
    }
    build(SpmdLaunchOp, {**fields, "attrs": attrs, "loc": loc})


def _launched(kernel: Function | str, args: Sequence[Operand]) -> list[Operand]:
    """Numbers take the parameters' types. A launch may leave out the last, so nothing is counted."""
    types = kernel.type.inputs.data if isinstance(kernel, Function) else ()
    return [
        each if isinstance(each, Value) or i >= len(types) else Value(of_type(f"args[{i}]", each, types[i]))
        for i, each in enumerate(args)
    ]


@checked
def parallel_for(
    start: Value | int,
    stop: Value | int,
    *,
    step: Value | int = 1,
    parallel_stride_pattern: bool | None = None,
    attrs: Attrs | None = None,
    loc: LocationAttr | None = None,
) -> Loop:
    """A loop over `range(start, stop, step)` whose iterations the launch's blocks share. An extension.

    Each block takes a contiguous chunk or, with `parallel_stride_pattern=True`, every n-th iteration.
    """
    lower, upper, stride = map(Value, loop_bounds(start, stop, step, INDEX))
    fields = {"lower_bound": lower, "upper_bound": upper, "step": stride, "attrs": attrs, "loc": loc}
    return Loop(
        build(
            ParallelForOp,
            {**fields, "parallel_stride_pattern": parallel_stride_pattern},
            [region_of([INDEX])],
        )
    )
