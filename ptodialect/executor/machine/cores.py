"""Launches, their blocks, and the cores of each block."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Generator, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

from ptodialect.diagnostics import hint
from ptodialect.executor.faults import Fault, invalid
from ptodialect.executor.machine.clocks import Clock

if TYPE_CHECKING:
    from ptodialect.executor.machine.scheduler import Machine
    from ptodialect.executor.machine.tiles import Chip

T = TypeVar("T")

# "whole" runs a kernel that has both kinds of op but no sections, in place of a whole cluster.
CoreRole = Literal["cube", "vector", "whole", "host"]
MOST_BLOCKS = 65535


class Wait(NamedTuple):
    """What a core yields when it cannot go on until `ready()`. `reason()` follows "waits for"."""

    ready: Callable[[], object]
    reason: Callable[[], str]


# An op that may block is a generator. Yielding None only lets other cores have a turn.
Blocking = Generator[Wait | None, None, T]


class CoreProgram(NamedTuple):
    """What one core of each block runs.

    Each of `sources` is a position among the launch's arguments, or the attribute of `CoreState` that
    stands in for a parameter that the launch leaves out. None is all the arguments, as they are.
    """

    kind: CoreRole
    lane: int
    function: Callable[[Chip], Callable[..., Any]]
    blocking: bool
    sources: tuple[int | str, ...] | None


class Launch:
    """One kernel on some number of blocks of one rank."""

    def __init__(
        self,
        rank: int,
        roles: Sequence[CoreProgram],
        arguments: Sequence[Any],
        blocks: int,
        sync_start: bool = False,
        after: Clock | None = None,
    ) -> None:
        self.rank = rank
        self.roles = roles
        self.arguments = arguments
        self.blocks = blocks
        self.sync_start = sync_start
        self.after = after
        # Cube and vector cores that one block takes.
        self.cubes = self.vectors = 0
        for role in roles:
            self.cubes += role.kind in ("cube", "whole")
            self.vectors += 2 if role.kind == "whole" else role.kind == "vector"
        self.started = 0
        self.finished = 0
        self.done: Clock = {}
        self.result: Any = None
        # State that ops share across the launch, under keys of their choice.
        self.shared: dict[object, Any] = {}


class Block:
    def __init__(self, launch: Launch, index: int) -> None:
        self.launch = launch
        self.index = index
        self.running = len(launch.roles)
        self.shared: dict[object, Any] = {}
        # By kind and lane. A core can write to a neighbour's before that one has started.
        self.chips: dict[tuple[CoreRole, int], Chip] = {}


class CoreState:
    """One core of one block, as its code sees it."""

    def __init__(self, machine: Machine, block: Block, role: CoreProgram) -> None:
        launch = block.launch
        self.machine = machine
        self.launch = launch
        self.block = block
        self.chip = self.chip_of(role.kind, role.lane)
        self.kind = role.kind
        self.is_cube = role.kind != "vector"
        self.is_vector = role.kind != "cube"
        self.block_idx = block.index
        self.block_num = launch.blocks
        self.subblock_idx = role.lane
        self.subblock_num = launch.vectors if role.kind == "vector" else 1
        self.steps = 0
        self.flags: defaultdict[object, int] = defaultdict(int)
        self.own: dict[object, Any] = {}
        self.at_exit: list[Callable[[], None]] = []
        self.monitor = None if machine.sanitizer is None else machine.sanitizer.monitor(self)
        if launch.after is not None:
            self.acquire(launch.after)

    @property
    def name(self) -> str:
        return self.name_of(self.kind, self.subblock_idx)

    def name_of(self, kind: CoreRole, lane: int) -> str:
        """The name of one core of this block."""
        rank = f" of rank {self.launch.rank}" if self.machine.ranks > 1 else ""
        if kind == "host":
            return f"the host{rank}"
        if len(self.launch.roles) == 1:
            return f"block {self.block_idx}{rank}"
        core = "the cube core" if kind == "cube" else f"vector core {lane}"
        return f"{core} of block {self.block_idx}{rank}"

    def chip_of(self, kind: CoreRole, lane: int) -> Chip:
        """The memories of one core of this block."""
        chips = self.block.chips
        if (kind, lane) not in chips:
            chips[kind, lane] = self.machine.program.take_chip()
        return chips[kind, lane]

    def spend(self, steps: int) -> None:
        self.steps += steps
        machine = self.machine
        if self.steps > machine.max_steps:
            raise _past_limit(machine.max_steps)
        if machine.progress is not None:
            machine.report_progress()

    def go_round(self, steps: int) -> None:
        """Pay for a turn of a loop that has no bounds.

        Until one of them ends, the cores share one allowance for these, so that many cores that
        loop for ever are stopped as soon as one would be.
        """
        self.machine.open_steps += steps
        if self.machine.open_steps > self.machine.max_steps:
            raise _past_limit(self.machine.max_steps)
        self.spend(steps)

    def loop(self, lower: int, upper: int, step: int, cost: int) -> range:
        """The indices of a loop whose body has `cost` ops, paid for in advance."""
        if upper > lower:
            if step <= 0:
                raise invalid(f"a loop's step must be positive, and this one's is {step}")
            self.spend((upper - lower + step - 1) // step * cost)
            return range(lower, upper, step)
        return range(0)

    def share(self, lower: int, upper: int, step: int, cost: int, *, cyclic: bool) -> range:
        """This block's part of the indices of a work-sharing loop."""
        if step <= 0:
            return self.loop(lower, upper, step, cost)
        if cyclic:
            return self.loop(lower + self.block_idx * step, upper, step * self.block_num, cost)
        count = max(0, (upper - lower + step - 1) // step)
        chunk = -(-count // self.block_num) * step
        start = lower + self.block_idx * chunk
        return self.loop(start, min(upper, start + chunk), step, cost)

    def release(self) -> Clock | None:
        """For the sanitizer: what comes before a signal that the running op sends to another core."""
        return None if self.monitor is None else self.monitor.send()

    def acquire(self, clock: Clock | None) -> None:
        """For the sanitizer: the running op has waited for such a signal."""
        if clock is not None and self.monitor is not None:
            self.monitor.receive(clock)


def _past_limit(limit: int) -> Fault:
    way_out = hint("if the kernel is meant to run this long, raise `max_steps` (--max-steps)")
    return Fault("step-limit", f"this goes past the limit of {limit} steps", way_out)


class Poll:
    """A loop that only reads. Once it repeats itself, only another core can end it."""

    def __init__(self, core: CoreState) -> None:
        self._machine = core.machine
        self._carried: tuple[Any, ...] | None = None

    def again(self, *carried: Any) -> Wait | None:
        """What to yield before going round again with these values."""
        machine, before, self._carried = self._machine, self._carried, carried
        if carried != before:
            return None
        # This turn did nothing but go round once, so it wakes no other polling core.
        machine.busy_turns -= 1
        seen = machine.busy_turns
        return Wait(
            lambda: machine.busy_turns != seen,
            lambda: "another core to change what this loop polls",
        )


def launch(
    host: CoreState, roles: Sequence[CoreProgram], arguments: Sequence[Any], *, blocks: int, sync_start: bool
) -> Blocking[None]:
    """Run a kernel from host code, to its end."""
    if host.kind != "host":
        raise invalid("a kernel cannot launch another")
    kernel = Launch(host.launch.rank, roles, arguments, blocks, sync_start, host.release())
    host.machine.start(kernel)
    yield Wait(lambda: kernel.finished == blocks, lambda: "its launch to finish")
    host.acquire(kernel.done)
