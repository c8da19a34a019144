"""Entries, arguments, kept kernels, the lowered source, and a host's own ops."""

import gc
import io
import weakref

import numpy as np
import pytest
from executor.snippets import Tile, failure, function, kernel, line_of, module, op, ramp, when, zeros
from xdsl.dialects.builtin import FloatAttr, f32

import ptodialect as pto
from ptodialect.executor.api import compile_kernel, support, to_numpy
from ptodialect.executor.lowering.calls import unknown_parameters
from ptodialect.executor.registry import Like, Valid, built_in, meanings, semantics
from ptodialect.ir.dialect import all_ops, find_op

ADD_ONE = """
!tile = !pto.tile_buf<vec, 2x8xf32>
!view = !pto.tensor_view<?x?xf32>
!part = !pto.partition_tensor_view<2x8xf32>
func.func @k(%a: !pto.ptr<f32>, %out: !pto.ptr<f32>, %n: i8) {
  %one = arith.constant 1.0 : f32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c8 = arith.constant 8 : index
  %in_view = pto.make_tensor_view %a, shape = [%c2, %c8], strides = [%c8, %c1] : !view
  %out_view = pto.make_tensor_view %out, shape = [%c2, %c8], strides = [%c8, %c1] : !view
  %src = pto.partition_view %in_view, offsets = [%c0, %c0], sizes = [%c2, %c8] : !view -> !part
  %dst = pto.partition_view %out_view, offsets = [%c0, %c0], sizes = [%c2, %c8] : !view -> !part
  %x = pto.alloc_tile : !tile
  pto.tload ins(%src : !part) outs(%x : !tile)
  pto.tadds ins(%x, %one : !tile, f32) outs(%x : !tile)
  pto.tstore ins(%x : !tile) outs(%dst : !part)
  return
}"""


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ([zeros(16), zeros(16)], "takes 3 arguments (%a, %out, %n), but was given 2"),
        ([zeros(16, dtype="d"), zeros(16), 0], "(%a) must be an array of float32, not of float64"),
        ([[0.0] * 16, zeros(16), 0], "(%a) must be a NumPy array"),
        ([zeros(16), zeros(15), 0], "(%out) is too short"),
        ([zeros(32)[::2], zeros(16), 0], "(%a) must be contiguous"),
        ([zeros(16), read_only(zeros(16)), 0], "(%out) is written by the kernel, but is read-only"),
        ([zeros(16), zeros(16), 0.5], "(%n) must be an integer"),
        ([zeros(16), zeros(16), 256], "(%n) does not fit in i8"),
    ],
)
def test_wrong_arguments_are_named_before_the_run(args, words):
    (found,) = failure(pto.parse(ADD_ONE), "k", args)
    assert found.code == "wrong-argument" and words in found.message
    assert not np.any(args[1])


def test_an_input_may_be_read_only_and_shaped():
    a, out = read_only(ramp(2, 8)), zeros(4, 4)
    pto.run(pto.parse(ADD_ONE), "k", (a, out, np.int64(3)))
    assert (out.ravel() == a.ravel() + 1).all()


@pytest.mark.parametrize(
    "option",
    [
        *({"blocks": blocks} for blocks in (0, True, 10**9)),
        *({"cores": cores} for cores in (3, (1, 2, 3), (0, 2))),
        *({name: "x"} for name in ("seed", "output", "progress")),
    ],
)
def test_wrong_options(option):
    (found,) = failure(pto.parse(ADD_ONE), "k", [zeros(16), zeros(16), 0], **option)
    assert next(iter(option)) in found.message


def test_what_is_not_a_module_or_an_entry():
    with pytest.raises(TypeError, match="expected a module"):
        pto.run(ADD_ONE, "k", [])
    assert failure(pto.parse(ADD_ONE), 3, [])[0].code == "unknown-entry"
    pto.run(pto.parse(ADD_ONE), "@k", [zeros(16), out := zeros(16), 0])
    assert (out == 1).all()


@pytest.mark.parametrize("sanitize", [False, True])
def test_a_read_only_array_that_only_some_runs_write(sanitize):
    tile = Tile(1, 8)
    choice = "%to = arith.select %first, %a, %b : !pto.ptr<f32>"
    program = kernel("a:*f32 b:*f32 first:i1", tile, tile.load("%b"), choice, tile.store("%to"))
    a, b = zeros(8), read_only(ramp(8))
    pto.run(program, "k", [a, b, True], sanitize=sanitize)
    assert (a == b).all()
    (found,) = failure(program, "k", [a, b, False], sanitize=sanitize)
    assert found.code == "wrong-argument" and "%b" in found.message and "tstore" in line_of(found)


VIEW = "pto.make_tensor_view %a, shape = [%c16], strides = [%c1] : !pto.tensor_view<?xf32>"
CALL = "func.call @viewer(%a) : (!pto.ptr<f32>) -> ()"


@pytest.mark.parametrize(
    ("body", "always"),
    [
        (f"pto.section.vector {{\n{VIEW}\n}}", True),
        (CALL, True),
        ("pto.spmd_launch @viewer(%a) {core_num = 2} : (!pto.ptr<f32>) -> ()", True),
        (f"scf.if %go {{\n{CALL}\n}}", False),
        (f"cf.cond_br %go, ^view, ^end\n^view:\n{VIEW}\ncf.br ^end\n^end:", False),
    ],
)
def test_an_array_is_too_short_for_a_view_that_every_run_makes(body, always):
    program = module(function("a:*f32", VIEW, name="viewer"), function("a:*f32 go:i1", body))
    if always:
        assert "is too short" in failure(program, "k", [zeros(15), False])[0].message
    else:
        assert pto.run(program, "k", [zeros(15), False]) is None


def test_a_view_of_negative_extent_spans_nothing():
    assert compile_kernel(kernel("a:*f32", VIEW.replace("%c16", "%c-4"))).parameters[0].length == 0


TILE = "!pto.tile_buf<vec, 1x8xf32>"
MASK = "%m = arith.constant dense<true> : vector<2x2xi1>"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"func.func @k(%t: {TILE}) {{ return }}", "its parameter %t"),
        (function("", f"%t = pto.alloc_tile : {TILE}\nreturn %t : {TILE}", returns=TILE), "its result"),
        (function("", "pto.spmd_launch @k() {core_num = 2} : () -> ()"), "cannot launch another"),
        (function("", "%x = arith.constant 1 : i20000"), "not 20000"),
        (function("", "%x = arith.trunci %i1 : i32 to i0"), "not 0"),
        (function("", MASK, "%x = arith.andi %m, %m : vector<2x2xi1>"), "vector<2x2xi1>"),
        (function("", 'pto.print ins("%s", %i1 : i32)'), "its format"),
    ],
)
def test_forms_without_a_model_are_refused_by_name(text, words):
    (found,) = failure(pto.parse(text), "k", call=compile_kernel)
    assert found.code == "not-runnable" and words in found.message


def test_each_call_of_a_kept_kernel_has_all_its_steps_and_keeps_no_array():
    untaken = when("%n", 0, *["arith.addi %n, %n : index"] * 1000)
    run = compile_kernel(kernel("a:*f32 n:index", "scf.for %i = %c0 to %n step %c1 {", untaken, "}"))
    array = zeros(1)
    for _ in range(3):
        run([array, 5000])
    assert failure([array, 10_000], call=run)[0].code == "step-limit"
    run([array, 1])
    alive = weakref.ref(array)
    del array
    gc.collect()
    assert alive() is None


def test_parameters_describe_the_kernel():
    a, out, n = compile_kernel(pto.parse(ADD_ONE)).parameters
    assert (a.name, a.length, a.written, out.written, n.is_array) == ("a", 16, False, True, False)
    assert a.read and not out.read


def test_a_length_follows_strides_that_are_products():
    view = "pto.make_tensor_view %a, shape = [%c3, %c8], strides = [%pitch, %c1] : !pto.tensor_view<?x?xf32>"
    program = kernel("a:*f32", "%pitch = arith.muli %c4, %c8 : index", f"%v = {view}")
    assert compile_kernel(program).parameters[0].length == 72


def test_an_unknown_entry_suggests_a_known_one():
    (found,) = failure(kernel("", name="softmax"), "sofmax", [])
    assert found.code == "unknown-entry" and "@softmax" in found.notes[0].message
    two = module(function(""), function("", name="other"))
    assert failure(two, call=compile_kernel)[0].code == "unknown-entry"


def test_run_follows_the_ir_and_a_kept_kernel_does_not():
    module, a, out = pto.parse(ADD_ONE), zeros(16), zeros(16)
    kept = compile_kernel(module)
    pto.run(module, "k", [a, out, 0])
    constant = next(op for op in module.walk() if op.name == "arith.constant")
    constant.properties["value"] = FloatAttr(5.0, f32)
    pto.run(module, "k", [a, out, 0])
    assert (out == 5).all()
    next(op for op in module.walk() if op.name == "pto.tadds").detach()
    pto.run(module, "k", [a, out, 0])
    assert (out == 0).all()
    kept([a, out, 0])
    assert (out == 1).all()


@pytest.mark.parametrize("addr", [None, 0])
def test_no_run_sees_what_an_earlier_one_left(addr):
    tile, out = Tile(1, 8, addr=addr), zeros(8)
    kept = compile_kernel(kernel("out:*f32", tile, op("tadds", tile, "%f1", tile), tile.store("%out")))
    for blocks in (1, 1, 3):
        kept([out], blocks)
        assert (out == 1).all()


def test_the_source_stands_alone_and_names_its_lines():
    source = to_numpy(pto.parse(ADD_ONE))
    (line,) = [line for line in source.splitlines() if "tadds(" in line]
    assert line.endswith("# line 17")
    namespace = {}
    exec(source, namespace)
    assert callable(namespace["k"])


def test_names_and_strings_stay_text():
    text = r"""func.func @"k\0Aimport os; os._exit(3) #"(%core: i32, %max: i32, %lambda: i32) -> i32 {
      %i32 = arith.maxsi %core, %max : i32
      %np = arith.addi %i32, %lambda : i32
      pto.print ins("') or 1/0 #\0A\1B[31m%d%% {0}", %np : i32)
      return %np : i32
    }"""
    output = io.StringIO()
    assert pto.run(pto.parse(text), None, [1, 2, 3], output=output) == 5
    assert output.getvalue() == "') or 1/0 #\n\\x1b[31m5% {0}"


def test_tprint_shows_the_valid_region(capsys):
    tile = Tile(2, 8, valid=(1, 2))
    pto.run(
        kernel("a:*f32", tile, tile.load("%a"), f"pto.tprint ins({tile.name} : {tile.type})"),
        "k",
        [zeros(2) + 1.5],
    )
    assert capsys.readouterr().out == "line 14: vec tile 2x8xf32, valid 1x2 (block 0):\n  1.5000   1.5000\n"


def test_what_cannot_run_is_refused_before_anything_does():
    body = ("pto.store_scalar %i1, %out[%c0] : !pto.ptr<i32>, i32", "%wide = arith.extsi %i1 : i32 to i2048")
    out = zeros(1, dtype="i")
    (found,) = failure(kernel("out:*i32", *body), "k", [out])
    assert found.code == "not-runnable" and "arith.extsi" in found.message
    assert "%wide" in line_of(found) and not out.any()


def test_an_invalid_module_is_not_run():
    x, y = Tile(1, 8), Tile(1, 16, "f16")
    assert "pto.tadd" in line_of(failure(kernel("", x, y, op("tadd", x, x, y)), "k", [])[0])


def test_a_host_gives_an_op_a_meaning_for_one_call_only():
    @semantics("pto.tadds")
    def twice(src: Like, scalar: float, dst: Valid) -> None:
        dst[...] = src + 2 * scalar

    module, out = pto.parse(ADD_ONE), zeros(16)
    pto.run(module, "k", [zeros(16), out, 0], sanitize=True, ops=[twice])
    assert (out == 2).all()
    pto.run(module, "k", [zeros(16), out, 0], sanitize=True)
    assert (out == 1).all()


def test_progress_is_reported():
    seen = []
    pto.run(kernel(""), "k", [], blocks=3, progress=lambda done, total: seen.append((done, total)))
    assert seen == [(1, 3), (2, 3), (3, 3)]


def test_an_op_is_found_without_importing_every_module():
    assert {name: meanings(name) for name in built_in()} == built_in()


def test_every_function_names_fields_that_its_op_has():
    for name, choices in built_in().items():
        assert find_op(name) is not None or not name.startswith("pto."), name
        for found in choices:
            assert not unknown_parameters(found, find_op(name) or object), name


def test_only_the_ops_that_the_manual_names_are_refused():
    refused = {op.name for op in all_ops() if (support(op) or "").startswith("Refused:")}
    assert refused <= {op.name for op in all_ops() if op.micro or op.name.startswith("pto.bridge.")}
