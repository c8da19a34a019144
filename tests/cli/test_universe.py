import pytest
from xdsl.context import Context
from xdsl.dialects.arith import Arith
from xdsl.parser import Parser

import ptodialect as pto
from commands import EXAMPLE, run
from ptodialect.diagnostics import warning
from ptodialect.transforms.verify import KernelWarning, VerifyPass
from ptodialect.universe import register

USE_BEFORE_DEFINITION = """func.func @f() {
  %b = arith.addi %a, %a : i32
  %a = arith.constant 1 : i32
  return
}"""


@pytest.fixture
def kernel(tmp_path):
    path = tmp_path / "kernel.pto"
    path.write_text(EXAMPLE.read_text())
    return path


def test_stock_xdsl_opt_reads_verifies_and_transforms(kernel):
    out = run("xdsl-opt", kernel, "-p", "pto-verify,pto-cse,pto-canonicalize").out
    assert out.count("pto.alloc_tile") == 3
    assert pto.verify(pto.parse(out)) == []


def test_our_target_prints_as_we_do(kernel):
    module = pto.parse(kernel.read_text(), arch="a5")
    assert run("xdsl-opt", kernel, "-f", "pto{arch=a5}", "-t", "pto").out == pto.to_mlir(module)


def test_the_pass_finds_what_xdsl_does_not(kernel):
    kernel.write_text(USE_BEFORE_DEFINITION)
    with pytest.raises(pto.Error, match=r"kernel\.pto:2:\d+: error"):
        run("xdsl-opt", kernel, "-p", "pto-verify")


def test_the_pass_warns_at_the_kernels_line_or_fails_when_strict(monkeypatch):
    module = pto.parse("\nmodule {}", filename="k.pto")
    monkeypatch.setattr(
        "ptodialect.transforms.verify.verify", lambda op, *_, **__: [warning("odd", op, "hm")]
    )
    with pytest.warns(KernelWarning, match=r"hm \[odd\]") as caught:
        VerifyPass().apply(Context(), module)
    assert (caught[0].filename, caught[0].lineno) == ("k.pto", 2)
    with pytest.raises(pto.Error):
        VerifyPass(strict=True).apply(Context(), module)


def test_one_call_prepares_a_hosts_context():
    ctx = Context()
    ctx.load_dialect(Arith)
    register(ctx)
    register(ctx)
    module = Parser(ctx, EXAMPLE.read_text()).parse_module()
    module.verify()
    assert pto.to_mlir(module).count("pto.tload") == 2
