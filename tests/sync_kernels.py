"""Kernels in shorthand, for the tests of synchronisation.

Statements are separated by `;` or by lines. `load x`, `store x`, `abs x y` and `fill x` work on tiles `x`,
`y` and `z`; `set MTE2 V 0`, `wait MTE2 V 0`, `sync MTE2 V` and `barrier V` order them; `if %c {`,
`} else {`, `for %i %n {` and `}` steer. Anything else is MLIR. A `!` marks the statement to blame.
"""

import re

import numpy as np

import ptodialect as pto

CODES = {"pipe-race", "vector-barrier", "overlapping-loads"}
_HEAD = """\
!T = !pto.tile_buf<vec, 16x16xf32>
!V = !pto.tensor_view<?x?xf32>
!P = !pto.partition_tensor_view<16x16xf32>
module attributes {pto.target_arch = "ARCH"} {
func.func @kernel(%in: !pto.ptr<f32>, %out: !pto.ptr<f32>, %n: index, %m: index, %c: i1, %d: i1) {
"""
_SETUP = [
    *(f"%c{k} = arith.constant {k} : index" for k in (0, 1, 2, 3, 4, 8, 16, 50, 100, 1600)),
    *(f"%at{k} = arith.constant {k} : i64" for k in (0, 512, 1024, 2048)),
    "%true = arith.constant true",
    "%false = arith.constant false",
    "%one = arith.constant 1.0 : f32",
    *(f"%{tile} = pto.alloc_tile addr = %at{k} : !T" for tile, k in zip("xyz", (0, 1024, 2048), strict=True)),
    *(
        f"%{name}s = pto.make_tensor_view %{name}, shape = [%c1600, %c16], strides = [%c16, %c1] : !V"
        for name in ("in", "out")
    ),
]


def _flag(kind, src, dst, id="0"):
    if id.startswith("%"):
        return f"pto.{kind}_flag_dyn[<PIPE_{src}>, <PIPE_{dst}>, {id}]"
    return f"pto.{kind}_flag[<PIPE_{src}>, <PIPE_{dst}>, <EVENT_ID{id}>]"


def _view(name, buffer, row):
    return f"%{name} = pto.partition_view %{buffer}s, offsets = [{row}, %c0], sizes = [%c16, %c16] : !V -> !P"


_WORDS = {
    "load": lambda x, view="src": f"pto.tload ins(%{view} : !P) outs(%{x} : !T)",
    "store": lambda x, view="dst": f"pto.tstore ins(%{x} : !T) outs(%{view} : !P)",
    "abs": lambda x, y: f"pto.tabs ins(%{x} : !T) outs(%{y} : !T)",
    "fill": lambda x: f"pto.texpands ins(%one : f32) outs(%{x} : !T)",
    "view": _view,
    "set": lambda *flag: _flag("set", *flag),
    "wait": lambda *flag: _flag("wait", *flag),
    "sync": lambda *flag: f"{_flag('set', *flag)} {_flag('wait', *flag)}",
    "barrier": lambda pipe: f"pto.barrier <PIPE_{pipe}>",
    "get": lambda pipe, id: f'pto.get_buf "PIPE_{pipe}", {id}',
    "rls": lambda pipe, id: f'pto.rls_buf "PIPE_{pipe}", {id}',
    "if": lambda condition, _: f"scf.if {condition} {{",
    "for": lambda i, n, _: f"scf.for {i} = %c0 to {n} step %c1 {{",
    "let": lambda name, op, a, b: f"{name} = arith.{op} {a}, {b} : index",
    "test": lambda name, predicate, a, b: f"{name} = arith.cmpi {predicate}, {a}, {b} : index",
}


def expand(script):
    lines = []
    for statement in filter(None, map(str.strip, re.split("[;\n]", script))):
        word, *rest = statement.removeprefix("!").split()
        line = _WORDS[word](*rest) if word in _WORDS else statement.removeprefix("!")
        lines.append(line + " // blamed" * statement.startswith("!"))
    return "\n".join(lines)


def kernel(script, *, arch="a3", helpers=""):
    body = expand(";".join((*_SETUP, "view src in %c0; view dst out %c0", script, "return; }", helpers, "}")))
    return _HEAD.replace("ARCH", arch) + body


def blamed(text):
    return [number for number, line in enumerate(text.split("\n"), 1) if line.endswith("// blamed")]


def synchronisation(text, **options):
    """What the rules on flags and races find in a module that is otherwise legal."""
    found = pto.verify(pto.parse(text), **options)
    assert pto.verify(pto.parse(text), "ops") == []
    return [d for d in found if d.code in CODES or d.code.startswith("flag-")]


def sanitizer_faults(text, inputs):
    """What stops the kernel under the sanitizer, for each `(n, m, c, d)` that it fails on."""
    run, faults = pto.compile_kernel(pto.parse(text), "kernel", sanitize=True), []
    for scalars in inputs:
        try:
            run([np.ones(1600 * 16, np.float32), np.zeros(1600 * 16, np.float32), *scalars])
        except pto.Error as error:
            faults.append(error.diagnostics[0])
    return faults
