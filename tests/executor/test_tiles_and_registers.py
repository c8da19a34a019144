"""A tile op and the micro-ops that mean the same give the same bytes."""

import numpy as np
import pytest
from executor import micro_memory, virtual_vectors
from executor.snippets import Tile, flag, kernel, op
from executor.vector_scope import expanded, scope
from executor.vector_scope import run as run_scope

import ptodialect as pto
from commands import ROOT

ROWS, COLS = 8, 64
# Quarters, so that a sum is exact in any order.
IMAGE = (np.random.default_rng(0).integers(1, 200, (3, ROWS, COLS)) / 4 - 20.125).astype(np.float32)
BYTES = IMAGE[0].nbytes
X, Y, OUT = (Tile(ROWS, COLS, addr=n * BYTES) for n in range(3))
COLUMN = Tile(ROWS, 1, addr=2 * BYTES, options="blayout=col_major")
SCRATCH = Tile(ROWS, COLS, addr=3 * BYTES)
WHOLES = Tile(ROWS, COLS, "i32", addr=2 * BYTES)
WHOLE = "pto.vsts %z, %out[%at], %all32 : V<f32>, P<f32>, M32"
FIRST = 'pto.vsts %z, %out[%row], %all32 {dist = "1PT_B32"} : V<f32>, P<f32>, M32'


def unary(name, store=WHOLE):
    return f"%z = pto.{name} %x, %all32 : V<f32>, M32 -> V<f32>\n{store}"


def binary(name, right="%y", type="V<f32>"):
    return f"%z = pto.{name} %x, {right}, %all32 : V<f32>, {type}, M32 -> V<f32>\n{WHOLE}"


PAIRS = {
    **{f"t{name}": (op(f"t{name}", X, OUT), unary(f"v{name}")) for name in ("abs", "neg", "exp", "relu")},
    **{
        f"t{name}": (op(f"t{name}", X, Y, OUT), binary(f"v{name}"))
        for name in ("add", "sub", "mul", "div", "max", "min")
    },
    **{
        f"t{name}": (op(f"t{name}", X, "%f3", OUT), binary(f"v{name}", "%f3", "f32"))
        for name in ("adds", "muls", "maxs", "mins", "lrelu")
    },
    **{
        f"trow{name}": (op(f"trow{name}", X, SCRATCH, COLUMN), unary(f"vc{micro}", FIRST))
        for name, micro in (("sum", "add"), ("max", "max"), ("min", "min"))
    },
    "trowexpand": (
        op("trowexpand", X, OUT),
        f'%z = pto.vlds %pf32[%at] {{dist = "BRC_B32"}} : P<f32> -> V<f32>\n{WHOLE}',
    ),
    "tcvt": (
        f"pto.tcvt ins({X.name} {{rmode = #pto<round_mode FLOOR>}} : {X.type}) "
        f"outs({WHOLES.name} : {WHOLES.type})",
        '%n = pto.vcvt %x, %all32 {rnd = "F", sat = "SAT"} : V<f32>, M32 -> V<i32>\n'
        f"%z = pto.vbitcast %n : V<i32> -> V<f32>\n{WHOLE}",
    ),
}


@pytest.mark.parametrize("name", PAIRS)
def test_a_tile_op_and_its_micro_ops(name):
    tile_op, micro_ops = PAIRS[name]
    by_registers = f"""
    %second = pto.addptr %pf32, %c{ROWS * COLS} : P<f32> -> P<f32>
    %out = pto.addptr %second, %c{ROWS * COLS} : P<f32> -> P<f32>
    scf.for %row = %c0 to %c{ROWS} step %c1 {{
      %at = arith.muli %row, %c{COLS} : index
      %x = pto.vlds %pf32[%at] : P<f32> -> V<f32>
      %y = pto.vlds %second[%at] : P<f32> -> V<f32>
      {micro_ops}
    }}"""
    by_tiles = scope("", IMAGE.nbytes, after=f"{X}{Y}{OUT}{COLUMN}{SCRATCH}{WHOLES}{tile_op}")
    expected = run_scope(by_tiles, IMAGE)
    assert expected.tobytes() != IMAGE.tobytes()
    assert run_scope(by_registers, IMAGE).tobytes() == expected.tobytes()


ALL = f"<{ROWS * COLS}xf32>"
VIRTUAL = {
    **{f"t{name}": f"vmi:v{name} %x : {ALL} -> {ALL}" for name in ("abs", "neg", "exp", "relu")},
    **{
        f"t{name}": f"vmi:v{name} %x, %y : {ALL}, {ALL} -> {ALL}"
        for name in ("add", "sub", "mul", "div", "max", "min")
    },
}
PER_THREAD = {
    "tabs": "pto.absf %x : f32 -> f32",
    "texp": "pto.exp %x : f32 -> f32",
    "tmax": "pto.fmax %x, %y : f32, f32 -> f32",
    "tmin": "pto.fmin %x, %y : f32, f32 -> f32",
    "tdiv": "arith.divf %x, %y : f32",
}


def by_tile_op(name):
    return run_scope(scope("", IMAGE.nbytes, after=f"{X}{Y}{OUT}{PAIRS[name][0]}"), IMAGE).tobytes()


@pytest.mark.parametrize("name", VIRTUAL)
def test_a_tile_op_and_one_virtual_vector(name):
    body = f"""%x = vmi:vload %pf32[%c0] : P<f32> -> {ALL}
    %y = vmi:vload %pf32[%c{ROWS * COLS}] : P<f32> -> {ALL}
    %z = {VIRTUAL[name]}
    vmi:store %z, %pf32[%c{2 * ROWS * COLS}] : {ALL}, P<f32>"""
    assert virtual_vectors.run(body, IMAGE).tobytes() == by_tile_op(name)


@pytest.mark.parametrize("name", PER_THREAD)
def test_a_tile_op_and_a_thread_for_each_element(name):
    threads = f"""pto.section.simt<<<{ROWS * COLS}, 1, 1>>> {{
      %tid = pto.get_tid_x : i32
      %me = arith.index_cast %tid : i32 to index
      %mine = pto.addptr %pf32, %me : P<f32> -> P<f32>
      %x = pto.load %mine[%c0] : P<f32> -> f32
      %y = pto.load %mine[%c{ROWS * COLS}] : P<f32> -> f32
      %z = {PER_THREAD[name]}
      pto.store %z, %mine[%c{2 * ROWS * COLS}] : P<f32>, f32
    }}"""
    assert run_scope(scope("", IMAGE.nbytes, after=threads), IMAGE).tobytes() == by_tile_op(name)


@pytest.mark.parametrize("by_tile_ops", ["load", "store"])
def test_a_window_of_a_matrix_moves_alike_by_either_kind_of_transfer(by_tile_ops):
    tile, x, out = Tile(8, 32, addr=64, valid=(5, 24)), IMAGE[0].copy(), np.zeros((5, 40), np.float32)
    load, store = tile.load("%x", pitch=COLS), tile.store("%out", pitch=40)
    if by_tile_ops == "store":
        load = f"pto.mte_gm_ub %x, %ub_64_f32, 0, 96 nburst(5, {4 * COLS}, 128)"
    else:
        store = "pto.mte_ub_gm %ub_64_f32, %out, 96 nburst(5, 128, 160)"
    micro_memory.run(f"{tile}{load}\n{store}", sanitize=True, x=x, out=out)
    assert (out == np.pad(x[:5, :24], ((0, 0), (0, 16)))).all()


def test_registers_reach_a_tile_that_has_no_address():
    tile = Tile(4, 64)
    doubled = f"""%p = pto.tile_buf_addr {tile.name} : {tile.type} -> P<f32>
    pto.vecscope {{
      %all = pto.pset_b32 "PAT_ALL" : M32
      scf.for %at = %c0 to %c256 step %c64 {{
        %v = pto.vlds %p[%at] : P<f32> -> V<f32>
        %w = pto.vadd %v, %v, %all : V<f32>, V<f32>, M32 -> V<f32>
        pto.vsts %w, %p[%at], %all : V<f32>, P<f32>, M32
      }}
    }}"""
    steps = tile.load("%a"), flag("MTE2", "V"), expanded(doubled), flag("V", "MTE3"), tile.store("%a")
    module = kernel("a:*f32", tile, *steps, "pto.barrier <PIPE_ALL>", arch="a5", kind="vector")
    for sanitize in (False, True):
        values = IMAGE[0, :4].copy()
        pto.run(module, "k", [values], sanitize=sanitize)
        assert (values == 2 * IMAGE[0, :4]).all()


@pytest.mark.parametrize(("count", "sanitize"), [(20_001, False), (8300, True)])
def test_the_manual_s_example(count, sanitize):
    module = pto.parse((ROOT / "docs/examples/vector_scope.mlir").read_text())
    x, y, out = np.random.default_rng(0).normal(size=(3, count + 1)).astype(np.float32)
    expected = np.append((x / (1 + np.exp(-x)) * np.float32(0.5) + y)[:-1], out[-1])
    pto.run(module, "silu_add", [x, y, out, 0.5, count], sanitize=sanitize)
    assert (out == expected).all()
