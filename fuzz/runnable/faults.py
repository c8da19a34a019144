"""Ways to break a generated kernel, each with the code that it must draw."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from hypothesis import reject
from hypothesis import strategies as st
from xdsl.dialects.builtin import BoolAttr, IntegerAttr, SymbolRefAttr, i64
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation
from xdsl.rewriter import Rewriter

from ptodialect import ops
from ptodialect.fuzz.case import Case
from ptodialect.fuzz.runnable.kernels import Wanted, chooser, programs
from ptodialect.fuzz.runnable.program import Runnable
from ptodialect.fuzz.runnable.steps import Pick
from ptodialect.ir.effects import AccessMode
from ptodialect.ir.enums import DmaEngine
from ptodialect.ir.hardware import DEVICES
from ptodialect.ir.op import Op
from ptodialect.ir.ops.flags import FlagSet, FlagWait
from ptodialect.ir.target import Arch, arch_of
from ptodialect.ir.tiles import TileBufType


class NoPlaceError(Exception):
    """The kernel has no place for this fault."""


def _needs(condition: object) -> None:
    if not condition:
        raise NoPlaceError


class FaultSite(NamedTuple):
    program: Runnable
    pick: Pick

    def first(self, name: str) -> Any:
        return next(op for op in self.program.module.walk() if op.name == f"pto.{name}")

    def any(self, suits: Callable[[Any], object]) -> Any:
        """An op that runs on these inputs, since a fault in dead code need not be reported."""
        ran = self.program.evaluate().ran
        found = [op for op in self.program.module.walk() if op in ran and suits(op)]
        _needs(found)
        return self.pick(found)


class Fault(NamedTuple):
    plant: Callable[[FaultSite], None]
    wanted: Wanted
    codes: tuple[str, ...]
    """One of these is drawn. There are several where it depends on what surrounds the fault."""


FAULTS: dict[str, Fault] = {}


def draws(*codes: str, **wanted: Any) -> Callable[[Callable[[FaultSite], None]], None]:
    def declare(plant: Callable[[FaultSite], None]) -> None:
        FAULTS[plant.__name__.replace("_", "-")] = Fault(plant, Wanted(statements=3, **wanted), codes)

    return declare


_MANUAL: dict[str, Any] = {"flags": (True,), "kinds": ("vector", "cube", "sections", "pair")}
_PLACED: dict[str, Any] = {"addresses": (True,), "op": "pto.tadd"}
_ASYNC: dict[str, Any] = {"op": "pto.comm.tput_async"}
_LAUNCHED: dict[str, Any] = {"host": (True,)}
_SEVERAL: dict[str, Any] = {"blocks": (2, 3, 5)}
_SOFT = ("soft", "scratch")


def _erase(*doomed: Operation) -> None:
    for op in doomed:
        Rewriter.erase_op(op)


def _repeat(op: Operation) -> Any:
    assert op.parent is not None
    op.parent.insert_op_after(copy := op.clone(), op)
    return copy


def _swap(op: Any, field: str, make: Callable[[], ops.Value]) -> None:
    """Give the op's field a value that is built just before it."""
    with ops.before(op):
        value = make().ssa
    index = max(k for k, operand in enumerate(op.operands) if operand is getattr(op, field))
    op.operands[index] = value


def _like(tile: TileBufType, **changes: Any) -> ops.Value:
    return ops.alloc_tile(tile.replace(**changes))


def _move_tile(site: FaultSite, address: Callable[[Any], Any]) -> None:
    allocation = site.first("tadd").src0.owner
    _swap(allocation, "addr", lambda: ops.constant(0, type=ops.i64) + address(allocation))


@draws("engine-mismatch", archs=(Arch.A5,), **_ASYNC)
def mismatched_engine(site: FaultSite) -> None:
    put = site.first("comm.tput_async")
    other = site.pick([engine for engine in DmaEngine if engine is not put.dma_engine])
    with ops.before(put):
        event = ops.comm_tput_async(*map(ops.Value, put.operands), dma_engine=other)
    put.event.replace_all_uses_with(event.ssa)
    _erase(put)


@draws("session-mismatch", **_ASYNC)
def wait_on_another_session(site: FaultSite) -> None:
    site.first("comm.wait_async_event").operands[1] = _repeat(site.first("comm.build_async_session")).session


@draws("async-not-awaited", **_ASYNC)
def unawaited_transfer(site: FaultSite) -> None:
    _erase(site.first("comm.wait_async_event"))


@draws("async-buffer-in-use", **_ASYNC)
def source_overwritten_in_flight(site: FaultSite) -> None:
    put = site.first("comm.tput_async")
    with ops.before(put.next_op):
        ops.tstore(ops.alloc_tile("vec", put.src.type.shape, put.src.type.element), ops.Value(put.src))


@draws("flag-never-set", "flag-unbalanced", **_MANUAL)
def dropped_set(site: FaultSite) -> None:
    _erase(site.any(lambda op: isinstance(op, FlagSet)))


@draws("flag-never-waited", "flag-set-twice", "flag-unbalanced", **_MANUAL)
def dropped_wait(site: FaultSite) -> None:
    _erase(site.any(lambda op: isinstance(op, FlagWait)))


@draws("flag-set-twice", **_MANUAL)
def flag_set_twice(site: FaultSite) -> None:
    start = site.any(lambda op: isinstance(op, FlagSet) and isinstance(op.next_op, FlagWait))
    _repeat(start.next_op)
    _repeat(start)


def _guards_fresh_data(op: Any) -> bool:
    """Whether this set and its wait are all that stands between a tile's writer and its reader."""
    if not (isinstance(op, FlagSet) and isinstance(wait := op.next_op, FlagWait) and wait.flag == op.flag):
        return False
    writer, reader = op.prev_op, wait.next_op
    while writer is not None and not (writer.regions or (isinstance(writer, Op) and not writer.results)):
        writer = writer.prev_op
    if not (isinstance(writer, Op) and isinstance(reader, Op)):
        return False
    written = {access.value for access in writer.accesses() if access.mode is AccessMode.WRITE}
    return any(access.mode is AccessMode.READ and access.value in written for access in reader.accesses())


@draws("pipe-race", **_MANUAL)
def dropped_flag(site: FaultSite) -> None:
    start = site.any(_guards_fresh_data)
    function = start
    while not isinstance(function, FuncOp):
        function = function.parent_op()
    _erase(start.next_op, start)
    _needs(any(isinstance(op, FlagSet) for op in function.walk()))


@draws("vector-barrier", archs=(Arch.A3,), op="pto.tadd", **_MANUAL)
def dependent_vector_ops(site: FaultSite) -> None:
    add = site.first("tadd")
    with ops.before(add.next_op):
        ops.tadd(*[ops.Value(add.dst)] * 3)


@draws("overlapping-loads", op="pto.tadd", **_MANUAL)
def repeated_load(site: FaultSite) -> None:
    _repeat(site.first("tload"))


@draws("op-layout", barriers=("scratch",), kinds=("cube",))
def boxed_l1_scratch(site: FaultSite) -> None:
    barrier = site.first("syncall")
    _swap(barrier, "l1_scratch", lambda: ops.alloc_tile("mat", (16, 16), ops.i32))


@draws("barrier-divergent", op="pto.parallel_for", kinds=("vector",), **_SEVERAL)
def barrier_in_parallel_loop(site: FaultSite) -> None:
    loop = site.first("parallel_for")
    _needs(loop.regions[0].block.first_op in site.program.evaluate().ran)
    with ops.before(loop.regions[0].block.first_op):
        ops.syncall(core_type="aiv_only")


@draws(
    "barrier-divergent",
    "barrier-participants",
    barriers=("hard", *_SOFT),
    kinds=("vector", "cube"),
    **_SEVERAL,
)
def barrier_for_one_block(site: FaultSite) -> None:
    barrier = site.first("syncall")
    with ops.before(barrier), ops.if_(ops.get_block_idx() == 0):
        pass
    body = barrier.prev_op.regions[0].block
    barrier.detach()
    body.insert_op_before(barrier, body.last_op)


@draws("barrier-count", barriers=("hard", *_SOFT), kinds=("pair",))
def barrier_on_one_lane(site: FaultSite) -> None:
    _repeat(site.any(lambda op: op.name == "pto.syncall" and op.core_type == "mix"))


@draws("barrier-occupancy", barriers=("hard",), **_LAUNCHED)
def hard_barrier_in_waves(site: FaultSite) -> None:
    site.first("spmd_launch").properties["sync_start"] = BoolAttr.from_bool(False)


@draws("barrier-occupancy", barriers=("hard",), **_LAUNCHED, **_SEVERAL)
def hard_barrier_short_of_a_block(site: FaultSite) -> None:
    site.first("spmd_launch").properties["core_num"] = IntegerAttr(site.program.blocks - 1, i64)


@draws("barrier-participants", barriers=_SOFT, **_SEVERAL)
def miscounted_participants(site: FaultSite) -> None:
    barrier = site.any(lambda op: op.name == "pto.syncall" and op.used_cores)
    _swap(barrier, "used_cores", lambda: ops.Value(barrier.used_cores) + site.pick((1, -1)))


@draws("barrier-workspace", barriers=("scratch",), blocks=(3, 5))
def short_workspace(site: FaultSite) -> None:
    # With a constant `used_cores`, the op's own rules would see it.
    barrier = site.any(
        lambda op: op.name == "pto.syncall" and not op.used_cores and hasattr(op.workspace.type, "shape")
    )
    whole, words = ops.Value(barrier.workspace.owner.source), barrier.workspace.type.shape[1]
    _swap(barrier, "workspace", lambda: ops.partition_view(whole, offsets=(0, 0), sizes=(1, words - 1)))


@draws("op-element-type", op="pto.tmul")
def illegal_element_type(site: FaultSite) -> None:
    multiply = site.first("tmul")
    with ops.before(multiply):
        multiply.operands = [_like(multiply.dst.type, element=site.pick((ops.i64, ops.i8, ops.bf16))).ssa] * 3


@draws("op-memory-space", op="pto.tadds")
def tile_in_wrong_memory(site: FaultSite) -> None:
    add = site.first("tadds")
    _swap(add, "dst", lambda: _like(add.dst.type, space="mat", valid=add.dst.type.shape))


@draws("buffer-overflow", **_PLACED)
def tile_past_the_end(site: FaultSite) -> None:
    capacity = DEVICES[arch_of(site.program.module)].capacity
    _move_tile(site, lambda made: capacity[made.tile_type.space] - made.tile_type.size + 32)


@draws("misaligned-tile", **_PLACED)
def misaligned_address(site: FaultSite) -> None:
    _move_tile(site, lambda _: 65536 + site.pick((8, 16, 31)))


@draws("library-scratch", archs=(Arch.A3,), **_PLACED)
def tile_in_library_scratch(site: FaultSite) -> None:
    _move_tile(site, lambda made: DEVICES[Arch.A3].library_scratch.start - made.tile_type.size + 32)


@draws("view-bounds", op="pto.tadd", kinds=("vector",))
def window_past_the_end(site: FaultSite) -> None:
    window = site.first("tload").src.owner
    with ops.before(window):
        window.operands[1] = (ops.Value(window.offsets[0]) + 1).ssa


@draws("unwritten-tile", op="pto.tadd", kinds=("vector",), barriers=("none",))
def dropped_load(site: FaultSite) -> None:
    load = site.first("tload")
    # A helper's caller may have left data at that address.
    _needs(load.dst.owner.addr is None or load.parent_op().sym_visibility is None)
    _erase(load)


@draws("unsafe-in-place", op="pto.taddc")
def in_place_against_the_rules(site: FaultSite) -> None:
    add = site.first("taddc")
    add.operands[3] = add.operands[2]


@draws("accumulator-not-output", op="pto.tmatmul.acc")
def sum_into_another_accumulator(site: FaultSite) -> None:
    accumulate = site.first("tmatmul.acc")
    at = 32768 if accumulate.dst.owner.addr else None
    _swap(accumulate, "dst", lambda: ops.alloc_tile(accumulate.dst.type, addr=at))


@draws("shared-cache-line", op="pto.store_scalar", kinds=("vector",), **_SEVERAL)
def scalars_on_one_line(site: FaultSite) -> None:
    _swap(
        site.first("store_scalar"),
        "offset",
        lambda: ops.arith.index_cast(ops.get_block_idx(), type=ops.index),
    )


@draws("core-affinity", kinds=("sections",), op="pto.tadd")
def vector_op_on_the_cube_core(site: FaultSite) -> None:
    with ops.before(site.first("section.cube").regions[0].block.first_op):
        ops.texpands(0.0, ops.alloc_tile("vec", (1, 32), ops.f32))


@draws("host-code", **_LAUNCHED)
def barrier_in_host_code(site: FaultSite) -> None:
    with ops.before(site.first("spmd_launch")):
        ops.syncall(core_type="aiv_only")


@draws("host-code", **_LAUNCHED)
def pipe_barrier_in_host_code(site: FaultSite) -> None:
    with ops.before(site.first("spmd_launch")):
        ops.barrier("ALL")


@draws("launch-arguments", **_LAUNCHED)
def missing_argument(site: FaultSite) -> None:
    launch = site.first("spmd_launch")
    launch.operands = launch.operands[:-1]


@draws("launch-callee", "symbol", kinds=("vector", "cube"), **_LAUNCHED)
def launch_of_nothing(site: FaultSite) -> None:
    launch = site.first("spmd_launch")
    (key,) = (key for key, value in launch.properties.items() if "@kernel" in str(value))
    missing, old = SymbolRefAttr("missing"), launch.properties[key]
    launch.properties[key] = missing if isinstance(old, SymbolRefAttr) else type(old)([missing])


@draws("parallel-nesting", op="pto.parallel_for")
def nested_parallel_loops(site: FaultSite) -> None:
    with ops.before(site.first("parallel_for").regions[0].block.first_op), ops.parallel_for(0, 2):
        pass


@draws("parallel-pragma", **_LAUNCHED)
def launch_wide_pragma(site: FaultSite) -> None:
    site.first("spmd_launch").attributes["pragma_parallel_stride_pattern"] = BoolAttr.from_bool(True)


@st.composite
def faulty_programs(draw: st.DrawFn, name: str) -> Case:
    fault = FAULTS[name]
    program = draw(programs(fault.wanted))
    try:
        fault.plant(FaultSite(program, chooser(draw)))
    except NoPlaceError:
        reject()
    return program.case(fault=name, codes=fault.codes)
