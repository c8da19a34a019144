"""What holds for every op of the dialect."""

import re
import subprocess
import sys
from collections import Counter
from importlib import import_module

import pytest
from xdsl.ir import Operation
from xdsl.utils.exceptions import VerifyException

import ptodialect as pto
from commands import ROOT
from ptodialect.ir.dialect import all_ops, find_op
from ptodialect.ir.op import Op
from ptodialect.ir.rules.terms import Ref
from ptodialect.ir.versions import Added

OPS = all_ops()


def test_the_dialect_has_ptoas_ops_and_our_two():
    theirs = [op for op in OPS if op.extension is not True and op.name.startswith("pto.")]
    newer = {op for op in OPS for c in op.declaration().history if isinstance(c, Added) and c.when is None}
    assert Counter((op in newer, op.micro) for op in theirs) == {
        (False, False): 228,
        (False, True): 454,
        (True, False): 13,
        (True, True): 48,
    }
    others = {op.name for op in OPS} - {op.name for op in theirs}
    assert others == {"pto.spmd_launch", "pto.parallel_for", "emitc.verbatim"}


def test_the_index_of_names_finds_every_declared_op():
    declared = set()
    for path in (ROOT / "ptodialect/ir").rglob("[!_]*.py"):
        module = import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))
        classes = (value for value in vars(module).values() if isinstance(value, type))
        declared |= {cls for cls in classes if issubclass(cls, Op) and "name" in vars(cls)}
    assert {find_op(cls.name) for cls in declared} == declared == set(OPS)


def test_every_declaration_is_whole():
    """What is derived from a declaration waits for its first use, so force it all."""
    for op in OPS:
        declaration = op.declaration()
        assert op.__doc__, op.name
        assert len(op.forms().forms) == len(op.forms().templates)
        assert [key for key, _ in op.get_irdl_definition().operands] == [f.key for f in declaration.operands]
        assert not declaration.fields.keys() & {*dir(Operation), *vars(Op), "regions", "location"}, op.name
        # A misspelt name would be an unknown fact, and so a rule that never fails.
        named = {term.key for rule in declaration.rules for term in rule.walk() if isinstance(term, Ref)}
        assert named <= declaration.fields.keys(), op.name


def test_every_op_round_trips_in_a_test_of_its_family():
    seen = set()
    for path in (ROOT / "tests/filecheck").rglob("*.mlir"):
        for part in re.split(r"(?m)^// -----$", path.read_text(encoding="utf-8")):
            try:
                module = pto.parse(part)
            except pto.Error:
                continue
            illegal = {found.op for found in pto.verify(module, "ops") if found.severity == "error"}
            names = {op.name for op in module.walk() if op not in illegal and isinstance(op, Op)}
            if names - seen:
                generic = pto.to_mlir(module, generic=True)
                for text in (generic, pto.to_mlir(module)):
                    assert pto.to_mlir(pto.parse(text), generic=True) == generic, path
                seen |= names
    assert {op.name for op in OPS} - seen == set()


def test_rules_run_under_a_plain_verify():
    text = """func.func @f(%a: !pto.tile_buf<vec, 16x16xbf16>) {
      "pto.tadd"(%a, %a, %a) : (TILE, TILE, TILE) -> ()
      return
    }""".replace("TILE", "!pto.tile_buf<vec, 16x16xbf16>")
    pto.parse(text, arch="a5").verify()
    with pytest.raises(VerifyException, match="A5 accepts this op"):
        pto.parse(text, arch="a3").verify()


def test_a_file_of_tile_ops_imports_no_micro_op():
    code = (
        "import sys, ptodialect as pto;"
        "pto.verify(pto.parse(open('docs/examples/vector_add.mlir').read()));"
        "print([name for name in sys.modules if '.micro' in name or name in ('numpy', 'rich', 'hypothesis')])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "[]\n"


def test_every_term_of_a_rule_has_a_name():
    """A label that is formatted before its class exists would read "'s height"."""
    lines = (line for op in all_ops() for rule in op.declaration().rules for _, line in rule.outline())
    assert [line for line in lines if re.search(r"(^|[ (])'s\b|  ", line)] == []
