"""What the parser makes of good text, and that its fast path changes none of it."""

import random
import re

import pytest
from xdsl.context import Context
from xdsl.dialects import arith, test
from xdsl.dialects.builtin import StringAttr

import ptodialect as pto
from ptodialect.diagnostics import position_of
from ptodialect.parser import api, caches
from ptodialect.verifiers.structure.walk import check_ops

KERNEL = """\
!view = !pto.tensor_view<?x?xf32>
func.func @kernel(%p: !pto.ptr<f32>, %n: index, %w: i64) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %c16 = arith.constant 16 : index
  %at = arith.constant 512 : i64
  %odd = arith.constant 3 : i64
  %a = arith.subi %n, %n : index
  %b = arith.subi %n, %c8 : index loc("k.py":1:2)
  %c  =  arith.subi %c8, %n : index // %a
  %d = arith.subi %c8, %a : index loc("k.py":3:4)
  %e:2 = arith.mulsi_extended %w, %at : i64
  %f = arith.addi %e#1, %e#0 : i64
  %g = "arith.addi"(%f, %e#1) {text = "%f"} : (i64, i64) -> i64
  %v = pto.make_tensor_view %p, shape = [%c16, %c16], strides = [%c16, %c8] : !view
  %x = pto.partition_view %v, offsets = [%c0, %c0], sizes = [%c8, %c8] : !pto.tensor_view<?x?xf32>
  %y = pto.partition_view %v, offsets = [%c0, %c0], sizes = [%c8, %c16] : !pto.tensor_view<?x?xf32>
  %s = pto.alloc_tile addr = %at : !pto.tile_buf<vec, 8x8xf32>
  %t = pto.alloc_tile addr = %odd : !pto.tile_buf<vec, 8x8xf32>
  scf.for %i = %c0 to %n step %c8 {
    pto.tload ins(%x : !pto.partition_tensor_view<8x8xf32>) outs(%s : !pto.tile_buf<vec, 8x8xf32>)
    pto.tload ins(%x : !pto.partition_tensor_view<8x8xf32>) outs(%t : !pto.tile_buf<vec, 8x8xf32>)
      {on.the_next_line}
    %h = arith.subi %i, %n : index
  }
  return
}
"""


def outcome(text, *, cached):
    try:
        module = api.read_module(text, cached=cached)
    except pto.Error as error:
        return error.diagnostics
    places = [position_of(op)[:3] for op in module.walk()]
    return pto.to_mlir(module, generic=True), places, check_ops(module, cached=cached)


def test_the_fast_path_is_taken_and_changes_nothing(monkeypatch):
    wanted = outcome(KERNEL, cached=False)
    assert outcome(KERNEL, cached=True) == wanted
    assert [found.line for found in wanted[2]] == [19]
    assert "partition_tensor_view<8x16xf32>" in wanted[0]
    monkeypatch.setattr(arith.SubiOp, "create", None)
    again = KERNEL.replace(" // %a", "").replace("%c  =  arith", "%c = arith")
    assert len(pto.to_mlir(pto.parse(again)).split("arith.subi")) == 6


def test_the_fast_path_agrees_on_mangled_text():
    choose = random.Random(0)
    pieces = re.findall(r"%\w+|\w+|\s+|.", KERNEL)
    names = [index for index, piece in enumerate(pieces) if piece[0] == "%"]
    pto.parse(KERNEL)
    for _ in range(150):
        mangled = pieces.copy()
        places = choose.choice([names, range(len(pieces))])
        mangled[choose.choice(places)] = choose.choice([pieces[choose.choice(places)]] * 4 + ["", "\n"])
        text = "".join(mangled)
        assert outcome(text, cached=True) == outcome(text, cached=False), text


def test_caches_are_bounded(monkeypatch):
    monkeypatch.setattr(caches, "MAX_ENTRIES", 10)
    pto.parse("module {\n" + "".join(f"%c{i} = arith.constant {i} : i17\n" for i in range(50)) + "}", "a3")
    kept = api._caches["a3"]
    assert 0 < len(kept.statements) + len(kept.attributes) <= 10


def test_no_type_crosses_from_one_architecture_to_another():
    tile = "loc=left, dtype=f16, rows=16, cols=16, v_row=16, v_col=16, blayout=row_major, slayout=row_major"
    body = f"func.func @f() {{\n%t = pto.alloc_tile : !pto.tile_buf<{tile}, fractal=512, pad=0>\nreturn\n}}"
    generic = f'"builtin.module"() ({{\n{body}\n}}) {{pto.target_arch = "a5"}} : () -> ()'
    texts = [pto.to_mlir(m) for m in (pto.parse(body, "a3"), pto.parse(generic), pto.parse(body, "a5"))]
    assert ["blayout=col_major" in text for text in texts] == [False, True, True]


def test_arch_is_stamped_only_when_given():
    text = 'module attributes {pto.target_arch = "a2a3"} {}'
    assert pto.parse(text).attributes["pto.target_arch"] == StringAttr("a2a3")
    assert pto.parse(text, "a2").attributes["pto.target_arch"] == StringAttr("a2")
    assert pto.parse("").attributes == {}


def test_an_op_is_placed_at_its_name():
    (op,) = pto.parse("\n  %x = arith.constant true", filename="k.pto").ops
    assert position_of(op)[:3] == ("k.pto", 2, 8)


def test_an_ops_own_attributes_become_properties():
    (op,) = pto.parse('%x = "arith.constant"() {value = true, other} : () -> i1').ops
    assert isinstance(op, arith.ConstantOp)
    assert (list(op.properties), list(op.attributes)) == (["value"], ["other"])


def test_unknown_types_of_two_texts_are_equal():
    first, second = (pto.parse('%x = "a.b"() : () -> !a.t<1>').ops.first for _ in range(2))
    assert first.result_types == second.result_types


def test_a_hosts_context_adds_its_dialects():
    context = Context()
    context.load_dialect(test.Test)
    text = '%x = "test.op"() : () -> !test.type<"t">\n%y = pto.get_block_idx'
    op = pto.parse(text, context=context).ops.first
    assert isinstance(op, test.TestOp) and isinstance(op.results[0].type, test.TestType)
    assert not isinstance(pto.parse(text).ops.first, test.TestOp)
    with pytest.raises(pto.Error, match="unknown op"):
        pto.parse('"other.op"() : () -> ()', context=context)
    assert pto.parse('"other.op"() : () -> ()', context=Context(allow_unregistered=True)).ops.first


@pytest.mark.parametrize(
    "loop",
    [
        "scf.if %y { %y = arith.constant true }",
        "scf.for %k = %k to %n step %n {}",
        "%r = scf.for %k = %n to %n step %n iter_args(%a = %inner) -> index {\n"
        "%inner = arith.addi %n, %n : index\nscf.yield %a : index }",
        "scf.while (%a = %b, %b = %n) : (index, index) -> () { scf.condition(%c) } do {\n"
        "scf.yield %n, %n : index, index }",
    ],
)
def test_an_operand_that_the_ops_own_region_defines_is_refused(loop):
    with pytest.raises(pto.Error, match=r"%\w+ is defined only in this op's own region \[dominance"):
        pto.parse(f"func.func @f(%n: index, %c: i1) {{\n{loop}\nreturn\n}}")
