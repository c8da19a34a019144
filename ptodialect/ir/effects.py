"""What an op does to memory, pipes, flags, locks, rings and barriers.

`Op.effects` gives these in the order in which the device's library performs them. The verifier, the
sanitizer, the passes and the fuzzer read them, and none has a table of ops of its own.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from enum import Enum, Flag, auto
from typing import TYPE_CHECKING, Any, NamedTuple

from xdsl.ir import SSAValue

from ptodialect.ir.enums import Pipe

if TYPE_CHECKING:
    from ptodialect.ir.enums import SyncCoreType
    from ptodialect.ir.ops.pipe_base import PipeUse


class Formula(NamedTuple):
    """An `arith` op on signed 64-bit integers, such as `Formula("muli", rows, 32)`."""

    operation: str
    left: Number
    right: Number


Number = int | SSAValue | Formula
"""An integer that may be known only at run time."""


def times(left: Number, right: Number) -> Number:
    if isinstance(left, int) and isinstance(right, int):
        return left * right
    return left if right == 1 else right if left == 1 else Formula("muli", left, right)


def plus(left: Number, right: Number) -> Number:
    if isinstance(left, int) and isinstance(right, int):
        return left + right
    return left if right == 0 else right if left == 0 else Formula("addi", left, right)


class AccessMode(Flag):
    """What an op does to the memory behind an operand."""

    NONE = 0
    READ = auto()
    WRITE = auto()
    SCRATCH = auto()
    """With WRITE: what is left there means nothing."""


class Part(Enum):
    """The bytes of an operand that an access covers, where its type and valid shape say it all."""

    VALID = auto()
    """A tile's valid region, or all of a view."""
    WHOLE = auto()
    """Every byte of a tile, padding included."""
    SOME = auto()
    """Bytes that the data chooses, as a gather's indices do."""


class Rectangle(NamedTuple):
    """Elements of a tile."""

    row: Number
    col: Number
    rows: Number
    cols: Number


class Span(NamedTuple):
    """Runs of `length` bytes, from `offset` bytes past an operand's first."""

    offset: Number
    length: Number
    repeats: tuple[tuple[Number, Number], ...] = ()
    """For each axis, how many runs there are, and the bytes from the start of one to the next."""
    exact: bool = True
    """False where a mask or the data may leave some of these bytes alone."""


class Element(NamedTuple):
    """One element, counted from a pointer or from the start of a tile's storage."""

    offset: SSAValue


class Rearranged(NamedTuple):
    """Elements of a view that do not lie where its strides say."""

    find: Callable[[], Span | Part | None]
    """Gives their bytes, or None if unknown. It may search the module, so only an analysis asks."""


Extent = Part | Element | Rectangle | Span | Rearranged


class Access(NamedTuple):
    """A read or a write of the memory behind a tile, a view or a pointer."""

    value: SSAValue
    mode: AccessMode
    pipe: Pipe | None
    """None where no pipe of the core makes it, as with a DMA engine. No flag orders such an access."""
    extent: Extent = Part.VALID
    field: Any = None
    """The `Operand` that names it in messages. A type checker would take that class for a descriptor here."""
    atomic: bool = False
    alignment: int = 1
    """Each run of its `Span`, or else the operand itself, must start at a multiple of this."""
    by_register: bool = False
    """A load or a store of a vector register. Within a vector scope, only a `MemoryBarrier` orders two."""

    @property
    def reads(self) -> bool:
        return AccessMode.READ in self.mode

    @property
    def writes(self) -> bool:
        return AccessMode.WRITE in self.mode

    @property
    def is_scratch(self) -> bool:
        return AccessMode.SCRATCH in self.mode

    def on(self, pipe: Pipe | None, mode: AccessMode | None = None) -> Access:
        """The same bytes, on another pipe."""
        return self._replace(pipe=pipe, mode=self.mode if mode is None else mode)


class SetFlag(NamedTuple):
    """Raises an in-core flag once `src` has finished its earlier work."""

    src: Pipe
    dst: Pipe
    id: int | SSAValue


class WaitFlag(NamedTuple):
    """Holds `dst` until the flag is raised, and lowers it."""

    src: Pipe
    dst: Pipe
    id: int | SSAValue


class UseFlag(NamedTuple):
    """The op's library code sets and waits for this flag, so the kernel must not have it raised."""

    src: Pipe
    dst: Pipe
    id: int


class Order(NamedTuple):
    """Earlier work on `first` comes before later work on `then`. Either may be `Pipe.ALL`."""

    first: Pipe
    then: Pipe
    promised: bool = True
    """False where only one of the library's code and its manual says so. Relying on that is a warning."""
    only_if: SSAValue | None = None
    """An integer that switches it off by being 0. Such an order is not `promised`."""


DRAIN = Order(Pipe.ALL, Pipe.ALL)
UNPROMISED_DRAIN = DRAIN._replace(promised=False)


def own_flag(src: Pipe, dst: Pipe, ids: Iterable[int] = (0,)) -> Iterator[Effect]:
    """A set and its wait, inside an op's library code."""
    yield from (UseFlag(src, dst, id) for id in ids)
    yield Order(src, dst)


class Acquire(NamedTuple):
    """Holds `pipe` until a buffer lock is free, and takes it."""

    pipe: Pipe
    lock: int | SSAValue
    blocks: bool = True
    """False where it takes the lock without waiting, and so orders nothing."""


class Release(NamedTuple):
    """Frees a buffer lock once `pipe` has finished its earlier work."""

    pipe: Pipe
    lock: int | SSAValue


class SetCrossCore(NamedTuple):
    """Signals a counted flag to other cores once `pipe` has finished its earlier work."""

    pipe: Pipe
    id: int | SSAValue
    reach: int
    """Who meets at the flag: 0 all cores of one kind, 1 a block's vector cores, 2 its cube and vector."""


class WaitCrossCore(NamedTuple):
    """Holds `pipe` until a signal has come, and consumes it."""

    pipe: Pipe
    id: int | SSAValue
    reach: int


class RingAction(Enum):
    CLAIM = auto()
    PUSH = auto()
    POP = auto()
    FREE = auto()


class Ring(NamedTuple):
    """One step of the protocol on a ring of slots between a cube core and its vector cores."""

    action: RingAction
    use: PipeUse
    """Says which ring, and what goes through it."""
    pipe: Pipe
    """The pipe that a claim or a pop holds, or whose earlier work a push or a free waits for."""


class GridBarrier(NamedTuple):
    """Waits until every core of `cores` in the launch has arrived."""

    cores: SyncCoreType
    flags: tuple[int, ...] = ()
    """The ids of the cross-core flags that it uses, which the kernel must leave to it."""


class Fence(NamedTuple):
    """Earlier accesses to global memory finish before later ones start.

    That drains every pipe of a vector core, and the pipes of a cube core that reach global memory.
    """


class Traffic(Flag):
    """Kinds of access to the unified buffer."""

    VECTOR_LOAD = auto()
    VECTOR_STORE = auto()
    SCALAR_LOAD = auto()
    SCALAR_STORE = auto()
    VECTOR = VECTOR_LOAD | VECTOR_STORE
    SCALAR = SCALAR_LOAD | SCALAR_STORE


class MemoryBarrier(NamedTuple):
    """Earlier accesses of the kinds `first` finish before later ones of the kinds `then` start."""

    first: Traffic
    then: Traffic


class SetThreads(NamedTuple):
    """Gives the SIMT launches from here on their dimensions."""

    x: Number
    y: Number
    z: Number


class SetRegister(NamedTuple):
    """Fills a configuration register, which the ops that follow it in program order obey."""

    register: Hashable


class ThreadBarrier(NamedTuple):
    """A barrier or a fence, which may order the accesses of SIMT threads. It orders no pipe."""


SCOPE_ENTRY = MemoryBarrier(Traffic.VECTOR, Traffic.VECTOR)
"""The vector unit runs one scope at a time."""


class FlushCache(NamedTuple):
    """Writes back and drops the scalar cache's line at `address`, or with None all its lines."""

    address: SSAValue | None


class Notify(NamedTuple):
    """Sets or adds to a counter in global memory that another rank waits for."""

    signal: SSAValue


class AwaitSignal(NamedTuple):
    """Waits for, or with `blocks` false only tests, a counter that another rank changes."""

    signal: SSAValue
    blocks: bool


class StartTransfer(NamedTuple):
    """The op's accesses go on until `event` is waited for."""

    event: SSAValue
    session: SSAValue


class FinishTransfer(NamedTuple):
    """Ends a transfer and the earlier ones of its session; with `when`, only where that is true."""

    event: SSAValue
    session: SSAValue
    when: SSAValue | None = None


class Trap(NamedTuple):
    """No path goes on from here."""


class Opaque(NamedTuple):
    """What the op does is not known. The rules say `not-checked`, with this reason."""

    reason: str


Effect = (
    Access | SetFlag | WaitFlag | UseFlag | Order | Acquire | Release | SetCrossCore | WaitCrossCore | Ring
    | GridBarrier | Fence | FlushCache | Notify | AwaitSignal | StartTransfer | FinishTransfer | Trap | Opaque
    | MemoryBarrier | SetThreads | SetRegister | ThreadBarrier
)  # fmt: skip
