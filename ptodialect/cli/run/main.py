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
from ptodialect.cli.status import BAD_CALL, INVALID_INPUT, OK, CommandError
from ptodialect.cli.streams import is_terminal, kernel_output, write_stderr
from ptodialect.printers.plain import counted, printable

if TYPE_CHECKING:
    from argparse import Namespace

    from ptodialect.executor.kernel import Kernel

_CODES_OF_A_BAD_CALL = ("wrong-argument", "unknown-entry")
_SECONDS_WORTH_A_PROGRESS_BAR = 0.5


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        # Importing and lowering make almost no garbage. The collector is back on for the run.
        gc.disable()
    return launch("pto-run", lambda arguments: _command(arguments, owns_process=argv is None), argv)


def _command(arguments: list[str], *, owns_process: bool) -> int:
    args, reporter = parse_arguments(arguments), Reporter()
    try:
        kernels = [_compile(args.file, args.entry, args)]
        if args.against is not None:
            kernels.append(_compile(args.against, args.against_entry or args.entry, args))
        if owns_process:
            gc.freeze()
            gc.enable()
        return _run(kernels, args, reporter)
    except pto.Error as error:
        reporter.report(error.diagnostics)
        return BAD_CALL if error.diagnostics[0].code in _CODES_OF_A_BAD_CALL else INVALID_INPUT


def _compile(path: str, entry: str | None, args: Namespace) -> Kernel:
    from ptodialect.executor.api import compile_kernel

    names = None if entry is None else [name.strip().removeprefix("@") for name in entry.split(",")]
    return compile_kernel(load_module(path, arch=args.pto_arch, run=args.exec), names, sanitize=args.sanitize)


def _run(kernels: list[Kernel], args: Namespace, reporter: Reporter) -> int:
    from ptodialect.cli.run import results as run_results
    from ptodialect.cli.run.arguments import Call

    call = Call(kernels, args.ranks, args.share)
    goldens = call.goldens(args.expect)
    destinations = call.destinations(args.output)
    values = call.values(args.arguments, goldens, args.seed)
    call.refuse_losses(destinations)
    others = call.copied(values) if args.against is not None else None

    returned = _execute(kernels[0], call.lists(values), args, reporter)
    tolerance = run_results.Tolerance(args.rtol, args.atol)
    checks = [
        run_results.Check(call.label(slot), values[slot], golden, display_name(path))
        for slot, (path, golden) in goldens.items()
    ]
    if others is not None:
        other = display_name(args.against)
        checks += run_results.of_returned(
            returned, _execute(kernels[1], call.lists(others), args, reporter), other
        )
        checks += [run_results.Check(call.label(s), values[s], others[s], other) for s in call.outputs]
        if not checks:
            raise CommandError(
                "neither kernel writes an array or returns a value, so there is nothing to compare"
            )
    differences = [text for check in checks if (text := check.differences(tolerance))]
    if not args.quiet:
        outputs = [(call.label(s), call.parameters[s.position].element, values[s]) for s in call.outputs]
        conditions = [_launched(kernels[0], args), *call.describe_made_up(args.seed)]
        run_results.summarize(outputs, conditions, returned, [] if differences else checks)
    for first, *rest in differences:
        write_stderr("\n".join([f"pto-run: error: {printable(first)}", *rest, ""]))
    if differences:
        return INVALID_INPUT
    write_files(call.contents(destinations, values))
    return OK


def _launched(kernel: Kernel, args: Namespace) -> str:
    where = f" on each of {args.ranks} ranks" * (args.ranks > 1)
    if kernel.host_launches is not None:
        sizes = ", ".join(counted(size, "block") for size in kernel.host_launches)
        return f"Ran host code{where}, which launches {sizes}."
    return f"Ran {counted(args.blocks or kernel.default_blocks(), 'block')}{where}."


def _execute(kernel: Kernel, ranks: list[list[Any]], args: Namespace, reporter: Reporter) -> list[Any]:
    given = {name: getattr(args, name) for name in ("max_steps", "cores", "sync_start")}
    options = {name: value for name, value in given.items() if value is not None}
    options |= {"seed": args.schedule, "output": kernel_output()}
    options["warn"] = lambda found: reporter.report([found])
    with _progress(reporter, shown=not args.quiet) as options["progress"]:
        if len(ranks) == 1:
            return [kernel(ranks[0], args.blocks, **options)]
        return kernel.on_ranks(ranks, args.blocks, **options)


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
