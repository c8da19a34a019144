"""Properties of the passes over mixed kernels that may lack a barrier between their lanes."""

from __future__ import annotations

import numpy as np
from hypothesis import strategies as st
from xdsl.dialects.builtin import ModuleOp

from ptodialect.diagnostics import Error
from ptodialect.executor.api import run
from ptodialect.fuzz.case import Case
from ptodialect.fuzz.properties import holds_for, require
from ptodialect.fuzz.properties.kernels import pass_context, rewriting_passes
from ptodialect.fuzz.runnable.lanes import BUFFERS, arguments, shared_memory_kernels
from ptodialect.parser.api import parse
from ptodialect.printers.mlir.printer import to_mlir

_SEEDS = range(3)


def _result(module: ModuleOp, *, seed: int = 0) -> np.ndarray:
    run(module, "k", given := arguments(), seed=seed)
    return np.concatenate(given[: len(BUFFERS)])


@st.composite
def _cases(draw: st.DrawFn) -> Case:
    return Case(draw(shared_memory_kernels()), passes=draw(st.permutations(sorted(rewriting_passes()))))


@holds_for(_cases(), examples=25)
def passes_refuse_or_keep_results(case: Case) -> None:
    """On a mixed kernel whose lanes share global memory, each pass refuses or keeps the result."""
    module = parse(case.text)
    expected, text = _result(module), to_mlir(module)
    for name in case.options["passes"]:
        try:
            rewriting_passes()[name]()().apply(pass_context(), module)
        except Error:
            require(to_mlir(module) == text, f"{name} refused the kernel, but changed it")
            continue
        if text != (text := to_mlir(module)):
            for seed in _SEEDS:
                is_kept = np.array_equal(_result(module, seed=seed), expected)
                require(is_kept, f"{name} changes the result, with scheduler seed {seed}")
