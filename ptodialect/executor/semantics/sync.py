"""Who a core is, and the flags and barriers that order its pipes."""

from ptodialect.executor.faults import Fault, invalid
from ptodialect.executor.machine.cores import CoreState
from ptodialect.executor.registry import semantics
from ptodialect.ir.enums import Pipe
from ptodialect.ir.hardware import EVENT_IDS
from ptodialect.ir.ops.flags import pipe_named


@semantics("pto.get_block_idx", role="view")
def block_idx(core: CoreState) -> int:
    return core.block_idx


@semantics("pto.get_block_num", role="view")
def block_num(core: CoreState) -> int:
    return core.block_num


@semantics("pto.get_subblock_idx", role="view")
def subblock_idx(core: CoreState) -> int:
    return core.subblock_idx


@semantics("pto.get_subblock_num", role="view")
def subblock_num(core: CoreState) -> int:
    return core.subblock_num


_FLAG = {
    "src": lambda op: op.flag.src.name,
    "dst": lambda op: op.flag.dst.name,
    "event_id": lambda op: op.flag.id,
}


@semantics("pto.set_flag", "pto.set_flag_dyn", "pto.record_event", role="flag", given=_FLAG)
def set_flag(core: CoreState, src: str, dst: str, event_id: int) -> None:
    if not 0 <= event_id < EVENT_IDS:
        raise invalid(f"an event id is from 0 to {EVENT_IDS - 1}, and this one is {event_id}")
    core.flags[src, dst, event_id].append(core.release(src))


@semantics("pto.wait_flag", "pto.wait_flag_dyn", "pto.wait_event", role="flag", given=_FLAG)
def wait_flag(core: CoreState, src: str, dst: str, event_id: int) -> None:
    if not (sets := core.flags[src, dst, event_id]):
        raise Fault(
            "deadlock",
            f"deadlock: {core.name} waits here for event {event_id} from PIPE_{src} to PIPE_{dst}, "
            "which it has not set",
        )
    core.acquire(sets.popleft(), dst)


@semantics("pto.barrier", role="fence", when=lambda op: op.pipe is Pipe.ALL)
@semantics("pto.fence.barrier_all", "pto.tsync", role="fence")
def drain(core: CoreState) -> None:
    if core.timeline is not None:
        core.timeline.drain()


@semantics("pto.barrier", "pto.barrier_sync", "pto.set_ffts", role="fence")
@semantics("pto.cmo.cacheinvalid", role="fence", note="Caches are not modelled: memory is coherent.")
def nothing() -> None:
    """Each pipe runs in order here, and there is no cache."""


_GUARD = {"pipe": lambda op: pipe_named(op.op_type).name}


@semantics("pto.get_buf", "pto.get_buf_dyn", role="fence", given=_GUARD)
def get_buf(core: CoreState, pipe: str, buf_id: int) -> None:
    core.acquire(core.own.get(("buffer", buf_id)), pipe)


@semantics("pto.rls_buf", "pto.rls_buf_dyn", role="fence", given=_GUARD)
def rls_buf(core: CoreState, pipe: str, buf_id: int) -> None:
    core.own["buffer", buf_id] = core.release(pipe)


@semantics("pto.trap", role="control")
def trap() -> None:
    raise Fault("trap", "the kernel trapped")
