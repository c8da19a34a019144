"""Properties of the verifiers and the executor, over kernels of micro-ops."""

from __future__ import annotations

from typing import Any

from hypothesis import strategies as st
from xdsl.rewriter import Rewriter

from ptodialect.diagnostics import Diagnostic, Error
from ptodialect.executor.api import run
from ptodialect.executor.machine.batches import batching
from ptodialect.fuzz.case import Case
from ptodialect.fuzz.properties import holds_for, require
from ptodialect.fuzz.runnable.micro.kernels import micro_programs
from ptodialect.fuzz.runnable.program import Runnable
from ptodialect.ir.ops.flags import FlagSet


def _sanitized(program: Runnable) -> tuple[list[Diagnostic], list[Any]]:
    """All that the sanitizer says, and the arguments afterwards."""
    found, arguments = list[Diagnostic](), program.arguments()
    try:
        run(program.module, program.kernel, arguments, sanitize=True, warn=found.append)
    except Error as error:
        found += error.diagnostics
    return found, arguments


@holds_for(micro_programs().map(Runnable.case), examples=25)
def micro_kernels_agree(case: Case) -> None:
    """Micro-ops verify clean, and compute what the evaluator does, with and without the sanitizer."""
    program = Runnable.of(case)
    (found, checked), expected = _sanitized(program), program.evaluate()
    for each in (*program.verify(), *found):
        require(False, f"a valid kernel draws {each.code}: {each.message}")
    for how, arguments in (("in a plain run", program.run()), ("under the sanitizer", checked)):
        difference = program.difference(expected, arguments)
        require(difference is None, f"{how}, {difference}")


@st.composite
def _with_batch_size(draw: st.DrawFn) -> Case:
    return draw(micro_programs("registers", "vmi")).case(most=draw(st.sampled_from((1024, 2, 3, 4))))


@holds_for(_with_batch_size(), examples=30)
def batches_equal_steps(case: Case) -> None:
    """A loop of register ops gives the same bits in batches of any size as it does step by step."""
    program = Runnable.of(case)
    with batching(most=0):
        stepped = program.run()
    with batching(most=case.options["most"], fewest=2):
        difference = program.difference(stepped, program.run())
    require(difference is None, f"in batches, {difference}")


@st.composite
def _without_a_flag(draw: st.DrawFn) -> Case:
    program = draw(micro_programs())
    flag = draw(st.sampled_from([op for op in program.module.walk() if isinstance(op, FlagSet)]))
    assert flag.next_op is not None
    Rewriter.erase_op(flag.next_op)
    Rewriter.erase_op(flag)
    return program.case()


@holds_for(_without_a_flag(), examples=15)
def micro_races_are_found(case: Case) -> None:
    """With a flag taken out, the verifier finds a race if the sanitizer does, and is sure of no other."""
    program = Runnable.of(case)
    races = [each for each in program.verify() if each.code == "pipe-race"]
    if any(each.code == "pipe-race" for each in _sanitized(program)[0]):
        require(races, "only the sanitizer finds the race")
    else:
        require(all(each.severity != "error" for each in races), "only the verifier finds a race")
