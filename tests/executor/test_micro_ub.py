"""The vector instructions that work on ub itself."""

import numpy as np
import pytest
from executor.micro_memory import load, run, store
from executor.snippets import Tile, failure, op

X, Y = np.arange(-40, 88, dtype="f") / 4, np.arange(128, 0, -1, dtype="f")
I, J = (X * 4).astype("i"), Y.astype("i")  # noqa: E741
TWO = 0x4000_0000
UNARY, BINARY = "2, 1, 1, 8, 8", "2, 1, 1, 1, 8, 8, 8"


def computed(text, x=X, y=Y, arch="a3"):
    """DST starts as sevens."""
    element, out = "f32" if x.dtype == "f" else "i32", np.full_like(x, 7)
    before = load("x", "ub_0", x) + load("y", "ub_1024", y) + load("out", "ub_2048", out)
    for name, address in (("SRC0", 0), ("SRC1", 1024), ("DST", 2048)):
        text = text.replace(name, f"%ub_{address}_{element}")
    run(f"{before}{text}\n{store('ub_2048', 'out', out)}", arch, x=x, y=y, out=out)
    return out


@pytest.mark.parametrize(
    ("name", "operands", "expected"),
    [
        ("abs", "SRC0", abs(X)),
        ("exp", "SRC0", np.exp(X)),
        ("ln", "SRC1", np.log(Y)),
        ("relu", "SRC0", np.maximum(X, 0)),
        ("sqrt", "SRC1", np.sqrt(Y)),
        ("rsqrt", "SRC1", 1 / np.sqrt(Y)),
        ("not", "SRC0", ~I),
        ("add", "SRC0, SRC1", X + Y),
        ("addrelu", "SRC0, SRC0", np.maximum(2 * X, 0)),
        ("sub", "SRC0, SRC1", X - Y),
        ("mul", "SRC0, SRC1", I * J),
        ("div", "SRC0, SRC1", X / Y),
        ("max", "SRC0, SRC1", np.maximum(X, Y)),
        ("min", "SRC0, SRC1", np.minimum(I, J)),
        ("and", "SRC0, SRC1", I & J),
        ("or", "SRC0, SRC1", I | J),
        ("shl", "SRC0, 3", I << 3),
        ("shr", "SRC0, 3", (I.view("I") >> 3).view("i")),
        ("adds", f"SRC0, {TWO}", X + 2),
        ("muls", "SRC0, -3", I * -3),
        ("maxs", f"SRC0, {TWO}", np.maximum(X, 2)),
        ("mins", "SRC0, -3", np.minimum(I, -3)),
        ("dup", f"{TWO}", np.full_like(X, 2)),
    ],
)
def test_each_instruction(name, operands, expected):
    text = f"pto.ub.v{name} DST, {operands}, {BINARY if operands.count('SRC') == 2 else UNARY}"
    assert (computed(text, *((X, Y) if expected.dtype == "f" else (I, J))) == expected).all()


@pytest.mark.parametrize(
    ("setting", "repeat", "active"),
    [
        ("pto.ub.set_mask 5, 0", 2, [0, 2, 64, 66]),
        ("pto.ub.set_mask_count\npto.ub.set_mask 70, 0", 0, range(70)),
        ("pto.ub.set_mask_count\npto.ub.set_mask_norm\npto.ub.set_mask 6, 0", 1, [1, 2]),
    ],
)
def test_the_mask(setting, repeat, active):
    out = computed(f"{setting}\npto.ub.vabs DST, SRC0, {repeat}, 1, 1, 8, 8")
    assert (out == np.where(np.isin(range(128), active), abs(X), 7)).all()


def test_strides_count_blocks():
    out = computed("pto.ub.vabs DST, SRC1, 2, 2, 0, 1, 3").reshape(8, 2, 8)
    assert (out == [Y[:8], Y[24:32]]).all()


def test_a_repeat_sees_what_the_one_before_wrote():
    out = computed("pto.ub.vadd DST, SRC0, DST, 2, 1, 1, 1, 0, 8, 0")
    assert (out[:64] == 7 + X[:64] + X[64:]).all()


def test_a_masked_instruction_reaches_only_its_own_bytes():
    """The last block of ub is as far as a whole repeat could never go."""
    text = "pto.ub.set_mask 255, 0\npto.ub.vdup %ub_196576_f32, 0, 1, 1, 1, 8, 8"
    run(text, "a3")
    assert failure(text.replace("255", "511"), "a3", call=run)[0].code == "out-of-bounds"


def test_an_instruction_agrees_with_its_tile_op():
    x, y, dst = (Tile(2, 64, addr=address) for address in (0, 1024, 2048))
    assert (
        computed(f"{x}{y}{dst}{op('tdiv', x, y, dst)}") == computed(f"pto.ub.vdiv DST, SRC0, SRC1, {BINARY}")
    ).all()


def pairs(scores, indices):
    return np.stack([np.float32(scores), np.int32(indices).view("f")], axis=-1).ravel()


def test_sorting_runs_keeps_the_order_of_equal_scores():
    scores, indices = np.resize(np.float32([1, 3, 2, 3]), 128), np.arange(128, 0, -1, dtype="i")
    out = computed("pto.vbitsort DST, SRC0, SRC1, %c2", scores, indices.view("f"), "a5")
    order = np.concatenate([32 * run + np.argsort(-scores[:32], kind="stable") for run in (0, 1)])
    assert out.tobytes() == pairs(scores[order], indices[order]).tobytes()


@pytest.mark.parametrize(
    ("config", "scores", "taken"),
    [
        (0xF01, [9, 8, 7, 7, 6, 5, 2, 1], [0, 0, 0, 0]),
        (0x301, [9, 7, 7, 2], [0, 0, 0, 0]),
        (0x1F01, [9, 8, 7], [2, 0, 1, 0]),
    ],
)
def test_merging(config, scores, taken):
    lists, counts = pairs([9, 7, 7, 2, 8, 1, 6, 5], range(8)), np.zeros(4, "h")
    sources = ", ".join(f"%ub_{16 * n}_f32" for n in range(4))
    text = (
        load("x", "ub_0", lists) + f"pto.vmrgsort4 %ub_256_f32, {sources}, {0x2_0002_0002_0002}, {config}\n"
    )
    text += "%n:4 = pto.get_vms4_sr : i16, i16, i16, i16\n"
    text += "".join(f"pto.store_scalar %n#{n}, %counts[%c{n}] : !pto.ptr<i16>, i16\n" for n in range(4))
    out = np.zeros(16, "f")
    run(text + store("ub_256", "out", out), x=lists, out=out, counts=counts)
    assert out[::2].tolist() == scores + [0] * (8 - len(scores)) and counts.tolist() == taken
    assert (lists[::2][out.view("i")[1::2][: len(scores)]] == scores).all()
