import shutil
import subprocess
from pathlib import Path

import pytest

import ptodialect as pto

TEXT = Path(__file__).with_name("standard_ops.mlir").read_text()


def test_each_form_prints_as_it_was_written():
    module = pto.parse(TEXT)
    assert pto.verify(module, "ops") == []
    assert pto.to_mlir(module) == TEXT
    assert pto.to_mlir(pto.parse(pto.to_mlir(module, generic=True))) == TEXT


@pytest.mark.skipif(not shutil.which("mlir-opt-19"), reason="needs mlir-opt-19")
def test_mlir_reads_both_forms_alike_and_we_read_both_of_its():
    def through_mlir(text, *flags):
        return subprocess.run(
            ["mlir-opt-19", *flags], input=text, text=True, capture_output=True, check=True
        ).stdout

    wanted = through_mlir(TEXT)
    assert through_mlir(pto.to_mlir(pto.parse(TEXT), generic=True)) == wanted
    for flags in ([], ["--mlir-print-op-generic"], ["--mlir-print-debuginfo"]):
        assert through_mlir(pto.to_mlir(pto.parse(through_mlir(TEXT, *flags)))) == wanted


@pytest.mark.parametrize(
    ("written", "printed"),
    [
        ('%x = arith.cmpi "eq", %a, %a : i32', "%x = arith.cmpi eq, %a, %a : i32"),
        ("%x = arith.addi %a, %a {overflowFlags = #arith.overflow<nuw>} : i32", "overflow<nuw> : i32"),
        ("%x = scf.if %c -> i32 { scf.yield %a : i32 } else { scf.yield %a : i32 }", "%c -> (i32) {"),
        ("%x = llvm.fptosi %f : f32 to i32", '"llvm.fptosi"(%f) : (f32) -> i32'),
        ('"scf.forall.in_parallel"() : () -> ()', '"scf.forall.in_parallel"()'),
    ],
)
def test_other_spellings(written, printed):
    assert printed in pto.to_mlir(
        pto.parse(f"func.func @f(%a: i32, %c: i1, %f: f32) {{\n{written}\nreturn\n}}")
    )
