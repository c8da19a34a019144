"""What the micro-ops' lit files cannot show: inferred types, effects, and the cost of long chains."""

import pytest

import ptodialect as pto
from commands import ROOT
from ptodialect.ir.fields import Arity
from ptodialect.ir.micro.chains import Chain
from ptodialect.ir.op import Op, Purity

FAMILIES = ("arithmetic", "reduction", "masks", "scalar", "scalar_access", "simt", "unaligned")


def legal_ops(family):
    text = (ROOT / f"tests/filecheck/micro/{family}.mlir").read_text(encoding="utf-8")
    return [op for op in pto.parse(text.split("// -----")[0]).walk() if isinstance(op, Op)]


@pytest.mark.parametrize("family", FAMILIES)
def test_an_inferred_result_type_is_the_one_that_is_written(family):
    pairs = [
        (op.name, field.infer.value(op.site()), field.read(op).type)
        for op in legal_ops(family)
        for field in op.declaration().results
        if field.infer is not None and field.arity is Arity.ONE
    ]
    assert pairs
    assert [name for name, inferred, written in pairs if inferred != written] == []


@pytest.mark.parametrize("family", ["access", "unaligned", "scalar_access", "simt", "handover", "drains"])
def test_an_op_that_depends_on_memory_or_on_other_threads_is_not_pure(family):
    assert {op.purity is Purity.PURE for op in legal_ops(family)} == {False}


def store(state, previous):
    types = "!pto.align, i32, !pto.vreg<64xf32>, !pto.ptr<f32, ub>"
    return f"{state} = pto.vstus {previous}, %n, %v, %p : {types} -> !pto.align"


def straight(index):
    return store(f"%s{index + 1}", f"%s{index}")


def branching(index):
    body = f"{store('%t', f'%s{index}')}\nscf.yield %t : !pto.align"
    return f"%s{index + 1} = scf.if %c -> (!pto.align) {{\n{body}\n}} else {{\n{body}\n}}"


def joined_then_straight(index):
    return straight(index) if index % 2 else branching(index)


@pytest.mark.parametrize("link", [straight, branching, joined_then_straight])
def test_checking_a_chain_takes_steps_in_proportion_to_its_length(link, monkeypatch):
    length, steps = 200, []
    sources = Chain._sources
    monkeypatch.setattr(Chain, "_sources", lambda chain, state: steps.append(state) or sources(chain, state))
    module = pto.parse(
        "func.func @f(%n: i32, %v: !pto.vreg<64xf32>, %p: !pto.ptr<f32, ub>, %c: i1) {\n"
        "%s0 = pto.init_align : !pto.align\n" + "\n".join(map(link, range(length))) + "\nreturn\n}"
    )
    assert pto.verify(module, "ops") == []
    assert len(steps) < 20 * length
