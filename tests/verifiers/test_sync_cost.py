"""The happens-before analysis does work in proportion to the kernel. Steps are counted, not timed."""

import gc
import weakref

import pytest
from sync_kernels import blamed, kernel, synchronisation

import ptodialect as pto
from ptodialect.analysis.memory import conflicts
from ptodialect.analysis.plan import WalkPlan
from ptodialect.analysis.scheduling import schedules
from ptodialect.analysis.sync.happens_before import HappensBefore
from ptodialect.analysis.walk import Walk
from ptodialect.verifiers.program import Program

ROUND = "load x; sync MTE2 MTE3; store x; sync MTE3 MTE2"


def constant(k):
    return f"%k{k} = arith.constant {k} : index"


def ifs(count):
    return ";".join(f"{constant(k)}; test %t{k} sgt %n %k{k}; if %t{k} {{; {ROUND}; }}" for k in range(count))


def paired_ifs(count):
    tests = (
        f"{constant(k)}; %v{k} = pto.load_scalar %in[%k{k}] : !pto.ptr<f32> -> f32" for k in range(count)
    )
    conditions = (f"%t{k} = arith.cmpf olt, %v{k}, %one : f32" for k in range(count))
    guarded = (f"if %t{k} {{; {ROUND}; }}" for k in [*range(count)] * 2)
    return ";".join((*tests, *conditions, *guarded))


def nest(depth):
    return "".join(f"for %i{k} %n {{; {ROUND};" for k in range(depth)) + "};" * depth


def rows(count):
    views = (f"{constant(32 * k)}; view w{k} out %k{32 * k}; store x w{k}" for k in range(count))
    return ";".join(("fill x; sync V MTE3", *views))


def steps(text):
    program = Program(pto.parse(text))
    (schedule,) = schedules(program)
    # This base class raises at a race.
    analysis = HappensBefore(schedule, lambda function: True)
    return Walk(analysis, WalkPlan(analysis), schedule.any_inputs, exact=False).steps


@pytest.mark.parametrize("shape", [ifs, paired_ifs, rows])
def test_twice_the_kernel_takes_twice_the_steps(shape):
    assert 0 < steps(kernel(shape(80))) <= 2.3 * steps(kernel(shape(40)))


def test_a_deep_nest_is_not_unrolled():
    assert steps(kernel(nest(24))) <= 5 * steps(kernel(nest(12)))


def test_calls_that_double_are_not_all_inlined():
    def function(k):
        return (
            f"func.func @f{k}() {{;"
            + f"func.call @f{k + 1}() : () -> ();" * 2 * (k < 40)
            + "sync V S; return; }"
        )

    assert steps(kernel("func.call @f0() : () -> ()", helpers=";".join(map(function, range(41))))) < 40_000


def test_accesses_are_not_compared_in_pairs(monkeypatch):
    compared = []
    meet = conflicts.meet
    monkeypatch.setattr(conflicts, "meet", lambda a, b: compared.append(a) or meet(a, b))
    steps(kernel(rows(500)))
    assert 0 < len(compared) <= 4 * 500


@pytest.mark.parametrize("script", [ifs(80), paired_ifs(80), nest(24)], ids=["ifs", "paired", "nest"])
def test_a_race_after_a_large_kernel_is_still_an_error(script):
    text = kernel(f"load z; barrier ALL; {script}; load z; !abs z y")
    assert [(d.severity, d.line) for d in synchronisation(text)] == [("error", *blamed(text))]


def test_accesses_that_are_left_out_are_named(monkeypatch):
    monkeypatch.setattr(conflicts, "_SPARE_COMPARISONS", 0)
    monkeypatch.setattr(conflicts, "MOST_NEIGHBOURS", 4)
    stores = ";".join(f"{constant(k)}; view w{k} out %k{k}; store x w{k}" for k in range(200))
    found = pto.verify(pto.parse(kernel(f"fill x; sync V MTE3; {stores}; barrier ALL")))
    assert [d.message for d in found if d.code == "not-checked"] == [
        "not checked for races: too many accesses overlap"
    ]


def test_no_cache_keeps_a_module_alive():
    module = pto.parse(kernel(f"for %i %n {{; test %t sgt %i %c4; if %t {{; {ROUND}; }}; }}; barrier ALL"))
    assert pto.verify(module) == []
    alive = weakref.ref(module)
    del module
    gc.collect()
    assert alive() is None
