"""What the device's library demands of single ops, beyond what ptoas checks."""

from __future__ import annotations

from collections.abc import Iterator

from ptodialect.analysis.inventory import ops_of
from ptodialect.diagnostics import Diagnostic, error, hint, warning
from ptodialect.ir.legality import library_problem
from ptodialect.ir.op import Op
from ptodialect.ir.rules.messages import Problem
from ptodialect.ir.signatures import signature_of
from ptodialect.ir.target import Arch
from ptodialect.verifiers.program import Program


def check(program: Program) -> Iterator[Diagnostic]:
    for function in program.functions:
        arch = program.arch(function)
        for op in ops_of(program, function, Op):
            if op.declaration().library and (problem := _problem(op, arch)):
                report = warning if problem.doubtful else error
                yield report(problem.code, op, problem.message, *map(hint, problem.hints))


def _problem(op: Op, arch: Arch) -> Problem | None:
    if not op.declaration().library_is_local:
        return library_problem(op, op.site(arch))
    verdicts = signature_of(op, arch).library_problems
    if () not in verdicts:
        verdicts[()] = library_problem(op, op.site(arch))
    return verdicts[()]
