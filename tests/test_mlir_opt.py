"""MLIR itself reads our generic form, and we read what it prints."""

import re
import shutil
import subprocess

import pytest

import ptodialect as pto
from commands import ROOT

pytestmark = pytest.mark.skipif(not shutil.which("mlir-opt-19"), reason="needs Debian's mlir-19-tools")


def mlir_opt(text, *flags):
    command = ["mlir-opt-19", "--allow-unregistered-dialect", *flags]
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def op_names(generic):
    return re.findall(r'"([\w.]+)"\(', generic)


@pytest.mark.parametrize("flags", [[], ["--mlir-print-op-generic"], ["--mlir-print-debuginfo"]], ids=str)
@pytest.mark.parametrize("path", sorted((ROOT / "docs/examples").glob("*.mlir")), ids=lambda path: path.name)
def test_round_trip(path, flags):
    ours = pto.to_mlir(pto.parse(path.read_text()), generic=True)
    again = pto.to_mlir(pto.parse(mlir_opt(ours, *flags)), generic=True)
    assert op_names(again) == op_names(ours)
    # MLIR renames values and sorts attributes, so its own text of each is compared.
    assert mlir_opt(again) == mlir_opt(ours)
