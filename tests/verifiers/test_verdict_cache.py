"""Ops of equal types share a verdict only as far as their rules have looked."""

import pytest

import ptodialect as pto

PRELUDE = """
!t = !pto.tile_buf<vec, 16x64xf32, valid=?x?>
!v = !pto.tensor_view<16x64xf32>
func.func @k(%v: !v, %given: !t) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %c9 = arith.constant 9 : index
  %own = pto.alloc_tile valid_row = %c8 valid_col = %c8 : !t
"""
WINDOW = "pto.partition_view %v, offsets = [{}, %c0], sizes = [%c8, %c8] : !v -> !pto.partition_tensor_view<8x8xf32>"  # noqa: E501


@pytest.mark.parametrize(
    ("op", "legal", "illegal"),
    [(WINDOW, "%c8", "%c9"), ("pto.set_validshape {}, %c8, %c8 : !t", "%own", "%given")],
    ids=["constants", "surroundings"],
)
def test_legal_twins_do_not_hide_an_error(op, legal, illegal):
    lines = [op.format(each) for each in (legal, legal, legal, illegal, legal)]
    found = pto.verify(pto.parse(PRELUDE + "\n".join(lines) + "\nreturn\n}"), "ops")
    assert [(each.severity, each.line) for each in found] == [("error", PRELUDE.count("\n") + 4)]


@pytest.mark.parametrize(("rows", "versions"), [(2, ("0.60", "0.70")), (3, ("0.70", "0.60"))])
def test_a_folded_verdict_is_not_shared_between_versions(rows, versions):
    whole = "!pto.tile_buf<vec, 16x64xf32>"
    text = f"""{PRELUDE}
      %rows = arith.constant {rows} : index
      %cols = arith.constant 64 : index
      %row = pto.alloc_tile valid_row = %rows valid_col = %cols : !t
      %all = pto.alloc_tile : {whole}
      pto.tcolexpandadd ins(%row, %all : !t, {whole}) outs(%all : {whole})
      return
    }}"""
    for version in versions:
        codes = [each.code for each in pto.verify(pto.parse(text, ptoas=version))]
        assert ("valid-mismatch" in codes) == (version == "0.60")
