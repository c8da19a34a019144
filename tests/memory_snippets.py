"""Short kernels for the memory analyses and rules. `%c16` and `%at512` define themselves."""

import re

import ptodialect as pto
from ptodialect.verifiers.analyses.footprints import footprints_of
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
    """`fill %x : T` stands for an op that writes the tile, and `use %x` for one that reads it."""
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
        program = Program(parsed)
        kernel = program.functions[0]
        self.footprints = footprints_of(program, kernel)
        self.values = self.footprints.values
        self.ops = program.ops(kernel)
        self.loops = [op for op in self.ops if op.name == "scf.for"]
        arguments = [
            a for op in (kernel, *self.ops) for region in op.regions for b in region.blocks for a in b.args
        ]
        self.named = {v.name_hint: v for v in (*arguments, *(r for op in self.ops for r in op.results))}

    def form(self, name):
        return self.values.affine(self.named[name])

    def places(self, name):
        return self.footprints.of(self.named[name], self.ops[-1])

    def overlap(self, a, b, **options):
        return self.footprints.overlap(self.places(a), self.places(b), **options).name
