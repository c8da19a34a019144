"""The rules of vector tile ops that changed after the baseline."""

import numpy as np
import pytest
from executor.one_op import COLUMN, T, apply, blank, of, run_op, same
from executor.snippets import NZ, failure

import ptodialect as pto

NEWEST = "0.77"
X = np.random.default_rng(0).integers(1, 12, (32, 64))
ROW, COL = 2 ** (X[:1] % 3), 2 ** (X[:, :1] % 3)
BYTES = np.arange(32 * 64).reshape(32, 64) * 37 % 251
INDICES = X * 150
MASK = np.packbits(X > 5, axis=1, bitorder="little")
WIDE_MASK = np.pad(MASK, ((0, 0), (0, 24)))
E2M1 = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6, 0, -0.5, -1, -1.5, -2, -3, -4, -6])
FP4 = T(of("ui8", BYTES[:, :32]), element="!pto.f4E2M1x2")
WIDENED = E2M1[np.stack([BYTES[:, :32] % 16, BYTES[:, :32] // 16], axis=2).reshape(32, 64)]
COMBINE = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "max": np.maximum,
    "min": np.minimum,
}


def column(element, values=0):
    return T(of(element, values + 0 * COL), options=COLUMN)


def both(element):
    """A source, and an output of its type."""
    return of(element, X), blank(element, 32, 64)


def relaxations():
    """The op, its target, the version, its operands and its result."""
    (x, out), (f, f_out) = both("bf16"), both("f32")
    for name, combine in COMBINE.items():
        yield f"trowexpand{name}", "a5", "0.70", (x, column("bf16", COL), out), combine(X, COL)
        yield f"tcolexpand{name}", "a5", "0.70", (x, of("bf16", ROW), out), combine(X, ROW)
        for arch in ("a3", "a5"):
            yield f"tcolexpand{name}", arch, "0.70", (of("f32", ROW), f, f_out), combine(of("f32", ROW), f)
    for arch in ("a3", "a5"):
        yield "trowexpandadd", arch, "0.70", (column("f32", COL), f, f_out), X + COL
    for name in ("max", "min"):
        for element, values in (("ui8", BYTES), ("i8", BYTES - 125)):
            want = getattr(values, name)(1, keepdims=True)
            yield f"trow{name}", "a5", NEWEST, (of(element, values), column(element)), want
        yield f"trowarg{name}", "a5", NEWEST, (x, column("i32")), getattr(X, f"arg{name}")(1, keepdims=True)
    fives = (f, of("f32", 0 * X + 5), blank("ui8", 32, 32))
    yield "tcmp", "a5", "0.70", fives, np.pad(np.packbits(X == 5, 1, bitorder="little"), ((0, 0), (0, 24)))
    yield "tgather", "a5", NEWEST, (x, of("i16", INDICES), out), X.take(INDICES)
    yield "tfmods", "a5", NEWEST, (x, ("bf16", 2.5), out), np.fmod(X, 2.5)
    yield "trem", "a3", NEWEST, (f, of("f32", 0 * X + 4), blank("f32", 1, 80), f_out), X % 4
    yield "tcvt", "a5", "0.72", (FP4, blank("f8E4M3FN", 32, 64)), WIDENED
    padded = blank("f8E4M3FN", 32, 96, valid=(32, 64))
    yield "tcvt", "a5", "0.72", (FP4, padded), np.pad(WIDENED, ((0, 0), (0, 32)))
    # Stored through a plain tile over the same bytes, NZ shows as bands of 32 columns.
    bands = WIDENED.reshape(32, 2, 32).swapaxes(0, 1).reshape(32, 64)
    yield "tcvt", "a5", "0.72", (FP4, blank("f8E4M3FN", 32, 64, options=NZ)), bands


@pytest.mark.parametrize(
    ("name", "arch", "version", "operands", "want"),
    [pytest.param(*case, id=f"{case[0]}-{case[1]}") for case in relaxations()],
)
def test_a_relaxed_form_is_refused_by_default_and_runs_for_its_version(name, arch, version, operands, want):
    (error,) = failure(name, *operands, arch=arch, call=apply)
    assert any(f"by {version}, ptoas takes this op" in note.message for note in error.notes)
    same(apply(name, *operands, arch=arch, ptoas=version), want)


def test_a_merge_needs_scratch_for_the_valid_columns_only():
    def pairs(*values):
        return T(of("f32", [n for value in values for n in (value, 0)] + [0] * 24), valid=(1, 8))

    merge = (
        "%n = arith.constant dense<0> : vector<4xi16>\n"
        "pto.tmrgsort ins({0}, {1}, {2} : {t0}, {t1}, {t2}) outs({3}, %n : {t3}, vector<4xi16>)"
    )
    operands = pairs(8, 5, 4, 1), pairs(7, 6, 3, 2), blank("f32", 1, 16), blank("f32", 1, 16)
    assert "total column count" in failure(merge, *operands, call=run_op)[0].message
    same(run_op(merge, *operands, ptoas=NEWEST)[3][:, ::2], range(8, 0, -1))


@pytest.mark.parametrize("arch", ["a3", "a5"])
def test_tpartsel_takes_sources_of_any_shape(arch):
    wider = T(of("f32", np.pad(-X, ((0, 8), (0, 32)))), valid=(4, 8))
    got = apply("tpartsel", of("ui8", WIDE_MASK), wider, *both("f32"), arch=arch)
    same(got, np.where(X > 5, -X, X))


def found(name, arch, ins, outs, ptoas, checks="ops"):
    """Operands are written as the insides of their types, or as a scalar's type."""
    types = [f"!pto.tile_buf<vec, {each}>" if "x" in each else each for each in (*ins, *outs)]
    names = [f"%v{n}" for n in range(len(types))]
    parts = (slice(len(ins)), slice(len(ins), None))
    ins, outs = (f"{', '.join(names[part])} : {', '.join(types[part])}" for part in parts)
    parameters = ", ".join(map(": ".join, zip(names, types, strict=True)))
    text = f"func.func @k({parameters}) {{\npto.{name} ins({ins}) outs({outs})\nreturn\n}}"
    return pto.verify(pto.parse(text, arch=arch, ptoas=ptoas), checks)


F, B, I = "8x64xf32", "8x64xi8", "8x64xi32"  # noqa: E741


@pytest.mark.parametrize(
    ("name", "arch", "ins", "outs", "severity"),
    [
        ("tcmp", "a5", [F, F], [f"{B}, valid=4x64"], "error"),
        ("tgather", "a3", [F, f"{I}, valid=4x64", f"{I}, valid=4x64"], [F], "error"),
        ("tgatherb", "a3", [F, I], [F], "error"),
        ("tgather", "a5", [F, "f32", I], [I, I], "warning"),
        ("tpartmul", "a5", [B, B], [B], "warning"),
        ("tcolexpanddiv", "a5", [B, "1x64xi8"], [B], "warning"),
        ("trowexpanddiv", "a5", [I, "8x8xi32"], [I], "warning"),
        ("trem", "a3", [F, F, F], [F], "warning"),
        ("trems", "a3", [F, "f32", F], [F], "warning"),
    ],
)
def test_a_tightened_rule_holds_only_for_a_newer_version(name, arch, ins, outs, severity):
    assert found(name, arch, ins, outs, None) == found(name, arch, ins, outs, "0.60") == []
    assert [(each.severity, each.code) for each in found(name, arch, ins, outs, NEWEST)] == [
        (severity, "ptoas-version")
    ]
    assert all(each.severity == "warning" for each in found(name, arch, ins, outs, "0.74"))


@pytest.mark.parametrize(
    ("name", "arch", "ins", "outs"),
    [
        ("tgatherb", "a3", [F, "8x8xi32"], [F]),
        ("tgather", "a5", [F, "f32", I], ["8x64xui32"] * 2),
        ("trems", "a3", [F, "f32", "1x80xf32"], [F]),
        ("trem", "a3", [F, F], [F]),
        ("trowmax", "a5", ["32x64xui8"], ["32x1xui8, blayout=col_major"]),
        ("tcvt", "a5", ["16x32x!pto.f4E2M1x2"], [f"16x64xf8E4M3FN, {NZ}"]),
    ],
)
def test_the_newest_forms_draw_no_remark(name, arch, ins, outs):
    assert found(name, arch, ins, outs, NEWEST, "all") == []


@pytest.mark.parametrize(
    ("name", "arch", "ins", "outs"),
    [
        ("trowsum", "a5", ["32x64xi8"], ["32x1xi8, blayout=col_major"]),
        ("trowmax", "a3", ["32x64xi8"], ["32x1xi8, blayout=col_major"]),
        ("tcolexpandadd", "a3", ["8x64xbf16", "1x64xbf16"], ["8x64xbf16"]),
        ("tcolexpandadd", "a5", ["1x32xf32", F], [F]),
        ("trem", "a3", [F, F, "1x72xf32"], [F]),
        ("tcvt", "a5", ["16x32x!pto.f4E2M1x2"], ["16x64xf8E5M2"]),
        ("tcvt", "a5", ["16x32x!pto.f4E2M1x2"], ["16x32xf8E4M3FN"]),
    ],
)
def test_the_neighbouring_forms_stay_refused(name, arch, ins, outs):
    (error,) = found(name, arch, ins, outs, NEWEST)
    assert error.severity == "error"
    assert error.code.startswith("op-")


def test_forms_that_are_not_yet_read_say_so():
    (error,) = failure("trowargmax", "a5", [F], [I, F], NEWEST, call=found)
    assert "with the value as a second output is known from ptoas 0.77, and is not yet read" in error.message
    (error,) = found("tgather", "a5", [F, F, I], [I, I], NEWEST)
    assert "with a tile as k_value is known from ptoas 0.77, and is not yet read" in error.message
