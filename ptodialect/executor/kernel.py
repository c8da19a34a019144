"""A lowered kernel, to be called as often as one likes."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TextIO, TypedDict, Unpack

import numpy as np
from xdsl.dialects.func import FuncOp

from ptodialect.diagnostics import Diagnostic, Error, error
from ptodialect.executor.arguments import Arguments, KernelSignature, Parameter
from ptodialect.executor.faults import CallbackError, Fault
from ptodialect.executor.lowering.analysis import PreLoweringAnalysis
from ptodialect.executor.lowering.module import Lowering
from ptodialect.executor.machine.cores import MOST_BLOCKS, CoreProgram, Launch
from ptodialect.executor.machine.memory import GlobalMemory
from ptodialect.executor.machine.scheduler import Machine, Settings, Solo
from ptodialect.executor.program import LoweredModule
from ptodialect.executor.remarks import Remarks, remarks, warn_in_python
from ptodialect.executor.sanitizer.shadow import tracking
from ptodialect.ir.hardware import DEVICES
from ptodialect.transforms.launch_records import LaunchRecord

if TYPE_CHECKING:
    from ptodialect.executor.debugging.steps import Step
    from ptodialect.executor.debugging.tracer import Tracer
    from ptodialect.executor.sanitizer.monitor import Sanitizer

MAX_STEPS = 10_000_000


class Options(TypedDict, total=False):
    """How a kernel is run."""

    seed: int
    """Varies the order in which cores take turns. With 0, the default, they go in order."""
    max_steps: int
    """The most ops that one core may run in loops and calls."""
    sync_start: bool
    """Start every block at once."""
    cores: tuple[int, int] | None
    """The device's cube and vector cores, in place of the architecture's."""
    output: TextIO | None
    """Where `pto.print` and `pto.tprint` write, in place of standard output."""
    progress: Callable[[int, int], object] | None
    """Called often, with the number of blocks finished and the number launched."""
    warn: Callable[[Diagnostic], object] | None
    """Takes each of the run's warnings, which are otherwise issued as Python's own."""
    trace: Callable[[Step], object] | None
    """Called after each op, with its values."""
    trap_nan: bool
    """Fail at the first op that makes a NaN or an infinity."""


class Kernel:
    """What `compile_kernel` returns. Later changes to the IR do not reach it."""

    def __init__(
        self,
        analysis: PreLoweringAnalysis,
        functions: Sequence[FuncOp],
        launches: Sequence[LaunchRecord],
        host_launches: Sequence[int] | None,
        *,
        sanitize: bool,
        traced: bool,
    ) -> None:
        lowering = Lowering(analysis, sanitize=sanitize, traced=traced)
        self._program = program = LoweredModule(lowering)
        self._signature = KernelSignature(analysis, functions)
        self._analysis, self._entry = analysis, functions[0]
        self._traced = traced
        self._launches = launches
        self.host_launches = host_launches
        """If the entry is host code, the sizes of its launches, each once."""
        self._sanitize = sanitize
        self._concurrent = sanitize and analysis.is_concurrent()
        self._defaults = Settings(DEVICES[analysis.arch][:2], 0, MAX_STEPS, None, None)
        self.parameters: tuple[Parameter, ...] = self._signature.parameters
        required = sum(not parameter.optional for parameter in self.parameters)
        # By the number of arguments, since block parameters may be given or left out.
        self._roles = {
            count: [
                CoreProgram(kind, lane, program.function(function), function in analysis.blocking, sources)
                for kind, lane, function, sources in analysis.casting(functions, count)
            ]
            for count in range(required, len(self.parameters) + 1)
        }
        first, *others = self._roles[required]
        self._runs_solo = not (sanitize or traced or others or first.blocking or lowering.keeps_state)
        # A call takes one out, so that calls from several threads do not share it.
        self._idle: list[Solo] = []

    @property
    def source(self) -> str:
        """The Python that the kernel was lowered to."""
        return self._program.source

    def purposes(self, position: int) -> list[str]:
        """What the kernel uses a scalar parameter for, in words."""
        from ptodialect.executor.debugging.purposes import purposes

        roots = [entry.args[position] for entry in self._analysis.entries if position < len(entry.args)]
        return list(dict.fromkeys(purposes(self._analysis, roots)))

    def __call__(self, args: Arguments, blocks: int | None = None, **options: Unpack[Options]) -> Any:
        """Run on `blocks` blocks. Returns what the entry returns on block 0, usually None."""
        blocks = self.default_blocks() if blocks is None else blocks
        if self._runs_solo and type(blocks) is int and blocks == 1 and not options:
            return self._run_solo(args)
        return self._run([args], blocks, options, several=False)[0]

    def on_ranks(
        self, args: Sequence[Arguments], blocks: int | None = None, **options: Unpack[Options]
    ) -> list[Any]:
        """Run on one device for each list of arguments, all at once."""
        if not isinstance(args, list | tuple) or not args:
            raise self._wrong("there must be one list of arguments for each rank")
        return self._run(args, self.default_blocks() if blocks is None else blocks, options, several=True)

    def default_blocks(self) -> int:
        """The size of the launch that `pto.launches` records, or else 1."""
        if not self._launches:
            return 1
        sizes = {launch.blocks for launch in self._launches}
        if len(sizes) > 1 or len({launch.host for launch in self._launches}) < len(self._launches):
            each = ", ".join(f"{launch.blocks} blocks from @{launch.host}" for launch in self._launches)
            raise self._wrong(f"several launches are recorded ({each}); give the blocks of the one to run")
        if host := next((launch.host for launch in self._launches if launch.repeats), None):
            why = f"@{host} launched this in a loop, a branch or a helper, and how often is not recorded"
            raise self._wrong(f"{why}; give the blocks to run one launch, or run the module with its host")
        return sizes.pop()

    def _wrong(self, message: str, code: str = "wrong-argument") -> Error:
        return Error([error(code, self._entry, message)])

    def _count(self, name: str, value: Any, low: int, high: int | None = None) -> int:
        whole = isinstance(value, int | np.integer) and not isinstance(value, bool)
        if whole and value >= low and (high is None or value <= high):
            return operator.index(value)
        bounds = f"of at least {low}" if high is None else f"from {low} to {high}"
        raise self._wrong(f"{name} must be an integer {bounds}, not {value!r}")

    def _settings(self, options: Options) -> Settings:
        if unknown := options.keys() - Options.__optional_keys__:
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        cores: Any = self._defaults.cores if options.get("cores") is None else options.get("cores")
        if not isinstance(cores, tuple | list) or len(cores) != 2:
            raise self._wrong(f"cores must be a pair, of cube cores and vector cores, not {cores!r}")
        output, progress = options.get("output"), options.get("progress")
        if output is not None and not hasattr(output, "write"):
            raise self._wrong(f"output must be an open text file, not {output!r}")
        for name in ("progress", "warn", "trace"):
            if (given := options.get(name)) is not None and not callable(given):
                raise self._wrong(f"{name} must be a function, not {given!r}")
        cubes, vectors = cores
        return Settings(
            (self._count("cube cores", cubes, 1), self._count("vector cores", vectors, 1)),
            self._count("seed", options.get("seed", 0), 0),
            self._count("max_steps", options.get("max_steps", MAX_STEPS), 0),
            output,
            progress,
            self._tracer(options.get("trace"), bool(options.get("trap_nan"))),
        )

    def _tracer(self, callback: Callable[[Step], object] | None, trap_nan: bool) -> Tracer | None:
        if self._traced:
            from ptodialect.executor.debugging.tracer import Tracer

            return Tracer(callback, trap_nan)
        if callback is not None or trap_nan:
            raise self._wrong("trace and trap_nan need a kernel from compile_kernel(..., traced=True)")
        return None

    @np.errstate(all="ignore")
    def _run_solo(self, args: Arguments) -> Any:
        try:
            solo = self._idle.pop()
        except IndexError:
            solo = Solo(self._program, self._defaults, self._roles[len(self.parameters)][0])
        outer = remarks.set(Remarks(warn_in_python, set()))
        try:
            values = self._signature.bind(solo.memory, None, args)
            return solo.run(self._roles[len(values)][0], values)
        finally:
            remarks.reset(outer)
            solo.memory.clear()
            self._idle.append(solo)

    @np.errstate(all="ignore")
    def _run(self, ranks: Sequence[Arguments], blocks: int, options: Options, *, several: bool) -> list[Any]:
        if type(blocks) is not int or not 1 <= blocks <= MOST_BLOCKS:
            blocks = self._count("blocks", blocks, 1, MOST_BLOCKS)
        settings = self._settings(options) if options or self._traced else self._defaults
        recorded = [launch.sync_start for launch in self._launches if launch.blocks == blocks]
        sync_start = options.get("sync_start", bool(recorded) and all(recorded))
        memory = GlobalMemory()
        launches = []
        for rank, arguments in enumerate(ranks):
            values = self._signature.bind(memory, rank if several else None, arguments)
            roles = self._roles[len(values)]
            if roles[0].kind == "host" and blocks != 1:
                raise self._wrong("host code says how many blocks it launches; leave out blocks")
            launches.append(Launch(rank, roles, values, blocks, sync_start))
        sanitizer = self._sanitizer(memory, launches, options.get("warn")) if self._sanitize else None
        machine = Machine(self._program, memory, len(ranks), settings, sanitizer)
        outer = remarks.set(Remarks(options.get("warn") or warn_in_python, set()))
        try:
            for launch in launches:
                machine.start(launch)
            if sanitizer is None:
                machine.run()
            else:
                with tracking():
                    machine.run()
                sanitizer.finish()
        except Fault as fault:
            raise self._wrong(fault.message, fault.code) from None
        except CallbackError as carrier:
            raise carrier.error from carrier.error.__cause__
        finally:
            remarks.reset(outer)
            self._program.trim()
            memory.clear()
        return [launch.result for launch in launches]

    def _sanitizer(
        self, memory: GlobalMemory, launches: list[Launch], warn: Callable[[Diagnostic], object] | None
    ) -> Sanitizer:
        from ptodialect.executor.machine.races import Races
        from ptodialect.executor.sanitizer.monitor import Sanitizer

        first, buffers = launches[0], memory.values()
        alone = len(launches) == first.blocks == len(first.roles) == 1
        if alone and not (self._concurrent or first.roles[0].kind == "host"):
            return Sanitizer(None, warn)
        return Sanitizer(Races(buffers, {b for b in buffers if self.parameters[b.position].written}), warn)
