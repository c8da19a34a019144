"""Barriers and flags between cores."""

from collections import defaultdict, deque
from collections.abc import Sequence
from math import prod
from typing import Any

from ptodialect.diagnostics import hint
from ptodialect.executor.declarations import is_tile
from ptodialect.executor.faults import invalid, out_of_bounds
from ptodialect.executor.machine.clocks import Clock, join
from ptodialect.executor.machine.cores import Blocking, CoreState, Wait
from ptodialect.executor.machine.memory import Pointer, View
from ptodialect.executor.registry import semantics
from ptodialect.ir.enums import SyncCoreType
from ptodialect.ir.hardware import CROSS_CORE_FLAG_IDS, VECTOR_CORES_PER_BLOCK
from ptodialect.ir.ops.cross_core import WORDS_PER_PARTICIPANT, WORKSPACE_WORDS
from ptodialect.ir.target import Arch, arch_of


class BarrierState:
    """A barrier that is used round after round."""

    def __init__(self) -> None:
        self.arrivals = 0
        self._clocks: defaultdict[int, Clock] = defaultdict(dict)

    def meet(self, core: CoreState, size: int, what: str, weight: int = 1) -> Blocking[None]:
        turn = self.arrivals // size
        self.arrivals += weight
        if (clock := core.release()) is not None:
            join(self._clocks[turn], clock)
        yield Wait(
            lambda: self.arrivals >= (turn + 1) * size,
            lambda: f"{what}, which {self.arrivals - turn * size} of {size} have reached",
        )
        core.acquire(self._clocks.get(turn))


@semantics(
    "pto.syncall",
    given={
        "workspace": lambda op: next(iter(op.gm_workspace), None),
        "slots": lambda op: any(is_tile(value.type) for value in op.gm_workspace),
    },
)
def syncall(
    core: CoreState,
    core_type: SyncCoreType,
    workspace: Pointer | None,
    used_cores: int | None,
    slots: bool,
) -> Blocking[None]:
    launch = core.launch
    cubes = (launch.cubes or 1) * (core_type is not SyncCoreType.AIV_ONLY)
    vectors = launch.vectors * (core_type is not SyncCoreType.AIC_ONLY)
    if core_type is SyncCoreType.MIX:
        vectors = vectors or VECTOR_CORES_PER_BLOCK
    weight = {"cube": cubes, "vector": min(vectors, 1), "whole": cubes + vectors}.get(core.kind, 0)
    if not weight:
        if len(launch.roles) > 1:
            return
        raise invalid(f"a {core.kind} core cannot take part in an {core_type} barrier")
    size = used_cores or launch.blocks * (cubes + vectors)
    if size < 0:
        raise invalid(f"a barrier cannot have {size} participants")
    key = ("barrier", core_type if workspace is None else workspace.address)
    barrier = launch.shared.get(key) or launch.shared.setdefault(key, BarrierState())
    if workspace is not None:
        _count_in(workspace, barrier.arrivals, weight, size, slots)
    yield from barrier.meet(core, size, f"the {core_type} barrier", weight)


def _count_in(workspace: Pointer, before: int, weight: int, size: int, slots: bool) -> None:
    """Leave in a soft barrier's workspace what a device would: one counter, or one for each core."""
    count = size if slots else 1
    words = count * WORDS_PER_PARTICIPANT if slots else 1
    if isinstance(workspace, View) and prod(workspace.extents) < words:
        raise out_of_bounds(
            f"a barrier of {size} needs {words} words of workspace, "
            f"and this view has {prod(workspace.extents)}"
        )
    workspace.buffer.reserve(
        workspace.offset + (words if slots else WORKSPACE_WORDS) * workspace.dtype.itemsize
    )
    counters = workspace.strided((words,), (1,))[::WORDS_PER_PARTICIPANT]
    workspace.buffer.check_writable()
    if not before and ((counters != counters[0]).any() if slots else int(counters[0]) % size):
        raise invalid(
            f"the barrier's workspace, in {workspace.buffer.name}, is not in step with {size} cores",
            hint("fill it with zeros before the launch"),
        )
    for arrival in range(before, before + weight):
        counters[arrival % count] += 1


# A core, as the address of a flag: its block, its kind and its lane.
_CoreId = tuple[int, str, int]


def _core_id(core: CoreState) -> _CoreId:
    return core.block_idx, core.kind, core.subblock_idx


def _of_kind(core: CoreState, kind: str, blocks: Sequence[int]) -> list[_CoreId]:
    lanes = [role.lane for role in core.launch.roles if role.kind == kind]
    return [(block, kind, lane) for block in blocks for lane in lanes]


def _inbox(core: CoreState, who: _CoreId, flag: object) -> deque[Clock | None]:
    inbox: deque[Clock | None] = core.launch.shared.setdefault(("flag", who, flag), deque())
    return inbox


def _signal(core: CoreState, inbox: deque[Clock | None], clock: Clock | None) -> None:
    inbox.append(clock)
    if core.monitor is not None:
        core.monitor.expect_emptied(inbox, "cross-core-flag-count")


def _flag_id(event_id: int | None, event_id_dyn: int | None, limit: int) -> int:
    flag = (event_id if event_id_dyn is None else event_id_dyn) or 0
    if not 0 <= flag < limit:
        raise invalid(f"a cross-core flag id is from 0 to {limit - 1}, and this one is {flag}")
    return flag


def _is_a5(op: Any) -> bool:
    return arch_of(op) is Arch.A5


@semantics("pto.sync.set", given={"mode": lambda op: 2 if op.ffts_mode is None else op.ffts_mode})
@semantics("pto.set_cross_block", given={"mode": lambda op: 0})
@semantics("pto.set_intra_block", given={"mode": lambda op: 2})
def set_cross_core(core: CoreState, event_id: int | None, event_id_dyn: int | None, mode: int) -> None:
    """Mode 0 joins all cores of a kind, 1 a block's vector cores, and 2 those and its cube core.

    The flag goes up on the receivers once every sender has set it.
    """
    flag = _flag_id(event_id, event_id_dyn, CROSS_CORE_FLAG_IDS)
    blocks = range(core.block_num) if mode == 0 else [core.block_idx]
    senders = receivers = _of_kind(core, core.kind, blocks)
    if mode == 2 and core.kind != "whole":
        receivers = _of_kind(core, "vector" if core.kind == "cube" else "cube", blocks)
    _inbox(core, _core_id(core), (flag, mode)).append(core.release())
    if all(_inbox(core, sender, (flag, mode)) for sender in senders):
        clock: Clock = {}
        for sender in senders:
            join(clock, _inbox(core, sender, (flag, mode)).popleft() or {})
        for receiver in receivers:
            _signal(core, _inbox(core, receiver, flag), clock)


@semantics("pto.sync.wait", "pto.wait_cross_block", "pto.wait_intra_block")
def wait_cross_core(core: CoreState, event_id: int | None, event_id_dyn: int | None) -> Blocking[None]:
    flag = _flag_id(event_id, event_id_dyn, CROSS_CORE_FLAG_IDS)
    inbox = _inbox(core, _core_id(core), flag)
    yield Wait(lambda: inbox, lambda: f"cross-core flag {flag}")
    core.acquire(inbox.popleft())


def _intra_id(core: CoreState, event_id: int | None, event_id_dyn: int | None) -> int:
    """On A5 a cube core has 16 flags for each vector core, which knows its own as 0 to 15."""
    flag = _flag_id(event_id, event_id_dyn, CROSS_CORE_FLAG_IDS * VECTOR_CORES_PER_BLOCK)
    return flag if core.is_cube else flag % CROSS_CORE_FLAG_IDS


@semantics("pto.set_intra_block", when=_is_a5)
def set_intra_block(core: CoreState, event_id: int | None, event_id_dyn: int | None) -> None:
    flag, receiver = _intra_id(core, event_id, event_id_dyn), _core_id(core)
    if core.kind == "cube":
        lane, flag = divmod(flag, CROSS_CORE_FLAG_IDS)
        receiver = (core.block_idx, "vector", lane)
    elif core.kind == "vector":
        flag += core.subblock_idx * CROSS_CORE_FLAG_IDS
        receiver = (core.block_idx, "cube", 0)
    _signal(core, _inbox(core, receiver, ("intra", flag)), core.release())


@semantics("pto.wait_intra_block", when=_is_a5)
def wait_intra_block(core: CoreState, event_id: int | None, event_id_dyn: int | None) -> Blocking[None]:
    flag = _intra_id(core, event_id, event_id_dyn)
    inbox = _inbox(core, _core_id(core), ("intra", flag))
    yield Wait(lambda: inbox, lambda: f"intra-block flag {flag}")
    core.acquire(inbox.popleft())
