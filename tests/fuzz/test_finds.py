"""What the fuzzer once found, where the right answer is more than that a property holds."""

import pytest

import ptodialect as pto


@pytest.mark.parametrize("text", ['module attributes {"\\FF"} {}', 'module @"\\FF" {}'])
def test_a_name_that_is_not_utf8_is_refused_as_that(text):
    with pytest.raises(pto.Error, match="name that is not UTF-8 is not supported"):
        pto.parse(text)


def test_an_op_whose_location_is_not_utf8_can_be_blamed():
    (found,) = pto.verify(pto.parse('"pto.barrier"() : () -> () loc("n\\FF"("\\FF.py":1:2))'))
    assert found.notes[-1].message.endswith('loc("n\\FF"("\\FF.py":1:2))')
