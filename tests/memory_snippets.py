"""Short kernels for the memory analyses and rules. `%c16` and `%at512` define themselves."""

import re

import ptodialect as pto
from ptodialect.analysis.integers.affine import Affine
from ptodialect.analysis.memory.footprint import meet
from ptodialect.analysis.scheduling import schedules
from ptodialect.verifiers.program import Program

TYPES = """
!T = !pto.tile_buf<vec, 16x16xf32>
!H = !pto.tile_buf<vec, 8x16xf32>
!N = !pto.tile_buf<vec, 16x8xf32>
!D = !pto.tile_buf<vec, 16x16xf32, valid=?x?>
!M = !pto.multi_tile_buf<!T, count=2>
!P = !pto.ptr<f32>
!V = !pto.tensor_view<?x?xf32>
!W = !pto.partition_tensor_view<16x16xf32>
!A = !pto.tile_buf<left, 32x32xf16, valid=?x?, slayout=row_major>
!B = !pto.tile_buf<right, 32x32xf16, valid=?x?, slayout=col_major>
!C = !pto.tile_buf<acc, 32x32xf32, valid=?x?, blayout=col_major, slayout=row_major, fractal=1024>
"""
ARGUMENTS = "%p: !P, %q: !P, %n: index, %flag: i1, %one: f32, %out: !T, %gm: !W"


def function(body, name="kernel", arguments=ARGUMENTS):
    """`fill %x : T` stands for an op that writes the tile, `use %x` for one that reads it.

    `show %i %j` makes some indices the operands of ops.
    """
    shown = "pto.store_scalar %one, %q[{}] : !P, f32\n"
    body = re.sub(r"show((?: %\w+)+)", lambda m: "".join(map(shown.format, m[1].split())), body)
    body = re.sub(r"fill (%\w+) : (!\w+)", r"pto.texpands ins(%one : f32) outs(\1 : \2)", body)
    body = re.sub(r"use (%\w+)", r"pto.tabs ins(\1 : !T) outs(%out : !T)", body)
    constants = [
        f"%{prefix}{number} = arith.constant {number} : {'index' if prefix == 'c' else 'i64'}"
        for prefix, number in sorted(set(re.findall(r"%(c|at)(\d+)\b", body)))
    ]
    return "\n".join([f"func.func @{name}({arguments}) {{", *constants, body, "return", "}", ""])


def module(body, *others, arch="a3"):
    return pto.parse(TYPES + function(body) + "".join(others), arch=arch)


def drawn(body, *others, arch="a3", **options):
    found = pto.verify(module(body, *others, arch=arch), **options)
    return [f"{diagnostic.severity} {diagnostic.code}" for diagnostic in found]


class Analysed:
    """A kernel's analyses, with its values by name."""

    def __init__(self, body):
        parsed = module(body)
        assert pto.verify(parsed, "ops") == []
        (self.schedule,) = schedules(Program(parsed))
        self._named = {value.name_hint: known for value, known in self._values()}

    def _values(self):
        yield from zip(self.schedule.function.args, self.schedule.arguments, strict=True)
        for step in self.schedule.steps:
            yield from zip(step.op.operands, step.operands, strict=False)
            yield from zip(step.op.results, [step.result], strict=False)

    def __getitem__(self, name):
        """What an argument, or an operand or result of a PTO op, is at its last use."""
        return self._named[name]

    def places(self, name):
        known = self[name]
        return [target.place for target in (known if type(known) is tuple else [known])]

    def overlap(self, a, b, distance=0):
        """Of two values' bytes; `b` is taken so many iterations of the first loop later."""
        (first,), (second,) = self.places(a), self.places(b)
        if distance:
            counter = self.schedule.loops[0].counter
            later = {counter: Affine.of(counter).plus(distance)}
            second = second.mapped(lambda form: self.schedule.arithmetic.substitute(form, later))
        return meet(first, second).name
