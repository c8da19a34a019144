"""A function as one core's pipes see it: a tree of accesses, synchronisation and control flow."""

from __future__ import annotations

from typing import NamedTuple

from xdsl.ir import Operation

from ptodialect.analysis.integers.affine import ONE, Affine, Symbol
from ptodialect.analysis.memory.footprint import Footprint
from ptodialect.ir.enums import Pipe

Route = tuple[Pipe, Pipe]
"""The source and the destination of a flag."""


class Bytes(NamedTuple):
    place: Footprint
    somewhere: bool = False
    """Only some part of the place. Otherwise the op surely touches its first byte, and all if it is exact."""


class Touch(NamedTuple):
    op: Operation
    pipe: Pipe
    writes: bool
    bytes: Bytes
    position: int
    helper: int | None
    """Which call it is in, where the callee has no flags and so is ordered by ptoas."""


class Signal(NamedTuple):
    """A set, or else a wait."""

    op: Operation
    route: Route
    id: Affine
    sets: bool
    position: int


class Borrow(NamedTuple):
    """An op whose library code sets and waits for these flags."""

    op: Operation
    routes: tuple[Route, ...]
    ids: range


class Order(NamedTuple):
    """Earlier work on `first` comes before later work on `then`. Either may be `Pipe.ALL`."""

    first: Pipe
    then: Pipe


class Handover(NamedTuple):
    """A release, or else an acquisition, of a buffer lock or (None) of whatever other cores pass back."""

    pipe: Pipe
    lock: Affine | None
    releases: bool


class Unknown(NamedTuple):
    """Code that may order anything, and may set or wait for any flag."""


class Stop(NamedTuple):
    """No path goes on from here."""


class Bind(NamedTuple):
    """Gives symbols new values, all at once. None is a value that is unlike any before."""

    values: tuple[tuple[Symbol, Affine | None], ...]


class Branch(NamedTuple):
    condition: Affine
    then: list[Step]
    otherwise: list[Step]
    end: int


class Skip(NamedTuple):
    """What iterations that are not walked may have done, besides repeating the others."""

    routes: frozenset[Route] = frozenset()
    """They may leave these flags in another state."""
    orders: bool = False


class Loop:
    """Runs `head`, and then `body` and `head` again for as long as `test` holds."""

    def __init__(self, depth: int) -> None:
        self.depth = depth
        self.head: list[Step] = []
        self.test = ONE
        self.body: list[Step] = []
        self.counter: Symbol | None = None
        self.stride = ONE
        """What an iteration adds to the counter."""
        self.fresh: dict[Symbol, None] = {}
        """The symbols that are unrelated from one iteration to the next."""
        self.iterations: list[int | range] = []
        """Those to walk. A range is walked once, for all its members."""
        self.trips: int | None = None
        """The trip count, if `iterations` were chosen to stand for all of them."""
        self.thorough = True
        """Whether inner loops are walked in full in every iteration, and not just in the first."""
        self.gap = Skip()
        """For the iterations between those that were chosen."""
        self.cut = Skip()
        """For the rest of a loop that is left early."""
        self.end = 0


Step = Touch | Signal | Borrow | Order | Handover | Unknown | Stop | Bind | Branch | Loop
EVERYTHING = Order(Pipe.ALL, Pipe.ALL)
