"""What the device's library does with, and demands of, the ops that move data and synchronise."""

import pytest
from executor.snippets import NZ, ZN, Tile, Window, kernel, op

import ptodialect as pto
from ptodialect.ir.effects import Access, Acquire, GridBarrier, Order, UseFlag, WaitCrossCore
from ptodialect.ir.enums import Pipe
from ptodialect.ir.target import Arch

S, V, MTE2, MTE3 = Pipe.S, Pipe.V, Pipe.MTE2, Pipe.MTE3
DN = "blayout=col_major"


def effects(*body, arch="a3"):
    """Those of the last op."""
    *_, last, _ = kernel("m:*f32", *body, arch=arch).walk()
    return list(last.effects(Arch(arch)))


def pipes(found):
    return {each.field.key: each.pipe for each in found if isinstance(each, Access)}


def gather(form, arch):
    table, dst = Window("%m", 8, 8), Tile(8, 8)
    idx = Tile(8, 8, "i32", valid=(1 if form == "row" else 8, 8))
    return effects(
        table,
        dst,
        idx,
        op("mgather", table, idx, dst, attributes=f"{{coalesce = #pto<coalesce {form}>}}"),
        arch=arch,
    )


def test_a_row_gather_on_a3_reads_indices_on_the_scalar_pipe_without_waiting_for_loads():
    found = gather("row", "a3")
    assert pipes(found) == {"idx": S, "mem": MTE2, "dst": MTE2}
    assert Order(MTE2, S) not in found and Order(MTE2, MTE3) in found and UseFlag(V, S, 0) in found


@pytest.mark.parametrize(("arch", "pipe"), [("a3", S), ("a5", V)])
def test_an_element_gather_runs_on_one_pipe(arch, pipe):
    assert set(pipes(gather("elem", arch)).values()) == {pipe}


def test_work_that_fills_mat_runs_on_the_transfer_pipes():
    mat, vec = Tile(16, 16, space="mat", options=NZ + ", pad=1"), Tile(16, 16, options=NZ)
    assert pipes(effects(mat, op("tfillpad", mat, mat))) == {"dst": MTE2}
    assert pipes(effects(mat, vec, op("tmov", vec, mat), arch="a5")) == {"src": MTE3, "dst": MTE3}


def test_one_element_is_extracted_by_the_scalar_pipe():
    src, dst = Tile(8, 8), Tile(1, 8, valid=(1, 1))
    found = effects(src, dst, op("textract", src, "%c1", "%c3", dst))
    assert set(pipes(found).values()) == {S} and found[-1] == Order(S, V)


@pytest.mark.parametrize("mode", [0, 1])
def test_get_buf_holds_its_pipe_only_in_mode_0(mode):
    assert effects(f'pto.get_buf "PIPE_V", 3, {mode}', arch="a5") == [Acquire(V, 3, blocks=not mode)]


@pytest.mark.parametrize(("arch", "held"), [("a3", Pipe.ALL), ("a5", MTE2)])
def test_a_wait_within_a_block_holds_one_pipe_on_a5(arch, held):
    assert effects("pto.wait_intra_block <PIPE_MTE2>, 1", arch=arch) == [WaitCrossCore(held, 1, 2)]


def test_syncall_drains_the_core_though_nothing_promises_it():
    text = "pto.syncall() mode = #pto.sync_all_mode<hard>, core_type = #pto.sync_core_type<aiv_only>"
    drain, barrier = effects(text, arch="a5")
    assert drain == Order(Pipe.ALL, Pipe.ALL, promised=False)
    assert isinstance(barrier, GridBarrier) and barrier.flags == (14,)


def load(tile, shape=None, strides=None):
    window = Window("%m", *(shape or tile.valid), tile.element)
    text = window.text
    if strides:
        text = text.replace(
            f"strides = [%c{(shape or tile.valid)[1]}, %c1]", "strides = [%c{}, %c{}]".format(*strides)
        )
    return tile, text, f"pto.tload ins({window.name} : {window.type}) outs({tile.name} : {tile.type})"


def move(name, src, *rest):
    return src, rest[-1], op(name, src, *rest)


def product(left, right, acc):
    return left, right, acc, op("tmatmul", left, right, acc)


def into_band(shape):
    whole, band = Tile(32, 32, space="acc"), Tile(*shape, space="acc")
    cut = (
        f"{band.name} = pto.subview {whole.name}[%c0, %c0] sizes {list(shape)} : {whole.type} -> {band.type}"
    )
    left, right = Tile(shape[0], 16, space="left"), Tile(16, shape[1], space="right")
    return whole, cut, left, right, op("tmatmul", left, right, band)


def mat(rows, cols, **options):
    return Tile(rows, cols, space="mat", **options)


def narrow_right(options):
    right = Tile(16, 32, space="right", valid=(16, 16), options=options)
    return product(Tile(16, 16, space="left"), right, Tile(16, 16, space="acc"))


def reshaped(valid):
    src, result = Tile(8, 8), Tile(1, 64, valid=valid)
    cut = f"{result.name} = pto.treshape {src.name} : {src.type} -> {result.type}"
    return src, cut, op("texpands", "%f1", result)


def short_depth(depth):
    left = Tile(16, 64, "f8E5M2", "left", valid=(16, depth), options=NZ)
    return product(left, Tile(64, 16, "f8E5M2", "right", valid=(depth, 16)), Tile(16, 16, space="acc"))


_mat, _acc = mat(16, 16, options=NZ + ", pad=2"), Tile(16, 16, space="acc")
DEMANDS = {
    "columns into NZ on A3": ("a3", load(mat(16, 16), strides=(1, 16)), "error"),
    "columns into NZ on A5": ("a5", load(mat(16, 16), strides=(1, 16)), None),
    "columns into ZN": ("a3", load(mat(16, 16, options=ZN), strides=(1, 16)), None),
    "columns into rows": ("a5", load(Tile(16, 16), strides=(1, 16)), "error"),
    "every eighth element": ("a3", load(Tile(1, 8), strides=(64, 8)), "error"),
    "more rows than the tile has": ("a3", load(Tile(2, 8), shape=(4, 8)), "error"),
    "wider rows than are valid": ("a3", load(Tile(2, 16, valid=(2, 8)), shape=(2, 16)), "error"),
    "a matrix's column from a column": ("a3", (t := Tile(8, 1, options=DN), t.store("%m", pitch=8)), "error"),
    "integers from float sums": (
        "a3",
        (_acc, _acc.store("%m", element="i32").replace("addptr %m", "addptr %n")),
        "error",
    ),
    "rows into left": ("a3", move("tmov", mat(16, 16, options=""), Tile(16, 16, space="left")), "error"),
    "half a box of bias": ("a3", move("tmov", mat(1, 8, options=""), Tile(1, 8, space="bias")), "error"),
    "from inside a box": (
        "a5",
        move("textract", mat(32, 16), "%c8", "%c0", Tile(16, 16, space="right")),
        "error",
    ),
    "from inside a block on A3": ("a3", move("textract", Tile(8, 16), "%c0", "%c3", Tile(8, 8)), "error"),
    "from inside a block on A5": ("a5", move("textract", Tile(8, 16), "%c0", "%c3", Tile(8, 8)), None),
    "rows into boxes of mat": ("a5", move("tmov", Tile(16, 16), mat(16, 16)), "warning"),
    "infinities in mat": ("a3", (_mat, op("tfillpad", _mat, _mat)), "error"),
    "a band of rows": ("a3", into_band((16, 32)), "error"),
    "a band of columns": ("a3", into_band((32, 16)), None),
    "a reshape to an open valid shape": ("a3", reshaped(("?", "?")), "warning"),
    "a reshape to a static valid shape": ("a3", reshaped((1, 64)), None),
    "half the depth of fp8": ("a5", short_depth(32), "warning"),
    "fp8 that a load pads": ("a5", short_depth(40), None),
    "a narrow factor": ("a3", narrow_right(ZN), "warning"),
    "a narrow compact factor": ("a3", narrow_right(ZN + ", compact=1"), None),
}


@pytest.mark.parametrize("case", DEMANDS)
def test_a_demand_of_the_library(case):
    arch, body, severity = DEMANDS[case]
    found = pto.verify(kernel("m:*f32 n:*i32", *body, arch=arch))
    assert not [each for each in found if each.code.startswith("op-")]
    assert [each.severity for each in found if each.code == "library-demand"] == [severity] * bool(severity)
