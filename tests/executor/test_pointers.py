"""Pointers and memrefs into on-chip memory, which share bytes with tiles."""

import numpy as np
import pytest
from executor.snippets import Tile, failure, function, kernel, module, zeros

import ptodialect as pto

UB, L1 = "!pto.ptr<f32, ub>", "!pto.ptr<f32, l1>"
UNKNOWN = "%wide = arith.constant 1 : i20000"


def output(value, at=0):
    return f"pto.store_scalar {value}, %out[%c{at}] : !pto.ptr<f32>, f32"


@pytest.mark.parametrize("sanitize", [False, True])
def test_a_pointer_writes_the_bytes_of_a_tile(sanitize):
    x, out = Tile(2, 8, addr=64), zeros(16)
    body = f"""%p = pto.castptr %a64 : i64 -> {UB}
    %q = pto.addptr %p, %c8 : {UB} -> {UB}
    pto.store_scalar %f9, %q[%c1] : {UB}, f32"""
    module = kernel("a:*f32 out:*f32", x, x.load("%a"), body, x.store("%out"))
    pto.run(module, "k", [np.ones(16, "f"), out], sanitize=sanitize)
    assert out.tolist() == [1] * 9 + [9] + [1] * 6


@pytest.mark.parametrize("addr", [None, 1024])
def test_a_pointer_sees_a_boxed_tile_in_fractal_order(addr):
    x, a, out = Tile(16, 16, space="mat", addr=addr), np.arange(256, dtype="f"), zeros(1)
    body = f"""%p = pto.tile_buf_addr {x.name} : {x.type} -> {L1}
    %v = pto.load_scalar %p[%c137] : {L1} -> f32"""
    pto.run(kernel("a:*f32 out:*f32", x, x.load("%a"), body, output("%v")), "k", [a, out])
    assert out[0] == a.reshape(16, 16)[1, 9]


def test_an_address_counts_bytes():
    x = Tile(1, 8, addr=96)
    body = f"""%p = pto.tile_buf_addr {x.name} : {x.type} -> {UB}
    %q = pto.addptr %p, %c2 : {UB} -> {UB}
    %n = pto.ptrtoint %q : {UB} -> i64
    return %n : i64"""
    assert pto.run(kernel("", x, body, returns="i64"), "k", []) == 104


def test_a_pointer_stays_within_its_memory():
    body = f"%p = pto.castptr %a196608 : i64 -> {UB}\npto.store_scalar %f1, %p[%c0] : {UB}, f32"
    (found,) = failure(kernel("", body), "k", [])
    assert found.code == "out-of-bounds" and "bytes 196608 to 196612" in found.message


def test_the_sanitizer_finds_unwritten_bytes_behind_a_pointer():
    body = f"%p = pto.castptr %a0 : i64 -> {UB}\n%v = pto.load_scalar %p[%c0] : {UB} -> f32"
    (found,) = failure(kernel("out:*f32", body, output("%v")), "k", [zeros(1)], sanitize=True)
    assert found.code == "uninitialised-data"


@pytest.mark.parametrize(
    "dead",
    [
        f"%no = arith.constant false\nscf.if %no {{\n{UNKNOWN}\n}}",
        f"%yes = arith.cmpi eq, %c1, %c1 : index\nscf.if %yes {{\n}} else {{\n{UNKNOWN}\n}}",
        f"scf.for %n = %c0 to %c0 step %c1 {{\n{UNKNOWN}\n}}",
        "%no = arith.constant false\nscf.if %no {\nfunc.call @other() : () -> ()\n}",
    ],
)
def test_what_cannot_be_reached_is_not_refused(dead):
    out = zeros(1)
    pto.run(
        module(function("out:*f32", dead, output("%f3")), function("", UNKNOWN, name="other")), "k", [out]
    )
    assert out[0] == 3


def test_memrefs_are_views_of_an_argument():
    whole, square = "memref<16xf32>", "memref<4x4xf32, strided<[4, 1]>>"
    column, local = "memref<2xf32, strided<[8], offset: 6>>", "memref<2xf32, #pto.address_space<vec>>"
    text = f"""func.func @k(%a: {whole}, %out: memref<2xf32>) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %m = memref.reinterpret_cast %a to offset: [0], sizes: [4, 4], strides: [4, 1] : {whole} to {square}
      %s = memref.subview %m[1, 2] [2, 1] [2, 1] : {square} to {column}
      %t = memref.alloc() : {local}
      memref.copy %s, %t : {column} to {local}
      %p = pto.castptr %t : {local} -> {UB}
      %first = pto.load_scalar %p[%c0] : {UB} -> f32
      %second = memref.load %t[%c1] : {local}
      memref.store %first, %out[%c1] : memref<2xf32>
      memref.store %second, %out[%c0] : memref<2xf32>
      return
    }}"""
    a, out = np.arange(16, dtype="f"), zeros(2)
    pto.run(pto.parse(text), "k", [a, out], sanitize=True)
    assert out.tolist() == [14, 6]
