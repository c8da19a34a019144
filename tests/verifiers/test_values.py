"""Constants, ranges, affine forms and valid shapes."""

import itertools
import operator
from math import inf

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from memory_snippets import Analysed

from ptodialect.analysis.integers.affine import ONE, Affine, Range, Role, Symbol, can_reach
from ptodialect.analysis.integers.arithmetic import Arithmetic

MEANINGS = {
    "addi": operator.add, "subi": operator.sub, "muli": operator.mul, "minsi": min, "maxsi": max,
    "divsi": lambda a, b: int(a / b), "remsi": lambda a, b: a - b * int(a / b),
    "floordivsi": operator.floordiv,
    "ceildivsi": lambda a, b: -(-a // b), "andi": operator.and_, "ori": operator.or_, "xori": operator.xor,
    "eq": operator.eq, "ne": operator.ne, "slt": operator.lt, "sle": operator.le, "sgt": operator.gt,
    "sge": operator.ge,
}  # fmt: skip
spans = st.tuples(st.integers(-3, 3), st.integers(0, 4)).map(lambda pair: Range(pair[0], sum(pair)))
trees = st.recursive(
    st.sampled_from(["x", "y"]) | st.integers(-4, 8),
    lambda inner: st.tuples(st.sampled_from(sorted(MEANINGS)), inner, inner),
    max_leaves=6,
)


def evaluate(tree, leaves, apply):
    if isinstance(tree, tuple):
        return apply(tree[0], evaluate(tree[1], leaves, apply), evaluate(tree[2], leaves, apply))
    return leaves(tree)


@settings(max_examples=400, deadline=None)
@given(trees, spans, spans)
def test_a_form_and_its_range_agree_with_plain_arithmetic(tree, xs, ys):
    arithmetic, symbols = Arithmetic(), {"x": Symbol(None, xs), "y": Symbol(None, ys)}
    form = evaluate(
        tree, lambda leaf: Affine.of(symbols[leaf]) if leaf in symbols else Affine(leaf), arithmetic.apply
    )
    for x, y in itertools.product(range(xs.low, xs.high + 1), range(ys.low, ys.high + 1)):
        point = {"x": x, "y": y}
        try:
            expected = evaluate(
                tree,
                lambda leaf, point=point: point.get(leaf, leaf),
                lambda name, a, b: int(MEANINGS[name](a, b)),
            )
        except ZeroDivisionError:
            continue
        assert form.range.low <= expected <= form.range.high
        assert (
            arithmetic.substitute(form, {symbols[k]: Affine(v) for k, v in point.items()}).known == expected
        )


@settings(max_examples=300, deadline=None)
@given(st.lists(st.tuples(st.integers(-40, 40), spans), max_size=4), st.integers(-90, 90), st.integers(0, 6))
def test_reachability_agrees_with_trying_everything(terms, low, width):
    sums = map(sum, itertools.product(*([c * x for x in range(s.low, s.high + 1)] for c, s in terms)))
    assert can_reach(terms, Range(low, low + width)) == any(low <= total <= low + width for total in sums)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("%a = arith.muli %c16, %c3 : index\n%x = arith.subi %a, %c8 : index", 40),
        ("%a = arith.addi %n, %c8 : index\n%x = arith.subi %a, %n : index", 8),
        ("%x = arith.trunci %at300 : i64 to i8", 44),
        ("%t = arith.constant true\n%x = arith.extsi %t : i1 to i32", -1),
        ("%t = arith.constant -1 : i8\n%x = arith.extui %t : i8 to i32", 255),
        ("%x = arith.divsi %c8, %c0 : index", None),
        ("%x = arith.select %flag, %c8, %c8 : index", 8),
        ("%x = arith.select %flag, %c8, %c3 : index", None),
        (
            "%x = scf.for %i = %c0 to %c8 step %c2 iter_args(%s = %c1) -> index {\n"
            "%t = arith.addi %s, %c3 : index\nscf.yield %t : index\n}",
            13,
        ),
    ],
)
def test_constants(body, expected):
    type = "i8" if "trunci" in body else "i32" if "to i32" in body else "index"
    cast = (
        f"%y = arith.index_cast %x : {type} to index"
        if type != "index"
        else "%y = arith.addi %x, %c0 : index"
    )
    assert Analysed(f"{body}\n{cast}\nshow %y")["y"].known == expected


def test_a_loop_variable_has_its_range_and_stride():
    kernel = Analysed(
        """scf.for %i = %c4 to %c64 step %c16 {
          %clamped = arith.maxsi %i, %c0 : index
          %odd = arith.remsi %i, %c32 : index
          show %i %clamped %odd
        }
        scf.for %j = %c0 to %n step %c1 { show %j }"""
    )
    i, j, loops = kernel["i"], kernel["j"], kernel.schedule.loops
    assert (i.range, i.stride, i.exact) == ((4, 52), 16, True)
    assert (j.range, j.exact) == ((0, inf), False)
    assert kernel["clamped"] == i
    assert kernel.schedule.arithmetic.substitute(kernel["odd"], {loops[0].counter: Affine(3)}).known == 20
    assert [loop.trips.known for loop in loops] == [4, None]


def test_the_block_index_is_one_symbol_and_opposite_tests_share_one():
    kernel = Analysed(
        """%b = pto.get_block_idx
        %again = pto.get_block_idx
        %both = arith.addi %b, %again : i64
        %sum = arith.index_cast %both : i64 to index
        %less = arith.cmpi slt, %n, %c8 : index
        %more = arith.cmpi sle, %c8, %n : index
        %x = arith.select %less, %c1, %c0 : index
        %y = arith.select %more, %c1, %c0 : index
        show %sum %x %y"""
    )
    assert [(symbol.role, factor) for symbol, factor in kernel["sum"].terms] == [(Role.BLOCK, 2)]
    assert kernel["x"].plus(kernel["y"]) == ONE


def test_a_long_chain_does_not_use_the_stack():
    steps = "\n".join(f"%v{i + 1} = arith.addi %v{i}, %c1 : index" for i in range(3000))
    kernel = Analysed(
        f"%v0 = arith.constant 0 : index\n{steps}\n%last = arith.addi %v3000, %c1 : index\nshow %last"
    )
    assert kernel["last"].known == 3001


RESHAPE = "pto.set_validshape %x, %c4, %c8 : !D"
ASK = "%rows, %cols = pto.get_validshape %x : !D\nshow %rows"


@pytest.mark.parametrize(
    ("body", "rows"),
    [
        (f"{ASK}\n{RESHAPE}", 16),
        (f"{RESHAPE}\nscf.if %flag {{ {ASK} }}", 4),
        (f"scf.if %flag {{ {RESHAPE} }}\n{ASK}", None),
        (f"scf.for %i = %c0 to %n step %c1 {{ {ASK}\n{RESHAPE} }}", None),
        (f"scf.for %i = %c0 to %n step %c1 {{ {RESHAPE}\n{ASK} }}", 4),
    ],
)
def test_the_valid_shape_follows_set_validshape(body, rows):
    assert (
        Analysed(f"%x = pto.alloc_tile valid_row = %c16 valid_col = %c16 : !D\n{body}")["rows"].known == rows
    )
