"""Small kernels for the executor's tests, put together from pieces of MLIR.

Constants need no declaration: `%c8` is an index, `%i8` an i32, `%a8` an i64 and `%f8` an f32.
"""

import re
from itertools import count

import numpy as np
import pytest

import ptodialect as pto

_TYPES = {"c": "index", "i": "i32", "a": "i64", "f": "f32"}
_numbers = count()
NZ = "blayout=col_major, slayout=row_major"
ZN = "blayout=row_major, slayout=col_major"
_USUAL = {"mat": NZ, "left": "slayout=row_major", "right": ZN, "acc": NZ + ", fractal=1024"}


def _value(value):
    return value if isinstance(value, str) else f"%c{value}"


class Window:
    """A partition of a pointer's memory, `pitch` elements a row, starting `at` elements in."""

    def __init__(self, pointer, rows, cols, element="f32", *, at=0, pitch=None):
        n = next(_numbers)
        self.name = f"%part{n}"
        self.type = f"!pto.partition_tensor_view<{rows}x{cols}x{element}>"
        ptr, view = f"!pto.ptr<{element}>", f"!pto.tensor_view<?x?x{element}>"
        self.text = f"""
%start{n} = pto.addptr {pointer}, {_value(at)} : {ptr} -> {ptr}
%view{n} = pto.make_tensor_view %start{n}, shape = [%c{rows}, %c{cols}], strides = [%c{pitch or cols}, %c1] : {view}
{self.name} = pto.partition_view %view{n}, offsets = [%c0, %c0], sizes = [%c{rows}, %c{cols}] : {view} -> {self.type}
"""  # noqa: E501

    def __str__(self):
        return self.text


class Tile:
    """As text, its allocation."""

    def __init__(self, rows, cols, element="f32", space="vec", *, addr=None, valid=None, options=None):
        self.name = f"%tile{next(_numbers)}"
        self.valid = valid or (rows, cols)
        self.element = element
        self.addr = addr
        options = _USUAL.get(space) if options is None else options
        extents = f"{space}, {rows}x{cols}x{element}, valid={self.valid[0]}x{self.valid[1]}"
        self.type = f"!pto.tile_buf<{extents}{', ' + options if options else ''}>"

    def __str__(self):
        addr = "" if self.addr is None else f"addr = %a{self.addr}"
        return f"\n{self.name} = pto.alloc_tile {addr} : {self.type}\n"

    def load(self, pointer, **where):
        part = Window(pointer, *self.valid, self.element, **where)
        return f"{part}pto.tload ins({part.name} : {part.type}) outs({self.name} : {self.type})\n"

    def store(self, pointer, attributes="", element=None, extra="", **where):
        part = Window(pointer, *self.valid, element or self.element, **where)
        ins = f"{self.name} : {self.type}{extra}"
        return f"{part}pto.tstore ins({ins}) outs({part.name} : {part.type}) {attributes}\n"


def op(name, *operands, attributes=""):
    """A tile op; the last operand is its destination, and a string one of the constants."""
    *ins, dst = operands
    names = ", ".join(getattr(value, "name", value) for value in ins)
    types = ", ".join(_TYPES[value[1]] if isinstance(value, str) else value.type for value in ins)
    return f"\npto.{name} ins({names} : {types}) outs({dst.name} : {dst.type}) {attributes}\n"


def flag(src, dst, event=0):
    operands = f"[<PIPE_{src}>, <PIPE_{dst}>, <EVENT_ID{event}>]"
    return f"\npto.set_flag{operands}\npto.wait_flag{operands}\n"


def when(value, number, *body):
    """Run the body where an index equals a number."""
    test = f"%test{next(_numbers)}"
    return f"\n{test} = arith.cmpi eq, {value}, %c{number} : index\nscf.if {test} {{\n{joined(body)}\n}}\n"


def joined(pieces):
    return "\n".join(map(str, pieces))


BLOCK = "%block64 = pto.get_block_idx\n%block = arith.index_cast %block64 : i64 to index"
LANE = "%lane64 = pto.get_subblock_idx\n%lane = arith.index_cast %lane64 : i64 to index"


def function(parameters, *body, name="k", kind=None, returns=""):
    """Parameters are written `a:*f32 n:index`, where a star makes a pointer."""
    pairs = [parameter.split(":") for parameter in parameters.split()]
    signature = ", ".join(f"%{n}: {f'!pto.ptr<{t[1:]}>' if t[0] == '*' else t}" for n, t in pairs)
    text = joined(body)
    constants = [
        f"%{letter}{n} = arith.constant {n}{'.0' * (letter == 'f')} : {_TYPES[letter]}"
        for letter, n in sorted(set(re.findall(r"%([ciaf])(-?\d+)\b", text)))
    ]
    attributes = f"attributes {{pto.kernel_kind = #pto.kernel_kind<{kind}>}}" if kind else ""
    head = f"func.func @{name}({signature}) {returns and '-> ' + returns} {attributes} {{"
    return joined([head, *constants, text, "" if returns else "func.return", "}"])


def module(*functions, arch="a3"):
    return pto.parse(joined(functions), arch=arch)


def kernel(parameters, *body, arch="a3", **options):
    return module(function(parameters, *body, **options), arch=arch)


def ramp(*shape, dtype=np.float32):
    """Small integers, none of them zero, that every type holds exactly."""
    return (np.random.default_rng(sum(shape)).integers(1, 8, shape)).astype(dtype)


def zeros(*shape, dtype=np.float32):
    return np.zeros(shape, dtype)


def failure(*args, call=pto.run, **options):
    """The diagnostics of a run that must fail."""
    with pytest.raises(pto.Error) as raised:
        call(*args, **options)
    return raised.value.diagnostics


def line_of(found):
    """The text of the line that a diagnostic or a note points at."""
    position = getattr(found, "position", found)
    return position.source.line(position.line)
