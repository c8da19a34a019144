"""pto-opt: read, verify, transform and print PTO kernels."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from contextlib import nullcontext

from ptodialect.cli.entry import launch, unknown
from ptodialect.cli.inputs import STDIN, expand, python_kernels_under
from ptodialect.cli.opt.garbage import collect_seldom
from ptodialect.cli.opt.job import Outcome, process_file
from ptodialect.cli.opt.options import Options, options_from, parse_arguments
from ptodialect.cli.outputs import write_files
from ptodialect.cli.report import Reporter
from ptodialect.cli.status import OK
from ptodialect.cli.streams import encode, is_terminal, render, write_stdout

_FILES_WORTH_A_PROGRESS_BAR = 20


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        collect_seldom()
    return launch("pto-opt", _command, argv)


def _command(arguments: list[str]) -> int:
    args = parse_arguments(arguments)
    if args.explain is not None:
        return _explain(args.explain)
    options = options_from(args)
    json = args.diagnostics_format == "json"
    if args.verify:
        prints = options.fix == "diff" or (options.fix == "write" and STDIN in args.files)
        return _verify(args.files, options, args.jobs, Reporter(json=json, json_to_stderr=prints))
    return _print(args.files[0], args.output, options, json=json)


def _verify(paths: list[str], options: Options, jobs: int | None, reporter: Reporter) -> int:
    from ptodialect.cli.opt.workers import process_files

    status, files = OK, expand(paths)
    many = len(files) >= _FILES_WORTH_A_PROGRESS_BAR
    with (
        reporter.progress("Checking", len(files)) if many else nullcontext(lambda: None) as advance,
        process_files(files, options, jobs) as outcomes,
    ):
        for outcome in outcomes:
            _report(outcome, reporter)
            if outcome.output:
                write_stdout(outcome.output)
            reporter.fixed += outcome.fixed
            reporter.unchecked.update(outcome.unchecked)
            status = max(status, outcome.status)
            advance()
    reporter.summarize(len(files), python_kernels_under(paths, files))
    return status


def _print(file: str, output: str, options: Options, *, json: bool) -> int:
    outcome = process_file(file, options)
    printed = options.to_stdout and bool(outcome.output)
    reporter = Reporter(json=json, json_to_stderr=printed)
    _report(outcome, reporter)
    if printed:
        write_stdout(outcome.output)
    elif outcome.status == OK and outcome.complete:
        write_files({output: outcome.output})
    if outcome.diagnostics:
        reporter.summarize(1)
    return outcome.status


def _report(outcome: Outcome, reporter: Reporter) -> None:
    reporter.report(outcome.diagnostics)
    if outcome.bug:
        reporter.report_bug(f"pto-opt: {outcome.bug}")


def _explain(name: str) -> int:
    from ptodialect.cli.reference import explain

    page = explain(name)
    if page is None:
        from ptodialect.ir.dialect import op_names
        from ptodialect.verifiers.catalog import codes

        raise unknown("op or diagnostic code", name, [*codes(), *op_names()])
    if is_terminal(sys.stdout):
        from rich.markdown import Markdown

        write_stdout(render(Markdown(page, code_theme="ansi_dark")))
    else:
        write_stdout(encode(page.rstrip("\n") + "\n"))
    return OK
