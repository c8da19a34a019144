"""The attribute `pto.ignore`, wherever it stands."""

import pytest

import ptodialect as pto

PLACES = ("outer", "inner", "declaration", "function", "loop", "op")
TEXT = """\
module attributes {OUTER} {
  module attributes {INNER} {
    func.func private @g() attributes {DECLARATION}
    func.func @f(%i: index) attributes {FUNCTION} {
      scf.for %k = %i to %i step %i {
        %zero = arith.constant {pragma_parallel_barrier_when_finish, OP} 0 : index
      } {LOOP}
      return
    }
  }
}
"""


def found(place, code):
    text = TEXT.replace(place.upper(), f'pto.ignore = ["{code}"]')
    for other in PLACES:
        text = text.replace(other.upper(), "host.note")
    return [diagnostic.code for diagnostic in pto.verify(pto.parse(text))]


@pytest.mark.parametrize("place", PLACES)
def test_it_covers_its_op_and_all_that_is_inside(place):
    assert found(place, "parallel-pragma") == (["parallel-pragma"] if place == "declaration" else [])


@pytest.mark.parametrize("place", PLACES)
def test_a_misspelt_code_draws_one_warning(place):
    assert sorted(found(place, "parallel-pragmas")) == ["parallel-pragma", "unknown-code"]
