"""Pins what `ptodialect._xdsl` assumes of xDSL's insides."""

import pytest
from xdsl.context import Context
from xdsl.dialects import arith
from xdsl.dialects.builtin import i32, i64
from xdsl.ir import Block
from xdsl.parser import Parser

from ptodialect import _xdsl


def test_rewind_resumes_at_an_offset():
    parser = Parser(Context(), "one two three")
    parser.parse_identifier(), parser.parse_identifier()
    _xdsl.rewind(parser, 4)
    assert _xdsl.state_of(parser).current_token.text == "two"
    assert parser.parse_identifier() == "two"


@pytest.mark.parametrize("name", ["a", "a_1", "a_1_2", "c16", "0", "007", "_1", "a__1", "x.y-z$"])
def test_exact_names_are_kept_and_safe_to_clone(name):
    op = arith.ConstantOp.from_int_and_width(1, i32)
    _xdsl.set_exact_name(op.result, name)
    assert _xdsl.exact_name(op.result) == name
    assert _xdsl.exact_name(op.clone().result) == (name if op.result.name_hint else None)


def test_a_later_hint_replaces_an_exact_name():
    (value,) = Block(arg_types=[i32]).args
    for name in ("a_1", "7"):
        _xdsl.set_exact_name(value, name)
        value.name_hint = "b"
        assert _xdsl.exact_name(value) == "b"
    _xdsl.set_exact_name(value, None)
    assert _xdsl.exact_name(value) is None
    with pytest.raises(ValueError, match="not a valid"):
        _xdsl.set_exact_name(value, "a b")


def test_an_appended_op_is_like_a_created_one():
    block = Block()
    _xdsl.add_arguments(block, [i32, i64])
    a = block.args[0]
    block.add_op(created := arith.AddiOp(a, a))
    fast = _xdsl.append_plain_op(block, arith.AddiOp, [a, a], (i32,), created.properties, {})
    assert vars(created).keys() - {"_next_op"} <= vars(fast).keys()
    assert fast.is_structurally_equivalent(created, {block: block})
    assert list(block.ops) == [created, fast] and fast.prev_op is created
    assert (_xdsl.operands_of(fast), _xdsl.successors_of(fast)) == ((a, a), ())
    assert fast.properties is not created.properties
    assert a.uses.get_length() == 4
    block.erase_op(created)
    assert {(use.operation, use.index) for use in a.uses} == {(fast, 0), (fast, 1)}
    block.erase_op(fast)
    assert not a.uses and block.is_empty
