"""The strategy: cores that exchange tiles and signals under one nest of loops and guards, then damaged."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import count
from typing import Any

import numpy as np

from ptodialect.fuzz.protocols.cores import ACC, MAT, TILES, VEC, CoreListing, CubeListing, VectorListing
from ptodialect.fuzz.protocols.damage import damage
from ptodialect.fuzz.protocols.listing import Counter, Term, some_guard
from ptodialect.fuzz.runnable.steps import Pick

SCALARS = ("n", "m", "c")
"""The parameters that steer a kernel, which come first: two indices and an `i1`."""
LARGEST_INPUT = 40
_PARAMETERS = (
    "%n: index, %m: index, %c: i1, "
    "%in: !pto.ptr<f32>, %out: !pto.ptr<f32>, %ring: !pto.ptr<f32>, %ffts: !pto.ptr<i64>"
)
_DEEPEST = 4
_MOST_ITERATIONS = 400
_SLOT_BYTES = 1024


def arguments(scalars: Mapping[int, int], usual: int = 1) -> list[Any]:
    """For some of the first parameters, by position."""
    n, m, c = (scalars.get(position, usual) for position in range(len(SCALARS)))
    return [n, m, bool(c), *(np.zeros(size, np.float32) for size in (256, 256, 4096)), np.zeros(8, np.int64)]


class _Kernel:
    def __init__(self, pick: Pick, statements: int) -> None:
        self.pick, self._budget = pick, statements
        self.kind, self.arch = pick(("vector", "vector", "pair", "pair", "sections")), pick(("a3", "a5"))
        styles = ("flags", "flags", *["locks"] * (self.arch == "a5"), *["none"] * (self.kind != "vector"))
        style = pick(styles)
        self.vector = VectorListing(pick, self.arch, style, "v")
        self.cube = CubeListing(pick, self.arch, style, "u")
        self.cores: Sequence[CoreListing] = (
            [self.vector] if self.kind == "vector" else [self.cube, self.vector]
        )
        self._numbers, self._iterations, self._toggles = count(), 1, list[str]()

    def write(self) -> None:
        statements = [self.vector.work, self.vector.work]
        if self.vector.style == "flags":
            statements += self._primed_pipeline, self._guarded_pipeline, self._prefetching_pipeline
        if self.kind != "vector":
            for core in self.cores if self.arch == "a3" else ():
                core.add("pto.set_ffts %ffts : !pto.ptr<i64>")
            self.cube.begin()
            statements += self.cube.work, self._signal
        if self.kind == "pair":
            self._open_pipe()
            statements += self._to_vector, self._to_vector, self._to_cube
        self.vector.begin()
        self._body(statements, 0)
        for core in self.cores:
            core.drain()

    def _body(self, statements: Sequence[Callable[[], None]], depth: int) -> None:
        while True:
            self._budget -= 1
            if depth < _DEEPEST and self._budget > 0 and self.pick((False, True)):
                with self._loop() if self.pick((True, True, False)) else self._branch():
                    self._body(statements, depth + 1)
            else:
                self.pick(statements)()
            if self._budget <= 0 or (depth and self.pick((True, False))):
                return

    @contextmanager
    def _in_every_core(self, opening: Callable[[CoreListing], Any]) -> Iterator[None]:
        with ExitStack() as stack:
            for core in self.cores:
                stack.enter_context(opening(core))
                stack.enter_context(core.region())
            yield

    def _branch(self) -> Any:
        guard = some_guard(self.pick, self.vector.counters)
        return self._in_every_core(lambda core: core.when(guard))

    def _stop(self) -> tuple[Term, int]:
        """A loop's bound, and the most that it is with the inputs that are tried."""
        stops: list[tuple[Term, int]] = [(2, 2), ("%n", 10), (3, 3), ("%m", 10), (8, 8), (1, 1), (0, 1)]
        stops += (LARGEST_INPUT, LARGEST_INPUT), (("minsi", "%n", 6), 6), (("ceildivsi", "%n", 4), 3)
        stops += (("addi", "%n", 1), 10), (("subi", "%n", 1), 10), (("minsi", "%n", "%m"), 10)
        stops += ((("remsi", name, 3), 2) for name, _ in self.vector.counters[-1:])
        stops += ((("minsi", name, 4), 4) for name, _ in self.vector.counters[-1:])
        return self.pick([each for each in stops if each[1] * self._iterations <= _MOST_ITERATIONS])

    @contextmanager
    def _loop(self, bound: tuple[Term, int] | None = None) -> Iterator[Counter]:
        """Given a bound from `_stop`, it counts from 0 in steps of 1."""
        (stop, most), number = bound or self._stop(), next(self._numbers)
        start, step = (0, 1) if bound else self.pick(((0, 1), (0, 1), (1, 1), (0, 2), (2, 3)))
        toggles = [f"%toggle{number}"] * self.pick((0, 0, 1))
        counter, outer = Counter(f"%i{number}", stop), (self._iterations, self._toggles)
        self._iterations, self._toggles = self._iterations * most, self._toggles + toggles
        with self._in_every_core(lambda core: core.loop(counter, start, step, *toggles)):
            yield counter
        self._iterations, self._toggles = outer

    def _stage(self) -> None:
        slots: list[Term] = [0, 1, *self._toggles * 2]
        for name, _ in self.vector.counters:
            slots += ("remsi", name, 2), ("andi", name, 1), ("remsi", ("divsi", name, 2), 2)
        self.vector.stage(self.pick(slots))

    def _primed_pipeline(self) -> None:
        """Each slot's flags are set beforehand, so stages may follow each other in any way."""
        self.vector.hand_over(None)
        self.vector.every_slot("set")
        self._budget += 1
        self._body([self._stage], max(len(self.vector.counters), 1))
        self.vector.every_slot("wait")
        self.vector.drain()

    def _guarded_pipeline(self) -> None:
        """The first iterations wait for nothing, and the last ones signal nothing."""
        self.vector.hand_over(None)
        slots = self.pick((1, 2))
        with self._loop(self._stop()) as (i, stop):
            sets: list[Term] = [("slt", ("addi", i, slots), stop), ("slt", i, ("subi", stop, slots))]
            self.vector.stage(("remsi", i, 2) if slots == 2 else 0, ("sge", i, slots), self.pick(sets))
        self.vector.drain()

    def _prefetching_pipeline(self) -> None:
        """Each iteration loads the tile of the next, and the first one's is loaded before the loop."""
        vector = self.vector
        vector.hand_over(None)
        vector.every_slot("set")
        stop = self._stop()
        with vector.when(("sgt", stop[0], 0)):
            vector.fetch(0)
        with self._loop(stop) as (i, _):
            with vector.when(("slt", ("addi", i, 1), stop[0])):
                vector.fetch(("remsi", ("addi", i, 1), 2))
            vector.finish(("remsi", i, 2))
        vector.every_slot("wait")
        vector.drain()

    def _open_pipe(self) -> None:
        self._slots = self.pick((2, 1, 4))
        settings = f"{{dir_mask = 3, slot_size = {_SLOT_BYTES}, slot_num = {self._slots}}}"
        buffers = "gm_slot_buffer = %ring : !pto.ptr<f32>, " * (self.arch == "a3")
        buffers += "c2v_consumer_buf = %vec_slots : i32, v2c_consumer_buf = %mat_slots : i32"
        place = f"size = {4 * _SLOT_BYTES}, location = #pto.address_space"
        at = "auto = false, base = 8192"
        for core, side, own, other in ((self.cube, "aic", "mat", "vec"), (self.vector, "aiv", "vec", "mat")):
            theirs = f'name = "{other}", peer_func = @{"vector" if core is self.cube else "cube"}'
            core.add(
                f'%{own}_slots = pto.reserve_buffer {{name = "{own}", {place}<{own}>, {at}}} -> i32',
                f"%{other}_slots = pto.import_reserved_buffer {{{theirs}}} -> i32",
                f"pto.{side}_initialize_pipe {settings}({buffers})",
            )

    def _pop(self, core: CoreListing, side: str, type: str, pipe: str) -> str:
        with core.on(pipe if self.arch == "a5" else "MTE2"):
            tile = core.define(f"pto.tpop_from_{side} {{split = 1}} -> {type}")
        core.types[tile] = type
        return tile

    def _free(self, core: CoreListing, side: str, pipe: str) -> None:
        with core.on(pipe if self.arch == "a5" else "MTE2"):
            core.add(f"pto.tfree_from_{side} {{split = 1}}", synchronises=True)

    def _to_vector(self) -> None:
        """The consumer may hold two entries at once."""
        entries = self.pick((1, 1, min(self._slots, 2)))
        with self.cube.on("FIX", "%acc"):
            self.cube.add(*[f"pto.tpush_to_aiv(%acc : {ACC}) {{split = 1}}"] * entries, synchronises=True)
        for tile in [self._pop(self.vector, "aic", VEC, "V") for _ in range(entries)]:
            self.vector.run("V", "tabs", tile, self.pick(TILES))
            self._free(self.vector, "aic", "V")

    def _to_cube(self) -> None:
        if self.arch == "a5":  # There the bytes would have to be boxed first.
            return self._to_vector()
        with self.vector.on("MTE3", tile := self.pick(TILES)):
            self.vector.add(f"pto.tpush_to_aic({tile} : {VEC}) {{split = 1}}", synchronises=True)
        self.cube.multiply(self._pop(self.cube, "aiv", MAT, "MTE1"))
        self._free(self.cube, "aiv", "MTE1")

    def _signal(self) -> None:
        """A flag and its answer, so that neither counter can overflow."""
        turns = [(self.cube, self.vector, "FIX", "MTE2", 8), (self.vector, self.cube, "MTE3", "MTE2", 9)]
        for sender, receiver, sent, held, id in self.pick((turns, turns[::-1])):
            sender.add(f"pto.sync.set <PIPE_{sent}>, {id}", synchronises=True)
            receiver.add(f"pto.sync.wait <PIPE_{held}>, {id}", synchronises=True)

    def text(self) -> str:
        kinds = ("cube", "vector")[-len(self.cores) :]
        bodies = {k: "\n".join(line.text for line in c.lines) for k, c in zip(kinds, self.cores, strict=True)}
        if self.kind == "sections":
            sections = "\n".join(f"pto.section.{kind} {{\n{body}\n}}" for kind, body in bodies.items())
            functions = [f"func.func @kernel({_PARAMETERS}) {{\n{sections}\nreturn\n}}"]
        else:
            functions = [
                f"func.func @{kind}({_PARAMETERS}) "
                f"attributes {{pto.kernel_kind = #pto.kernel_kind<{kind}>}} {{\n{body}\nreturn\n}}"
                for kind, body in bodies.items()
            ]
        return "\n".join((f'module attributes {{pto.target_arch = "{self.arch}"}} {{', *functions, "}\n"))


def generate(pick: Pick, *, faults: int = 0, statements: int = 6) -> tuple[str, list[str]]:
    """A module's text, and the functions to run. With no `faults` it is right for any arguments."""
    kernel = _Kernel(pick, pick(range(1, statements + 1)))
    kernel.write()
    for number in range(faults):
        damage(pick, pick(kernel.cores), f"fault{number}_")
    return kernel.text(), {"pair": ["cube", "vector"], "sections": ["kernel"]}.get(kernel.kind, ["vector"])
