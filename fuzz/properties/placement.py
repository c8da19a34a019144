"""Our addresses and flags serve a kernel as well as its own."""

from __future__ import annotations

from collections import Counter

from hypothesis import strategies as st
from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, i32
from xdsl.dialects.func import FuncOp
from xdsl.rewriter import InsertPoint, Rewriter

from ptodialect.diagnostics import Error
from ptodialect.fuzz.case import Case
from ptodialect.fuzz.properties import holds_for, require
from ptodialect.fuzz.runnable.kernels import Wanted, programs
from ptodialect.fuzz.runnable.program import Runnable
from ptodialect.ir.enums import Space
from ptodialect.ir.facets import literal_integer
from ptodialect.ir.hardware import DEVICES, KIB
from ptodialect.ir.ops.allocation import Allocation
from ptodialect.ir.ops.flags import FlagOp, PipeBarrier
from ptodialect.ir.ops.reserved import RESERVED_ALIGNMENT, ReserveBufferOp
from ptodialect.ir.target import arch_of
from ptodialect.parser.api import parse
from ptodialect.printers.mlir.printer import to_mlir
from ptodialect.transforms.plan_memory import PlanMemoryPass
from ptodialect.transforms.split_mixed_kernel import SplitMixedKernelPass
from ptodialect.transforms.sync.insert_sync import InsertSyncPass
from ptodialect.verifiers.checks.memory.capacity import usable_bytes

_ROOMY = 64 * KIB


def strip_placement(module: ModuleOp) -> bool:
    """Tiles at one address may be meant to share their data, and keep it. Gives whether any does."""
    ops = list(module.walk())
    for op in ops:
        if isinstance(op, FlagOp | PipeBarrier):
            Rewriter.erase_op(op)
    tiles = (op for op in ops if isinstance(op, Allocation))
    places = {op: (op.tile_type.space, literal_integer(op.addr)) for op in tiles if op.addr is not None}
    tenants = Counter(places.values())
    for op, place in places.items():
        if tenants[place] == 1:
            op.addr = None
    return any(count > 1 for count in tenants.values())


def _plan_tightly(program: Runnable) -> None:
    """The kernels' tiles are small. To make them share bytes, reserve all that they can do without."""
    entries = [
        op for op in program.module.ops if isinstance(op, FuncOp) and op.sym_name.data in program.kernel
    ]
    rooms = dict.fromkeys((Space.VEC, Space.MAT), RESERVED_ALIGNMENT)
    while True:
        fillers = []
        for function in entries:
            for space, room in rooms.items():
                size = usable_bytes(DEVICES[arch_of(function)], space) - room
                fillers.append(ReserveBufferOp(f"no_{space}", size, space, False, base=room, result_type=i32))
                Rewriter.insert_op(fillers[-1], InsertPoint.at_start(function.body.blocks[0]))
        try:
            return PlanMemoryPass().apply(Context(), program.module)
        except Error as refusal:
            full = [s for s in rooms if any(f"bytes of {s}," in each.message for each in refusal.diagnostics)]
            if not full:
                raise
        for filler in fillers:
            Rewriter.erase_op(filler)
        for space in full:
            rooms[space] += max(rooms[space] // 4 // RESERVED_ALIGNMENT, 1) * RESERVED_ALIGNMENT
        rooms = {space: room for space, room in rooms.items() if room < _ROOMY}


@st.composite
def _cases(draw: st.DrawFn) -> Case:
    wanted = Wanted(addresses=(False, False, True), blocks=(1, 2, 3))
    return draw(programs(wanted)).case(tight=draw(st.sampled_from((False, True, True))))


@holds_for(_cases(), examples=12)
def our_addresses_and_flags_do(case: Case) -> None:
    """With our addresses and flags for its own, a kernel is clean, race-free and has the same results."""
    program = Runnable.of(case)._replace(module=parse(case.text))
    expected = program.evaluate()
    if program.kind == "unsplit":
        SplitMixedKernelPass().apply(Context(), program.module)
    if not strip_placement(program.module) and case.options["tight"]:
        _plan_tightly(program)
    else:
        PlanMemoryPass().apply(Context(), program.module)
    InsertSyncPass().apply(Context(), program.module)
    program = program._replace(module=parse(to_mlir(program.module)))
    found = program.verify(sync="manual")
    require(not found, f"the kernel now draws {'; '.join(map(str, found))}")
    difference = program.difference(expected, program.run(sanitize=True))
    require(difference is None, f"under the sanitizer, {difference}")
