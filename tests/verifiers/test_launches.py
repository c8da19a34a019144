import pytest
from launch_text import MAT, VEC, barrier, block, call, drawn, function, host, launch, module

import ptodialect as pto

KERNEL = function("k", kind="vector")
SHARED_LOOP = "pto.parallel_for %i = %c0 to %n step %c1"


def fill(type=VEC):
    return (
        f"%one = arith.constant 1.0 : f32\n%t = pto.alloc_tile : {type}\n"
        f"pto.texpands ins(%one : f32) outs(%t : {type})"
    )


@pytest.mark.parametrize(
    ("functions", "expected"),
    [
        ([KERNEL, host(launch(), launch())], []),
        ([function("k", fill()), host(launch())], []),
        (["func.func private @k(!pto.ptr<i32>, index, index)", host(launch())], []),
        ([host(launch())], ["launch-callee"]),
        ([function("k", prelude=""), host(launch())], ["launch-callee"]),
        ([KERNEL, function("c", kind="cube"), host(launch("[@c, @k]"))], []),
        ([KERNEL, host(launch("[@k, @k]"))], ["launch-callee"]),
        ([function("k", parameters="%ws: !pto.ptr<i32>"), host(launch())], ["launch-arguments"]),
        ([KERNEL.replace("%m: index", "%m: i32"), host(launch())], ["launch-arguments"]),
        ([KERNEL.replace("%m: index", "%m: index, %__pypto_spmd_block_idx: i32"), host(launch())], []),
        ([KERNEL, function("c", kind="cube", parameters="%ws: !pto.ptr<i32>"), host(launch("[@c, @k]"))], []),
        ([KERNEL, function("outer", launch()), host(launch("@outer"))], ["launch-nesting"]),
        (
            [KERNEL, function("go", launch()), function("outer", call("go")), host(launch("@outer"))],
            ["launch-nesting"],
        ),
        ([host(launch("@main"))], ["launch-nesting"]),
        ([KERNEL, host(launch(), barrier())], ["host-code"]),
        ([KERNEL, function("helper", barrier(), prelude=""), host(launch(), call("helper"))], ["host-code"]),
        ([KERNEL, host(launch(), fill())], ["host-code"]),
        ([KERNEL, host("pto.barrier <PIPE_ALL>", launch())], ["host-code"]),
        ([KERNEL, host("%b = pto.get_block_idx", launch())], ["host-code"]),
    ],
)
def test_launches(functions, expected):
    assert drawn(*functions) == expected


def test_a_misspelt_callee_is_guessed():
    (found,) = pto.verify(module(function("gate", kind="vector"), host(launch("@gaet"))))
    assert found.notes[-1].message == "did you mean @gate?"


def test_work_sharing_loops_do_not_nest_through_calls():
    inner = function("inner", block(SHARED_LOOP))
    assert drawn(inner, function("k", block(SHARED_LOOP, call("inner")))) == ["parallel-nesting"]
    assert drawn(inner, function("k", block(SHARED_LOOP), call("inner"))) == []


@pytest.mark.parametrize("pragma", ["pragma_parallel_stride_pattern", "pragma_parallel_barrier_when_finish"])
@pytest.mark.parametrize(
    "text",
    [
        "module attributes {PRAGMA} {\n}",
        "module attributes {pto.PRAGMA} {\n}",
        "func.func @k() attributes {PRAGMA} {\nreturn\n}",
        "func.func private @k() attributes {PRAGMA}",
        function("k", block("scf.for %i = %c0 to %n step %c1") + " {PRAGMA}"),
        KERNEL + host(launch().replace("{core", "{PRAGMA, core")),
    ],
)
def test_pragmas_are_refused_wherever_they_stand(pragma, text):
    (found,) = pto.verify(pto.parse(text.replace("PRAGMA", f"{pragma} = true")))
    assert found.code == ("standard-op" if "module attributes {PRAGMA" in text else "parallel-pragma")
    assert ("later ones included" if "stride" in pragma else "after the body") in found.notes[-1].message


@pytest.mark.parametrize(
    "use",
    [
        "%q = pto.addptr %ws, %b64 : <i32> -> <i32>",
        '%q = "pto.addptr"(%ws, %n64) : (!pto.ptr<i32>, i64) -> !pto.ptr<i32>',
        '%q = "arith.addi"(%n, %b64) : (index, i64) -> index',
    ],
)
def test_a_block_index_used_as_an_index_suggests_the_cast(pto_opt, use):
    status, _, err = pto_opt("--verify", "-", stdin=function("k", use))
    assert status == 1
    assert any("help" in line and "arith.index_cast" in line for line in err.splitlines())


@pytest.mark.parametrize(
    ("functions", "expected"),
    [
        ([function("k", fill(), kind="cube")], ["core-affinity"]),
        ([function("k", fill(MAT), kind="cube")], []),
        ([function("k", block("pto.section.vector", fill(MAT)))], ["core-affinity"]),
        ([function("k", block("pto.section.vector", fill()), block("pto.section.cube", fill(MAT)))], []),
        ([function("k", barrier("aic_only"), kind="vector")], ["core-affinity"]),
        ([function("k", block("pto.section.cube", barrier()))], ["core-affinity"]),
        (
            [
                function(
                    "k",
                    "pto.set_flag[<PIPE_M>, <PIPE_FIX>, <EVENT_ID0>]",
                    "pto.wait_flag[<PIPE_M>, <PIPE_FIX>, <EVENT_ID0>]",
                    kind="vector",
                )
            ],
            ["core-affinity"] * 2,
        ),
        (
            [function("a", fill()), function("b", call("a")), function("k", call("b"), kind="cube")],
            ["core-affinity"],
        ),
        ([function("a", block("pto.section.vector", fill())), function("k", call("a"), kind="cube")], []),
        ([function("a", fill(), kind="vector"), function("k", call("a"), kind="cube")], ["core-affinity?"]),
        (
            [
                function("a", fill(), kind="vector"),
                function("b", kind="cube"),
                function("k", call("a"), call("b")),
            ],
            [],
        ),
    ],
)
def test_affinity(functions, expected):
    assert drawn(*functions) == expected
