"""The strategy: one core runs a few statements of micro-ops."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from hypothesis import strategies as st
from xdsl.dialects.func import FuncOp

from ptodialect import ops
from ptodialect.fuzz.runnable.kernels import chooser
from ptodialect.fuzz.runnable.micro import memories, registers, threads
from ptodialect.fuzz.runnable.program import KERNEL, Runnable
from ptodialect.fuzz.runnable.steps import Pick
from ptodialect.fuzz.runnable.writer import Writer
from ptodialect.ir.target import Arch


class _Family(NamedTuple):
    statements: tuple[Callable[[Writer], None], ...]
    arch: Arch = Arch.A5
    kind: str = "vector"


FAMILIES = {
    "registers": _Family((registers.registers,)),
    "vmi": _Family((registers.virtual_vectors,)),
    "ub": _Family((memories.in_memory,), Arch.A3),
    "transfers": _Family((memories.transfer, memories.transfer, memories.copy)),
    "cube": _Family((memories.product,), kind="cube"),
    "scalars": _Family((threads.scalars,)),
    "simt": _Family((threads.threads,)),
}


def generate(pick: Pick, family: str) -> Runnable:
    """The kernel begins with a statement of the family. Any that the same core can run may follow."""
    first, seed = FAMILIES[family], pick(range(2**16))
    with ops.module(arch=first.arch.name.lower()) as module, ops.func(KERNEL, {}, kind=first.kind):
        w = Writer(
            pick, first.arch, [op for op in module.ops if isinstance(op, FuncOp)], blocks=1, addressed=True
        )
        pick(first.statements)(w)
        if w.maybe(4):
            pick(pick([each for each in FAMILIES.values() if each[1:] == first[1:]]).statements)(w)
    return Runnable(module, first.kind, 1, None, tuple(w.buffers), seed)


def micro_programs(*families: str) -> st.SearchStrategy[Runnable]:
    """Kernels of micro-ops that verify clean and have no race, with their inputs.

    Args:
        families: what a kernel may begin with: `registers`, `vmi`, `ub`, `transfers`, `cube`, `scalars` or
            `simt`. By default any.
    """
    if unknown := [name for name in families if name not in FAMILIES]:
        raise ValueError(f"a family is one of {', '.join(FAMILIES)}, not {unknown[0]!r}")

    @st.composite
    def programs(draw: st.DrawFn) -> Runnable:
        pick = chooser(draw)
        return generate(pick, pick(families or list(FAMILIES)))

    return programs()
