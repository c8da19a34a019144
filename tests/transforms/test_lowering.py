import numpy as np
import pytest
from launch_text import VEC, barrier, block, call, function, host, launch, module

import ptodialect as pto
from commands import ROOT
from ptodialect.cli.opt.passes import apply_pass, parse_passes
from ptodialect.diagnostics import position_of

EXAMPLES = sorted((ROOT / "docs/examples").glob("*.mlir"))


def after(pipeline, ir):
    for module_pass in parse_passes([pipeline]):
        apply_pass(module_pass, ir)
    return ir


def example(name):
    return pto.parse((ROOT / f"docs/examples/{name}.mlir").read_text())


def signing(policy, who="%block", parameters=""):
    """Adds 100 + the block's index to slot i + 20 in each iteration."""
    body = f"""%at = arith.addi %i, %c16 : index
%old = pto.load_scalar %out[%at] : !pto.ptr<i32> -> i32
%me = arith.index_cast {who} : index to i32
%hundred = arith.constant 100 : i32
%mark = arith.addi %me, %hundred : i32
%new = arith.addi %old, %mark : i32
pto.store_scalar %new, %out[%at] : !pto.ptr<i32>, i32"""
    loop = block("pto.parallel_for %i = %lb to %ub step %s", body) + policy
    return module(
        function("k", loop, parameters=f"%out: !pto.ptr<i32>, %lb: index, %ub: index, %s: index{parameters}")
    )


@pytest.mark.parametrize("cyclic", [False, True])
@pytest.mark.parametrize("blocks", [1, 3, 4, 16])
def test_each_block_takes_its_share_after_lowering(cyclic, blocks):
    policy = f" {{parallel_stride_pattern = {str(cyclic).lower()}}}"
    lowered = after("pto-lower-parallel", signing(policy))
    assert "parallel" not in pto.to_mlir(lowered)
    for bounds in [(0, 10, 1), (3, 40, 4), (-7, 9, 3), (5, 5, 1), (9, 2, 2), (0, 2, 5)]:
        indices, expected = range(*bounds), np.zeros(64, "i4")
        for number, index in enumerate(indices):
            expected[index + 16] = 100 + (number % blocks if cyclic else number // -(-len(indices) // blocks))
        out = np.zeros(64, "i4")
        pto.run(lowered, "k", [out, *bounds], blocks=blocks)
        np.testing.assert_array_equal(out, expected)


def test_a_lowered_loop_goes_by_pyptos_parameters():
    ir = signing("", parameters=", %__pypto_spmd_block_idx: i32, %__pypto_spmd_block_num: i32")
    out = np.zeros(64, "i4")
    pto.run(after("pto-lower-parallel", ir), "k", [out, 0, 8, 1, 1, 4])
    assert list(np.flatnonzero(out) - 16) == [2, 3]


def test_a_lowered_loop_keeps_what_it_carried():
    ir = signing(' {tag = "kept"} loc("k.py":1:2)')
    (line,) = (position_of(op).line for op in ir.walk() if "tag" in op.attributes)
    (loop,) = (op for op in after("pto-lower-parallel", ir).walk() if "tag" in op.attributes)
    assert (loop.name, str(loop.location), position_of(loop).line) == ("scf.for", 'loc("k.py":1:2)', line)


def test_nested_loops_are_not_lowered():
    loops = block(
        "pto.parallel_for %i = %c0 to %n step %c1", block("pto.parallel_for %j = %c0 to %n step %c1")
    )
    with pytest.raises(pto.Error, match="do not nest"):
        after("pto-lower-parallel", module(function("k", loops)))


def test_an_upgraded_barrier_gives_the_same_result():
    ir = after("pto-upgrade-syncall", example("barrier_mix"))
    assert [len(op.operands) for op in ir.walk() if op.name == "pto.syncall"] == [2, 2]
    a, b = (np.arange(1024, dtype="f4") % n for n in (5, 7))
    out, *others = (np.zeros(1024, "f4") for _ in range(3))
    pto.run(ir, "main", [a, b, out, *others, np.zeros(48, "i4")], sanitize=True)
    np.testing.assert_array_equal(out.reshape(32, 32), (a.reshape(32, 32) + 1) @ b.reshape(32, 32) + 1)


def test_a_workspace_too_small_for_ptoas_is_named():
    view, tile = "!pto.partition_tensor_view<8xi32>", "!pto.tile_buf<vec, 1x8xi32>"
    small = barrier().replace("%ws : !pto.ptr<i32>", f"%ws, %t : {view}, {tile}")
    with pytest.raises(pto.Error, match="needs 16 words"):
        after("pto-upgrade-syncall", module(function("k", small, parameters=f"%ws: {view}, %t: {tile}")))


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_examples_are_clean_and_round_trip(path):
    ir = pto.parse(path.read_text())
    assert pto.verify(ir) == []
    for generic in (False, True):
        assert pto.to_mlir(pto.parse(pto.to_mlir(ir, generic=generic))) == pto.to_mlir(ir)


@pytest.mark.parametrize("path", [p for p in EXAMPLES if p.stem != "async_put"], ids=lambda path: path.stem)
def test_no_extension_is_left_for_ptoas(path):
    ir = after("pto-split-mixed-kernel,pto-lower-to-ptoas", pto.parse(path.read_text()))
    assert pto.verify(pto.parse(pto.to_mlir(ir)), "ops") == pto.verify(ir) == []


def test_what_ptoas_cannot_express_is_named_and_nothing_changes():
    ir = pto.parse(pto.to_mlir(example("async_put")) + pto.to_mlir(example("parallel_for")))
    before = pto.to_mlir(ir)
    with pytest.raises(pto.Error, match="tput_async with dmaEngine urma"):
        after("pto-lower-to-ptoas", ir)
    assert pto.to_mlir(ir) == before


def test_launches_are_recorded_and_host_code_goes():
    tagged = launch("[@c, @k]", 2, False).replace("{core", '{tag = "kept", core') + ' loc("host.py":5:6)'
    kernels = function("k", kind="vector"), function("c", kind="cube")
    helper = function("log", "func.call @tick() : () -> ()", prelude=""), "func.func private @tick()"
    ir = after("pto-lower-to-ptoas", module(*kernels, *helper, host(launch(), call("log"), tagged)))
    vector, cube = pto.parse(pto.to_mlir(ir)).ops
    first, second = (record.data for record in vector.attributes["pto.launches"])
    assert [str(first[key]) for key in ("core_num", "sync_start", "order")] == ["4 : i64", "true", "0 : i64"]
    assert (str(second["attributes"]), str(second["location"])) == ('{tag = "kept"}', 'loc("host.py":5:6)')
    assert [record.data for record in cube.attributes["pto.launches"]] == [second]


STANDARD = "cse,canonicalize,dce"


def test_two_allocations_never_merge_and_effects_stay():
    body = ["%one = arith.constant 1.0 : f32"]
    for tile in ("%x", "%y"):
        body += f"{tile} = pto.alloc_tile : {VEC}", f"pto.texpands ins(%one : f32) outs({tile} : {VEC})"
    text = pto.to_mlir(
        after(STANDARD, module(function("k", *body, f"%z = pto.alloc_tile : {VEC}", barrier(), barrier())))
    )
    assert [text.count(word) for word in ("alloc_tile", "texpands", "syncall", "%y")] == [2, 2, 2, 2]


def test_loads_merge_only_where_nothing_can_change_them():
    def loads_left(between):
        load = "{} = pto.load_scalar %ws[%c16] : !pto.ptr<i32> -> i32"
        use = "%z = arith.addi %x, %y : i32\npto.store_scalar %z, %ws[%c24] : !pto.ptr<i32>, i32"
        ir = module(function("k", load.format("%x"), between, load.format("%y"), use))
        return pto.to_mlir(after(STANDARD, ir)).count("load_scalar")

    assert (loads_left(""), loads_left(barrier())) == (1, 2)


def test_a_folded_op_keeps_its_name_location_and_attributes():
    body = """%sum_1 = arith.addi %c1, %c2 : index loc("k.py":1:1)
%same = arith.addi %n, %c0 {tag} : index
%v = pto.load_scalar %ws[%sum_1] : !pto.ptr<i32> -> i32
pto.store_scalar %v, %ws[%same] : !pto.ptr<i32>, i32"""
    text = pto.to_mlir(after(STANDARD, module(function("k", body))))
    assert '%sum_1 = arith.constant 3 : index loc("k.py":1:1)' in text
    assert "{tag}" in text


def test_an_index_that_overflows_wraps():
    body = f"%x = arith.constant {2**62} : index\n%y = arith.addi %x, %x : index\nreturn %y : index"
    text = pto.to_mlir(after(STANDARD, module(block("func.func @k() -> index", body))))
    assert f"%y = arith.constant {-(2**63)} : index" in text


def test_branches_that_differ_only_in_a_type_do_not_merge():
    def narrowed(name, type):
        cut = f"%t = arith.index_cast %x : index to {type}\n%u = arith.index_cast %t : {type} to index"
        then = block(f"{name} = scf.if %p -> (index)", cut, "scf.yield %u : index")
        return then + block(" else", "scf.yield %x : index")

    body = narrowed("%a", "i8"), narrowed("%b", "i16"), "%d = arith.subi %b, %a : index\nreturn %d : index"
    ir = after(STANDARD, module(block("func.func @k(%x: index, %p: i1) -> index", *body)))
    assert pto.run(ir, "k", [256, True]) == 256


@pytest.mark.parametrize("entry", ["cf.br ^a", "cf.cond_br %p, ^a, ^b", "cf.cond_br %p, ^a, ^end"])
@pytest.mark.parametrize("back", ["cf.br ^a", "cf.br ^c", "cf.cond_br %p, ^a, ^a"])
def test_canonicalize_ends_on_blocks_that_branch_to_each_other(entry, back):
    body = entry, "^a: cf.br ^b", f"^b: {back}", "^c: cf.br ^a", "^end: return"
    text = pto.to_mlir(after("pto-canonicalize", module(block("func.func @k(%p: i1)", *body))))
    assert ("return" in text) == ("^end" in entry)
