"""What builders convert, infer and refuse."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import pytest

import ptodialect as pto
from ptodialect import ops
from ptodialect.diagnostics import position_of


def tile(space="vec", element=ops.f16, **options):
    return ops.alloc_tile(space, (16, 16), element, **options)


def last(k):
    return k.module.body.block.first_op.body.block.last_op


def test_result_types_follow_from_the_operands(k):
    view = ops.make_tensor_view(k.p, shape=[k.n, 64], strides=[64, 1])
    assert view.type == ops.tensor_view((None, None), ops.f16)
    window = ops.partition_view(view, offsets=[k.n, 0], sizes=[16, 32])
    assert window.type == ops.partition_tensor_view((16, 32), ops.f16)
    assert ops.load_scalar(k.p, 0).type == ops.f16
    assert ops.get_block_idx().type == ops.i64


@pytest.mark.parametrize(
    ("element", "number", "type"), [(ops.f16, 1.5, ops.f16), (ops.f32, 2, ops.f32), (ops.i16, 2, ops.i16)]
)
def test_a_scalar_takes_the_type_of_its_tile(k, element, number, type):
    ops.tadds(tile(element=element), number, tile(element=element))
    assert last(k).scalar.type == type
    assert last(k).problem() is None


def test_numbers_take_the_types_that_make_the_op_legal(k):
    half = ops.fmax(1.0, 2.0, type=ops.f16)
    assert last(k).operand_types == (ops.f16, ops.f16)
    ops.fmax(3.0, half)
    assert last(k).operand_types == (ops.f16, ops.f16)


def test_a_number_takes_the_type_that_the_declaration_infers(k):
    ops.store_scalar(k.p, 0, 3)
    assert last(k).operand_types[1:] == (ops.index, ops.f16)


@pytest.mark.parametrize("pipe", [ops.Pipe.MTE2, "PIPE_MTE2", "MTE2", "mte2", ops.Pipe.MTE2.attr])
def test_an_enum_is_given_by_member_value_or_name(k, pipe):
    ops.barrier(pipe)
    assert last(k).pipe is ops.Pipe.MTE2


def test_plain_attributes_convert(k):
    ops.barrier("V", attrs={"a": [1, 2.0, True, "s"], "b": {"c": ops.Pipe.V}, "d": ops.unit})
    assert k.lines()[-1].endswith('{a = [1, 2.000000e+00, true, "s"], b = {c = #pto.pipe<PIPE_V>}, d}')


@pytest.mark.parametrize(
    ("space", "arch", "flat", "layout"),
    [
        ("vec", "a3", False, ""),
        ("mat", "a3", False, ", blayout=col_major, slayout=row_major"),
        ("mat", "a3", True, ""),
        ("left", "a3", False, ", slayout=row_major"),
        ("left", "a5", False, ", blayout=col_major, slayout=row_major"),
        ("right", "a5", False, ", slayout=col_major"),
        ("acc", "a3", False, ", blayout=col_major, slayout=row_major, fractal=1024"),
    ],
)
def test_each_memory_has_its_usual_layout(space, arch, flat, layout):
    with ops.module(arch=arch) as module, ops.func("k", []):
        allocated = tile(space, ops.f32, flat_layout=flat)
    assert str(allocated.type) == f"!pto.tile_buf<{space}, 16x16xf32{layout}>"
    assert pto.verify(module, checks="ops") == []


def test_a_valid_extent_is_static_or_dynamic_as_it_is_given(k):
    assert tile(valid_row=k.n, valid_col=8).type.valid == (None, 8)
    assert last(k).problem() is None


def test_a_launch_takes_any_expression():
    blocks = 6
    with ops.module() as module:
        with ops.func("k", [ops.i32], kind="vector") as kernel:
            ops.barrier("V")
        with ops.func("host", []):
            ops.spmd_launch(kernel, 7, core_num=min(blocks * 4, 48), sync_start=blocks > 1)
    assert "pto.spmd_launch @k(%c7_i32) {core_num = 24, sync_start = true}" in pto.to_mlir(module)


def test_numpy_numbers_and_comparisons_convert():
    blocks = np.int64(6)
    with ops.module() as module, ops.func("host", []):
        ops.spmd_launch("k", core_num=blocks * 4, sync_start=blocks > 1)
    assert "{core_num = 24, sync_start = true}" in pto.to_mlir(module)


def soft(k, core_type, **more):
    ops.syncall(mode="soft", core_type=core_type, gm_workspace=k.p, **more)


WRONG_CALLS = [
    (lambda k: ops.tadd(tile(), 3, tile()), TypeError, "tadd: src1 must be a tile, but it is 3"),
    (lambda k: ops.tadd(tile(), k.n, tile()), TypeError, "src1 must be a tile, but it is %n of type index"),
    (lambda k: ops.tadd(tile(), tile()), TypeError, "dst is missing; it must be a tile"),
    (lambda k: ops.tadd(tile(), tile(), tile(), src0=tile()), TypeError, "src0 is given twice"),
    (
        lambda k: ops.make_tensor_view(k.p, [4], [1]),
        TypeError,
        "1 positional argument (ptr), but it is given 3",
    ),
    (
        lambda k: ops.subview(tile(), offsets=4, sizes=[]),
        TypeError,
        "offsets must be a list, each item index",
    ),
    (
        lambda k: ops.make_tensor_view(k.p, stride=[1]),
        TypeError,
        "no parameter 'stride'; did you mean 'strides'?",
    ),
    (
        lambda k: ops.addptr(k.p, 1.5),
        TypeError,
        "offset must be an integer, since its type is index, but it is 1.5",
    ),
    (
        lambda k: ops.addptr(k.p, True),
        TypeError,
        "offset must be an integer, since its type is index, but it is True",
    ),
    (lambda k: ops.addptr(k.p, 2**64), ValueError, "offset must be an integer that fits in index"),
    (lambda k: ops.addptr(k.p, 1, type=ops.f32), TypeError, "the type of result must be a pointer"),
    (lambda k: ops.treshape(tile()), TypeError, "type is missing"),
    (lambda k: ops.tadds(tile(), 1e9, tile()), ValueError, "scalar must be a number that fits in f16"),
    (lambda k: ops.barrier("PIPE_W"), ValueError, "pipe must be an ops.Pipe ('PIPE_S', 'PIPE_V'"),
    (lambda k: ops.barrier(ops.Event.ID0), TypeError, "pipe must be an ops.Pipe"),
    (lambda k: ops.barrier("V", attrs={"a": None}), TypeError, "a flag is ops.unit"),
    (lambda k: ops.barrier("V", loc="here"), TypeError, "loc must be a location, but it is 'here'"),
    (lambda k: ops.tfree_from_aic(split=1000), ValueError, "split must be an i8, but it is 1000"),
    (lambda k: ops.ptr("f32"), TypeError, "element must be a type, but it is 'f32'"),
    (lambda k: ops.tile_buf("vec", (0, 4), ops.f32), ValueError, "two positive extents"),
    (lambda k: tile(flat_layout=True), ValueError, "flat_layout is for a tile in L1"),
    (lambda k: ops.alloc_tile("mat", (4, 4), ops.f32, True), TypeError, "the shape and the element"),
    (lambda k: ops.if_(k.i), TypeError, "condition must be of type i1"),
    (lambda k: ops.for_(0, k.x), TypeError, "stop must be of type index, but it is %x of type f32"),
    (lambda k: ops.for_(4, 0, step=-1), ValueError, "step must be positive"),
    (lambda k: ops.return_(k.n), TypeError, "values must be of the types ()"),
    (lambda k: ops.yield_(), TypeError, "a function ends in ops.return_"),
    (lambda k: ops.arith.maxsi(k.x, 1), TypeError, "lhs must be an index or a signless integer"),
    (lambda k: ops.arith.cmpi("lt", k.i, 1), ValueError, "predicate must be 'eq', 'ne', 'slt'"),
    (lambda k: ops.operation("arith.addx"), ValueError, "there is no op 'arith.addx'"),
    (lambda k: ops.module(arch="a4"), ValueError, "arch must be 'a2', 'a3' or 'a5'"),
    (lambda k: k.n.named("two words"), ValueError, "not a valid MLIR name"),
    (lambda k: ops.foreign_type("a.b", body="> x <"), ValueError, "cannot read"),
    (lambda k: ops.verbatim("1} {} //"), ValueError, "cannot read"),
    (lambda k: ops.dense([1], ops.vector([2], ops.i8)), ValueError, "the 2 elements of vector<2xi8>"),
    (lambda k: ops.vector([4], ops.none), ValueError, "a vector holds integers"),
    (lambda k: ops.memref([2], ops.f32, layout=ops.strided([1, 1])), ValueError, "has 2 dimensions"),
    (lambda k: ops.strided([0]), ValueError, "strides must be without a 0"),
    (lambda k: ops.dense_array([1], ops.integer_type(3)), TypeError, "whole bytes"),
    (lambda k: 3 // ops.affine_dim(0), ValueError, "only multiply and divide by constants"),
    (lambda k: ops.affine_map(1, [ops.affine_dim(1)]), ValueError, "dims must be at least 2"),
    (
        lambda k: ops.spmd_launch("k", core_num=True),
        TypeError,
        "core_num must be a 64-bit integer, but it is True",
    ),
    (lambda k: ops.spmd_launch("k", core_num=0), ValueError, "core_num must be a positive number of blocks"),
    (lambda k: ops.spmd_launch("k", core_num=1, sync_start=1), TypeError, "sync_start must be True or False"),
    (lambda k: ops.spmd_launch("k"), TypeError, "core_num is missing"),
    (lambda k: ops.spmd_launch("k", core_num=1, cores=2), TypeError, "there is no parameter 'cores'"),
    (lambda k: ops.parallel_for(0, 4, parallel_stride_pattern=k.c), TypeError, "must be True or False"),
    (lambda k: ops.syncall(core_type="mix", used_cores=4), TypeError, "used_cores is for a soft barrier"),
    (lambda k: ops.syncall(core_type="mix", mode="soft"), TypeError, "gm_workspace is missing"),
    (lambda k: soft(k, "aic_only", scratch_l1=tile("mat")), TypeError, "give the L1 tile as scratch"),
    (
        lambda k: soft(k, "aiv_only", scratch_l1=tile("mat")),
        TypeError,
        "scratch_l1 is for core_type 'mix' only",
    ),
    (lambda k: soft(k, "mix", scratch=tile()), TypeError, "scratch_l1 is missing"),
    (lambda k: soft(k, "aiv_only", scratch=k.i), TypeError, "scratch must be a tile"),
]


@pytest.mark.parametrize(
    ("call", "kind", "message"), WRONG_CALLS, ids=[message for _, _, message in WRONG_CALLS]
)
def test_a_wrong_call_fails_at_that_call(k, call, kind, message):
    with pytest.raises(kind) as caught:
        call(k)
    (found,) = pickle.loads(pickle.dumps(caught.value)).diagnostics
    assert message in found.message
    assert (found.code, found.file) == ("python-call", __file__)
    assert found.line in (
        call.__code__.co_firstlineno,
        soft.__code__.co_firstlineno + 1,
        tile.__code__.co_firstlineno + 1,
    )


def test_nothing_is_built_outside_a_module():
    with pytest.raises(pto.Error, match="no block is open in this thread"):
        ops.barrier("V")


def test_an_illegal_op_is_reported_at_its_python_line():
    with ops.module() as module, ops.func("k", []):
        half, single = tile(), tile(element=ops.f32)
        ops.tadd(half, half, single)
    (found,) = pto.verify(module, checks="ops")
    assert (found.file, found.column) == (__file__, 9)
    assert found.source.line(found.line).strip() == "ops.tadd(half, half, single)"


def test_regions_have_named_parts():
    with ops.module() as module, ops.func("count", {"n": ops.index}, returns=[ops.i32]) as function:
        (n,) = function.args
        with ops.for_(0, n, carried=[ops.constant(0, type=ops.i32)]) as loop:
            (total,) = loop.carried_args
            with ops.if_(loop.induction_var > 2, types=[ops.i32]) as branch:
                ops.yield_(1)
            with branch.else_:
                ops.yield_(0)
            ops.yield_(total + branch.results[0])
        again = ops.while_(*loop.results)
        with again.before:
            ops.condition(again.before.args[0] > 8, *again.before.args)
        with again.after:
            ops.yield_(again.after.args[0] - 1)
        ops.return_(*again.results)
    assert pto.verify(module, checks="ops") == []
    assert [op.name for op in module.walk() if op.regions][2:] == ["scf.for", "scf.if", "scf.while"]


def test_a_block_can_be_entered_again(k):
    loop = ops.for_(0, 4)
    for pipe in ("V", "M"):
        with loop:
            ops.barrier(pipe)
    assert [op.name for op in loop.op.body.block.ops] == ["pto.barrier", "pto.barrier", "scf.yield"]


def test_building_before_an_op_of_a_parsed_module():
    module = pto.parse(
        'func.func @k(%p: !pto.ptr<f32>, %n: index) {\n  pto.barrier <PIPE_M>\n  return loc("end")\n}'
    )
    block = module.body.block.first_op.body.block
    pointer, count = block.args
    with ops.before(block.last_op):
        with ops.for_(0, count):
            ops.store_scalar(pointer, ops.Value(count) - 2, 0.5)
        ops.barrier("V", loc=ops.name_loc("own"))
    assert pto.verify(module, checks="ops") == []
    names = [op.name for op in block.ops]
    assert names == ["pto.barrier", *["arith.constant"] * 4, "scf.for", "pto.barrier", "func.return"]
    new = [op for top in list(block.ops)[1:-1] for op in top.walk() if op.name != "scf.yield"]
    assert {position_of(op).line for op in new} == {3}
    assert [str(op.location) for op in new] == ['loc("end")'] * 7 + ['loc("own")']


def test_a_failure_closes_the_open_blocks():
    with pytest.raises(ZeroDivisionError), ops.module(), ops.func("k", []):
        raise ZeroDivisionError
    with ops.module() as module:
        pass
    assert module.parent is None


def test_threads_build_side_by_side():
    in_step = Barrier(4)

    def build(number):
        with ops.module() as module, ops.func("k", [ops.index]) as function:
            for _ in range(20):
                in_step.wait(timeout=30)
                function.args[0] + number
        return pto.to_mlir(module)

    with ThreadPoolExecutor(4) as pool:
        texts = list(pool.map(build, range(4)))
    for number, text in enumerate(texts):
        assert text.count("arith.addi") == text.count(f"arith.addi %arg0, %c{number} ") == 20


def test_a_location_may_hold_a_stray_byte():
    assert str(ops.file_loc("a\udcff", 1, 2)) == 'loc("a\\FF":1:2)'
