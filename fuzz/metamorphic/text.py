"""Rewrites of spelling: other names, comments, line ends, unused ops, and a trip through a printer."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial

from hypothesis import strategies as st
from xdsl.dialects import arith, func
from xdsl.dialects.builtin import IndexType, IntegerAttr, ModuleOp
from xdsl.ir import Operation

from ptodialect.diagnostics import Error
from ptodialect.fuzz.spellings import strings
from ptodialect.fuzz.values import attributes, locations
from ptodialect.parser.api import parse
from ptodialect.printers.mlir.printer import to_mlir
from ptodialect.printers.plain import printable
from ptodialect.printers.python.writer import to_python
from ptodialect.python.reader.api import from_python

# pypto's block arguments are known by their names.
_STRING_OR_VALUE = re.compile(r'"(?:[^"\\\n]|\\.)*"|%(?!__pypto)[\w$.-]+')
_NAMINGS = ("%{}", "%x_{}", "%x_1_{}", "%arg{}", "%in.{}", "%_v{}")


def _renamed(draw: st.DrawFn, text: str) -> str:
    naming, names = draw(st.sampled_from(_NAMINGS)), dict[str, str]()
    return _STRING_OR_VALUE.sub(
        lambda old: old[0] if old[0][0] == '"' else names.setdefault(old[0], naming.format(len(names))), text
    )


def reformatted(draw: st.DrawFn, text: str, comment: str = "//") -> str:
    """With a comment, and other line ends."""
    lines = text.splitlines()
    lines.insert(draw(st.integers(0, len(lines))), f"{comment} {printable(draw(strings))}")
    return draw(st.sampled_from(("\n", "\r\n", "  \n\n"))).join(lines)


def _inner_ops(module: ModuleOp) -> list[Operation]:
    return [op for op in module.walk() if op is not module and not isinstance(op.parent_op(), ModuleOp)]


def _pad(draw: st.DrawFn, module: ModuleOp) -> None:
    """Add arithmetic that nothing uses."""
    if ops := _inner_ops(module):
        for op in draw(st.lists(st.sampled_from(ops), min_size=1, max_size=3)):
            number = arith.ConstantOp(IntegerAttr(draw(st.integers(0, 4096)), IndexType()))
            assert op.parent is not None
            op.parent.insert_ops_before([number, arith.MuliOp(number, number)], op)


def _add_function(draw: st.DrawFn, module: ModuleOp) -> None:
    block = module.body.block
    function = func.FuncOp(f"unrelated_{len(block.ops)}", ((), ()))
    function.body.block.add_op(func.ReturnOp())
    if block.first_op is not None and draw(st.booleans()):
        block.insert_op_before(function, block.first_op)
    else:
        block.add_op(function)


def _annotate(draw: st.DrawFn, module: ModuleOp) -> None:
    op = draw(st.sampled_from(list(module.walk())))
    op.attributes["my.note"], op.location = draw(attributes()), draw(locations())


def _reprinted(change: Callable[[st.DrawFn, ModuleOp], ModuleOp | None], draw: st.DrawFn, text: str) -> str:
    try:
        module = parse(text)
    except Error:
        return text
    return to_mlir(change(draw, module) or module, generic=draw(st.booleans()))


def _through_python(draw: st.DrawFn, module: ModuleOp) -> ModuleOp:
    return from_python(to_python(module))


_REWRITES: tuple[Callable[[st.DrawFn, str], str], ...] = (
    _renamed,
    *(partial(_reprinted, change) for change in (_pad, _through_python, _add_function, _annotate)),
    reformatted,
)


@st.composite
def rewritten(draw: st.DrawFn, text: str) -> str:
    for rewrite in draw(st.lists(st.sampled_from(_REWRITES), min_size=1, max_size=3)):
        text = rewrite(draw, text)
    return text
