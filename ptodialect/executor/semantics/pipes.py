"""Push and pop between a block's cube core and its vector cores, by pipe id and by handle."""

from typing import Any

import numpy as np

from ptodialect.executor import declarations
from ptodialect.executor.faults import invalid
from ptodialect.executor.machine.cores import Blocking, CoreState
from ptodialect.executor.machine.fixpipe import quantisation_words
from ptodialect.executor.machine.layout import Layout
from ptodialect.executor.machine.memory import Pointer, View
from ptodialect.executor.machine.rings import UNPLACED, End, EntryType
from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.registry import semantics
from ptodialect.executor.semantics.movement import PACKED, as_read
from ptodialect.executor.semantics.views import valid_or
from ptodialect.ir.attributes import AccPushEpilogueAttr
from ptodialect.ir.enums import FixpipeQuant
from ptodialect.ir.ops.pipe_base import Direction
from ptodialect.ir.ops.reserved import ImportReservedBufferOp
from ptodialect.ir.target import Arch, arch_of

_TO_CUBE, _BOTH_WAYS = 2, 3


def _reserved_base(op: Any) -> int:
    base = getattr(op.reservation if isinstance(op, ImportReservedBufferOp) else op, "base", None)
    return UNPLACED if base is None else int(base)


@semantics("pto.reserve_buffer", "pto.import_reserved_buffer", role="view", given={"base": _reserved_base})
def reserved_buffer(base: int) -> int:
    return base


def _epilogue(op: Any) -> str | None:
    epilogue = op.acc_push_epilogue
    if epilogue is not None and epilogue.quant is FixpipeQuant.QF322HIF8_PRE_SCALAR:
        return "the accumulator's conversion to hif8 is not modelled"
    return None


@semantics(
    "pto.aic_initialize_pipe",
    "pto.aiv_initialize_pipe",
    role="control",
    refuse=_epilogue,
    note="Tiles do not pass through `gm_slot_buffer`, though its size is checked. "
    "Refused with a conversion to `hif8`.",
)
def open_pipe(
    core: CoreState,
    arch: Arch,
    id: int | None,
    dir_mask: int,
    slot_size: int,
    slot_num: int | None,
    local_slot_num: int | None,
    gm_slot_buffer: Pointer | None,
    gm_slot_tensor: View | None,
    c2v_consumer_buf: int | None,
    v2c_consumer_buf: int | None,
    acc_push_epilogue: AccPushEpilogueAttr | None,
) -> None:
    slots = slot_num or (4 if dir_mask == _BOTH_WAYS else 8)
    core.own["pipe", id or 0] = End(
        core,
        arch,
        id or 0,
        f"pipe {id or 0}",
        two_way=dir_mask == _BOTH_WAYS,
        slot_size=slot_size,
        slots=slots,
        local_slots=local_slot_num or slots,
        memory=gm_slot_tensor or (gm_slot_buffer if arch is not Arch.A5 else None),
        addresses=(c2v_consumer_buf, v2c_consumer_buf),
        epilogue=acc_push_epilogue,
    )


def _end(core: CoreState, id: int | None) -> End:
    end: End | None = core.own.get(("pipe", id or 0))
    if end is None:
        raise invalid(f"{core.name} has not initialised pipe {id or 0}")
    return end


def _entry_type(op: Any) -> EntryType:
    return EntryType(op.results[0].type.shape, declarations.result_dtype(op))


def _open_shape(op: Any) -> str | None:
    return "a global entry needs a static shape" if None in op.results[0].type.shape else None


def _odd_split(op: Any) -> str | None:
    if op.split > 2 and (op.direction is Direction.VECTOR_TO_CUBE or op.is_in_place(arch_of(op))):
        return "an odd split is modelled only on the way to the vector cores through global memory"
    return None


_WAY = {"to_cube": lambda op: op.name.endswith(("_to_aic", "_from_aiv"))}
_LANE = {"lane": lambda op: getattr(op, "aiv_subblockid", None)}
_GLOBAL = _WAY | {"like": _entry_type}


@semantics("pto.talloc_to_aic", "pto.talloc_to_aiv", role="control", given=_GLOBAL, refuse=_open_shape)
def talloc_to(core: CoreState, id: int | None, like: EntryType, to_cube: bool, split: int) -> Blocking[View]:
    end = _end(core, id)
    return end.slot_view(like, (yield from end.claim(to_cube, split)), to_cube, split)


def _push(
    end: End, item: Tile | View, to_cube: bool, split: int, lane: int | None, reads_packed: bool
) -> Blocking[None]:
    if isinstance(item, Tile):
        return end.push(as_read(item, reads_packed), to_cube, split, lane, item.place[2])
    return end.push(item, to_cube, split, lane)


@semantics(
    "pto.tpush_to_aic", "pto.tpush_to_aiv", role="control", given=_WAY | _LANE | PACKED, refuse=_odd_split
)
def tpush_to(
    core: CoreState,
    id: int | None,
    tile: Tile | View,
    to_cube: bool,
    split: int,
    lane: int | None,
    reads_packed: bool,
) -> Blocking[None]:
    yield from _push(_end(core, id), tile, to_cube, split, lane, reads_packed)


@semantics(
    "pto.tpop_from_aic",
    "pto.tpop_from_aiv",
    role="control",
    when=lambda op: declarations.is_tile(op.results[0].type),
    given=_WAY | _LANE | {"layout": declarations.result_layout, "valid": declarations.result_valid_shape},
)
def tpop_tile(
    core: CoreState,
    id: int | None,
    layout: Layout,
    valid: tuple[int, int],
    valid_row: int | None,
    valid_col: int | None,
    to_cube: bool,
    split: int,
    lane: int | None,
) -> Blocking[Tile]:
    shape = valid_or(valid, valid_row, valid_col)
    return (yield from _end(core, id).pop_tile(layout, shape, to_cube, split, lane))


@semantics("pto.tpop_from_aic", "pto.tpop_from_aiv", role="control", given=_GLOBAL, refuse=_open_shape)
def tpop_view(core: CoreState, id: int | None, like: EntryType, to_cube: bool, split: int) -> Blocking[View]:
    return (yield from _end(core, id).pop_view(like, to_cube, split))


@semantics("pto.tfree_from_aic", "pto.tfree_from_aiv", role="control", given=_WAY)
def tfree_from(core: CoreState, id: int | None, to_cube: bool) -> None:
    _end(core, id).free(to_cube)


@semantics("pto.set_quant_scalar", role="control")
def set_quant_scalar(core: CoreState, id: int | None, scale: np.float32) -> None:
    core.own["scale", id or 0] = np.array([scale]).view(np.uint32).astype(np.uint64)


@semantics("pto.set_quant_vector", role="control")
def set_quant_vector(core: CoreState, id: int | None, scaling_tile: Tile) -> None:
    core.own["scale", id or 0] = quantisation_words(scaling_tile, 0, scaling_tile.cols, scaling_tile.cols)


@semantics("pto.initialize_l2g2l_pipe", role="control", refuse=_epilogue)
@semantics(
    "pto.initialize_l2l_pipe",
    role="control",
    given={"gm_addr": lambda op: None, "local_slot_num": lambda op: None},
    refuse=_epilogue,
)
def open_handle(
    core: CoreState,
    arch: Arch,
    flag_base: int | None,
    dir_mask: int,
    slot_size: int,
    slot_num: int,
    local_slot_num: int | None,
    gm_addr: Any,
    local_addr: Any,
    peer_local_addr: Any,
    acc_push_epilogue: AccPushEpilogueAttr | None,
) -> End:
    """Two cores' handles are one pipe if they have the same flags or, without any, the same turn."""
    core.own["handles"] = number = core.own.get("handles", -1) + 1
    first, second = (at if isinstance(at, int) else None for at in (local_addr, peer_local_addr))
    return End(
        core,
        arch,
        number,
        f"pipe {number}" if flag_base is None else f"the pipe at flag {flag_base}",
        two_way=dir_mask == _BOTH_WAYS,
        slot_size=slot_size,
        slots=slot_num,
        local_slots=local_slot_num or slot_num,
        memory=gm_addr if isinstance(gm_addr, Pointer) else None,
        addresses=(None, first) if dir_mask == _TO_CUBE else (first, second),
        epilogue=acc_push_epilogue,
    )


@semantics("pto.declare_global", role="control", given={"like": _entry_type}, refuse=_open_shape)
def declare_global(core: CoreState, like: EntryType) -> View:
    return View.unassigned(core.machine.memory, like.shape, like.dtype)


@semantics("pto.talloc", role="control")
def talloc(core: CoreState, entry: View, pipe_handle: End, split: int) -> Blocking[None]:
    to_cube = core.kind == "vector"
    number = yield from pipe_handle.claim(to_cube, split)
    entry.become(pipe_handle.slot_view(entry, number, to_cube, split))


@semantics("pto.tpush", role="control", given=_LANE | PACKED, refuse=_odd_split)
def tpush(
    core: CoreState, tile: Tile | View, pipe_handle: End, split: int, lane: int | None, reads_packed: bool
) -> Blocking[None]:
    yield from _push(pipe_handle, tile, core.kind == "vector", split, lane, reads_packed)


@semantics("pto.tpop", role="rebind", given=_LANE)
def tpop(
    core: CoreState, tile: Tile | View, pipe_handle: End, split: int, lane: int | None
) -> Blocking[None]:
    to_cube = core.kind == "cube"
    if isinstance(tile, Tile):
        valid = (tile.rows, tile.cols)
        tile.become((yield from pipe_handle.pop_tile(tile.layout, valid, to_cube, split, lane)))
    else:
        tile.become((yield from pipe_handle.pop_view(tile, to_cube, split)))


@semantics("pto.tfree", role="control")
def tfree(core: CoreState, pipe_handle: End) -> None:
    pipe_handle.free(core.kind == "cube")
