"""Properties of the verifiers, the executor and the passes, over kernels that run."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

from hypothesis import strategies as st
from xdsl.context import Context
from xdsl.dialects.arith import Arith
from xdsl.dialects.builtin import FileLineColLoc, IntAttr, IntegerAttr, ModuleOp, StringAttr, i64
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter
from xdsl.transforms.dead_code_elimination import DeadCodeElimination

from ptodialect.diagnostics import Diagnostic, Error
from ptodialect.fuzz.case import Case
from ptodialect.fuzz.metamorphic.control_flow import apply_rewrites, rewrite_lists
from ptodialect.fuzz.properties import holds_for, require
from ptodialect.fuzz.runnable.faults import FAULTS, faulty_programs
from ptodialect.fuzz.runnable.kernels import Wanted, chooser, programs, sweep_of
from ptodialect.fuzz.runnable.program import HOST, Runnable
from ptodialect.fuzz.runnable.steps import vector_ops
from ptodialect.ir.op import Op, Purity
from ptodialect.ir.ops.flags import FlagSet, FlagWait, PipeBarrier
from ptodialect.ir.ops.launch import ParallelForOp
from ptodialect.parser.api import parse
from ptodialect.printers.mlir.printer import to_mlir
from ptodialect.transforms import PASSES
from ptodialect.transforms.verify import VerifyPass

_TAG = "fuzz.tag"
_FEW = (1, 2, 3)
_WITH_BARRIERS = ("soft", "scratch", "hard")


def _cases(**wanted: Any) -> st.SearchStrategy[Case]:
    return programs(Wanted(**wanted)).map(Runnable.case)


def _listed(diagnostics: list[Diagnostic]) -> str:
    return "; ".join(f"{each.code}: {each.message}" for each in diagnostics) or "nothing"


def _require_same(difference: str | None, context: str) -> None:
    require(difference is None, f"{context}, {difference}")


@holds_for(_cases(), examples=30)
def kernels_verify_clean(case: Case) -> None:
    """A generated kernel draws no error and no warning from any check."""
    found = Runnable.of(case).verify()
    require(not found, f"a valid kernel draws {_listed(found)}")


@holds_for(st.sampled_from(list(FAULTS)).flatmap(faulty_programs), examples=10)
def kernel_faults_are_found(case: Case) -> None:
    """One fault planted in a generated kernel draws its code."""
    found = Runnable.of(case).verify()
    expected = case.options["codes"]
    message = f"{case.options['fault']} draws {_listed(found)}, and not {' or '.join(expected)}"
    require(any(each.code in expected for each in found), message)


@holds_for(_cases(), examples=20)
def executor_agrees(case: Case) -> None:
    """The executor computes what an element-by-element evaluator does."""
    program = Runnable.of(case)
    _require_same(program.difference(program.evaluate(), program.run()), "against the evaluator")


@holds_for(
    st.deferred(lambda: st.sampled_from(vector_ops())).flatmap(lambda op: _cases(**sweep_of(op)._asdict())),
    examples=2,
)
def every_element_type_agrees(case: Case) -> None:
    """So it does for one vector op on each element type that the op takes."""
    executor_agrees.check(case)


@holds_for(
    _cases(barriers=("none", *_WITH_BARRIERS * 2), blocks=(2, 3, 2, 3, 4, 5, 0), statements=4), examples=8
)
def any_order_of_cores(case: Case) -> None:
    """A race-free kernel gives the same bits under every scheduler seed."""
    program = Runnable.of(case)
    in_order = program.run()
    for seed in range(program.seed + 1, program.seed + 4):
        _require_same(program.difference(in_order, program.run(seed=seed)), f"with scheduler seed {seed}")


@st.composite
def _thinned(draw: st.DrawFn) -> Case:
    """A kernel that has lost some of its flags and pipe barriers, whether or not it needed them."""
    program, pick = draw(programs(Wanted(flags=(False, True, True), statements=4))), chooser(draw)
    groups: list[tuple[Operation, ...]] = []
    for op in program.module.walk():
        if isinstance(op, FlagSet) and isinstance(op.next_op, FlagWait) and op.flag == op.next_op.flag:
            groups.append((op, op.next_op))
        elif isinstance(op, PipeBarrier):
            groups.append((op,))
    for _ in range(min(pick((0, 1, 1, 2)), len(groups))):
        for op in groups.pop(pick(range(len(groups)))):
            Rewriter.erase_op(op)
    return program.case()


@holds_for(_thinned(), examples=25)
def sanitizer_is_silent(case: Case) -> None:
    """Where the verifier finds nothing, neither does the sanitizer, and the results stay right."""
    program = Runnable.of(case)
    if not program.verify():
        _require_same(
            program.difference(program.evaluate(), program.run(sanitize=True)), "under the sanitizer"
        )


@holds_for(
    st.builds(Runnable.case, programs(Wanted(statements=3, blocks=_FEW)), rewrites=rewrite_lists(2)),
    examples=4,
)
def control_flow_keeps_kernels(case: Case) -> None:
    """With its control flow in another form, a kernel stays clean and race-free, and keeps its results."""
    program = Runnable.of(case)._replace(module=parse(case.text))
    expected = program.evaluate()
    after = f"after {', '.join(apply_rewrites(program.module, case.options['rewrites']))}"
    require(not (found := program.verify()), f"{after}, the kernel draws {_listed(found)}")
    _require_same(program.difference(expected, program.run(sanitize=True)), after)


@cache
def rewriting_passes() -> dict[str, Callable[[], type[ModulePass]]]:
    """Those that apply in any order. The two that give addresses and flags have a property of their own."""
    apart = VerifyPass.name, "pto-plan-memory", "pto-insert-sync"
    rewrites = {name: load for name, load in PASSES.items() if name not in apart}
    return {**rewrites, "dce": lambda: DeadCodeElimination}


def pass_context() -> Context:
    context = Context()
    context.load_dialect(Arith)  # Folding asks the dialect for its constants.
    return context


def _tag(program: Runnable, ran: set[Operation]) -> dict[int, Operation]:
    """Give an attribute and a location to each op that runs and has an effect, so no pass may lose it."""
    tagged = {}
    for number, op in enumerate(program.module.walk(), 1):
        acts = isinstance(op, Op) and op.purity is Purity.ACTS and not op.regions and op in ran
        if acts or _is_entry(op) or op.name == "pto.spmd_launch" or _shares_work(op, ran):
            op.attributes[_TAG] = IntegerAttr(number, i64)
            op.location = FileLineColLoc(StringAttr("kernel.py"), IntAttr(number), IntAttr(1))
            tagged[number] = op
    return tagged


def _is_entry(op: Operation) -> bool:
    return isinstance(op, FuncOp) and op.sym_visibility is None


def _shares_work(op: Operation, ran: set[Operation]) -> bool:
    return isinstance(op, ParallelForOp) and op.regions[0].block.first_op in ran


def _require_tags(tagged: dict[int, Operation], module: ModuleOp, passes: list[str]) -> None:
    kept = {(op.attributes.get(_TAG), str(op.location)) for op in module.walk()}
    recorded = "".join(str(op.attributes.get("pto.launches", "")) for op in module.ops)
    lowered = "pto-lower-to-ptoas" in passes
    for number, op in tagged.items():
        if lowered and op.name == "pto.spmd_launch":
            require(f"{_TAG} = {number} " in recorded, "the record of a launch lost its attribute")
        elif not (lowered and isinstance(op, FuncOp) and op.sym_name.data == HOST):
            found = (IntegerAttr(number, i64), str(op.location)) in kept
            require(found, f"{op.name} number {number} lost its attribute or its location")


def _is_inexpressible(module: ModuleOp) -> bool:
    return any(key.endswith("Engine") for op in module.walk() for key in op.properties)


@st.composite
def _with_passes(draw: st.DrawFn) -> Case:
    wanted = draw(
        st.sampled_from(
            (
                Wanted(statements=4, blocks=_FEW),
                Wanted(statements=3, blocks=_FEW, kinds=("unsplit",)),
                Wanted(statements=2, op="pto.parallel_for", blocks=(2, 3)),
                Wanted(statements=2, blocks=_FEW, barriers=("scratch",)),
            )
        )
    )
    return draw(programs(wanted)).case(passes=draw(st.permutations(sorted(rewriting_passes()))))


@holds_for(_with_passes(), examples=6)
def passes_keep_kernels(case: Case) -> None:
    """Each pass, in any order, keeps a kernel clean, race-free and with its results and attributes."""
    program = Runnable.of(case)._replace(module=parse(case.text))
    # Not a first run's bits: the order in which a product is summed depends on how its tiles are held.
    expected, done = program.evaluate(), []
    tagged = _tag(program, expected.ran)
    text = to_mlir(program.module)
    for name in case.options["passes"]:
        must_refuse = name == "pto-lower-to-ptoas" and _is_inexpressible(program.module)
        try:
            rewriting_passes()[name]()().apply(pass_context(), program.module)
        except Error:
            if not must_refuse:
                raise
            require(to_mlir(program.module) == text, f"{name} refused the kernel, but changed it")
            continue
        require(not must_refuse, f"{name} lost an engine without saying so")
        done.append(name)
        if text == (text := to_mlir(program.module)):
            continue
        after = f"after {', '.join(done)}"
        found = program.verify() + (program.verify(checks="ops") if name == "pto-lower-to-ptoas" else [])
        require(not found, f"{after}, the kernel draws {_listed(found)}")
        _require_same(program.difference(expected, program.run(sanitize=True)), after)
        _require_tags(tagged, program.module, done)


SHARED_LOOPS = Wanted(
    op="pto.parallel_for", statements=0, kinds=("vector",), barriers=("none",), blocks=(2, 3, 4, 5)
)


@holds_for(programs(SHARED_LOOPS).map(Runnable.case), examples=3)
def loops_are_shared_alike(case: Case) -> None:
    """The executor, the evaluator and `pto-lower-parallel` give each iteration to the same block."""
    executor_agrees.check(case)
    passes_keep_kernels.check(Runnable.of(case).case(passes=["pto-lower-parallel"]))
