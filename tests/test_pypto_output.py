"""What pypto writes for ptoas 0.74 and 0.77, beyond the forms that the op definitions of 0.70 have."""

import numpy as np
import pytest
from executor import vector_scope
from executor.virtual_vectors import expanded, scope
from xdsl.context import Context

import ptodialect as pto
from commands import run
from ptodialect.ir.versions import Version, name_version, version_of
from ptodialect.transforms import PASSES

ARGUMENTS = "%p: P<f32>, %i: index, %h: i16, %r: V<f32>, %m: M32, %v: <64xf32>, %w: <64xpred>"
ACCESSES = [
    "%q = pto.addptr %p, %i : <f32, ub>TYPE -> <f32, ub>",
    "%q = pto.load %p[%i] : P<f32>TYPE -> f32",
    "%q = pto.load %p[%i] {my.notes = {line = 1 : i32}} : P<f32>TYPE -> f32",
    '%q = pto.vlds %p[%i] {dist = "BRC_B32"} : P<f32>TYPE -> V<f32>',
    "pto.vsts %r, %p[%i], %m : V<f32>, P<f32>TYPE, M32",
    "%q = vmi:vload %p[%i] : P<f32>TYPE -> <64xf32>",
    "%q = vmi:vload %p[%i], %i {group = 8 : i64} : P<f32>TYPE -> <64xf32>",
    "vmi:vstore %v, %p[%i] : <64xf32>, P<f32>TYPE",
    "vmi:vstore %v, %p[%i], %h, %w : <64xf32>, P<f32>TYPE, <64xpred>",
]


def spelled(text):
    return vector_scope.expanded(expanded(text))


def kernel(body, arguments=ARGUMENTS, attributes=""):
    function = spelled(f"func.func @k({arguments}) {attributes} {{\n{body}\nreturn\n}}")
    return f'module attributes {{pto.target_arch = "a5"}} {{\n{function}\n}}\n'


def severities(text, ptoas=None):
    return [d.severity for d in pto.verify(pto.parse(text, ptoas=ptoas), "ops")]


@pytest.mark.parametrize("access", ACCESSES)
def test_the_type_of_an_offset_is_read_printed_and_fixed(access, tmp_path):
    old, new = (access.replace("TYPE", type) for type in ("", ", index"))
    assert severities(kernel(new)) == severities(kernel(new), "0.77") == []
    assert spelled(new) in pto.to_mlir(pto.parse(kernel(old), ptoas="0.77"))
    path = tmp_path / "k.pto"
    path.write_text(kernel(old))
    for ptoas, expected in (("0.77", new), ("0.77", new), ("0.70", old)):
        run("pto-opt", "--verify", "--checks", "ops", "--fix", "--ptoas-version", ptoas, str(path))
        assert path.read_text() == kernel(expected)


@pytest.mark.parametrize("types", ["index", "index, index"])
def test_a_stored_index_is_not_the_type_of_the_offset(types):
    module = pto.parse(
        kernel(f"pto.store %i, %p[%i] : !pto.ptr<index>, {types}", "%p: !pto.ptr<index>, %i: index")
    )
    assert str(version_of(module)) == ("0.77" if "," in types else "0.60")


def test_a_version_that_only_spellings_show_survives_python_and_the_generic_form():
    store = 'vmi:vstore %v, %p[%i], %w {pmode = "merge"} : <64xf32>, P<f32>, index, <64xpred>'
    module = pto.parse(kernel(store))
    assert "ptoas_version" not in pto.to_mlir(module)
    for copy in (pto.parse(pto.to_mlir(module, generic=True)), pto.from_python(pto.to_python(module))):
        assert pto.verify(copy, "ops") == []
        assert spelled(store) in pto.to_mlir(copy)


@pytest.mark.parametrize(("load", "version"), [("load", "0.64"), ("load_scalar", "0.60")])
def test_a_pass_that_removes_the_only_newer_op_keeps_the_version(load, version):
    body = f"""%unused = pto.constant 1 : i32
      %q = pto.{load} %p[%i] : P<f32> -> f32
      pto.store %q, %p[%i] : P<f32>, f32"""
    status, text, _ = run("pto-opt", "-p", "dce", "--checks", "ops", stdin=kernel(body))
    assert (status, "%unused" in text, str(version_of(pto.parse(text)))) == (0, False, version)


@pytest.mark.parametrize("name", ["pto-cse", "pto-canonicalize"])
def test_our_passes_keep_the_version_in_any_host(name):
    module = pto.parse(kernel("%unused = pto.constant 1 : i32"))
    PASSES[name]()().apply(Context(), module)
    assert ("%unused" in pto.to_mlir(module), str(version_of(module))) == (False, "0.64")


def test_a_shuffles_bound_is_no_longer_in_doubt():
    shuffle = "%q = pto.shuffle_up %s, %s {bound = 4 : i32} : i32, i32 -> i32"
    text = kernel(shuffle, "%s: i32", "attributes {pto.simt_entry}")
    assert [severities(text, ptoas) for ptoas in ("0.70", "0.77")] == [["warning"], []]


def outcome(body, image, ptoas, **options):
    module = scope(body, image.nbytes)
    name_version(module, Version.of(ptoas))
    return vector_scope.run(module, image, **options).tolist()


@pytest.mark.parametrize("sanitize", [False, True])
@pytest.mark.parametrize(
    ("name", "ptoas", "low", "high"),
    [
        ("vintlv", "0.70", [1, 9, 2, 10, 3, 11, 4, 12], [5, 13, 6, 14, 7, 15, 8, 16]),
        ("vintlv", "0.74", [1, 9, 2, 0, 0, 0, 0, 0], [5, 13, 6, 0, 0, 0, 0, 0]),
        ("vdintlv", "0.74", [1, 3, 5, 0, 0, 0, 0, 0], [2, 4, 6, 0, 0, 0, 0, 0]),
    ],
)
def test_newer_interleaving_heeds_its_mask(name, ptoas, low, high, sanitize):
    body = f"""%a = vmi:iota %i1 : i32 -> <8xi32>
      %b = vmi:iota %i9 : i32 -> <8xi32>
      %m = vmi:create_mask %c3 : index -> <8xpred>
      %lo, %hi = vmi:{name} %a, %b, %m : <8xi32>, <8xi32>, <8xpred> -> <8xi32>, <8xi32>
      vmi:store %lo, %pi32[%c0] : <8xi32>, P<i32>
      vmi:store %hi, %pi32[%c8] : <8xi32>, P<i32>"""
    assert outcome(body, np.zeros(16, np.int32), ptoas, sanitize=sanitize) == low + high


@pytest.mark.parametrize("sanitize", [False, True])
@pytest.mark.parametrize(
    ("source", "result", "expected"),
    [("ui8", "ui16", [2, 0xF1]), ("si8", "si16", [2, 0xF1]), ("f16", "f16", [0x0403, 0x02F1])],
)
def test_newer_gathers_take_bytes_and_any_halves(source, result, expected, sanitize):
    body = f"""%raw = vmi:vload %pui16[%c16] : P<ui16> -> <16xui16>
      %m = vmi:pset "PAT_ALL" : <16xpred>
      %v = vmi:vgather %p{source}, %raw, %m : P<{source}>, <16xui16>, <16xpred> -> <16x{result}>
      vmi:store %v, %p{result}[%c32] : <16x{result}>, P<{result}>"""
    image = np.zeros(48, np.uint16)
    image[:2], image[16] = (0x02F1, 0x0403), 1
    assert outcome(body, image, "0.70", sanitize=sanitize)[32:34] == expected
    assert [d.severity for d in pto.verify(scope(body, image.nbytes), "ops")] == ["error"]


RESHAPED_ROWS = """!t = !pto.tile_buf<vec, 4x8xf32>
!rows = !pto.tile_buf<vec, 2x8xf32>
!flat = !pto.tile_buf<vec, 1x16xf32, valid=?x?>
func.func @k(%x: !pto.partition_tensor_view<4x8xf32>, %y: !pto.partition_tensor_view<1x?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %t = pto.alloc_tile : !t
  pto.tload ins(%x : !pto.partition_tensor_view<4x8xf32>) outs(%t : !t)
  %rows = pto.subview %t[%c2, %c0] sizes [2, 8] : !t -> !rows
  %flat = pto.treshape %rows : !rows -> !flat
  pto.set_validshape %flat, %c1, %n : !flat
  pto.tstore ins(%flat : !flat) outs(%y : !pto.partition_tensor_view<1x?xf32>)
  return
}"""


def test_a_reshaped_subview_takes_a_valid_shape():
    assert [severities(RESHAPED_ROWS, ptoas) for ptoas in (None, "0.68", "0.74")] == [
        ["error"],
        ["error"],
        ["warning"],
    ]
    module = pto.parse(RESHAPED_ROWS, ptoas="0.77")
    assert pto.verify(module) == []
    x, y = np.arange(32, dtype=np.float32).reshape(4, 8), np.zeros((1, 11), np.float32)
    pto.run(module, "k", [x, y, 11], sanitize=True)
    assert y.tolist() == [list(range(16, 27))]
