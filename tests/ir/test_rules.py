"""The rule language, on facts given by hand."""

# ruff: noqa: E501

import pytest
from xdsl.dialects.builtin import f16, f32, i32

from ptodialect.ir.elements import ElementSet, hif8
from ptodialect.ir.rules.logic import (
    advise,
    by_arch,
    every,
    known,
    level,
    on_a5,
    possibly,
    surely,
    unless,
    when,
)
from ptodialect.ir.rules.messages import explain
from ptodialect.ir.rules.site import Site
from ptodialect.ir.rules.terms import Ref
from ptodialect.ir.rules.vocabulary import combinations, dst, elements, identical, nz, same_valid, src, tmp
from ptodialect.ir.target import Arch
from ptodialect.ir.tiles import TileBufType


def tile(element=f32, valid=None):
    return TileBufType("vec", (16, 32), element, valid=valid)


def site(arch=Arch.A3, level=None, **facts):
    return Site(arch, {"src": tile(valid=(None, 32)), "dst": tile(f16, (8, 32))} | facts, level=level)


def problem(rule, at):
    return explain("pto.op", rule.breach(at), at)


@pytest.mark.parametrize(
    ("rule", "verdict"),
    [
        (src.valid_rows == 8, None),
        (src.valid_rows + 1 > 0, None),
        (~(src.valid_rows == 8), None),
        (same_valid(src, dst), None),
        (tmp.rows == 1, None),
        (src.cols // 0 == 1, None),
        (tmp.present, False),
        (surely(src.valid_rows == 8), False),
        (possibly(src.valid_rows == 8), True),
        (known(src.valid), False),
        (known(dst.valid), True),
        (identical(src.valid, dst.valid), False),
        ((src.valid_rows == 8) & (src.rows == 1), False),
        ((src.valid_rows == 8) | (src.rows == 16), True),
        ((src.valid_rows == 8) | (src.rows == 1), None),
        (when(src.valid_rows == 8, src.rows == 1, otherwise=src.rows == 2), None),
        (unless(src.valid_rows == 8, src.rows == 1), False),
        (src.nbytes == by_arch(2048, 1), True),
        (combinations((src, dst), ("f32", "f32"), ("float", "f16 bf16")), True),
    ],
    ids=str,
)
def test_unknown_facts_spread_until_something_decides(rule, verdict):
    assert rule.value(site()) is verdict


def test_python_connectives_are_refused():
    with pytest.raises(TypeError, match="combine rules"):
        _ = 1 <= src.rows <= 2


@pytest.mark.parametrize(
    ("rule", "code", "message"),
    [
        (elements(dst, a3="f32", a5="f16"), "op-element-type", "pto.op on A2/A3: dst's element type must be f32, but it is f16"),
        (src.rows <= dst.valid_rows, "op-shape", "pto.op: src's row count (16) must be at most dst's valid row count (8)"),
        (when(dst.space == "vec", tmp.present), "op-operands", "pto.op: when dst's memory space is vec, tmp must be given"),
        (nz(src), "op-layout", "pto.op: src must be NZ (col_major, row_major), but src's blayout is row_major and src's slayout is none_box"),
    ],
)  # fmt: skip
def test_a_message_names_the_operand_its_value_and_what_is_allowed(rule, code, message):
    assert problem(rule, site())[:2] == (code, message)


def test_every_names_the_member_that_breaks_the_rule():
    rule = every(Ref("group"), rule=lambda member: member.of("f32"))
    found = problem(rule, site(group=(tile(), tile(i32))))
    assert found.message == "pto.op: group[1]'s element type must be f32, but it is i32"


def test_level_rules_wait_for_a_level():
    rule = when(level == 3, advise("add one", tmp.present))
    assert rule.breach(site()) is None
    assert rule.breach(site(level=2)) is None
    found = problem(rule, site(level=3))
    assert (found.code, found.hints) == ("pto-level", ("add one",))


def test_an_outline_nests_conditions():
    assert list(on_a5(tmp.absent, src.rows.multiple_of(16)).outline()) == [
        (0, "on A5:"),
        (1, "tmp must not be given"),
        (1, "src's row count must be a multiple of 16"),
    ]


def test_element_words():
    allowed = ElementSet("int32 i16 unsigned hif8")
    names = ("i32", "si32", "i16", "si16", "ui4", str(hif8), "f32")
    assert [name for name in names if name not in allowed] == ["si16", "f32"]
    with pytest.raises(ValueError, match="f33"):
        ElementSet("f33")
