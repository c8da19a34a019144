"""What a thread knows of itself, barriers, and what the lanes of a warp share."""

from math import prod
from typing import Any

import numpy as np
from xdsl.dialects.builtin import IntegerAttr

from ptodialect.executor.array_scalars import Compute, signed
from ptodialect.executor.declarations import value_dtype
from ptodialect.executor.elements import Array, DType, extreme
from ptodialect.executor.faults import Fault
from ptodialect.executor.machine.cores import CoreState
from ptodialect.executor.machine.threads import (
    NUMBERS,
    Threads,
    as_array,
    configure,
    in_simt,
    real,
    undefined_in,
    undefined_where,
)
from ptodialect.executor.registry import semantics
from ptodialect.executor.semantics.micro.scalar import reading
from ptodialect.ir.hardware import WARP_SIZE
from ptodialect.ir.micro.simt import SHUFFLE_BOUND
from ptodialect.standard.integers import wrapped

_I32, _FLAG = np.dtype(np.int32), np.dtype(bool)
_NUMBERS = NUMBERS.astype(_I32)[:, None]
_LANES = _NUMBERS % WARP_SIZE
_OWN_BIT = np.int32(1) << _LANES
_OF_LANES = {
    "pto.get_laneid": _LANES,
    "pto.get_lanemask_eq": _OWN_BIT,
    "pto.get_lanemask_lt": _OWN_BIT - 1,
    "pto.get_lanemask_le": _OWN_BIT - 1 | _OWN_BIT,
    "pto.get_lanemask_gt": ~(_OWN_BIT - 1 | _OWN_BIT),
    "pto.get_lanemask_ge": -_OWN_BIT,
}
_AXIS = {"axis": lambda op: op.axis}
_RESULT = {"dtype": lambda op: value_dtype(op.result.type).base}


def _along_axes(stem: str) -> list[str]:
    return [f"pto.get_{stem}_{axis}" for axis in "xyz"]


def _of_any_type(stem: str) -> list[str]:
    return [stem, f"{stem}i", f"{stem}f"]


@semantics("pto.store_vfsimt_info", role="control")
def store_vfsimt_info(core: CoreState, dim_x: int, dim_y: int, dim_z: int) -> None:
    configure(core, dim_x, dim_y, dim_z)


@semantics(*_along_axes("tid"), given=_AXIS)
def tid(threads: Threads | None, axis: int) -> Any:
    threads = in_simt(threads)
    numbers, extent = _NUMBERS[: threads.count], threads.dimensions[axis]
    return numbers if extent == threads.count else numbers // prod(threads.dimensions[:axis]) % extent


@semantics(*_along_axes("block_dim"), role="view", given=_AXIS)
def block_dim(threads: Threads | None, axis: int) -> int:
    return in_simt(threads).dimensions[axis]


@semantics(*_along_axes("block_idx"), role="view", given=_AXIS, note="The blocks of a launch lie along x.")
def block_idx(core: CoreState, axis: int) -> int:
    return 0 if axis else core.block_idx


@semantics(
    *_along_axes("grid_dim"),
    role="view",
    note="It is 0 in a launch of one block, as upstream's test on the device expects. No source says what it "
    "is in a larger one, so there it is refused: use `pto.get_block_num`.",
)
def grid_dim(core: CoreState) -> int:
    if core.block_num > 1:
        raise Fault("not-runnable", "no source says what it gives on several blocks; use pto.get_block_num")
    return 0


@semantics(
    "pto.get_veccoreid", role="view", note="Here the vector cores of a launch are numbered block by block."
)
def veccoreid(core: CoreState) -> int:
    return core.block_idx * core.subblock_num + core.subblock_idx


@semantics(*_OF_LANES, given={"values": lambda op: _OF_LANES[op.name]})
def of_lane(threads: Threads | None, values: Array) -> Array:
    return values[: in_simt(threads).count]


@semantics(
    "pto.get_clock32",
    "pto.get_clock64",
    role="control",
    given={"width": lambda op: op.result.type.bitwidth},
    note="Time is not modelled. The counter only grows from one reading to the next.",
)
def clock(core: CoreState, width: int) -> int:
    core.spend(1)
    return wrapped(core.steps, width)


@semantics("pto.syncthreads", role="control")
def syncthreads(threads: Threads | None) -> None:
    in_simt(threads).synchronize()


@semantics("pto.threadfence", "pto.threadfence_block", role="control")
def threadfence(threads: Threads | None) -> None:
    if races := in_simt(threads).races:
        races.fence()


def _over_warps(threads: Threads, values: Array, neutral: Any, reduce: Compute) -> Array:
    """Reduces each warp's active lanes to one value, which all its threads get."""

    def by_warp(rows: Array, fill: Any) -> Array:
        lanes = np.full(-(-threads.count // WARP_SIZE) * WARP_SIZE, fill, rows.dtype)
        lanes[threads.mask.numbers] = threads.picked(rows)[:, 0]
        return lanes.reshape(-1, WARP_SIZE)

    def to_threads(results: Any) -> Any:
        return results.repeat(WARP_SIZE)[: threads.count, None]

    result, doubts = to_threads(reduce(by_warp(real(values), neutral))), undefined_in(values)
    return undefined_where(result, None if doubts is None else to_threads(by_warp(doubts, False).any(axis=1)))


@semantics("pto.vote_any")
def vote_any(threads: Threads | None, pred: Any) -> Array:
    return _over_warps(in_simt(threads), as_array(pred, _FLAG), False, lambda warps: warps.any(axis=1))


@semantics("pto.vote_all")
def vote_all(threads: Threads | None, pred: Any) -> Array:
    return ~vote_any(threads, ~as_array(pred, _FLAG))


@semantics("pto.vote_uni")
def vote_uni(threads: Threads | None, pred: Any) -> Array:
    every = vote_all(threads, pred)
    return undefined_where(real(every) | ~real(vote_any(threads, pred)), undefined_in(every))


@semantics("pto.vote_ballot")
def vote_ballot(threads: Threads | None, pred: Any) -> Array:
    """Each bit is defined if its own lane's flag is."""
    flags = as_array(pred, _FLAG)
    if flags.ndim == 3:
        return np.stack([vote_ballot(threads, each) for each in flags])
    return _over_warps(
        in_simt(threads),
        flags,
        False,
        lambda warps: np.packbits(warps, axis=1, bitorder="little").view("<i4"),
    )


@semantics(
    *_of_any_type("pto.redux_add"),
    given=_RESULT,
    note="No source gives the order of a sum of floats. Here neighbours add in a tree.",
)
def redux_add(threads: Threads | None, value: Any, dtype: DType) -> Array:
    def tree(warps: Array) -> Array:
        return warps if warps.shape[1] == 1 else tree(warps[:, ::2] + warps[:, 1::2])

    return _over_warps(in_simt(threads), as_array(value, dtype), -0.0, tree)


@semantics(
    *_of_any_type("pto.redux_max"),
    *_of_any_type("pto.redux_min"),
    given={**_RESULT, "read": reading, "highest": lambda op: op.name.startswith("pto.redux_max")},
    note="A NaN loses to a number.",
)
def redux_extreme(threads: Threads | None, value: Any, dtype: DType, read: Compute, highest: bool) -> Array:
    values, pick = read(as_array(value, dtype)), np.fmax if highest else np.fmin
    neutral = np.nan if dtype.kind == "f" else extreme(values.dtype, highest=not highest)
    return _over_warps(in_simt(threads), values, neutral, lambda warps: pick.reduce(warps, axis=1)).view(
        dtype
    )


_SOURCE_LANES: dict[str, Compute] = {
    "pto.shuffle_idx": lambda lane, index, width: index % width,
    "pto.shuffle_up": lambda lane, offset, width: lane - offset,
    "pto.shuffle_down": lambda lane, offset, width: lane + offset,
    "pto.shuffle_bfly": lambda lane, mask, width: lane ^ mask,
}


def _window(op: Any) -> range:
    """The lanes of a group that a shuffle can take from."""
    if (bound := SHUFFLE_BOUND.heeded(op)) is None:
        return range(op.width)
    if not isinstance(bound, IntegerAttr) or (lane := bound.value.data) not in range(op.width):
        return range(0)
    return range(lane, op.width) if op.name == "pto.shuffle_up" else range(lane + 1)


@semantics(
    *_SOURCE_LANES,
    given={
        **_RESULT,
        "control": lambda op: op.operands[1],
        "source_lane": lambda op: _SOURCE_LANES[op.name],
        "window": _window,
    },
    refuse=lambda op: None if _window(op) else "its bound is not a lane of a group",
    note="A lane whose source is outside its group keeps its own value, as upstream's test on the device "
    "expects. So does one whose source is inactive, but to the sanitizer that value is undefined.",
)
def shuffle(
    threads: Threads | None,
    value: Any,
    control: Any,
    width: int,
    dtype: DType,
    source_lane: Compute,
    window: range,
) -> Array:
    threads, values = in_simt(threads), as_array(value, dtype)
    own = NUMBERS[: threads.count, None]
    lane = source_lane(own % width, signed(real(as_array(control, _I32))), width)
    source = np.where((lane >= window.start) & (lane < window.stop), own - own % width + lane, own)
    absent = ~np.isin(source, threads.mask.numbers, kind="table")
    result = threads.rows(values, values.shape[-1]).take(np.where(absent, own, source)[:, 0], axis=-2)
    if threads.races is None:
        return result
    return undefined_where(undefined_where(result, absent), undefined_in(control))
