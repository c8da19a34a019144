"""Who a core is, and the flags and barriers that order its pipes."""

from typing import Any

from ptodialect.executor.faults import Fault, invalid
from ptodialect.executor.machine.cores import Core
from ptodialect.executor.registry import semantics
from ptodialect.ir.enums import Event, Pipe
from ptodialect.ir.hardware import EVENT_IDS


@semantics("pto.get_block_idx", role="view")
def block_idx(core: Core) -> int:
    return core.block_idx


@semantics("pto.get_block_num", role="view")
def block_num(core: Core) -> int:
    return core.block_num


@semantics("pto.get_subblock_idx", role="view")
def subblock_idx(core: Core) -> int:
    return core.subblock_idx


@semantics("pto.get_subblock_num", role="view")
def subblock_num(core: Core) -> int:
    return core.subblock_num


def _pipe(case: Any) -> str:
    """The pipe that a pipe attribute, or a kind of op, stands for."""
    return (case if isinstance(case, Pipe) else PIPE_OF(case)).name


_PIPES = {"src": lambda op: op.src_pipe.name, "dst": lambda op: op.dst_pipe.name}
_KINDS = {"src": lambda op: _pipe(op.src_op), "dst": lambda op: _pipe(op.dst_op)}
_EVENT = {"event_id": lambda op: list(Event).index(op.event_id)}


@semantics("pto.set_flag", role="flag", given=_PIPES | _EVENT)
@semantics("pto.set_flag_dyn", role="flag", given=_PIPES)
@semantics("pto.record_event", role="flag", given=_KINDS | _EVENT)
def set_flag(core: Core, src: str, dst: str, event_id: int) -> None:
    if not 0 <= event_id < EVENT_IDS:
        raise invalid(f"an event id is from 0 to {EVENT_IDS - 1}, and this one is {event_id}")
    core.flags[src, dst, event_id].append(core.release(src))


@semantics("pto.wait_flag", role="flag", given=_PIPES | _EVENT)
@semantics("pto.wait_flag_dyn", role="flag", given=_PIPES)
@semantics("pto.wait_event", role="flag", given=_KINDS | _EVENT)
def wait_flag(core: Core, src: str, dst: str, event_id: int) -> None:
    if not (sets := core.flags[src, dst, event_id]):
        raise Fault(
            "deadlock",
            f"deadlock: {core.name} waits here for event {event_id} from PIPE_{src} to PIPE_{dst}, "
            "which it has not set",
        )
    core.acquire(sets.popleft(), dst)


@semantics("pto.barrier", role="fence", when=lambda op: op.pipe is Pipe.ALL)
@semantics("pto.fence.barrier_all", "pto.tsync", role="fence")
def drain(core: Core) -> None:
    if core.timeline is not None:
        core.timeline.drain()


@semantics("pto.barrier", "pto.barrier_sync", "pto.set_ffts", role="fence")
@semantics("pto.cmo.cacheinvalid", role="fence", note="Caches are not modelled: memory is coherent.")
def nothing() -> None:
    """Each pipe runs in order here, and there is no cache."""


_GUARD = {"pipe": lambda op: _pipe(op.op_type)}


@semantics("pto.get_buf", "pto.get_buf_dyn", role="fence", given=_GUARD)
def get_buf(core: Core, pipe: str, buf_id: int) -> None:
    core.acquire(core.own.get(("buffer", buf_id)), pipe)


@semantics("pto.rls_buf", "pto.rls_buf_dyn", role="fence", given=_GUARD)
def rls_buf(core: Core, pipe: str, buf_id: int) -> None:
    core.own["buffer", buf_id] = core.release(pipe)


@semantics("pto.trap", role="control")
def trap() -> None:
    raise Fault("trap", "the kernel trapped")
