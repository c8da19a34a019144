"""pto-run: run a kernel on arrays from files, or on random ones."""

from __future__ import annotations

import gc
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from time import monotonic
from typing import TYPE_CHECKING, Any

import ptodialect as pto
from ptodialect.cli.entry import launch
from ptodialect.cli.inputs import display_name, load_module
from ptodialect.cli.outputs import write_files
from ptodialect.cli.report import Reporter
from ptodialect.cli.run.options import parse_arguments
from ptodialect.cli.run.tracing import TracePrinter
from ptodialect.cli.status import BAD_CALL, INVALID_INPUT, OK, CommandError
from ptodialect.cli.streams import is_terminal, kernel_output, write_stderr
from ptodialect.printers.plain import counted, printable

if TYPE_CHECKING:
    from argparse import Namespace

    from ptodialect.cli.run.runner import Ranks, Runner
    from ptodialect.executor.kernel import Kernel

_CODES_OF_A_BAD_CALL = ("wrong-argument", "unknown-entry")
_SECONDS_WORTH_A_PROGRESS_BAR = 0.5
_WHY_NOTHING = "check the scalars and --blocks"


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        # Importing and lowering make almost no garbage. The collector is back on for the run.
        gc.disable()
    return launch("pto-run", lambda arguments: _command(arguments, owns_process=argv is None), argv)


def _command(arguments: list[str], *, owns_process: bool) -> int:
    args, reporter = parse_arguments(arguments), Reporter()
    try:
        runners = [_load(args.file, args.entry, args, traced=args.traces or args.trap_nan)]
        if args.against is not None:
            runners.append(_load(args.against, args.against_entry or args.entry, args))
        if owns_process:
            gc.freeze()
            gc.enable()
        return _run(runners, args, reporter)
    except pto.Error as error:
        reporter.report(error.diagnostics)
        return BAD_CALL if error.diagnostics[0].code in _CODES_OF_A_BAD_CALL else INVALID_INPUT


def _load(path: str, entry: str | None, args: Namespace, *, traced: bool = False) -> Runner:
    from ptodialect.cli.run.runner import Runner

    return Runner(
        load_module(path, arch=args.pto_arch, ptoas=args.ptoas_version, run=args.exec),
        entry,
        args,
        traced=traced,
    )


def _run(runners: list[Runner], args: Namespace, reporter: Reporter) -> int:
    from ptodialect.cli.run import findings, results
    from ptodialect.cli.run.arguments import Call

    call = Call(runners, args.ranks, args.share)
    goldens = call.goldens(args.expect)
    destinations = call.destinations(args.output)
    if args.trace_save is not None:
        call.check_trace_file(args.trace_save, [*args.arguments, *args.expect, *args.output])
    values = call.values(args.arguments, goldens, args.seed)
    call.refuse_losses(destinations)
    inputs = call.copied(values) if args.against is not None else None

    before = call.checksums(values)
    with _tracing(args) as trace:
        returned = _execute(
            runners[0], call.lists(values), args, reporter, trace=trace, trap_nan=args.trap_nan
        )
    if before and before == call.checksums(values) and not findings.writes_anything(runners[0], call, values):
        names = ", ".join(map(call.label, call.outputs))
        write_stderr(printable(f"pto-run: warning: the run wrote nothing to {names}; {_WHY_NOTHING}") + "\n")
    checks = [
        results.Check(call.label(slot), values[slot], golden, display_name(path))
        for slot, (path, golden) in goldens.items()
    ]
    if inputs is not None:
        other, others = display_name(args.against), call.copied(inputs)
        checks += results.of_returned(
            returned, _execute(runners[1], call.lists(others), args, reporter), other
        )
        checks += [results.Check(call.label(s), values[s], others[s], other, s) for s in call.outputs]
        if not checks:
            raise CommandError(
                "neither kernel writes an array or returns a value, so there is nothing to compare"
            )
    tolerance = results.Tolerance(args.rtol, args.atol)
    differences = [(check.slot, found) for check in checks if (found := check.difference(tolerance))]
    if not args.quiet:
        outputs = [(call.label(s), call.parameters[s.position].element, values[s]) for s in call.outputs]
        conditions = [_launched(runners[0].kernel, args), *call.describe_made_up(args.seed)]
        results.summarize(outputs, conditions, returned, [] if differences else checks)
    for _, ((first, *rest), _, _) in differences:
        write_stderr("\n".join([f"pto-run: error: {printable(first)}", *rest, ""]))
    compared = [(slot, found) for slot, found in differences if slot is not None]
    if inputs is not None and compared:
        reporter.report(filter(None, [findings.parting(runners, call, inputs, compared[0], tolerance)]))
    if differences:
        return INVALID_INPUT
    write_files(call.contents(destinations, values))
    return OK


@contextmanager
def _tracing(args: Namespace) -> Iterator[TracePrinter | None]:
    """The values are saved even if the run fails, since that is when they are wanted."""
    from ptodialect.cli.run.arrays import serialized

    printer = TracePrinter(args) if args.traces else None
    try:
        yield printer
    finally:
        if printer is not None:
            printer.finish()
            if args.trace_save is not None and printer.saved:
                write_files({args.trace_save: serialized(args.trace_save, printer.saved)})


def _launched(kernel: Kernel, args: Namespace) -> str:
    where = f" on each of {args.ranks} ranks" * (args.ranks > 1)
    if kernel.host_launches is not None:
        sizes = ", ".join(counted(size, "block") for size in kernel.host_launches)
        return f"Ran host code{where}, which launches {sizes}."
    return f"Ran {counted(args.blocks or kernel.default_blocks(), 'block')}{where}."


def _execute(runner: Runner, ranks: Ranks, args: Namespace, reporter: Reporter, **options: Any) -> list[Any]:
    options["warn"] = lambda found: reporter.report([found])
    with _progress(reporter, shown=not (args.quiet or args.traces)) as options["progress"]:
        return runner.run(ranks, output=kernel_output(), **options)


@contextmanager
def _progress(reporter: Reporter, *, shown: bool) -> Iterator[Callable[[int, int], None] | None]:
    """On a terminal, a bar of blocks that appears only once the run has proved long."""
    if not (shown and is_terminal(sys.stderr)):
        yield None
        return
    due = monotonic() + _SECONDS_WORTH_A_PROGRESS_BAR
    bar: Any = None

    def update(done: int, total: int) -> None:
        nonlocal due, bar
        if monotonic() < due:
            return
        if bar is None:
            from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

            columns = ("Running", BarColumn(), MofNCompleteColumn(), "blocks", TimeElapsedColumn())
            # What the kernel prints goes above the bar, unless it is bound for a file.
            above = is_terminal(sys.stdout)
            bar = Progress(*columns, console=reporter.console, transient=True, redirect_stdout=above)
            bar.add_task("", total=total, completed=done)
            stack.enter_context(bar)
        bar.update(bar.task_ids[0], completed=done, total=total)
        due = monotonic() + 0.1

    with ExitStack() as stack:
        yield update
