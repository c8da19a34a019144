"""Operators on values mean what they mean in Python, or are refused."""

import operator

import numpy as np
import pytest

import ptodialect as pto
from ptodialect import ops

INTEGER_OPERATORS = [
    "add",
    "sub",
    "mul",
    "floordiv",
    "mod",
    "and_",
    "or_",
    "xor",
    "lt",
    "le",
    "gt",
    "ge",
    "eq",
    "ne",
]


def computed(function, type, result, *inputs):
    """What the kernel `out[0] = function(*inputs)` stores, for each row of inputs."""
    with ops.module() as module, ops.func("k", [ops.ptr(result), *[type] * len(inputs[0])]) as kernel:
        out, *args = kernel.args
        value = function(*args)
        ops.store_scalar(out, 0, widened(value, result))
    assert pto.verify(module, checks="ops") == []
    answers = []
    for row in inputs:
        buffer = np.zeros(1, np.float32 if result == ops.f32 else np.int32)
        pto.run(module, "k", [buffer, *row])
        answers.append(buffer[0].item())
    return answers


def widened(value, type):
    return ops.arith.extui(value, type) if value.type == ops.i1 else value


@pytest.mark.parametrize("name", INTEGER_OPERATORS)
def test_integers_compute_as_pythons_do(name):
    function, rows = getattr(operator, name), [(7, 2), (-7, 2), (7, -2), (-7, -2), (4, 4), (-4, 2)]
    assert computed(function, ops.i32, ops.i32, *rows) == [function(*row) for row in rows]


@pytest.mark.parametrize(
    "function",
    [
        lambda a: 10 - a,
        lambda a: 100 // a,
        lambda a: 9 % a,
        lambda a: a >> 1,
        lambda a: a << 2,
        lambda a: a < 0,
        operator.neg,
        operator.invert,
        abs,
        lambda a: np.int64(3) * a,
    ],
)
def test_numbers_may_stand_on_either_side(function):
    assert computed(function, ops.i32, ops.i32, (-7,), (5,)) == [function(-7), function(5)]


@pytest.mark.parametrize("name", ["lt", "le", "gt", "ge", "eq", "ne"])
def test_comparisons_of_floats_and_of_truths(name):
    function, rows = getattr(operator, name), [(1.0, 2.0), (2.0, 2.0), (float("nan"), 1.0)]
    assert computed(function, ops.f32, ops.i32, *rows) == [function(*row) for row in rows]
    rows = [(0, 1), (1, 0), (1, 1)]
    assert computed(lambda a, b: function(a > 0, b > 0), ops.i32, ops.i32, *rows) == [
        function(*r) for r in rows
    ]


def test_floats():
    assert computed(lambda a, b: -(1 - a / b) * 0.5 + abs(b), ops.f32, ops.f32, (3.0, -2.0)) == [0.75]


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        (lambda k: k.i / 2, "use // to round down"),
        (lambda k: k.x // 2, "use / and ops.math.floor"),
        (lambda k: k.x % 2, "remf"),
        (lambda k: k.i * 0.5, "the right side must be an integer, since its type is i32, but it is 0.5"),
        (lambda k: k.i + k.b, "the right side must be of type i32, but it is %b of type i8"),
        (lambda k: k.i + k.x, "must be of type i32"),
        (lambda k: k.b < 200, "in the signed range of i8"),
        (lambda k: k.i << 32, "between 0 and 31"),
        (lambda k: k.i % 0, "the divisor is zero"),
        (lambda k: k.c + k.c, "does not apply to i1"),
        (lambda k: ~k.x, "does not apply to f32"),
        (lambda k: k.u < 1, "not ui32"),
        (lambda k: k.p + 1, "use a PTO op"),
        (lambda k: bool(k.c), "only known when the kernel runs"),
        (lambda k: 0 < k.n < 4, "only known when the kernel runs"),
        (lambda k: max(k.n, 4), "only known when the kernel runs"),
    ],
)
def test_what_would_surprise_is_refused(k, expression, message):
    with pytest.raises(pto.Error) as caught:
        expression(k)
    assert message in str(caught.value)


def test_values_can_be_keys_and_differ_from_other_things(k):
    assert {k.n: 1, k.i: 2}[k.i] == 2
    assert operator.eq(k.n, None) is False


def test_a_block_index_is_cast_where_an_index_is_wanted(k):
    block = ops.get_block_idx().named("block")
    ops.addptr(k.p, block * 8)
    assert (k.n + block).type == ops.index
    assert k.lines()[:4] == [
        "%c8_i64 = arith.constant 8 : i64",
        "%block = pto.get_block_idx",
        "%0 = arith.muli %block, %c8_i64 : i64",
        "%1 = arith.index_cast %0 : i64 to index",
    ]


def test_each_number_is_built_once_at_the_top_of_its_function(k):
    with ops.for_(0, k.n):
        (k.x * 0.0) * -0.0 + 0.0
        k.n + 1
    assert [line.partition(" = ")[2] for line in k.lines()[:4]] == [
        "arith.constant 0 : index",
        "arith.constant 1 : index",
        "arith.constant 0.000000e+00 : f32",
        "arith.constant -0.000000e+00 : f32",
    ]
    assert sum("constant" in line for line in k.lines()) == 4
