"""The kernels of a module: their functions, their lanes and their launches."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple, cast

from xdsl.dialects.func import FuncOp
from xdsl.ir import BlockArgument, Operation

from ptodialect.analysis.callgraph import CallGraph, holders
from ptodialect.analysis.inventory import functions_with, ops_of
from ptodialect.analysis.manager import AnalysisManager, ops_within
from ptodialect.ir.enums import SyncCoreType
from ptodialect.ir.hardware import VECTOR_CORES_PER_BLOCK
from ptodialect.ir.op import Core, Op
from ptodialect.ir.ops.cross_core import CrossCoreFlagOp, SyncAllOp
from ptodialect.ir.ops.launch import SpmdLaunchOp
from ptodialect.ir.ops.pipe_base import PipeInitializer, PipeUse
from ptodialect.ir.ops.reserved import ImportReservedBufferOp
from ptodialect.ir.ops.structure import BlockQuery, GetBlockIdxOp, GetBlockNumOp, GetSubBlockIdxOp, Section
from ptodialect.ir.rules.surroundings import SIMT_ENTRY, ancestors, kernel_kind_of
from ptodialect.ir.target import ENTRY_MARKS, Arch

LANES = (Core.CUBE, Core.VECTOR)
BLOCK_PARAMETERS: Mapping[str | None, type[BlockQuery]] = {
    "__pypto_spmd_block_idx": GetBlockIdxOp,
    "__pypto_spmd_block_num": GetBlockNumOp,
    "__pypto_spmd_subblock_idx": GetSubBlockIdxOp,
}


class Launch(NamedTuple):
    blocks: int
    op: SpmdLaunchOp | None
    """None where the size comes from `--blocks`, which is taken to start its blocks together."""


class Kernel(NamedTuple):
    functions: tuple[FuncOp, ...]
    """One function, or a pair with the cube function first."""
    launches: tuple[Launch, ...]
    """Empty when nothing is known of how it is launched."""


def block_parameters(function: FuncOp) -> dict[BlockArgument, type[BlockQuery]]:
    """pypto's trailing parameters, each with the op that it stands for."""
    found = {}
    for argument in reversed(function.args):
        if argument.name_hint not in BLOCK_PARAMETERS:
            break
        found[argument] = BLOCK_PARAMETERS[argument.name_hint]
    return found


def declared_lane(function: FuncOp) -> Core | None:
    """The `pto.kernel_kind` of a function, or else of a module around it."""
    kinds = map(kernel_kind_of, (function, *ancestors(function)))
    return next((Core(kind.value) for kind in kinds if kind is not None), None)


def is_marked_kernel(function: FuncOp) -> bool:
    return declared_lane(function) is not None or any(mark in function.attributes for mark in ENTRY_MARKS)


def is_host(program: AnalysisManager, function: FuncOp) -> bool:
    """Whether a function launches kernels, itself or through a callee."""
    return function in holders(program, SpmdLaunchOp)


@lru_cache(maxsize=1024)
def _is_always_shared(cls: type) -> bool:
    return not issubclass(cls, Op) or (
        cls.affinity is None and cls.runs_on is None and not any(f.access for f in cls.declaration().operands)
    )


def core_of(program: AnalysisManager, function: FuncOp, op: Operation) -> Core:
    """`op.core_of`, worked out once for each signature. Ops of other dialects are shared."""
    if _is_always_shared(type(op)):
        return Core.SHARED
    return cast(Op, op).core_of(program.arch(function))


def _sections(program: AnalysisManager, function: FuncOp) -> dict[Operation, Section]:
    found: dict[Operation, Section] = {}
    for section in ops_of(program, function, Section):
        if section not in found:
            found |= dict.fromkeys(ops_within(section), section)
    return found


def section_of(program: AnalysisManager, function: FuncOp, op: Operation) -> Section | None:
    """The outermost cube or vector section around an op."""
    return program.analysis(_sections, function).get(op)


def _own_lanes(program: AnalysisManager, function: FuncOp) -> set[Core]:
    """The lanes that a function's own ops ask for."""
    if declared := declared_lane(function):
        return {declared}
    if any(op.core_type is SyncCoreType.MIX for op in ops_of(program, function, SyncAllOp)):
        return set(LANES)
    return {core_of(program, function, op) for op in ops_of(program, function, Op)} - {Core.SHARED}


def _lanes_used(program: AnalysisManager) -> dict[Core, set[FuncOp]]:
    own = {function: _own_lanes(program, function) for function in program.functions}
    calls = program.analysis(CallGraph)
    return {lane: calls.reaching(f for f, lanes in own.items() if lane in lanes) for lane in LANES}


def lanes_of(program: AnalysisManager, function: FuncOp) -> tuple[Core, ...]:
    """The kinds of core that run a function as a kernel: its mark, or else what it and its callees need."""
    if declared := declared_lane(function):
        return (declared,)
    used = program.analysis(_lanes_used)
    return tuple(lane for lane in LANES if function in used[lane]) or (Core.VECTOR,)


def lanes(program: AnalysisManager, kernel: Kernel) -> dict[Core, FuncOp]:
    """The function that each kind of core starts in. A mixed kernel has both kinds."""
    if len(kernel.functions) == 2:
        return dict(zip(LANES, kernel.functions, strict=True))
    return dict.fromkeys(lanes_of(program, kernel.functions[0]), kernel.functions[0])


def _is_unsplit(program: AnalysisManager, function: FuncOp) -> bool:
    return len(lanes_of(program, function)) == 2 and not any(
        ops_of(program, reached, Section) or declared_lane(reached)
        for reached in program.analysis(CallGraph).reached_from([function])
    )


def is_unsplit(program: AnalysisManager, function: FuncOp) -> bool:
    """Whether a function needs both lanes but has no sections yet, and so stands for a whole block."""
    return program.analysis(_is_unsplit, function)


def ops_on(program: AnalysisManager, function: FuncOp, lane: Core) -> Iterator[Operation]:
    """The ops of one function that a lane reaches: it skips the other kind's sections and functions."""
    if declared_lane(function) in (None, lane):
        sections = program.analysis(_sections, function)
        for op in program.ops(function):
            if (section := sections.get(op)) is None or section.affinity is lane:
                yield op


def asks_sub_block(program: AnalysisManager, function: FuncOp) -> bool:
    return function in holders(program, GetSubBlockIdxOp) or any(
        query is GetSubBlockIdxOp and argument.first_use
        for argument, query in block_parameters(function).items()
    )


def cores_per_block(program: AnalysisManager, kernel: Kernel) -> dict[Core, int]:
    """How many cores of each kind run one block."""
    kinds = lanes(program, kernel)
    if len(kinds) == 1:
        return dict.fromkeys(kinds, 1)
    reached = program.analysis(CallGraph).reached_from(kernel.functions)
    splits = {op.split for function in reached for op in ops_of(program, function, PipeUse)}
    alone = (
        program.arch(kernel.functions[0]) is Arch.A5
        and splits == {0}
        and not any(asks_sub_block(program, function) for function in kernel.functions)
    )
    return {Core.CUBE: 1, Core.VECTOR: 1 if alone else VECTOR_CORES_PER_BLOCK}


def as_pair(program: AnalysisManager, one: FuncOp, other: FuncOp) -> tuple[FuncOp, FuncOp] | None:
    """Two functions with the cube one first, if they are one of each kind."""
    for cube, vector in ((one, other), (other, one)):
        if (lanes_of(program, cube), lanes_of(program, vector)) == ((Core.CUBE,), (Core.VECTOR,)):
            return cube, vector
    return None


def launched(program: AnalysisManager, launch: SpmdLaunchOp) -> tuple[FuncOp, ...]:
    """The functions that a launch starts; none if they are missing, opaque or no kernel."""
    calls = program.analysis(CallGraph)
    found = [f for name in launch.kernels if (f := calls.find(name, launch)) and not is_host(program, f)]
    if len(found) != len(launch.kernels):
        return ()
    return tuple(found) if len(found) == 1 else as_pair(program, *found) or ()


def _meets_other_lane(program: AnalysisManager, function: FuncOp) -> bool:
    return any(
        ops_of(program, reached, PipeInitializer)
        or any(op.core_type is SyncCoreType.MIX for op in ops_of(program, reached, SyncAllOp))
        or any(op.reach == 2 for op in ops_of(program, reached, CrossCoreFlagOp))
        for reached in program.analysis(CallGraph).reached_from([function])
    )


def _pairs(program: AnalysisManager, roots: list[FuncOp]) -> list[tuple[FuncOp, FuncOp]]:
    """Pairs by an imported buffer or by pypto's names; or a file's only two functions that need a partner."""
    calls, candidates = program.analysis(CallGraph), set(roots)
    pairs: dict[tuple[FuncOp, FuncOp], None] = {}
    for function in roots:
        peers = [op.peer for op in ops_of(program, function, ImportReservedBufferOp)]
        if (name := function.sym_name.data).endswith("_aic"):
            peers.append(calls.find(name.removesuffix("_aic") + "_aiv", function))
        for peer in peers:
            if isinstance(peer, FuncOp) and peer in candidates and (pair := as_pair(program, function, peer)):
                pairs[pair] = None
    if len(roots) == 2 and not pairs and all(_meets_other_lane(program, f) for f in roots):
        return [pair] if (pair := as_pair(program, *roots)) else []
    return list(pairs)


def _kernels(program: AnalysisManager) -> list[Kernel]:
    launches: dict[tuple[FuncOp, ...], list[Launch]] = {}
    hosts = holders(program, SpmdLaunchOp)
    for host in functions_with(program, SpmdLaunchOp):
        for op in ops_of(program, host, SpmdLaunchOp):
            if functions := launched(program, op):
                launches.setdefault(functions, []).append(Launch(op.core_num, op))
    calls_of = program.analysis(CallGraph).calls_of
    taken = hosts.union(*launches, (f for f in program.functions if SIMT_ENTRY in f.attributes))
    roots = [f for f in program.functions if f not in taken and not calls_of[f] and f in holders(program, Op)]
    pairs = _pairs(program, roots) if len(roots) > 1 else []
    paired = {function for pair in pairs for function in pair}
    given = () if program.blocks is None else (Launch(program.blocks, None),)
    return [
        *(Kernel(functions, tuple(found)) for functions, found in launches.items()),
        *(Kernel(pair, given) for pair in pairs),
        *(Kernel((function,), given) for function in roots if function not in paired),
    ]


def kernels(program: AnalysisManager) -> list[Kernel]:
    """What is launched, and every other function or pair that does device work and that nothing calls."""
    return program.analysis(_kernels)


def _kernels_by_function(program: AnalysisManager) -> dict[FuncOp, list[Kernel]]:
    found: dict[FuncOp, list[Kernel]] = {}
    for kernel in kernels(program):
        for function in program.analysis(CallGraph).reached_from(kernel.functions):
            found.setdefault(function, []).append(kernel)
    return found


def kernels_running(program: AnalysisManager, function: FuncOp) -> list[Kernel]:
    """The kernels that a function is part of, as an entry or as a callee."""
    return program.analysis(_kernels_by_function).get(function, [])
