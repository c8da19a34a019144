"""One deterministic scheduler for every core of every rank."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from types import FrameType, GeneratorType
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TextIO

from ptodialect.diagnostics import Error, Note, error, hint, position_of
from ptodialect.executor.faults import Fault, describe_moment
from ptodialect.executor.machine.clocks import join
from ptodialect.executor.machine.cores import Block, Blocking, CoreProgram, CoreState, Launch, Wait
from ptodialect.executor.machine.memory import GlobalMemory
from ptodialect.standard.expansion import as_written

if TYPE_CHECKING:
    from xdsl.ir import Operation

    from ptodialect.executor.debugging.tracer import Tracer
    from ptodialect.executor.machine.tiles import Chip
    from ptodialect.executor.sanitizer.monitor import Sanitizer

_FAILURES = (Fault, TypeError, ValueError, IndexError, ArithmeticError, RecursionError)


class Executable(Protocol):
    """What the machine needs of the code that it runs."""

    def take_chip(self) -> Chip: ...

    def return_chips(self, chips: Iterable[Chip]) -> None: ...

    def ops_at(self, frames: Iterable[tuple[FrameType, int]]) -> list[Operation]: ...

    def loops_at(self, frames: Iterable[tuple[FrameType, int]]) -> dict[str, int]: ...

    def operands_at(self, frames: Iterable[tuple[FrameType, int]]) -> list[Note]: ...


class Settings(NamedTuple):
    cores: tuple[int, int]
    seed: int
    max_steps: int
    output: TextIO | None
    progress: Callable[[int, int], object] | None
    tracer: Tracer | None = None


class _Task:
    """One core's turn in the queue. It takes a chip only when it first runs."""

    __slots__ = ("block", "core", "role", "steps", "wait")

    def __init__(self, block: Block, role: CoreProgram) -> None:
        self.block = block
        self.role = role
        self.core: CoreState | None = None
        self.steps: Blocking[Any] | None = None
        self.wait: Wait | None = None


class Machine:
    """The devices of one run. With seed 0, cores take turns in order; any other seed shuffles."""

    def __init__(
        self,
        program: Executable,
        memory: GlobalMemory,
        ranks: int,
        settings: Settings,
        sanitizer: Sanitizer | None,
    ) -> None:
        self.program = program
        self.memory = memory
        self.ranks = ranks
        self.cores, seed, self.max_steps, self.output, self.progress, self.tracer = settings
        self.sanitizer = sanitizer
        self.busy_turns = 0
        self.open_steps = 0
        # State that ops share across ranks and launches, under keys of their choice.
        self.shared: dict[object, Any] = {}
        self.random = None
        if seed:
            from random import Random

            self.random = Random(seed)
        self._queue: deque[_Task | Launch] = deque()
        self._blocks_done = self._blocks_launched = 0

    def room_for(self, launch: Launch) -> int:
        """How many of a launch's blocks the device holds at once."""
        cubes, vectors = self.cores
        if launch.cubes and launch.vectors:
            return min(cubes, vectors // launch.vectors)
        return cubes if launch.cubes else vectors

    def start(self, launch: Launch) -> None:
        room = self.room_for(launch)
        if not room:
            needs = f"one block takes {launch.vectors} vector cores"
            raise Fault("deadlock", f"{needs}, but the device has only {self.cores[1]}")
        if launch.sync_start and launch.blocks > room:
            raise Fault(
                "deadlock",
                f"{launch.blocks} blocks must start together, but the device holds only {room}",
            )
        self._blocks_launched += launch.blocks
        self._queue.append(launch)

    def report_progress(self) -> None:
        if self.progress is not None:
            self.progress(self._blocks_done, self._blocks_launched)

    def run(self) -> None:
        queue, random = self._queue, self.random
        stalled = 0
        while queue:
            if stalled == len(queue):
                raise self._deadlock()
            if random is not None and not stalled:
                queue.rotate(random.randrange(len(queue)))
            item = queue.popleft()
            if isinstance(item, Launch):
                moved = self._admit(item)
            elif moved := item.wait is None or bool(item.wait.ready()):
                self._turn(item)
            else:
                queue.append(item)
            stalled = 0 if moved else stalled + 1

    def _admit(self, launch: Launch) -> bool:
        """Start the next wave of blocks, if there is room."""
        free = self.room_for(launch) - (launch.started - launch.finished)
        if free <= 0:
            self._queue.append(launch)
            return False
        count = min(free, launch.blocks - launch.started)
        if count > 1 and not launch.sync_start:
            count = 1 if self.random is None else self.random.choice((1, count))
        blocks = [Block(launch, launch.started + n) for n in range(count)]
        launch.started += count
        items: list[_Task | Launch] = [_Task(block, role) for block in blocks for role in launch.roles]
        if launch.started < launch.blocks:
            items.append(launch)
        if self.random is None:
            # Ahead of the cores that wait, or each of those would be asked again for every new block.
            self._queue.extendleft(reversed(items))
        else:
            for item in items:
                self._enqueue(item)
        return True

    def _enqueue(self, item: _Task | Launch) -> None:
        if self.random is None:
            self._queue.append(item)
        else:
            self._queue.insert(self.random.randint(0, len(self._queue)), item)

    def _turn(self, task: _Task) -> None:
        self.busy_turns += 1
        core = task.core
        if core is None:
            core = task.core = CoreState(self, task.block, task.role)
        try:
            if task.steps is None:
                given = _arguments(core, task.role, core.launch.arguments)
                result = core.chip.bind(task.role.function)(core, *given)
                if not task.role.blocking:
                    self._retire(core, result)
                    return
                task.steps = result
            try:
                task.wait = next(task.steps)
            except StopIteration as stop:
                self._retire(core, stop.value)
            else:
                self._enqueue(task)
        except _FAILURES as failure:
            raise self.located(failure, core) from None

    def _retire(self, core: CoreState, result: Any) -> None:
        self.open_steps = 0
        for action in core.at_exit:
            action()
        launch, block = core.launch, core.block
        if block.index == core.subblock_idx == 0 and result is not None:
            launch.result = result
        if core.monitor is not None:
            join(launch.done, core.monitor.finish())
        block.running -= 1
        if not block.running:
            self.program.return_chips(block.chips.values())
            launch.finished += 1
            self._blocks_done += 1
            self.report_progress()

    def located(self, failure: Exception, core: CoreState) -> Exception:
        """A failure as an error at the op that was running."""
        frames, traceback = [], failure.__traceback__
        while traceback is not None:
            frames.append((traceback.tb_frame, traceback.tb_lineno))
            traceback = traceback.tb_next
        ops = self.program.ops_at(frames)
        if not ops:
            return failure
        if isinstance(failure, RecursionError):
            failure, ops, frames = Fault("step-limit", "calls nest too deeply"), ops[-1:], []
        elif not isinstance(failure, Fault):
            # NumPy refused the operands: shapes or types that no verifier could see.
            failure = Fault("invalid-operands", f"its operands do not fit together: {failure}")
        notes = [note for note in failure.notes if note.label != "help"]
        notes += [Note("called from here", position_of(op)) for op in reversed(ops[:-1])][:8]
        notes += self.program.operands_at(frames) if frames else ()
        notes.append(Note(describe_moment(core.name, self.program.loops_at(frames))))
        notes += [note for note in failure.notes if note.label == "help"]
        return Error([error(failure.code, ops[-1], f"{as_written(ops[-1]).name}: {failure.message}", *notes)])

    def _deadlock(self) -> Error:
        """One error for each place and reason that cores wait for."""
        waiting: dict[tuple[Any, str], list[CoreState]] = {}
        loops: dict[CoreState, dict[str, int]] = {}
        notes: list[Note] = []
        for item in self._queue:
            if isinstance(item, Launch):
                notes.append(
                    hint(
                        f"{item.blocks - item.started} of {item.blocks} blocks have not started, "
                        f"because the device holds only {self.room_for(item)} at once"
                    )
                )
            elif item.core is not None and item.wait is not None and item.role.kind != "host":
                frames = []
                steps: object = item.steps
                while isinstance(steps, GeneratorType) and steps.gi_frame is not None:
                    frames.append((steps.gi_frame, steps.gi_frame.f_lineno))
                    steps = steps.gi_yieldfrom
                op = self.program.ops_at(frames)[-1]
                waiting.setdefault((op, item.wait.reason()), []).append(item.core)
                loops[item.core] = self.program.loops_at(frames)
        found = []
        for (op, reason), cores in waiting.items():
            cores.sort(key=lambda c: (c.launch.rank, c.block_idx, c.kind, c.subblock_idx))
            who = ", ".join(core.name for core in cores)
            verb = "waits" if len(cores) == 1 else "wait"
            moments = [Note(describe_moment(core.name, loops[core])) for core in cores if loops[core]][:4]
            found.append(error("deadlock", op, f"deadlock: {who} {verb} here for {reason}", *moments, *notes))
        return Error(sorted(found, key=lambda d: (d.line, d.message)))


class Solo:
    """A launch of one core that never waits and whose ops keep no state on it, to be run many times.

    Setting up a machine would take a fifth of such a kernel's time.
    """

    def __init__(self, program: Executable, settings: Settings, role: CoreProgram) -> None:
        self.memory = GlobalMemory()
        machine = Machine(program, self.memory, 1, settings, None)
        self._core = CoreState(machine, Block(Launch(0, [role], (), 1), 0), role)
        self._body = self._core.chip.bind(role.function)

    def run(self, role: CoreProgram, values: Sequence[Any]) -> Any:
        core = self._core
        core.steps = 0
        core.chip.reset()
        try:
            return self._body(core, *_arguments(core, role, values))
        except _FAILURES as failure:
            raise core.machine.located(failure, core) from None


def _arguments(core: CoreState, role: CoreProgram, given: Sequence[Any]) -> Sequence[Any]:
    if role.sources is None:
        return given
    return [given[source] if isinstance(source, int) else getattr(core, source) for source in role.sources]
