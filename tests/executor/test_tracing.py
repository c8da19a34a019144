"""`trace` and `trap_nan`."""

import numpy as np
import pytest
from executor import vector_scope
from executor.snippets import Tile, failure, function, kernel, line_of, module, op, ramp, zeros

import ptodialect as pto
from commands import EXAMPLE


def example(name):
    return pto.parse(EXAMPLE.with_name(f"{name}.mlir").read_text())


def traced(program, args, **options):
    steps = []
    pto.run(program, None, args, trace=steps.append, **options)
    return steps


def named(steps, name):
    return [step for step in steps if step.op.name == name]


@pytest.mark.parametrize("sanitize", [False, True])
def test_a_step_has_its_line_core_loops_and_values(sanitize):
    x = ramp(32, 64)
    steps = named(traced(example("softmax"), [x, zeros(32, 64)], sanitize=sanitize), "pto.texp")
    assert [step.loops for step in steps] == [{"%row": row} for row in (0, 8, 16, 24)]
    step = steps[2]
    assert (step.line, step.core.block, str(step.core)) == (27, 0, "block 0")
    assert [(v.name, v.field, v.memory) for v in step.operands] == [("%logits", "src", "vec")]
    np.testing.assert_array_equal(step["src"], x[16:24])
    np.testing.assert_array_equal(step["exp"], np.exp(x[16:24]))
    with pytest.raises(ValueError, match="read-only"):
        step["exp"][0, 0] = 0


def test_an_operand_is_seen_as_it_was_before_an_op_in_place():
    tile = Tile(2, 8, valid=(1, 3))
    program = kernel("x:*f32", tile, tile.load("%x"), op("tmuls", tile, "%f2", tile))
    (step,) = named(traced(program, [np.float32([1, 2, 3])]), "pto.tmuls")
    assert [value.array.tolist() for value in step.operands] == [[[1, 2, 3]], 2]
    assert [value.array.tolist() for value in step.results] == [[[2, 4, 6]]]


def test_every_memory_and_core_is_traced_and_the_result_is_the_same():
    a, b = ramp(32, 32), ramp(32, 32) + 1
    args = [a, b, *(zeros(32, 32) for _ in range(3)), np.zeros(48, np.int32)]
    steps = traced(example("barrier_mix"), args)
    np.testing.assert_array_equal(args[2], (a + 1) @ b + 1)
    memories = {value.memory for step in steps for value in step.results}
    assert memories == {"gm", "vec", "mat", "left", "right", "acc", "scalar"}
    _, second = named(steps, "pto.tmatmul")
    assert (second.core.block, second.core.kind) == (1, "cube")
    np.testing.assert_array_equal(second["dst"], (a + 1) @ b[:, 16:])


@pytest.mark.parametrize("sanitize", [False, True])
def test_registers_are_traced_one_iteration_at_a_time(sanitize):
    x = ramp(1000)
    steps = traced(example("vector_scope"), [x, x, zeros(1000), 1.0, 1000], sanitize=sanitize)
    loads = named(steps, "pto.vneg")
    assert [step.loops["%at"] for step in loads] == list(range(0, 1000, 64))
    np.testing.assert_array_equal(loads[3]["negated"], -x[192:256])
    assert loads[-1]["mask"].tolist() == [True] * 40 + [False] * 24


def test_virtual_vectors_and_threads_are_traced():
    x = ramp(256)
    (step,) = named(traced(example("vmi_softmax"), [x, zeros(256), 1, 256]), "pto.vmi.vload")
    np.testing.assert_array_equal(step["row"], x)
    steps = traced(example("simt_histogram"), [x / 8, zeros(256), np.zeros(64, np.int32), 100])
    np.testing.assert_array_equal(named(steps, "pto.stg")[0]["y"], np.sqrt(x[:100] / 8))


@pytest.mark.parametrize(
    ("element", "byte", "numbers"),
    [("!pto.hif8", 0x08, [1]), ("!pto.f4E2M1x2", 0x72, [1, 6]), ("f8E4M3FN", 0x38, [1])],
)
def test_small_floats_are_decoded(element, byte, numbers):
    tile, x = Tile(1, 32, element), np.full(32, byte, np.uint8).view(vector_scope.DTYPES[element])
    (step,) = named(traced(kernel(f"x:*{element}", tile, tile.load("%x"), arch="a5"), [x]), "pto.tload")
    assert step.results[0].numbers().tolist() == [numbers * 32]


def test_the_loops_of_callers_count():
    store = "scf.for %i = %c0 to %c1 step %c1 { pto.store_scalar %i1, %x[%i] : !pto.ptr<i32>, i32 }"
    call = "scf.for %j = %c3 to %c5 step %c1 { func.call @inner(%x) : (!pto.ptr<i32>) -> () }"
    program = module(function("x:*i32", store, name="inner"), function("x:*i32", call))
    steps = named(traced(program, [np.zeros(1, np.int32)]), "pto.store_scalar")
    assert [list(step.loops.items()) for step in steps] == [[("%j", j), ("%i", 0)] for j in (3, 4)]


def test_what_the_callback_raises_is_not_blamed_on_the_kernel():
    with pytest.raises(ZeroDivisionError):
        pto.run(example("softmax"), None, [ramp(2048), zeros(2048)], trace=lambda step: 1 / 0)


def test_a_kept_kernel_must_have_been_lowered_for_tracing():
    args, steps = [ramp(2048), zeros(2048)], []
    (found,) = failure(args, call=pto.compile_kernel(example("softmax")), trap_nan=True)
    assert "traced=True" in found.message
    assert "tracer" not in pto.compile_kernel(example("softmax")).source
    ready = pto.compile_kernel(example("softmax"), traced=True)
    ready(args)
    ready(args, trace=steps.append)
    assert len(named(steps, "pto.tstore")) == 4


def test_the_first_infinity_is_trapped_with_its_input_and_iteration():
    x = zeros(32, 64)
    x[17, 5] = x[30, 0] = 100
    (found,) = failure(example("softmax"), None, [x, zeros(2048)], trap_nan=True)
    assert (found.code, found.message) == ("not-finite", "pto.texp: it makes an infinity: %exp[1, 5] is inf")
    assert {"%logits[1, 5] is 100.0", "on block 0, with %row = 16"} <= {note.message for note in found.notes}


def trapped(build, values, **tile_options):
    """The line of the op that is trapped, if any. `build` takes a loaded tile and another."""
    a, b = Tile(1, 8, **tile_options), Tile(1, 8, options="pad=3")
    program = kernel("x:*f32", a, b, a.load("%x"), "%flow = arith.constant 0xFF800000 : f32", *build(a, b))
    try:
        pto.run(program, "k", [np.resize(np.float32(values), 8)], trap_nan=True)
    except pto.Error as error:
        assert error.diagnostics[0].code == "not-finite"
        return line_of(error.diagnostics[0]).split()[0]
    return None


def test_filling_with_an_infinity_is_no_fault_and_neither_is_passing_one_on():
    assert trapped(lambda a, b: [op("texpands", "%flow", b), op("tmax", a, b, b)], [1]) is None
    assert trapped(lambda a, b: [op("tfillpad", a, b), op("tadd", b, b, b)], [1], valid=(1, 3)) is None
    assert trapped(lambda a, b: [op("texp", a, b)], [np.nan, np.inf]) is None


def test_an_infinity_elsewhere_in_the_tile_hides_nothing():
    assert trapped(lambda a, b: [op("texp", a, b)], [-np.inf, 100]) == "pto.texp"
    assert trapped(lambda a, b: [op("texpands", "%flow", b), op("tsub", b, b, a)], [1]) == "pto.tsub"


def test_only_the_valid_region_is_watched():
    def divide(a, _):
        return [op("tdiv", a, a, a)]

    assert trapped(divide, [1], valid=(1, 3)) is None
    assert trapped(divide, [1, 0], valid=(1, 3)) == "pto.tdiv"


def test_scalars_conversions_and_registers_are_trapped():
    assert trapped(lambda a, b: ["%q = arith.divf %f1, %f0 : f32"], [1]) == "%q"
    assert trapped(lambda a, b: ["%q = arith.bitcast %i-1 : i32 to f32"], [1]) is None
    wide, half = Tile(1, 16), Tile(1, 16, "f16")
    narrowing = [wide, half, op("texpands", "%f70000", wide), op("tcvt", wide, half)]
    assert trapped(lambda a, b: narrowing, [1]) == "pto.tcvt"
    x = zeros(1000)
    x[700] = -100
    (found,) = failure(example("vector_scope"), None, [x, x, zeros(1000), 1.0, 1000], trap_nan=True)
    assert found.message == "pto.vexp: it makes an infinity: %exp[60] is inf"
    assert found.notes[-1].message == "on block 0, with %start = 0, %at = 640"
