"""Cores that write one cache line. A scalar store writes its whole line back, over what the others wrote."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from ptodialect.analysis.callgraph import CallGraph, holders
from ptodialect.analysis.integers.affine import ONE, ZERO, Affine, Role, Symbol
from ptodialect.analysis.inventory import ops_of
from ptodialect.analysis.kernels import kernels
from ptodialect.analysis.memory.cache_lines import is_store, line_of
from ptodialect.analysis.memory.footprint import meet
from ptodialect.diagnostics import Diagnostic, hint, note, warning
from ptodialect.ir.enums import NotifyOp
from ptodialect.ir.hardware import CACHE_LINE_BYTES
from ptodialect.ir.op import Op
from ptodialect.ir.ops.comm import CommTNotifyOp
from ptodialect.ir.ops.launch import ParallelForOp
from ptodialect.ir.ops.pointers import StoreScalarOp
from ptodialect.ir.ops.transfer import TStoreOp
from ptodialect.verifiers.analyses.footprints import Footprint, Footprints, Overlap, footprints_of
from ptodialect.verifiers.analyses.values import Values
from ptodialect.verifiers.program import Program

_MOST_CALLS = 256
_MOST_COMPARED = 16
_CORES_TRIED = 4
_ADVICE = f"give each core its own {CACHE_LINE_BYTES} bytes, or write with pto.tstore or an atomic add"


class _Store(NamedTuple):
    op: Op
    place: Footprint
    guards: tuple[Affine, ...]
    """The conditions under which it runs."""


def check(program: Program) -> Iterator[Diagnostic]:
    users = holders(program, StoreScalarOp) | holders(program, CommTNotifyOp)
    for kernel in kernels(program) if users else ():
        several_blocks = not kernel.launches or any(launch.blocks > 1 for launch in kernel.launches)
        for function in filter(users.__contains__, kernel.functions):
            frame = footprints_of(program, function)
            by_buffer: dict[SSAValue | None, list[_Store]] = {}
            for store in _stores(program, frame):
                by_buffer.setdefault(store.place.base, []).append(store)
            for stores in by_buffer.values():
                for store in filter(lambda store: _is_scalar(store.op), stores):
                    if found := _collision(frame.values, store, stores[:_MOST_COMPARED], several_blocks):
                        yield found


def _is_scalar(op: Op) -> bool:
    return isinstance(op, StoreScalarOp) or (isinstance(op, CommTNotifyOp) and op.notify_op is NotifyOp.SET)


def _guards(values: Values, op: Operation) -> tuple[Affine, ...]:
    found = []
    while (outer := op.parent_op()) is not None and not isinstance(outer, FuncOp):
        if outer.name == "scf.if":
            condition = values.affine(outer.operands[0])
            found.append(condition if op.parent_region() is outer.regions[0] else ONE.minus(condition))
        elif outer.name == "scf.for":
            found.append(values.arithmetic.apply("slt", *map(values.affine, outer.operands[:2])))
        op = outer
    return tuple(found)


def _stores(program: Program, root: Footprints) -> Iterator[_Store]:
    calls = program.analysis(CallGraph)
    frames: list[tuple[Footprints, tuple[Affine, ...]]] = [(root, ())]
    for frame, outer in frames:
        for base in (StoreScalarOp, CommTNotifyOp, TStoreOp):
            ops: list[Op] = [*ops_of(program, frame.function, base)]
            for op in (op for op in ops if base is TStoreOp or _is_scalar(op)):
                for use in filter(is_store, frame.uses(op)):
                    if len(use.places) == 1 and not use.places[0].lost:
                        yield _Store(op, use.places[0], outer + _guards(frame.values, op))
        for call in calls.calls_in[frame.function][: max(_MOST_CALLS - len(frames), 0)]:
            frames.append((frame.called(call, calls.callee[call]), outer + _guards(frame.values, call)))


def _names_a_core(symbol: Symbol, several_blocks: bool) -> str | None:
    if symbol.role is Role.SUB_BLOCK:
        return "vector cores"
    is_shared = symbol.role is Role.ITERATION and isinstance(symbol.loops[-1], ParallelForOp)
    return "blocks" if several_blocks and (is_shared or symbol.role is Role.BLOCK) else None


def _runners(values: Values, store: _Store, index: Symbol) -> list[int]:
    """Which of the first few cores may run a store."""
    cores = range(int(min(_CORES_TRIED, index.range.high + 1)))
    substitute = values.arithmetic.substitute
    return [n for n in cores if all(substitute(each, {index: Affine(n)}) != ZERO for each in store.guards)]


def _on_core(values: Values, store: _Store, index: Symbol, core: int) -> Footprint:
    start = values.arithmetic.substitute(store.place.start, {index: Affine(core)})
    return store.place._replace(start=start, window=None)


def _collision(
    values: Values, store: _Store, others: list[_Store], several_blocks: bool
) -> Diagnostic | None:
    forms = [form for each in (store, *others) for form in (each.place.start, *each.guards)]
    for index in sorted({symbol for form in forms for symbol in form.symbols()}, key=lambda s: s.number):
        if not (cores := _names_a_core(index, several_blocks)):
            continue
        runners, step = _runners(values, store, index), dict(store.place.start.terms).get(index, 0)
        if any((b - a) * step % CACHE_LINE_BYTES for a in runners for b in runners):
            message = (
                f"{cores} write {abs(step)} bytes apart, in one cache line, and undo each other's stores"
            )
            return warning("shared-cache-line", store.op, message, hint(_ADVICE))
        for other in (other for other in others if other is not store):
            for a, b in ((a, b) for a in runners for b in _runners(values, other, index) if a != b):
                ours, theirs = _on_core(values, store, index, a), _on_core(values, other, index, b)
                # Stores that every core makes alike belong to a kernel that is meant for one core.
                alike = b in runners and _on_core(values, store, index, b) == ours
                if not alike and meet(line_of(ours), theirs) is Overlap.MUST:
                    message = f"{cores} {a} and {b} write one cache line, and this store can undo the other"
                    return warning(
                        "shared-cache-line", store.op, message, note(other.op, "the other"), hint(_ADVICE)
                    )
    return None
