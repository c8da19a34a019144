"""Unsplit mixed kernels whose lanes share global memory, with or without the barriers that they need."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from hypothesis import strategies as st

BUFFERS = ("x", "y", "z")
_BANDS = 3
_EDGE = 16
_VIEW, _PART = "!pto.tensor_view<?x?xf32>", "!pto.partition_tensor_view<16x16xf32>"
_POINTER = "!pto.ptr<f32>"
_TILES = {
    "vec": "!pto.tile_buf<vec, 16x16xf32>",
    "mat": "!pto.tile_buf<mat, 16x16xf32, blayout=col_major, slayout=row_major>",
    "left": "!pto.tile_buf<left, 16x16xf32, slayout=row_major>",
    "right": "!pto.tile_buf<right, 16x16xf32, slayout=col_major>",
    "acc": "!pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>",
}
_SYNC = "pto.barrier <PIPE_ALL>\npto.syncall(%counter : !pto.ptr<i32>) mode = #pto.sync_all_mode<soft>, "


def arguments() -> list[np.ndarray]:
    """Small integers, so that every sum is exact in any order: the buffers, the identity and a counter."""
    size = _BANDS * _EDGE * _EDGE
    buffers = [(np.arange(size) % (5 + 2 * n) + n + 1).astype(np.float32) for n in range(len(BUFFERS))]
    return [*buffers, np.eye(_EDGE, dtype=np.float32).ravel(), np.zeros(_EDGE, np.int32)]


def _move(op: str, source: str, target: str) -> str:
    ins, outs = (f"%{name} : {_TILES.get(name, _PART)}" for name in (source, target))
    return f"pto.{op} ins({ins}) outs({outs})"


class _Writer:
    def __init__(self, draw: st.DrawFn) -> None:
        self._draw = draw
        self.lines: list[str] = []
        self._rows = [f"%c{band * _EDGE}" for band in range(_BANDS)]
        """Where a band may begin here: at a constant, or by a loop's counter."""

    def _pick(self, *choices: str) -> str:
        return self._draw(st.sampled_from(choices))

    def _value(self, expression: str) -> str:
        self.lines.append(f"%v{len(self.lines)} = {expression}")
        return f"v{len(self.lines) - 1}"

    def _band(self, buffer: str | None = None, row: str | None = None) -> str:
        where = f"offsets = [{row or self._pick(*self._rows)}, %c0], sizes = [%c16, %c16]"
        view = f"%{buffer or self._pick(*BUFFERS)}_view"
        return self._value(f"pto.partition_view {view}, {where} : {_VIEW} -> {_PART}")

    def _element(self) -> str:
        offset = self._value(f"arith.muli {self._pick(*self._rows)}, %c16 : index")
        return f"%{self._pick(*BUFFERS)}[%{offset}]"

    def _store(self, tile: str) -> None:
        store = _move("tstore", tile, self._band())
        self.lines.append(store + self._pick("", "", " {atomicType = #pto<atomic_type atomic_add>}"))

    def vector(self) -> None:
        self.lines.append(_move("tload", self._band(), "vec"))
        self.lines.append(f"pto.tadds ins(%vec, %one : {_TILES['vec']}, f32) outs(%vec : {_TILES['vec']})")
        self._store("vec")

    def cube(self) -> None:
        """Copies a band, by a product with the identity."""
        for band, side in ((self._band(), "left"), (self._band("eye", "%c0"), "right")):
            self.lines += _move("tload", band, "mat"), _move("tmov", "mat", side)
        left, right, acc = (_TILES[name] for name in ("left", "right", "acc"))
        self.lines.append(f"pto.tmatmul ins(%left, %right : {left}, {right}) outs(%acc : {acc})")
        self._store("acc")

    def scalar(self) -> None:
        value = self._value(f"pto.load_scalar {self._element()} : {_POINTER} -> f32")
        self.lines.append(f"pto.store_scalar %{value}, {self._element()} : {_POINTER}, f32")

    def barrier(self) -> None:
        self.lines.append(f"{_SYNC}core_type = #pto.sync_core_type<mix>")

    def loop(self) -> None:
        counter = f"%i{len(self.lines)}"
        self.lines.append(f"scf.for {counter} = %c0 to {self._pick('%c32', '%c0', '%c16')} step %c16 {{")
        outer, below = self._rows, self._value(f"arith.addi {counter}, %c16 : index")
        self._rows = [counter, f"%{below}", *outer[:1]]
        self.statements(nested=True)
        self._rows = outer
        self.lines.append("}")

    def branch(self) -> None:
        self.lines.append(f"scf.if %{self._pick('is_first', 'is_later')} {{")
        self.statements(nested=True)
        self.lines.append("}")

    def statements(self, *, nested: bool) -> None:
        kinds: list[Callable[[], None]] = [self.vector, self.cube, self.barrier, self.scalar]
        kinds += [] if nested else [self.loop, self.loop, self.branch]
        for write in self._draw(st.lists(st.sampled_from(kinds), min_size=1, max_size=4)):
            write()


@st.composite
def shared_memory_kernels(draw: st.DrawFn) -> str:
    """The text of `@k`, which takes `arguments()`. It is right as one core runs it, and has both lanes."""
    writer = _Writer(draw)
    first, last = draw(st.permutations([writer.vector, writer.cube]))
    first()
    writer.statements(nested=False)
    last()
    views = (
        f"%{name}_view = pto.make_tensor_view %{name}, "
        f"shape = [%c{rows}, %c16], strides = [%c16, %c1] : {_VIEW}"
        for name, rows in (*((buffer, _BANDS * _EDGE) for buffer in BUFFERS), ("eye", _EDGE))
    )
    parameters = ", ".join(f"%{name}: {_POINTER}" for name in (*BUFFERS, "eye"))
    return "\n".join(
        [
            f"func.func @k({parameters}, %counter: !pto.ptr<i32>) {{",
            *(f"%c{n} = arith.constant {n} : index" for n in (0, 1, 16, 32, 48)),
            "%one = arith.constant 1.0 : f32",
            "%zero = arith.constant 0 : i64",
            "%block = pto.get_block_idx",
            "%is_first = arith.cmpi eq, %block, %zero : i64",
            "%is_later = arith.cmpi ne, %block, %zero : i64",
            *views,
            *(f"%{name} = pto.alloc_tile : {type}" for name, type in _TILES.items()),
            *writer.lines,
            "return\n}\n",
        ]
    )
