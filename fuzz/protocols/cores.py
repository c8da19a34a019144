"""One core's work on its tiles, with synchronisation that is right by construction."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from ptodialect.fuzz.protocols.listing import Listing, Term, negation, some_guard
from ptodialect.fuzz.runnable.steps import Pick

VEC = "!pto.tile_buf<vec, 8x16xf32>"
MAT = "!pto.tile_buf<mat, 16x16xf32, blayout=col_major, slayout=row_major>"
ACC = "!pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>"
_LEFT = "!pto.tile_buf<left, 16x16xf32, blayout={}, slayout=row_major>"
_RIGHT = "!pto.tile_buf<right, 16x16xf32, slayout=col_major>"
_VIEW = "!pto.tensor_view<?x?xf32>"
_TILE_BYTES = 512
TILES = ("%x0", "%x1", "%y0", "%y1")
Flag = tuple[str, str, Term]


class CoreListing(Listing):
    """`style` is `flags`, `locks`, or `none` to leave the order of the pipes to ptoas.

    With flags, all earlier work is ordered before pipe `last`. With locks, each op holds those of its tiles.
    """

    def __init__(self, pick: Pick, arch: str, style: str, prefix: str) -> None:
        super().__init__(prefix)
        self.pick, self.arch, self.style = pick, arch, style
        self.last: str | None = None
        self.types: dict[str, str] = {}
        self._locks: dict[str, int] = {}

    def allocate(self, name: str, type: str, address: int = 0) -> None:
        self.add(f"{name} = pto.alloc_tile addr = {self.define(f'arith.constant {address} : i64')} : {type}")
        self.types[name], self._locks[name] = type, len(self._locks)

    def window(self, name: str, pointer: str, row: Term, rows: int) -> None:
        zero, one, width = map(self.value, (0, 1, 16))
        layout = f"shape = [{width}, {width}], strides = [{width}, {one}]"
        view = self.define(f"pto.make_tensor_view {pointer}, {layout} : {_VIEW}")
        where = f"offsets = [{self.value(row)}, {zero}], sizes = [{self.value(rows)}, {width}]"
        self.types[name] = f"!pto.partition_tensor_view<{rows}x16xf32>"
        self.add(f"{name} = pto.partition_view {view}, {where} : {_VIEW} -> {self.types[name]}")

    def spelled(self, op: str, *operands: str) -> str:
        *sources, target = operands
        types = ", ".join(self.types[each] for each in sources)
        return f"pto.{op} ins({', '.join(sources)} : {types}) outs({target} : {self.types[target]})"

    def flag(self, verb: str, flag: Flag) -> None:
        source, target, id = flag
        form, event = ("", f"<EVENT_ID{id}>") if isinstance(id, int) else ("_dyn", self.value(id))
        self.add(f"pto.{verb}_flag{form}[<PIPE_{source}>, <PIPE_{target}>, {event}]", synchronises=True)

    def barrier(self, pipe: str) -> None:
        self.add(f"pto.barrier <PIPE_{pipe}>", synchronises=True)

    def drain(self) -> None:
        self.barrier("ALL")
        self.last = None

    def hand_over(self, target: str | None) -> None:
        source, self.last = self.last, target
        if source is None or self.style != "flags":
            return
        if target is None:
            self.drain()
        elif source != target:
            self._pass((source, target, self.pick((2, 3))))
        elif source == "MTE2" or (source, self.arch) == ("V", "a3"):
            self.barrier(source)

    def _pass(self, flag: Flag) -> None:
        """A set and its wait, one of which may stand under a guard and again under its opposite."""
        doubled = self.pick((*[None] * 10, "set", "wait"))
        for verb in ("set", "wait"):
            if verb != doubled:
                self.flag(verb, flag)
                continue
            for guard in (first := some_guard(self.pick, self.counters), negation(first)):
                with self.when(guard):
                    self.flag(verb, flag)

    @contextmanager
    def on(self, pipe: str, *tiles: str) -> Iterator[None]:
        self.hand_over(pipe)
        locks = sorted({self._locks[each] for each in tiles if each in self._locks and self.style == "locks"})
        self.add(*(f'pto.get_buf "PIPE_{pipe}", {lock}, 0' for lock in locks), synchronises=True)
        yield
        self.add(*(f'pto.rls_buf "PIPE_{pipe}", {lock}, 0' for lock in locks), synchronises=True)

    def run(self, pipe: str, op: str, *operands: str) -> None:
        with self.on(pipe, *operands):
            self.add(self.spelled(op, *operands))

    @contextmanager
    def region(self) -> Iterator[None]:
        """Code that may run any number of times leaves the order as it found it."""
        last = self.last
        yield
        if self.last != last:
            self.hand_over(last)


class CubeListing(CoreListing):
    def begin(self) -> None:
        left = _LEFT.format("col_major" if self.arch == "a5" else "row_major")
        for name, type in {"%mat": MAT, "%left": left, "%right": _RIGHT, "%acc": ACC}.items():
            self.allocate(name, type)
        self.window("%source", "%in", 0, 16)
        self.run("MTE2", "tload", "%source", "%mat")
        self.run("MTE1", "tmov", "%mat", "%right")
        self.multiply("%mat")

    def multiply(self, factor: str) -> None:
        self.run("MTE1", "tmov", factor, "%left")
        self.run("M", "tmatmul", "%left", "%right", "%acc")

    def work(self) -> None:
        self.run("MTE2", "tload", "%source", "%mat")
        self.multiply("%mat")


class VectorListing(CoreListing):
    def begin(self) -> None:
        for number, name in enumerate(TILES):
            self.allocate(name, VEC, number * _TILE_BYTES)
        lane = self.define(f"arith.index_cast {self.define('pto.get_subblock_idx')} : i64 to index")
        self.window("%source", "%in", 0, 8)
        self.window("%result", "%out", ("muli", lane, 8), 8)
        self.add(*(self.spelled("tload", "%source", name) for name in TILES), "pto.barrier <PIPE_ALL>")

    def work(self) -> None:
        first, second = self.pick(TILES), self.pick(TILES)
        match self.pick(("load", "compute", "store", "all")):
            case "load":
                self.run("MTE2", "tload", "%source", first)
            case "compute":
                self.run("V", "tabs", first, second)
            case "store":
                self.run("MTE3", "tstore", first, "%result")
            case _:
                self.run("MTE2", "tload", "%source", first)
                self.run("V", "tabs", first, second)
                self.run("MTE3", "tstore", second, "%result")

    def _buffer(self, stem: str, slot: Term) -> str:
        """One of two tiles, by a choice or by its address."""
        if isinstance(slot, int):
            return f"{stem}{slot}"
        if self.pick((False, True)):
            name = self.define(f"arith.select {self.value(('eq', slot, 0))}, {stem}0, {stem}1 : {VEC}")
        else:
            start = self.value(("muli", ("addi", slot, TILES.index(f"{stem}0")), _TILE_BYTES))
            address = self.define(f"arith.index_cast {start} : index to i64")
            name = self.define(f"pto.alloc_tile addr = {address} : {VEC}")
        self.types[name] = VEC
        return name

    def _guarded(self, verb: str, flag: Flag, guard: Term | None) -> None:
        if guard is None:
            self.flag(verb, flag)
        else:
            with self.when(guard):
                self.flag(verb, flag)

    def fetch(self, slot: Term, waits: Term | None = None) -> None:
        """Load one half of a double buffer, once its last use is over. `waits` says when there was one."""
        self._guarded("wait", ("V", "MTE2", slot), waits)
        self.add(self.spelled("tload", "%source", self._buffer("%x", slot)))
        self.flag("set", ("MTE2", "V", slot))

    def finish(self, slot: Term, waits: Term | None = None, sets: Term | None = None) -> None:
        """Compute on what was fetched, and store that. `sets` says when the slot will be used again."""
        x, y = self._buffer("%x", slot), self._buffer("%y", slot)
        self.flag("wait", ("MTE2", "V", slot))
        self._guarded("wait", ("MTE3", "V", slot), waits)
        self.add(self.spelled("tabs", x, y))
        self._guarded("set", ("V", "MTE2", slot), sets)
        self._pass(("V", "MTE3", slot))
        self.add(self.spelled("tstore", y, "%result"))
        self._guarded("set", ("MTE3", "V", slot), sets)

    def stage(self, slot: Term, waits: Term | None = None, sets: Term | None = None) -> None:
        self.fetch(slot, waits)
        self.finish(slot, waits, sets)

    def every_slot(self, verb: str) -> None:
        """Prime the flags of both slots, or take them down."""
        for slot in (0, 1):
            self.flag(verb, ("V", "MTE2", slot))
            self.flag(verb, ("MTE3", "V", slot))
