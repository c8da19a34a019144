"""The strategy: phases of statements under control flow, with a barrier between each and the next."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any, NamedTuple, TypeVar

from hypothesis import strategies as st
from xdsl.dialects.builtin import StringAttr
from xdsl.dialects.func import FuncOp

from ptodialect import ops
from ptodialect.fuzz.runnable import newer, statements
from ptodialect.fuzz.runnable.flags import Flags
from ptodialect.fuzz.runnable.program import HOST, KERNEL, KINDS, PAIR, Buffer, Runnable
from ptodialect.fuzz.runnable.steps import Pick, Tile, legal_elements, vector_ops
from ptodialect.fuzz.runnable.writer import Writer
from ptodialect.ir.enums import SyncCoreType
from ptodialect.ir.hardware import DEVICES, VECTOR_CORES_PER_BLOCK
from ptodialect.ir.op import Core
from ptodialect.ir.target import Arch

T = TypeVar("T")
Statement = Callable[[Writer, str | None], None]
BARRIERS = ("none", "soft", "scratch", "hard")
_EITHER = (False, True)
_DEEPEST = 2
_MOST_STATEMENTS = 6
_FEW_BLOCKS = 5
_WORDS_PER_PARTICIPANT = 8


class Wanted(NamedTuple):
    """What a kernel is drawn from. Each field but `op` lists choices, the simplest first."""

    archs: Sequence[Arch] = (Arch.A3, Arch.A5)
    kinds: Sequence[str] = ("vector", "vector", *KINDS)
    barriers: Sequence[str] = ("none", *BARRIERS)
    blocks: Sequence[int] = (1, 2, 1, 2, 3, 4, 5, 0)
    """0 stands for a block on every core of the device."""
    flags: Sequence[bool] = _EITHER
    addresses: Sequence[bool] = (False, True, True)
    host: Sequence[bool] = _EITHER
    op: str | None = None
    """An op that the kernel begins with."""
    statements: int = _MOST_STATEMENTS
    sweep: bool = False
    """Use `op` once for each element type that it takes."""
    newer: bool = False
    """Write for the newest known ptoas, and use the ops that came after the baseline too."""


def sweep_of(op: str) -> Wanted:
    return Wanted(
        kinds=("vector",), barriers=("none",), blocks=(1,), host=(False,), op=op, statements=0, sweep=True
    )


def statement_for(name: str) -> Statement:
    groups: dict[Statement, Sequence[str]] = {
        statements.compute: vector_ops(),
        statements.product: statements.PRODUCTS,
        statements.copy: statements.COPIES,
        statements.transfer: statements.TRANSFERS,
        statements.collective: statements.COLLECTIVES,
        statements.alias: ("pto.treshape", "pto.bitcast", "pto.subview"),
        statements.elements: ("pto.tgetval", "pto.tsetval", "pto.tload", "pto.tstore"),
        statements.scalars: ("pto.load_scalar", "pto.store_scalar"),
        newer.interleaving: newer.INTERLEAVINGS,
        newer.assertion: ("pto.assert",),
    }
    for statement, names in groups.items():
        if name in names:
            return statement
    raise ValueError(f"runnable programs do not use {name}")


_MENUS: dict[Core, Sequence[Statement]] = {
    Core.VECTOR: (
        *[statements.compute] * 8,
        *[statements.alias, statements.scalars, statements.transfer] * 2,
        *(statements.elements, statements.copy, statements.collective),
    ),
    Core.CUBE: (*[statements.product] * 4, statements.scalars),
}
_NEWER_MENUS: dict[Core, Sequence[Statement]] = {
    Core.VECTOR: (*_MENUS[Core.VECTOR], *[newer.interleaving] * 6, *[newer.assertion] * 2),
    Core.CUBE: (*_MENUS[Core.CUBE], newer.assertion),
}


class _Kernel:
    def __init__(self, pick: Pick, wanted: Wanted) -> None:
        self.pick, self.first, self.budget = pick, wanted.op, wanted.statements
        self.sweep = wanted.sweep
        self.arch, self.kind, self.barrier = pick(wanted.archs), pick(wanted.kinds), pick(wanted.barriers)
        device = DEVICES[self.arch]
        self.blocks = pick(wanted.blocks) or (
            device.vector_cores if self.kind == "vector" else device.cube_cores
        )
        self.is_mixed = self.kind not in ("vector", "cube")
        self.cores = None
        if self.blocks > _FEW_BLOCKS:
            self.budget = 0
        elif self.barrier == "hard":
            self.cores = (self.blocks, self.blocks * (VECTOR_CORES_PER_BLOCK if self.is_mixed else 1))
        names: dict[str, str | None] = {KERNEL: None if self.is_mixed else self.kind}
        if self.kind == "pair":
            names = dict(zip(PAIR, ("cube", "vector"), strict=True))
        with ops.module(arch=self.arch.name.lower()) as self.module:
            for name, kind in names.items():
                with ops.func(name, {}, kind=kind):
                    pass
        self.functions = [op for op in self.module.ops if isinstance(op, FuncOp)]
        self.w = Writer(pick, self.arch, self.functions, blocks=self.blocks, addressed=pick(wanted.addresses))
        self.w.is_newer = wanted.newer or wanted.op == "pto.assert"

    def fill(self) -> None:
        both = [Core.VECTOR, Core.CUBE]
        if self.first:
            both = both[::-1] if self.first in statements.PRODUCTS else both
        elif self.is_mixed and self.w.maybe():
            both.reverse()
        lanes = both if self.is_mixed else [Core(self.kind)] * (1 if self.barrier == "none" else 2)
        if self.barrier != "none" and self.budget and self.w.maybe(3):
            lanes = [*lanes, self.pick(lanes)]
        for k, lane in enumerate(lanes):
            if k and self.barrier != "none":
                self._meet(lanes[k - 1], lane)
            with self._on(lane), self._own_slot(lane):
                self._body(0)

    @contextmanager
    def _on(self, lane: Core | None) -> Iterator[None]:
        """Build at the end of a lane's code or, for None, of what both lanes of one function run."""
        self.w.function = self.functions[0 if lane is Core.CUBE else -1]
        self.w.lane = lane or Core.SHARED
        section = ops.section_cube if lane is Core.CUBE else ops.section_vector
        end = self.w.function.body.block.last_op
        assert end is not None
        with ops.before(end), section() if lane and self.kind == "sections" else nullcontext():
            yield

    def _per_block(self, lane: Core) -> int:
        return VECTOR_CORES_PER_BLOCK if lane is Core.VECTOR and self.kind in ("sections", "pair") else 1

    @contextmanager
    def _own_slot(self, lane: Core, share: Any = None, shares: int = 0) -> Iterator[None]:
        """One slot for each core of each block, or of each `share` of a work-sharing loop."""
        if share is None:
            share = 0 if self.blocks == 1 else ops.arith.index_cast(ops.get_block_idx(), type=ops.index)
        if (cores := self._per_block(lane)) > 1:
            share = ops.arith.index_cast(ops.get_subblock_idx(), type=ops.index) + share * cores
        with self.w.scope(share, (shares or self.blocks) * cores):
            yield

    def _body(self, depth: int) -> None:
        self._statement(depth)
        while self.budget > 0 and self.w.maybe():
            self._statement(depth)

    def _statement(self, depth: int) -> None:
        self.budget -= 2 if self.w.lane is Core.CUBE else 1
        name, self.first = self.first, None
        if name == "pto.parallel_for":
            self._share(depth)
        elif name and self.sweep:
            statements.sweep(self.w, name)
        elif name:
            statement_for(name)(self.w, name)
        elif depth < _DEEPEST and self.budget > 0 and self.w.slots <= 12 and self.w.maybe(3):
            self.pick((self._for, self._if, self._while, *[self._share] * 2 * (depth == 0)))(depth)
        else:
            # Until a kernel is split, one loop or branch may hold the work of both lanes.
            lane = self.pick(list(_MENUS)) if self.kind == "unsplit" and depth else self.w.lane
            self.pick((_NEWER_MENUS if self.w.is_newer else _MENUS)[lane])(self.w, None)

    def _bounds(self, trips: Sequence[int]) -> tuple[int, int, int]:
        start, step, count = self.pick((0, 1)), self.pick((1, 2)), self.pick(trips)
        return start, start + max(count * step - self.pick(range(step)), 0), step

    def _iteration(self, index: ops.Value, stop: int, depth: int) -> None:
        with self.w.scope(index + self.w.slot * max(stop, 1), self.w.slots * max(stop, 1)):
            self._body(depth + 1)

    def _for(self, depth: int) -> None:
        start, stop, step = self._bounds((2, 1, 0, 3))
        with ops.for_(start, stop, step=step) as loop:
            self._iteration(loop.induction_var, stop, depth)

    def _while(self, depth: int) -> None:
        stop = self.pick((2, 1, 0))
        loop = ops.while_(ops.constant(0, type=ops.index))
        with loop.before:
            ops.condition(loop.before.args[0] < stop, *loop.before.args)
        with loop.after:
            self._iteration(loop.after.args[0], stop, depth)
            ops.yield_(loop.after.args[0] + 1)

    def _if(self, depth: int) -> None:
        with ops.if_(statements.condition(self.w)) as branch, self.w.scope():
            self._body(depth + 1)
        if self.w.maybe():
            with branch.else_, self.w.scope():
                self._body(depth + 1)

    def _share(self, depth: int) -> None:
        # The policies go wrong, if at all, where the iterations just fill the blocks.
        blocks = min(self.blocks, _FEW_BLOCKS)
        start, stop, step = self._bounds((blocks + 1, blocks, 2 * blocks, 2 * blocks - 1, 1, 0))
        loop = ops.parallel_for(start, stop, step=step, parallel_stride_pattern=self.pick((None, True)))
        with loop, self._own_slot(self.w.lane, loop.induction_var, max(stop, 1)):
            statements.sign(self.w)
            if self.budget > 0 and self.w.maybe():
                self._body(depth + 1)

    def _meet(self, before: Core, after: Core) -> None:
        """A barrier, after which the cores that attend it may read each other's results."""
        w = self.w
        is_mix = self.is_mixed and (before is not after or self.kind == "unsplit" or w.maybe())
        lanes = [Core.CUBE, Core.VECTOR] if is_mix else [after]
        own_type = SyncCoreType.AIC_ONLY if after is Core.CUBE else SyncCoreType.AIV_ONLY
        cores = self.blocks * (1 + VECTOR_CORES_PER_BLOCK if is_mix else self._per_block(after))
        words = max(16, cores * _WORDS_PER_PARTICIPANT)
        counted, viewed, rounds = w.maybe(), w.maybe(), self.pick((1, 1, 2))
        if self.barrier != "hard":
            w.pointer(Buffer("i32", words, "counters"), "counters")
        for lane in lanes if self.kind == "pair" or not is_mix else [None]:
            with self._on(lane), w.scope():
                options: dict[str, Any] = {"core_type": SyncCoreType.MIX if is_mix else own_type}
                if self.barrier != "hard":
                    counters = ops.Value(w.function.args[-1])
                    if viewed:
                        counters = ops.make_tensor_view(counters, shape=(1, words), strides=(words, 1))
                        counters = ops.partition_view(counters, offsets=(0, 0), sizes=(1, words))
                    options |= {
                        "mode": "soft",
                        "gm_workspace": counters,
                        "used_cores": cores if counted else None,
                    }
                if self.barrier == "scratch":
                    spaces = ("vec", "mat") if is_mix else ("mat" if after is Core.CUBE else "vec",)
                    for key, space in zip(("scratch", "scratch_l1"), spaces, strict=False):
                        options[key] = w.allocate(Tile("i32", (1, words), (1, words), space=space)).value
                ops.barrier("ALL")
                ops.fence_barrier_all("gm")
                with ops.for_(0, rounds) if rounds > 1 else nullcontext():
                    ops.syncall(**options)
                ops.barrier("ALL")
        w.published = [output for output in w.written if output.lane in lanes]

    @contextmanager
    def _caller(self, name: str, kind: str | None = None) -> Iterator[Sequence[ops.Value]]:
        """A further function with the kernel's parameters."""
        parameters = [ops.ptr(getattr(ops, buffer.element)) for buffer in self.w.buffers]
        with ops.module() as holder, ops.func(name, parameters, kind=kind) as function:
            yield function.args
        self.module.body.block.add_op(holder.body.block.detach_op(*holder.ops))

    def outline(self) -> None:
        """Make the kernel a helper, which a new kernel calls."""
        (helper,) = self.functions
        with self._caller(helper.sym_name.data, None if self.is_mixed else self.kind) as arguments:
            helper.sym_name, helper.sym_visibility = StringAttr("helper"), StringAttr("private")
            ops.call("helper", *arguments)

    def launch(self) -> None:
        together = self.barrier == "hard" or self.w.maybe()
        with self._caller(HOST) as arguments:
            kernel: Any = PAIR if self.kind == "pair" else KERNEL
            ops.spmd_launch(kernel, *arguments, core_num=self.blocks, sync_start=together or None)


def chooser(draw: st.DrawFn) -> Pick:
    def pick(choices: Sequence[T], /) -> T:
        return choices[draw(st.integers(0, len(choices) - 1))] if len(choices) > 1 else choices[0]

    return pick


def generate(pick: Pick, wanted: Wanted) -> Runnable:
    if wanted.op in vector_ops():
        wanted = wanted._replace(
            archs=[arch for arch in wanted.archs if any(legal_elements(wanted.op, arch))]
        )
    if wanted.op and wanted.op != "pto.parallel_for":
        unfit = "vector" if wanted.op in statements.PRODUCTS else "cube"
        wanted = wanted._replace(kinds=[kind for kind in wanted.kinds if kind != unfit])
    if not (wanted.archs and wanted.kinds):
        raise ValueError(f"no kernel of that kind and architecture can use {wanted.op}")
    seed = pick(range(2**16))
    kernel = _Kernel(pick, wanted)
    kernel.fill()
    # Until it is split, a mixed kernel's flags would not say which core they belong to.
    if kernel.kind != "unsplit" and pick(wanted.flags):
        for function in kernel.functions:
            Flags(pick, kernel.arch).synchronise(function.body.block)
    if kernel.kind != "pair" and kernel.w.maybe(4):
        kernel.outline()
    if pick(wanted.host):
        kernel.launch()
    return Runnable(kernel.module, kernel.kind, kernel.blocks, kernel.cores, tuple(kernel.w.buffers), seed)


@st.composite
def programs(draw: st.DrawFn, wanted: Wanted) -> Runnable:
    return generate(chooser(draw), wanted)


def runnable_programs(
    *, arch: Arch | str | None = None, kind: str | None = None, op: str | None = None
) -> st.SearchStrategy[Runnable]:
    """Kernels that verify clean and have no race, with their inputs.

    Args:
        arch: `a3` or `a5`; None for either.
        kind: `vector`, `cube`, `sections`, `pair` or `unsplit`; None for any.
        op: an op, such as `pto.tcvt`, that every kernel begins with.
    """
    if kind is not None and kind not in KINDS:
        raise ValueError(f"kind is one of {', '.join(KINDS)}, not {kind!r}")
    if op not in (None, "pto.parallel_for"):
        statement_for(op)
    wanted = Wanted(op=op) if kind is None else Wanted(op=op, kinds=(kind,))
    return programs(wanted if arch is None else wanted._replace(archs=(Arch(arch),)))
