"""Properties of the verifiers, the passes and the executor, over convolutions."""

from __future__ import annotations

import numpy as np
from hypothesis import strategies as st
from xdsl.context import Context
from xdsl.rewriter import Rewriter

from ptodialect.diagnostics import Diagnostic, Error
from ptodialect.executor.api import run
from ptodialect.fuzz.case import Case
from ptodialect.fuzz.properties import holds_for, require
from ptodialect.fuzz.properties.placement import strip_placement
from ptodialect.fuzz.runnable.convolutions import Convolution, convolutions, kernel_of
from ptodialect.fuzz.runnable.program import KERNEL
from ptodialect.ir.ops.convolution import SetFmatrixOp
from ptodialect.ir.ops.flags import FlagSet
from ptodialect.parser.api import parse
from ptodialect.transforms.plan_memory import PlanMemoryPass
from ptodialect.transforms.sync.insert_sync import InsertSyncPass
from ptodialect.verifiers.api import verify


@st.composite
def _cases(draw: st.DrawFn) -> Case:
    conv = draw(convolutions())
    return Case(kernel_of(conv), convolution=conv._asdict(), is_placed_anew=draw(st.booleans()))


@holds_for(_cases(), examples=20)
def convolutions_agree(case: Case) -> None:
    """A convolution verifies clean and gives the right sums, also with our addresses and flags."""
    conv, module = Convolution(**case.options["convolution"]), parse(case.text)
    if case.options["is_placed_anew"]:
        strip_placement(module)
        PlanMemoryPass().apply(Context(), module)
        InsertSyncPass().apply(Context(), module)
    found = verify(module, sync="manual")
    for sanitize in (False, True):
        run(module, KERNEL, arguments := conv.arguments(), sanitize=sanitize, warn=found.append)
        require(np.array_equal(arguments[-1], conv.expected()), f"with sanitize={sanitize}, the sums differ")
    require(not found, f"a valid kernel draws {'; '.join(map(str, found))}")


@st.composite
def _damaged(draw: st.DrawFn) -> Case:
    module = kernel_of(conv := draw(convolutions()))
    op = draw(st.sampled_from([op for op in module.walk() if isinstance(op, FlagSet | SetFmatrixOp)]))
    if isinstance(op, FlagSet) and op.next_op is not None:
        Rewriter.erase_op(op.next_op)
    Rewriter.erase_op(op)
    return Case(module, convolution=conv._asdict())


@holds_for(_damaged(), examples=20)
def convolution_faults_are_found(case: Case) -> None:
    """Without a flag or `set_fmatrix`, the verifier has the errors that the sanitizer has, and no other."""
    at_run_time = list[Diagnostic]()
    try:
        arguments = Convolution(**case.options["convolution"]).arguments()
        run(case.module, KERNEL, arguments, sanitize=True, warn=at_run_time.append)
    except Error as error:
        at_run_time += error.diagnostics
    ours, theirs = (
        {each.code for each in found if each.severity == "error"}
        for found in (verify(case.module), at_run_time)
    )
    require(ours == theirs, f"the verifier finds {sorted(ours)}, and the sanitizer {sorted(theirs)}")
