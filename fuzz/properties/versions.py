"""Properties of kernels that are written for a newer ptoas than the baseline."""

from __future__ import annotations

from contextlib import suppress

from hypothesis import strategies as st

from ptodialect.diagnostics import Error
from ptodialect.fuzz.case import Case
from ptodialect.fuzz.metamorphic.versions import respelt
from ptodialect.fuzz.properties import holds_for, require
from ptodialect.fuzz.properties.kernels import kernels_verify_clean, pass_context, rewriting_passes
from ptodialect.fuzz.runnable.faults import FAULTS, faulty_programs
from ptodialect.fuzz.runnable.kernels import Wanted, programs
from ptodialect.fuzz.runnable.micro.kernels import micro_programs
from ptodialect.fuzz.runnable.program import Runnable
from ptodialect.ir.rules.surroundings import is_simt_code
from ptodialect.ir.target import Arch
from ptodialect.ir.versions import NEWEST
from ptodialect.parser.api import parse

_FEW = (1, 2, 3)


def _findings(program: Runnable) -> list[tuple[int, str, str]]:
    """Less the warnings of forms that only a fork has dropped."""
    found = {(each.line, each.code, each.severity) for each in program.verify()}
    return sorted(each for each in found if each[1:] != ("ptoas-version", "warning"))


def _has_newer_spelling(program: Runnable) -> bool:
    """Nothing took the place of `pto.convert` outside SIMT code."""
    return all(is_simt_code(op) for op in program.module.walk() if op.name == "pto.convert")


@st.composite
def _of_the_baseline(draw: st.DrawFn) -> Case:
    case = draw(
        st.one_of(
            programs(Wanted(op="pto.load_scalar", statements=3, blocks=_FEW)).map(Runnable.case),
            st.sampled_from(list(FAULTS)).flatmap(faulty_programs),
            micro_programs().filter(_has_newer_spelling).map(Runnable.case),
        )
    )
    return Runnable.of(case).case(kept=draw(st.sampled_from((0, 0, 2, 3))))


@holds_for(_of_the_baseline(), examples=15)
def newer_spellings_keep_kernels(case: Case) -> None:
    """Respelt for the newest ptoas, a kernel draws the same diagnostics and has the same results."""
    old = Runnable.of(case)._replace(module=parse(case.text))
    new = old._replace(module=parse(respelt(case.text, case.options["kept"]), ptoas=str(NEWEST)))
    before, after = _findings(old), _findings(new)
    require(before == after, f"the kernel drew {before}, and respelt it draws {after}")
    if not before:
        for sanitize in (False, True):
            difference = old.difference(old.run(sanitize=sanitize), new.run(sanitize=sanitize))
            require(difference is None, f"respelt, {difference}")


_NEWER = Wanted(archs=(Arch.A5, Arch.A5, Arch.A3), statements=4, blocks=_FEW, newer=True)


@holds_for(programs(_NEWER).map(Runnable.case), examples=6)
def newer_kernels_agree(case: Case) -> None:
    """A kernel of newer ops verifies clean and agrees with the evaluator, before and after the passes."""
    program = Runnable.of(case)
    expected = program.evaluate()
    program = program._replace(module=parse(respelt(case.text)))
    kernels_verify_clean.check(program.case())
    for after_passes in (False, True):
        for name, load in rewriting_passes().items() if after_passes else ():
            # This one refuses engines that ptoas has no word for.
            with suppress(*[Error] * (name == "pto-lower-to-ptoas")):
                load()().apply(pass_context(), program.module)
        difference = program.difference(expected, program.run(sanitize=True))
        require(difference is None, f"{'after' if after_passes else 'before'} the passes, {difference}")
