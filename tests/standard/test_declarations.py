"""The declarations of the standard ops, against xDSL's classes and on ops that only one form can say."""

import pytest

import ptodialect as pto
from ptodialect.ir.declaration import SEGMENTS
from ptodialect.ir.standard.lookup import DIALECTS, find_standard_op
from ptodialect.standard.declaration import declarations_in
from ptodialect.standard.scf import For


def function(body):
    return pto.parse(f"func.func @f(%a: i32, %f: f32, %n: index, %p: !llvm.ptr) {{\n{body}\nreturn\n}}")


@pytest.mark.parametrize("dialect", sorted(DIALECTS.keys() - {"bufferization"}))
def test_each_template_compiles_and_segments_agree_with_xdsl(dialect):
    for name, declared in declarations_in(dialect).items():
        declaration = declared.forms().declaration
        if (kind := find_standard_op(name)) is not None:
            assert declaration.segmented == (SEGMENTS in kind.get_irdl_definition().properties), name


def test_an_adaptor_gives_an_ops_parts_by_field():
    module = function("%r = scf.for %i = %n to %n step %n iter_args(%x = %f) -> f32 { scf.yield %x : f32 }")
    kernel = module.ops.first
    loop = For(op := kernel.body.block.first_op)
    assert (loop.step, loop.initial, loop.body) == (kernel.args[2], (kernel.args[1],), op.regions[0])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('%x = "arith.addi"(%a, %n) : (i32, index) -> i32', "rhs must be i32, to match lhs, but it is index"),
        ('%x = "arith.negf"(%a) : (i32) -> i32', "value must be a float, but it is i32"),
        ('%x = "arith.divsi"(%a) : (i32) -> i32', "(lhs, rhs), but it is written with 1 operand"),
        ('"scf.index_switch"(%n) <{cases = array<i64>}> : (index) -> ()', "region"),
    ],
)
def test_an_ill_formed_op_is_explained_and_keeps_its_generic_form(line, message):
    module = function(line)
    (found,) = pto.verify(module, "ops")
    assert message in found.message
    assert line.partition("(")[0] in pto.to_mlir(module)


@pytest.mark.parametrize(
    ("written", "printed"),
    [
        ("%x = memref.alloc()[] : memref<4xf32>", "%x = memref.alloc() : memref<4xf32>"),
        ('%x = llvm.load %p atomic syncscope("a") acquire : !llvm.ptr -> i32', 'syncscope("a") acquire : '),
        ("%x = arith.truncf %f fastmath<nnan> : f32 to f16", "%f fastmath<nnan> : "),
        ("%x = tensor.splat %f[%n] : tensor<?xf32>", "%f[%n] : "),
    ],
)
def test_optional_parts(written, printed):
    assert printed in pto.to_mlir(function(written))
