"""The template language, on ops of this file."""

import pytest
from xdsl.context import Context
from xdsl.dialects import builtin, func
from xdsl.parser import Parser
from xdsl.utils.exceptions import ParseError

from ptodialect.ir.dialect import pto_dialect
from ptodialect.ir.enums import Pipe
from ptodialect.ir.fields import gives, operand, optional, prop
from ptodialect.ir.kinds import I32, INDEX, PTR
from ptodialect.ir.op import Op
from ptodialect.ir.syntax.template import one_of


class Shared(Op):
    name = "toy.shared"
    first = operand()
    middle = optional(operand())
    last = operand()
    count = prop(I32, "theCount", default=0, spelled="n")
    syntax = "%*{attrs} : !*"


class Neighbours(Op):
    name = "toy.neighbours"
    ptr = operand(PTR)
    row = optional(operand(INDEX))
    col = optional(operand(INDEX))
    result = gives(PTR, infer=ptr)
    syntax = "%ptr[?, %row?][?, %col?] : !!ptr[? -> !result?]"


class Trailing(Op):
    name = "toy.trailing"
    event = optional(operand(INDEX))
    pipe = prop(Pipe)
    syntax = one_of("#pipe[? %event?]", "[#pipe]")


def read(body):
    context = Context()
    for dialect in (builtin.Builtin, func.Func, pto_dialect()):
        context.load_dialect(dialect)
    for op in (Shared, Neighbours, Trailing):
        context.load_op(op)
    text = f"func.func @f(%i: index, %p: !pto.ptr<f32>) {{\n{body}\nfunc.return\n}}"
    return next(op for op in Parser(context, text).parse_module().walk() if isinstance(op, Op))


@pytest.mark.parametrize(
    ("written", "printed"),
    [
        ("toy.shared %i, %i {n = 0 : i32} : index, index", "toy.shared %i, %i : index, index"),
        (
            "toy.shared %i, %i {z, theCount = 2 : i32, a} : index, index",
            "toy.shared %i, %i {a, n = 2 : i32, z} : index, index",
        ),
        (
            "%r = toy.neighbours %p, %i : !pto.ptr<f32> -> !pto.ptr<f32>",
            "%r = toy.neighbours %p, %i : <f32, gm>",
        ),
        (
            "%r = toy.neighbours %p : <f32> -> !pto.ptr<i8>",
            "%r = toy.neighbours %p : <f32, gm> -> !pto.ptr<i8, gm>",
        ),
        ("toy.trailing [#pto.pipe<PIPE_V>]", "toy.trailing <PIPE_V>"),
        ("toy.trailing <PIPE_V> %i", "toy.trailing <PIPE_V> %i"),
        ("toy.trailing <PIPE_V>\n%r = toy.neighbours %p : <f32>", "toy.trailing <PIPE_V>"),
    ],
)
def test_every_spelling_prints_as_the_first(written, printed):
    assert str(read(written)) == printed


def test_operands_are_told_apart_by_their_number():
    assert read("toy.shared %i, %p : index, !pto.ptr<f32>").middle is None
    assert read("toy.shared %i, %p, %i : index, !pto.ptr<f32>, index").middle.name_hint == "p"


@pytest.mark.parametrize(
    ("sizes", "attributes", "fits"),
    [("1, 1, 0", "", True), ("1, 0, 1", "", False), ("1, 1, 0", "{x}", False)],
)
def test_a_form_that_would_lose_something_is_not_used(sizes, attributes, fits):
    generic = f'"toy.neighbours"(%p, %i) <{{operandSegmentSizes = array<i32: {sizes}>}}> {attributes}'
    assert read(f"%r = {generic} : (!pto.ptr<f32>, index) -> !pto.ptr<f32>").has_custom_form() is fits


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("toy.shared %i : index", r"expected the operands \(first, \[middle\], last\), but found 1"),
        ("toy.shared %i, %i : index", "the type of last"),
        ("toy.trailing [<PIPE_MTE22>]", "did you mean 'PIPE_MTE2'"),
    ],
)
def test_the_error_is_that_of_the_form_that_got_furthest(written, message):
    with pytest.raises(ParseError, match=message):
        read(written)
