"""The verifier against the sanitizer, and against itself on control flow that is written another way."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from hypothesis import strategies as st
from xdsl.dialects.builtin import ModuleOp

from ptodialect.analysis.scheduling import can_run
from ptodialect.diagnostics import Diagnostic, Error
from ptodialect.executor.api import compile_kernel
from ptodialect.fuzz.case import Case
from ptodialect.fuzz.metamorphic.control_flow import apply_rewrites, rewrite_lists
from ptodialect.fuzz.properties import holds_for, require
from ptodialect.fuzz.protocols.kernels import LARGEST_INPUT, arguments, generate
from ptodialect.fuzz.runnable.kernels import chooser
from ptodialect.parser.api import parse
from ptodialect.printers.mlir.printer import to_mlir
from ptodialect.verifiers.api import verify
from ptodialect.verifiers.program import Program

INPUTS = ((1, 1, 0), (2, 3, 1), (3, 2, 0), (8, 9, 1), (0, 0, 0), (LARGEST_INPUT, 1, 1), (1, LARGEST_INPUT, 0))
# A run goes on as it would have after one of these, so they account for no other finding.
_HARMLESS = {"overlapping-loads", "vector-barrier", "work-in-flight"}
_MOST_STEPS = 500_000
Sanitized = Callable[..., list[Diagnostic]]


@st.composite
def _cases(draw: st.DrawFn, faults: Sequence[int], least_rewrites: int = 0) -> Case:
    pick = chooser(draw)
    text, entry = generate(pick, faults=pick(faults))
    return Case(text, entry=entry, rewrites=draw(rewrite_lists(least_rewrites)))


def _rewritten(case: Case) -> ModuleOp:
    """Read again from text, so that each op has a line."""
    apply_rewrites(module := parse(case.text), case.options["rewrites"])
    return parse(to_mlir(module))


def _verify(module: ModuleOp) -> list[Diagnostic]:
    """The kernels reach one buffer through several allocations on purpose."""
    return verify(module, ignore=["tile-clobbered"])


def _sanitizer(module: ModuleOp, entry: Sequence[str]) -> Sanitized:
    """From some of a kernel's integer arguments to the warnings of a run, and then its errors."""
    kernel = compile_kernel(module, entry[0] if len(entry) == 1 else tuple(entry), sanitize=True)

    def run(scalars: Mapping[int, int], usual: int = 1) -> list[Diagnostic]:
        found: list[Diagnostic] = []
        try:
            kernel(arguments(scalars, usual), warn=found.append, max_steps=_MOST_STEPS)
        except Error as error:
            found += error.diagnostics
        return found

    return run


def _require(module: ModuleOp, condition: object, message: str, found: Sequence[Diagnostic]) -> None:
    if not condition:
        require(False, "\n".join((message, *map(str, found), "in this form of the kernel:", to_mlir(module))))


@holds_for(_cases(faults=(0,)), examples=20)
def right_protocols_pass(case: Case) -> None:
    """Flags, locks and pipes that are right draw no error, and nothing from the sanitizer."""
    module = _rewritten(case)
    errors = [each for each in _verify(module) if each.severity == "error"]
    _require(module, not errors, "a right kernel draws an error", errors)
    run = _sanitizer(module, case.options["entry"])
    for inputs in INPUTS[:5]:
        found = run(dict(enumerate(inputs)))
        _require(module, not found, f"the sanitizer objects to a right kernel, given {inputs}", found)


@holds_for(_cases(faults=(1, 1, 2)), examples=30)
def verifier_agrees_with_sanitizer(case: Case) -> None:
    """A damaged kernel fails the sanitizer only if it draws a diagnostic, and does on each error's inputs."""
    module = _rewritten(case)
    expect, found = partial(_require, module), _verify(module)
    run = _sanitizer(module, case.options["entry"])
    errors = [each for each in found if each.severity == "error"]
    for error in errors:
        for usual in (1, 3):
            seen = run(given := error.inputs.arguments if error.inputs else {}, usual)
            fails = any(each.severity == "error" or each.code == error.code for each in seen)
            expect(fails, f"the sanitizer passes {given}, with {usual} for the rest", [error, *seen])
    codes = {each.code for each in found}
    for inputs in INPUTS if codes <= _HARMLESS else ():
        seen = [each for each in run(dict(enumerate(inputs))) if each.code not in (*codes, "step-limit")]
        expect(not seen, f"the verifier is silent, but not the sanitizer, given {inputs}", seen)


def _verify_live(module: ModuleOp) -> list[Diagnostic]:
    """Without the warning about a switched-off branch, which is given only for the form `scf` has."""
    program = Program(module)
    return [
        each
        for each in _verify(module)
        if each.code != "flag-unbalanced" or each.op is None or can_run(program, each.op)
    ]


@holds_for(_cases(faults=(0, 1, 1), least_rewrites=2), examples=20)
def control_flow_changes_no_verdict(case: Case) -> None:
    """Loops and branches in another form, and ops moved into a region or a callee, draw the same codes."""
    before, after = _verify_live(parse(case.text)), _verify_live(module := _rewritten(case))
    verdicts = [{(each.code, each.severity) for each in found} for found in (before, after)]
    _require(module, verdicts[0] == verdicts[1], f"{verdicts[0] or 'a clean result'} became:", after)
