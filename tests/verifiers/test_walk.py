import random

import pytest
from xdsl.dialects.builtin import ModuleOp, StringAttr

import ptodialect as pto
from ptodialect.verifiers.structure.walk import check_ops

HEAD = """\
func.func private @g(i32) -> i32
func.func @f(%a: i32, %c: i1, %i: index, %f: f32, %u: ui32, %m: memref<8x8xf32>, %p: !llvm.ptr) {
"""


def marked_and_found(text):
    """Each line that should draw an error ends with `// code`."""
    lines = enumerate(text.split("\n"), 1)
    marked = {(number, line.rpartition("// ")[2]) for number, line in lines if "// " in line}
    return marked, {(found.line, found.code) for found in check_ops(pto.parse(text))}


BODIES = """\
%x = arith.addi %x, %a : i32 // dominance

scf.if %c {
  %x = arith.addi %y, %a : i32 // dominance
} else {
  %y = arith.addi %a, %a : i32
}

cf.cond_br %c, ^left, ^join
^left:
%x = arith.addi %a, %a : i32
cf.br ^join
^join:
%y = arith.addi %x, %a : i32 // dominance

cf.br ^second
^first:
%y = arith.addi %x, %a : i32
return
^second:
%x = arith.addi %a, %a : i32
cf.br ^first
^unreachable:
%z = arith.addi %z, %y : i32

"mine.graph"() ({
  %x = arith.addi %x, %a : i32
}) : () -> ()

builtin.module {
  %x = arith.addi %a, %a : i32 // dominance
}

return // block-structure

%x = arith.addi %a, %a : i32 // block-structure
^next:

scf.execute_region { // block-structure
^entry:
  cf.br ^entry
}

%x = arith.addi %u, %u : ui32 // standard-op
%y = arith.truncf %f : f32 to f64 // standard-op
%z = arith.index_cast %a : i32 to i64 // standard-op
%w = arith.constant 1 : ui8 // standard-op
%v = arith.bitcast %a : i32 to f16 // standard-op
%t = arith.extsi %a : i32 to vector<1xi64> // standard-op
%s = math.exp %a : i32 // standard-op
%r = "arith.select"(%a, %a, %a) : (i32, i32, i32) -> i32 // standard-op
%q = "arith.cmpi"(%a, %a) : (i32, i32) -> i1 // standard-op

%x = scf.if %c -> i32 { // standard-op
  scf.yield %a : i32
}

%x = scf.if %c -> i32 { // standard-op
  scf.yield %a : i32
} else {
  scf.yield %f : f32
}

%x = scf.for %k = %i to %i step %i iter_args(%y = %a) -> i32 { // standard-op
}

scf.for %k = %f to %f step %f : f32 { // standard-op
}

scf.while : () -> () { // standard-op
  scf.condition(%c) %a : i32
} do {
  scf.yield
}

scf.index_switch %i case 1 { scf.yield } case 1 { scf.yield } default {} // standard-op

scf.yield // standard-op
^next:

cf.br ^next(%a : i32) // standard-op
^next(%x: f32):

return %a : i32 // standard-op
^next:

%x = call @g(%f) : (f32) -> i32 // standard-op
%y = call @g(%a) : (i32) -> f32 // standard-op
call @gone() : () -> () // symbol
func.func private @inner() // symbol

%x = memref.load %m[%i] : memref<8x8xf32> // standard-op
%y = memref.alloc() : memref<?xf32> // standard-op
%z = memref.cast %m : memref<8x8xf32> to memref<4x?xf32> // standard-op
%w = memref.subview %m[1, 0] [2, 2] [1, 1] : memref<8x8xf32> to memref<2x2xf32> // standard-op
%v = memref.get_global @g : memref<1xf32> // symbol

%x = llvm.load %a : i32 -> i32 // standard-op
%y = llvm.load %p : !llvm.ptr -> index // standard-op
%v = llvm.load %p : !llvm.ptr -> vector<2xf8E4M3FN>
llvm.store %v, %p : vector<2xf8E4M3FN>, !llvm.ptr
%e = llvm.load %p : !llvm.ptr -> f8E4M3FN // standard-op
%z = llvm.sext %a : i32 to i8 // standard-op
%w = llvm.getelementptr %p[0, 1] : (!llvm.ptr) -> !llvm.ptr, i32 // standard-op

%x = "pto.get_block_idx"(%a) : (i32) -> i64 // op-operands
%y = "pto.get_block_idx"() <{mine}> : () -> i64 // op-attribute
%z = "arith.andi"(%a, %a) <{mine}> : (i32, i32) -> i32 // standard-op
%w = "arith.addi"(%a, %a) <{mine}> : (i32, i32) -> i32"""

MODULES = """\
func.func private @f()
func.func private @f() // symbol

func.func @f() // symbol

module attributes {plain} { // standard-op
}

func.func private @f(i32 {plain}) // standard-op

func.func @f(%a: i32) { // block-structure
}

func.func private @outer()
module {
  func.func @f() {
    call @outer() : () -> () // symbol
    return
  }
}

%x = arith.constant 1 : i32
func.func @f() -> i32 {
  return %x : i32 // dominance
}"""
CASES = [f"{HEAD}{body}\nreturn\n}}" for body in BODIES.split("\n\n")] + MODULES.split("\n\n")


@pytest.mark.parametrize("text", CASES, ids=range(len(CASES)))
def test_every_error_is_reported_at_its_line(text):
    marked, found = marked_and_found(text)
    assert found == marked


def test_an_op_cannot_use_what_its_own_region_defines():
    module = pto.parse(f"{HEAD}scf.if %c {{\n%y = arith.constant true\n}}\nreturn\n}}")
    branch, inner = (op for op in module.walk() if op.name in ("scf.if", "arith.constant"))
    branch.operands = inner.results
    assert [(found.line, found.code) for found in check_ops(module)] == [(3, "dominance")]


def test_dominance_agrees_with_a_search_for_paths():
    choose, count = random.Random(0), 9
    for _ in range(60):
        edges = [[choose.randrange(1, count) for _ in range(2)] for _ in range(count)]

        def reachable(without, edges=edges):
            found = [0] * (without != 0)
            for block in found:
                found += {each for each in edges[block] if each != without and each not in found}
            return found

        lines = ["func.func @f(%c: i1) {"]
        for block, (left, right) in enumerate(edges):
            lines.append(f"{f'^b{block}:' * bool(block)} %v{block} = arith.constant true")
            for other in range(count):
                is_wrong = other != block and block in reachable(without=other)
                lines.append(f'cf.assert %v{other}, ""' + " // dominance" * is_wrong)
            lines.append(f"cf.cond_br %c, ^b{left}, ^b{right}")
        marked, found = marked_and_found("\n".join([*lines, "}"]))
        assert found == marked


def test_an_erased_operand_is_an_error():
    module = pto.parse("%x = arith.constant 1 : i8\n%y = arith.addi %x, %x : i8")
    module.body.block.erase_op(module.ops.first, safe_erase=False)
    assert "erased" in check_ops(module)[0].message


def test_depth_costs_no_stack():
    module = ModuleOp([])
    for _ in range(1500):
        module = ModuleOp([module], {"pto.target_arch": StringAttr("a3")})
    assert check_ops(module) == []


def test_a_value_that_escapes_a_loop_is_not_said_to_be_outside_its_function():
    module = pto.parse(
        """func.func @f(%n: index) -> index {
          scf.for %i = %n to %n step %n {}
          return %n : index
        }"""
    )
    loop, end = module.ops.first.body.block.ops
    end.operands = loop.body.block.args
    (found,) = pto.verify(module)
    assert found.message == "func.return uses %i outside the region that defines it"
