"""What the strategy for runnable kernels reaches, and sweeps that a few random examples could miss."""

from collections import Counter
from random import Random

import pytest
from hypothesis import Phase, find, settings

import ptodialect as pto
from ptodialect.fuzz.properties import kernels as properties
from ptodialect.fuzz.runnable.evaluator.machine import SCALAR_FORMULAS
from ptodialect.fuzz.runnable.evaluator.tile_ops import MEANINGS
from ptodialect.fuzz.runnable.faults import FAULTS, FaultSite, NoPlaceError
from ptodialect.fuzz.runnable.kernels import Wanted, generate, runnable_programs, sweep_of
from ptodialect.fuzz.runnable.program import KINDS
from ptodialect.fuzz.runnable.steps import vector_ops
from ptodialect.ir.enums import CollEngine, DmaEngine, SyncCoreType
from ptodialect.ir.target import Arch, arch_of


def features(program):
    found = {program.kind, arch_of(program.module), f"{program.blocks} blocks"}
    addresses = Counter()
    for op in program.module.walk():
        found.add(op.name)
        found.update(getattr(op, key) for key in ("dma_engine", "coll_engine") if hasattr(op, key))
        if op.name == "pto.syncall":
            found.add((str(op.core_type), "scratch" if op.ub_scratch or op.l1_scratch else str(op.mode)))
        elif op.name == "pto.parallel_for":
            found.add("cyclic" if op.parallel_stride_pattern else "chunked")
        elif op.name == "pto.alloc_tile":
            tile = op.tile_type
            found.add("dynamic" if None in tile.valid else "full" if tile.valid == tile.shape else "partial")
            found.add("addressed" if op.addr else "unaddressed")
            addresses[op.parent, tile.space, op.addr or op] += tile.space == "vec"
        if op.name.startswith("scf.") and op.regions and op.parent_op().name.startswith("scf."):
            found.add("nested")
    if "pto.set_flag" not in found:
        found.add("no flags")
    return found | ({"aliased"} if max(addresses.values(), default=0) > 1 else set())


def test_every_feature_is_within_reach():
    missing = {
        *KINDS,
        *Arch,
        *DmaEngine,
        *CollEngine,
        *SCALAR_FORMULAS,
        *(f"{blocks} blocks" for blocks in (1, 2, 3, 24, 36, 48)),
        *((str(kind), form) for kind in SyncCoreType for form in ("hard", "soft", "scratch")),
        *("chunked", "cyclic", "nested", "dynamic", "partial", "full", "addressed", "unaddressed", "aliased"),
        *("no flags", "pto.set_flag", "pto.spmd_launch", "scf.for", "scf.if", "scf.while", "func.call"),
    }
    # These only shorten a kernel or say how it begins, which saves time on the rarer features.
    starts = ("pto.load_scalar", "pto.comm.tget_async", "pto.comm.treduce", "pto.parallel_for")
    variants = [Wanted(), *(Wanted(op=name, statements=0) for name in starts)]
    for seed in range(1000):
        if not (missing := missing - features(generate(Random(seed).choice, variants[seed % 5]))):
            return
    pytest.fail(f"out of reach: {missing}")


def kernels_with(name):
    """Some on each element type that the op takes."""
    if name in vector_ops():
        wanted = sweep_of(name)
        wanted = wanted if name == "pto.taddrelu" else wanted._replace(archs=(Arch.A5,))
    else:
        kind = "cube" if "matmul" in name or "gemv" in name else "vector"
        wanted = sweep_of(name)._replace(kinds=(kind,), sweep=False)
        wanted = wanted._replace(archs=(Arch.A5,)) if "interleave" in name else wanted
    rounds = 1 if wanted.sweep else 3
    return [generate(Random(f"{name}{k}").choice, wanted) for k in range(rounds)]


@pytest.mark.parametrize("name", MEANINGS)
def test_each_modelled_op_is_within_reach_and_agrees(name):
    checked = 0
    for program in kernels_with(name):
        expected = program.evaluate()
        assert name in {op.name for op in expected.ran}
        assert program.verify() == []
        assert program.difference(expected, program.run()) is None, pto.to_mlir(program.module)
        checked += program.difference(expected, program.arguments()) is not None
    assert checked, "the evaluator leaves every result open"


@pytest.mark.parametrize("name", FAULTS)
def test_each_fault_draws_its_code(name):
    planted = 0
    for seed in range(60):
        pick = Random(seed).choice
        program = generate(pick, FAULTS[name].wanted)
        try:
            FAULTS[name].plant(FaultSite(program, pick))
        except NoPlaceError:
            continue
        properties.kernel_faults_are_found.check(program.case(fault=name, codes=FAULTS[name].codes))
        if (planted := planted + 1) == (8 if name == "mismatched-engine" else 2):
            return
    pytest.fail("the fault has no place in any kernel")


@pytest.mark.parametrize("barrier", ["hard", "soft", "scratch"])
@pytest.mark.parametrize("kind", KINDS)
def test_each_barrier_orders_each_kind_of_kernel(kind, barrier):
    wanted = Wanted(kinds=(kind,), barriers=(barrier,), blocks=(2,), statements=0)
    drawn = (generate(Random(f"{barrier}{seed}").choice, wanted) for seed in range(50))
    case = next(program for program in drawn if reads_a_neighbour(program)).case()
    properties.kernels_verify_clean.check(case)
    properties.sanitizer_is_silent.check(case)
    properties.any_order_of_cores.check(case)


def reads_a_neighbour(program):
    """Only what another core has stored is viewed twice."""
    views = Counter(op.ptr.index for op in program.module.walk() if op.name == "pto.make_tensor_view")
    return any(count > 1 and program.buffers[k].contents != "counters" for k, count in views.items())


@pytest.mark.parametrize("kind", KINDS)
def test_the_passes_keep_each_kind_of_kernel(kind):
    wanted = properties.SHARED_LOOPS._replace(kinds=(kind,), barriers=("scratch",), blocks=(2,), host=(True,))
    program = generate(Random(1).choice, wanted)
    passes = ["pto-split-mixed-kernel", "pto-lower-to-ptoas", "pto-canonicalize", "pto-cse", "dce"]
    properties.passes_keep_kernels.check(program.case(passes=passes))


def test_both_policies_on_loops_that_do_and_do_not_fill_the_blocks():
    missing = {(cyclic, fills) for cyclic in (False, True) for fills in (False, True)}
    for seed in range(24):
        program = generate(Random(seed).choice, properties.SHARED_LOOPS)
        properties.loops_are_shared_alike.check(program.case())
        (loop,) = (op for op in program.module.walk() if op.name == "pto.parallel_for")
        if count := len(range(*(bound.owner.value.value.data for bound in loop.operands))):
            missing.discard((bool(loop.parallel_stride_pattern), count % program.blocks == 0))
    assert not missing


def test_a_kernel_shrinks_to_a_few_lines():
    def stores(program):
        return any(op.name == "pto.tstore" for op in program.module.walk())

    smallest = find(
        runnable_programs(),
        stores,
        settings=settings(database=None, derandomize=True, phases=(Phase.generate, Phase.shrink)),
    )
    work = [op.name for op in smallest.module.walk() if op.name.startswith("pto.t")]
    assert work == ["pto.tload", "pto.tadd", "pto.tstore"]
    assert len(pto.to_mlir(smallest.module).splitlines()) <= 20


@pytest.mark.parametrize("options", [{"kind": "simt"}, {"op": "pto.vadd"}, {"arch": "a9"}])
def test_what_cannot_be_generated_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options.values()))):
        runnable_programs(**options)


def test_a_launch_with_more_blocks_than_sdma_channels_takes_another_engine():
    wanted = Wanted(op="pto.comm.tput_async", archs=(Arch.A5,), kinds=("vector",), blocks=(72,))
    for seed in range(12):
        assert generate(Random(seed).choice, wanted).verify() == []
