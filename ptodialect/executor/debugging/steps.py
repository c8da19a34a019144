"""What a `trace` callback is given: one run of one op, with its values."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from xdsl.ir import Operation, SSAValue

from ptodialect._xdsl import exact_name
from ptodialect.diagnostics import position_of, variable_of
from ptodialect.executor import rounding
from ptodialect.executor.elements import Array
from ptodialect.executor.machine.footprints import Repeats

REGISTER, SCALAR = "register", "scalar"


def name_of_value(value: SSAValue) -> str | None:
    """As MLIR writes it, with its `%`; or else the Python variable that it was assigned to."""
    if name := exact_name(value):
        return f"%{name}"
    owner = value.owner
    return variable_of(owner) if isinstance(owner, Operation) and len(owner.results) == 1 else None


class Place(NamedTuple):
    """Runs of bytes in the array that holds a memory. `picks` are indices along the one repeat."""

    memory: Array
    start: int
    length: int
    repeats: Repeats
    picks: Array | None = None


@dataclass(frozen=True, eq=False)
class Value:
    """An operand or a result, as one op met it."""

    name: str
    """Such as `%sum`. One that has no name goes by its field."""
    field: str
    """Its field in the op's declaration, such as `src0`."""
    element: str
    """The type of its elements, as MLIR writes it."""
    memory: str
    """`vec`, `acc` and so on; `gm`; `register`; or `scalar`."""
    where: str
    """For people: the memory with the address, or the argument with the first element."""
    array: Array
    """A read-only copy of the elements that the op read or wrote. A scalar's has no axes."""
    place: Place | None = dataclasses.field(default=None, repr=False)

    def numbers(self) -> Array:
        """The elements as NumPy's own integers or floats. Those held as raw bytes are decoded."""
        array = self.array
        if self.element in rounding.FP4:
            codes = rounding.unpack_nibbles(array.reshape(-1, 1)).reshape(*array.shape[:-1], -1)
            return rounding.FP4[self.element].decode(codes)
        if self.element.startswith("!pto.hif8"):
            return rounding.from_hif8(np.ascontiguousarray(array).view(np.uint8))
        if self.element == "!pto.bf16x2":
            return (np.ascontiguousarray(array).view(np.uint16).astype(np.uint32) << 16).view(np.float32)
        is_native = array.dtype.type.__module__ == "numpy" and array.dtype != np.float16
        return array if is_native else array.astype(np.float32)


class CoreId(NamedTuple):
    rank: int
    block: int
    kind: str
    """`cube`, `vector`, `host`, or `whole` for a core that stands for its block."""
    lane: int
    name: str

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, eq=False)
class Step:
    """One run of one op."""

    op: Operation = dataclasses.field(repr=False)
    core: CoreId
    loops: dict[str, Any]
    """The index of each counted loop around the op, outermost first, those of its callers included."""
    operands: tuple[Value, ...]
    """The scalars and registers that it took and the memory that it read, as they were before it."""
    results: tuple[Value, ...]
    """The scalars and registers that it gave and the memory that it wrote."""

    @property
    def line(self) -> int:
        return position_of(self.op).line

    def __getitem__(self, name: str) -> Array:
        """The array of the result, or else the operand, with this name or field."""
        for value in (*self.results, *self.operands):
            if name in (value.name, value.name.removeprefix("%"), value.field):
                return value.array
        raise KeyError(name)


def describe_index(index: Any) -> str:
    return f"[{', '.join(map(str, index))}]"
