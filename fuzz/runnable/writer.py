"""Keeps track of buffers, addresses and live tiles while a kernel is drawn.

Every load and store has a buffer of its own, cut into one slot for each core and iteration. That keeps a
kernel free of races, and lets a statement shrink away without touching the others.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from xdsl.dialects.builtin import FunctionType
from xdsl.dialects.func import FuncOp

from ptodialect import ops
from ptodialect.fuzz.runnable.program import Buffer
from ptodialect.fuzz.runnable.steps import Pick, Tile
from ptodialect.ir.hardware import base_alignment
from ptodialect.ir.op import Core
from ptodialect.ir.target import Arch

_FEW_SLOTS = 8


class Live(NamedTuple):
    tile: Tile
    value: ops.Value
    address: int | None
    dynamic: bool


class Output(NamedTuple):
    """A buffer of exact results, which other cores may read after a barrier."""

    argument: int
    lane: Core
    element: str
    window: tuple[int, int]
    slots: int
    margin: int


class Writer:
    def __init__(
        self, pick: Pick, arch: Arch, functions: Sequence[FuncOp], *, blocks: int, addressed: bool
    ) -> None:
        self.pick, self.arch, self.functions, self.addressed = pick, arch, functions, addressed
        self.blocks, self.function, self.lane = blocks, functions[0], Core.VECTOR
        self.buffers: list[Buffer] = []
        self.live: list[Live] = []
        self.written: list[Output] = []
        self.published: list[Output] = []
        self.slot: Any = 0
        self.slots = 1
        self.is_newer = False
        """Write for the newest known ptoas, and not for the baseline."""
        self._used: Counter[str] = Counter()

    def maybe(self, one_in: int = 2) -> bool:
        return self.pick(range(one_in)) == one_in - 1

    @property
    def is_crowded(self) -> bool:
        """A statement here runs so often that it must be small, or the evaluator would take seconds."""
        return self.slots > _FEW_SLOTS

    @contextmanager
    def scope(self, slot: Any = None, slots: int = 1) -> Iterator[None]:
        """A region with its own slots. Its tiles die with it, and their addresses are used again."""
        saved = self.slot, self.slots, list(self.live), self._used.copy()
        if slot is not None:
            self.slot, self.slots = slot, slots
        yield
        self.slot, self.slots, self.live, self._used = saved

    def pointer(self, buffer: Buffer, name: str) -> ops.Value:
        for function in self.functions:
            block = function.body.block
            argument = block.insert_arg(ops.ptr(getattr(ops, buffer.element)), len(block.args))
            argument.name_hint = name
            function.function_type = FunctionType.from_lists(block.arg_types, ())
        self.buffers.append(buffer)
        return ops.Value(self.function.args[-1])

    def window(
        self, tile: Tile, name: str, *, margin: int = 0, shared: bool = False, by_columns: bool = False
    ) -> ops.Value:
        """This slot's part of a new buffer or, if `shared`, the one part that all slots use."""
        (rows, cols), slots = tile.valid, 1 if shared else self.slots
        shape = (slots * rows, cols + margin)
        pointer = self.pointer(Buffer(tile.element, shape[0] * shape[1], tile.contents), name)
        strides = (1, shape[0]) if by_columns else (shape[1], 1)
        view = ops.make_tensor_view(pointer, shape=shape, strides=strides)
        return ops.partition_view(view, offsets=(0 if shared else self.slot * rows, margin), sizes=tile.valid)

    def allocate(self, tile: Tile, *, at: int | None = None, dynamic: bool = False) -> Live:
        made = tile.type(dynamic=dynamic)
        if at is None and self.addressed:
            alignment = base_alignment(made.space)
            at = self._used[tile.space]
            self._used[tile.space] += -(-made.size // alignment) * alignment
        valid: dict[str, Any] = {"valid_row": tile.valid[0], "valid_col": tile.valid[1]} if dynamic else {}
        return Live(tile, ops.alloc_tile(made, addr=at, **valid).named(tile.space), at, dynamic)

    def load(self, tile: Tile, *, dynamic: bool = False) -> Live:
        """A new tile, filled from what another core has published if that fits, or else from a new input."""
        fitting = [
            output
            for output in self.published
            if (output.element, tile.layout) in ((tile.element, "nd"), (tile.element, "nz"))
            and not isinstance(tile.contents, int)
            and all(have >= need for have, need in zip(output.window, tile.valid, strict=True))
        ]
        if fitting and not self.maybe(4):
            window = self._neighbours(self.pick(fitting), tile)
        else:
            window = self.window(tile, "x", margin=self._margin(tile), by_columns=tile.layout == "zn")
        loaded = self.allocate(tile._replace(contents="any"), dynamic=dynamic)
        ops.tload(window, loaded.value)
        return loaded

    def store(self, source: Live, *, exact: bool = True, element: str | None = None, **options: Any) -> None:
        tile = source.tile.of(element or source.tile.element)
        # Integers add up to the same in any order of cores.
        if tile.element in ("i32", "i16") and tile.layout != "dn" and self.maybe(5):
            ops.tstore(
                source.value, self.window(tile, "sum", shared=True), atomic_type="atomic_add", **options
            )
            return
        margin = self._margin(tile)
        window = self.window(tile, "out", margin=margin, by_columns=tile.layout == "dn" and tile.valid[1] > 1)
        ops.tstore(source.value, window, **options)
        if exact and tile.layout != "dn":
            self.written.append(
                Output(len(self.buffers) - 1, self.lane, tile.element, tile.valid, self.slots, margin)
            )

    def _margin(self, tile: Tile) -> int:
        return 0 if tile.layout in ("dn", "zn") else self.pick((0, 0, 3, 32))

    def _neighbours(self, output: Output, tile: Tile) -> ops.Value:
        rows, width = output.window[0], output.window[1] + output.margin
        pointer = ops.Value(self.function.args[output.argument])
        view = ops.make_tensor_view(pointer, shape=(output.slots * rows, width), strides=(width, 1))
        slot = self.slot + 1
        slot = slot % output.slots if isinstance(slot, int) else ops.arith.remui(slot, output.slots)
        return ops.partition_view(view, offsets=(slot * rows, output.margin), sizes=tile.valid)
