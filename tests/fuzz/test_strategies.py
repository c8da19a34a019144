"""The strategies reach what they promise, shrink well, and refuse a wrong call."""

import sys
from importlib import import_module
from itertools import pairwise

import pytest
from hypothesis import Phase, find, settings
from xdsl.dialects.builtin import (
    ArrayAttr,
    DictionaryAttr,
    FileLineColLoc,
    IntAttr,
    ModuleOp,
    StringAttr,
    SymbolRefAttr,
)

import ptodialect as pto
from ptodialect import fuzz
from ptodialect._xdsl import set_exact_name
from ptodialect.fuzz.case import Case
from ptodialect.fuzz.comparison import values_in
from ptodialect.fuzz.deadline import in_bounded_time
from ptodialect.fuzz.properties import all_properties, holds_for
from ptodialect.fuzz.properties.planted import examples, variations
from ptodialect.fuzz.properties.round_trips import check_python, check_text
from ptodialect.fuzz.rounds import run_round
from ptodialect.fuzz.single_op.samples import pool
from ptodialect.fuzz.spellings import NAMES, PIECES
from ptodialect.fuzz.values import FLOATS, boundary_values, enum_cases, pto_samples
from ptodialect.ir.dialect import all_attributes
from ptodialect.ir.standard.floats import float_from_bits
from ptodialect.verifiers import catalog


def drawn(strategy, count):
    found = []
    assert run_round(holds_for(strategy, examples=count)(lambda each: found.append(each)), seed=0) is None
    return found


def round_trip(module):
    check_text(module)
    check_python(module)


def test_every_type_attribute_and_enum_case_is_reached():
    samples = [*pto_samples(), *enum_cases()]
    assert set(all_attributes()) - set(map(type, samples)) == set()
    round_trip(ModuleOp([], {"my.all": ArrayAttr(samples)}))


def test_every_awkward_float_survives():
    floats = [float_from_bits(bits, type) for type in pool(FLOATS) for bits in boundary_values(type)]
    module = ModuleOp([], {"my.all": ArrayAttr(floats)})
    assert all(text in pto.to_mlir(module) for text in ("-0.000000e+00 : f32", "0x7F800001 : f32"))
    round_trip(module)


def test_every_awkward_string_survives_wherever_a_string_can_stand():
    places = [
        (StringAttr(piece), SymbolRefAttr(piece), FileLineColLoc(StringAttr(piece), IntAttr(1), IntAttr(1)))
        for piece in PIECES
    ]
    round_trip(
        ModuleOp([], {"my.all": DictionaryAttr(dict(zip(PIECES, map(ArrayAttr, places), strict=True)))})
    )


def test_every_awkward_name_survives_beside_all_the_others():
    lines = (f'%{name} = "my.op"(%{before}) : (i32) -> i32' for before, name in pairwise(NAMES))
    module = pto.parse("\n".join([f"func.func @f(%{NAMES[0]}: i32) {{", *lines, "return }"]))
    round_trip(module)
    for value, name in zip(values_in(module), sorted(NAMES * 2), strict=False):
        set_exact_name(value, name)
    round_trip(module)


@pytest.mark.parametrize("code", examples())
def test_each_code_is_drawn_however_it_is_rewritten(code):
    if failure := run_round(
        all_properties()["rule-fault"]._replace(cases=variations(code)), seed=0, examples=2
    ):
        failure.error.add_note(repr(failure.case))
        raise failure.error


def test_no_page_with_an_example_is_left_out():
    assert {code for code in catalog.codes() if "## Wrong" in catalog.page(code)} == set(examples())


def test_modules_have_control_flow_and_both_architectures():
    modules = drawn(fuzz.modules(ops=["pto.tadd"]), 30)
    ops = [op for module in modules for op in module.walk()]
    assert {"pto.tadd", "scf.for", "scf.if", "scf.while", "cf.cond_br", "builtin.unregistered"} <= {
        op.name for op in ops
    }
    assert any(op.name.startswith("scf.") and op.regions and op.parent_op().name != "func.func" for op in ops)
    assert {"a3", "a5"} <= {
        module.attributes.get("pto.target_arch", StringAttr("")).data for module in modules
    }


@pytest.mark.filterwarnings("ignore:Generating overly large repr")
def test_a_module_shrinks_to_a_few_lines():
    module = find(
        fuzz.modules(ops=["pto.tadd"]),
        lambda module: any(op.name == "pto.tadd" for op in module.walk()),
        settings=settings(derandomize=True, database=None, phases=[Phase.generate, Phase.shrink]),
    )
    assert len(pto.to_mlir(module).splitlines()) <= 9


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fuzz.modules(ops=["pto.tad"]), "unknown op 'pto.tad'; did you mean 'pto.tadd'"),
        (lambda: fuzz.single_ops(ops=[]), "at least one op"),
        (lambda: fuzz.types(arch="a7"), "arch is 'a2', 'a3' or 'a5', not 'a7'"),
    ],
)
def test_a_wrong_call_is_refused_at_once(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_without_hypothesis_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "hypothesis", None)
    monkeypatch.delitem(sys.modules, "ptodialect.fuzz")
    with pytest.raises(ModuleNotFoundError, match="pip install hypothesis"):
        import_module("ptodialect.fuzz")


BASE = '%a, %b = "my.op"() {x = 0.0 : f32, y = 0x7FC00001 : f32} : () -> (i32, i32)\n'
BASE += '"my.use"(%a) : (i32) -> i8 loc("f")'


@pytest.mark.parametrize(
    ("old", "new", "what"),
    [
        ("-> i8", "-> i16", "result types of my.use"),
        ("(%a)", "(%b)", "operands of my.use"),
        ("0.0", "-0.0", "attributes of my.op"),
        ("0x7FC00001", "0x7FC00002", "attributes of my.op"),
        ('"f"', '"g"', "location of my.use"),
        ("my.use", "my.other", "op"),
    ],
)
def test_difference_sees(old, new, what):
    assert fuzz.difference(pto.parse(BASE), pto.parse(BASE.replace("%a", "%c"))) is None
    assert fuzz.difference(pto.parse(BASE), pto.parse(BASE.replace(old, new))).startswith(f"{what}:")


def test_a_check_that_never_ends_is_interrupted():
    with pytest.raises(AssertionError, match="no answer within"), in_bounded_time(0.01):
        while True:
            pass


def test_a_case_gives_its_check_what_a_replay_would():
    assert Case("", shape=(1, 2)).options == {"shape": [1, 2]}
