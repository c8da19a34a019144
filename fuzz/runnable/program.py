"""A module with all that it takes to run it."""

from __future__ import annotations

from typing import Any, NamedTuple

import ml_dtypes
import numpy as np
from numpy.typing import NDArray
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from ptodialect.diagnostics import Diagnostic
from ptodialect.executor.api import run
from ptodialect.fuzz.case import Case
from ptodialect.fuzz.runnable.evaluator.machine import evaluate
from ptodialect.fuzz.runnable.evaluator.memory import Memory, Pointer
from ptodialect.fuzz.runnable.evaluator.numbers import ELEMENTS, Float, agrees
from ptodialect.ir.op import Core
from ptodialect.verifiers.api import verify

HOST, KERNEL, PAIR = "main", "kernel", ("kernel_aic", "kernel_aiv")
_DTYPES: dict[str, Any] = {
    "f32": np.float32,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f8E5M2": ml_dtypes.float8_e5m2,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32)},
    **{f"ui{bits}": f"uint{bits}" for bits in (8, 16, 32)},
}
_MIXED = ((Core.CUBE, 0), (Core.VECTOR, 0), (Core.VECTOR, 1))
_BLOCKS = {
    "vector": ((Core.VECTOR, 0),),
    "cube": ((Core.CUBE, 0),),
    "sections": _MIXED,
    "pair": _MIXED,
    "unsplit": ((Core.SHARED, 0),),
}
KINDS = tuple(_BLOCKS)


class Buffer(NamedTuple):
    """One pointer argument."""

    element: str
    length: int
    contents: str | int = "any"
    """`any`, `tame` (products add up exactly), `counters` (zeros, not compared), or a bound on indices."""

    def fill(self, random: np.random.Generator) -> NDArray[Any]:
        dtype, element, n = np.dtype(_DTYPES[self.element]), ELEMENTS[self.element], self.length
        if self.contents == "counters":
            return np.zeros(n, dtype)
        if isinstance(self.contents, int):
            return random.integers(self.contents, size=n).astype(dtype)
        small = random.integers(-9, 10, n)
        wild = random.integers(256, size=n * dtype.itemsize, dtype=np.uint8).view(dtype)
        if not isinstance(element, Float):
            edges = random.choice([element.lowest, element.highest], n).astype(dtype)
            return np.choose(random.choice(3, n, p=(0.5, 0.45, 0.05)), [small.astype(dtype), wild, edges])
        quarters = (small / 4).astype(dtype)
        if self.contents == "tame":
            return quarters
        edges = random.choice([-0.0, np.inf, -np.inf, np.nan, element.largest, element.tiniest], n).astype(
            dtype
        )
        mixed = (random.standard_normal(n) * 3).astype(dtype)
        # A reduction needs whole rows without an extreme value, so those are rare.
        sort = random.choice(5, n, p=(0.45, 0.3, 0.22, 0.02, 0.01))
        # One bit more than fp8, bf16 or f16 holds: these are ties when they are narrowed.
        scale = 2 ** random.choice((3, 4, 8, 11), n)
        ties = (random.choice((-1, 1), n) * (1 + (random.integers(scale) | 1) / scale)).astype(dtype)
        for number, values in enumerate((quarters, ties, wild, edges), 1):
            mixed[sort == number] = values[sort == number]
        return mixed


class Evaluation(NamedTuple):
    arguments: list[Pointer]
    ran: set[Operation]


class Runnable(NamedTuple):
    """A race-free kernel that verifies clean. Its arguments are all pointers."""

    module: ModuleOp
    kind: str
    """`vector`, `cube`, or a mixed kernel: with `sections`, as a `pair` of functions, or `unsplit`."""
    blocks: int
    cores: tuple[int, int] | None
    """The device that a hard barrier in a small launch needs; None for the architecture's own."""
    buffers: tuple[Buffer, ...]
    seed: int

    @property
    def kernel(self) -> tuple[str, ...]:
        return PAIR if self.kind == "pair" else (KERNEL,)

    def arguments(self) -> list[NDArray[Any]]:
        """Fresh arrays, with the same contents every time."""
        return [buffer.fill(np.random.default_rng([self.seed, k])) for k, buffer in enumerate(self.buffers)]

    def verify(self, **options: Any) -> list[Diagnostic]:
        blocks = None if HOST in self._functions() else self.blocks
        return verify(self.module, blocks=blocks, cores=self.cores, **options)

    def run(self, *, sanitize: bool = False, seed: int = 0) -> list[NDArray[Any]]:
        """The arguments, after the executor has run the host code or, without any, the kernel."""
        arguments = self.arguments()
        entry, blocks = (HOST, 1) if HOST in self._functions() else (self.kernel, self.blocks)
        device: dict[str, Any] = {"cores": self.cores} if self.cores else {}
        run(self.module, entry, arguments, blocks, sanitize, seed=seed, **device)
        return arguments

    def evaluate(self) -> Evaluation:
        pairs = zip(self.arguments(), self.buffers, strict=True)
        pointers = [Pointer(Memory(array.tobytes()), ELEMENTS[buffer.element]) for array, buffer in pairs]
        cube, vector = (self._functions()[self.kernel[end]] for end in (0, -1))
        lanes = [(lane, sub, cube if lane is Core.CUBE else vector) for lane, sub in _BLOCKS[self.kind]]
        return Evaluation(pointers, evaluate(lanes, self.blocks, pointers))

    def difference(self, expected: Evaluation | list[NDArray[Any]], found: list[NDArray[Any]]) -> str | None:
        """The first element of `found` that is not the evaluator's or, bit for bit, another run's."""
        for k, (buffer, array) in enumerate(zip(self.buffers, found, strict=True)):
            if buffer.contents == "counters":
                continue
            element = ELEMENTS[buffer.element]
            by_value = isinstance(expected, Evaluation)
            memory = (
                expected.arguments[k].memory
                if isinstance(expected, Evaluation)
                else Memory(expected[k].tobytes())
            )
            bits = array.view(f"u{element.size}")
            for index in np.flatnonzero(bits != np.frombuffer(memory.data, bits.dtype)).tolist():
                right, wrong = memory.read(index * element.size, element), element.decode(int(bits[index]))
                if not (by_value and agrees(right, wrong)):
                    return f"element {index} of argument {k} is {wrong}, not {right}"
        return None

    def case(self, **options: Any) -> Case:
        return Case(self.module, **dict(list(self._asdict().items())[1:]), **options)

    @classmethod
    def of(cls, case: Case) -> Runnable:
        kind, blocks, cores, buffers, seed = (case.options[key] for key in cls._fields[1:])
        return cls(
            case.module, kind, blocks, cores and tuple(cores), tuple(Buffer(*b) for b in buffers), seed
        )

    def _functions(self) -> dict[str, FuncOp]:
        return {op.sym_name.data: op for op in self.module.ops if isinstance(op, FuncOp)}
