"""Who a core is, and the flags and barriers that order its pipes."""

from ptodialect.executor.faults import Fault, invalid
from ptodialect.executor.machine.cores import CoreState
from ptodialect.executor.registry import semantics
from ptodialect.ir.hardware import EVENT_IDS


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


@semantics("pto.set_flag", "pto.set_flag_dyn", "pto.record_event", given=_FLAG)
def set_flag(core: CoreState, src: str, dst: str, event_id: int) -> None:
    if not 0 <= event_id < EVENT_IDS:
        raise invalid(f"an event id is from 0 to {EVENT_IDS - 1}, and this one is {event_id}")
    core.flags[src, dst, event_id] += 1


@semantics("pto.wait_flag", "pto.wait_flag_dyn", "pto.wait_event", given=_FLAG)
def wait_flag(core: CoreState, src: str, dst: str, event_id: int) -> None:
    if not core.flags[src, dst, event_id]:
        raise Fault(
            "deadlock",
            f"deadlock: {core.name} waits here for event {event_id} from PIPE_{src} to PIPE_{dst}, "
            "which it has not set",
        )
    core.flags[src, dst, event_id] -= 1


@semantics("pto.barrier", "pto.barrier_sync", "pto.fence.barrier_all", "pto.tsync", "pto.set_ffts")
@semantics("pto.get_buf", "pto.get_buf_dyn", "pto.rls_buf", "pto.rls_buf_dyn")
@semantics("pto.cmo.cacheinvalid", note="Only the sanitizer models the cache: memory is coherent.")
def nothing() -> None:
    """Ops run in program order here. The sanitizer follows what these declare."""


@semantics("pto.trap", role="control")
def trap() -> None:
    raise Fault("trap", "the kernel trapped")


@semantics("pto.assert", role="control")
def assertion(condition: int, message: str | None) -> None:
    if not condition:
        raise Fault("trap", f"an assertion failed{f': {message}' if message else ''}")
