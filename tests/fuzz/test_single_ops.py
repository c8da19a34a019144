"""The single-op strategies reach the whole dialect, and what they make is legal and round-trips."""

import pytest
from hypothesis import Phase, find, settings

import ptodialect as pto
from ptodialect.fuzz import difference, single_ops
from ptodialect.fuzz.case import Case as FuzzCase
from ptodialect.fuzz.ops import forced
from ptodialect.fuzz.properties.construction import constructions_agree
from ptodialect.fuzz.single_op.moves import property_values, resizings
from ptodialect.fuzz.single_op.search import simplest
from ptodialect.ir.cases import Case
from ptodialect.ir.dialect import all_ops
from ptodialect.ir.fields import Arity
from ptodialect.ir.target import Arch

ONE_ARCH_ONLY = {
    "taddrelu",
    "trandom",
    "thistogram",
    "tget_scale_addr",
    "tquant.mx",
    "tinterleave",
    "tdeinterleave",
} | {f"{product}.mx{form}" for product in ("tmatmul", "tgemv") for form in ("", ".acc", ".bias")}


def starts(op):
    """Lazily, since most questions are settled by the first."""
    return (candidate for arch in (Arch.A5, Arch.A3) if (candidate := simplest(op, arch)))


def check_round_trips(candidate):
    module = candidate.build()[0]
    assert pto.verify(module, "ops", ignore=["not-in-ptoas"]) == []
    for generic in (False, True):
        assert difference(module, pto.parse(pto.to_mlir(module, generic))) is None


def test_every_op_is_reached_on_each_architecture_that_has_it():
    assert {op.name.removeprefix("pto.") for op in all_ops() if len(list(starts(op))) != 2} == ONE_ARCH_ONLY
    for op in all_ops():
        check_round_trips(next(starts(op)))


def test_every_optional_operand_and_result_is_reached():
    missed = []
    for op in all_ops():
        declaration = op.declaration()
        for field in (*declaration.operands, *declaration.results):
            if field.arity is not Arity.ONE and not any(
                candidate.types[field.key] for candidate in starts(op)
            ):
                grown = [bigger for candidate in starts(op) for bigger in resizings(candidate, field)]
                tries = (forced(each, field.key, attempts=attempts) for attempts in (1, 8) for each in grown)
                if candidate := next(filter(None, tries), None):
                    check_round_trips(candidate)
                else:
                    missed.append(f"{op.name} {field}")
    # These have a segment for the operand, and refuse it.
    assert sorted(missed) == [f"pto.mad{kind} bias_init_value" for kind in ("", "_acc", "_mx", "_mx_acc")]


def test_every_enum_case_that_an_op_takes_is_reached():
    reached = {}
    for op in all_ops():
        for field in op.declaration().properties:
            for case in property_values(op, field.key):
                if isinstance(case, Case) and not reached.get(name := f"{type(case).__name__}.{case}"):
                    tries = (
                        forced(s.with_property(field.key, case), field.key, attempts=4) for s in starts(op)
                    )
                    reached[name] = any(tries)
    refused_by_every_op = {"PadValue.null", "DrainQuant.req4_vec", "DrainQuant.req4_scalar"}
    refused_by_every_op |= {f"Space.{space}" for space in ("left", "right", "acc", "bias", "scaling")}
    assert {name for name, found in reached.items() if not found} == refused_by_every_op


@pytest.mark.filterwarnings("ignore:Generating overly large repr")
def test_a_draw_shrinks_to_a_few_lines():
    module = find(
        single_ops(ops=["pto.tadd"]),
        lambda module: "valid=" in pto.to_mlir(module),
        settings=settings(derandomize=True, database=None, phases=[Phase.generate, Phase.shrink]),
    )
    assert len(pto.to_mlir(module).splitlines()) == 6


def test_an_op_that_the_architecture_lacks_is_refused():
    with pytest.raises(ValueError, match=r"pto\.trandom on A2/A3"):
        find(
            single_ops(ops=["pto.trandom"], arch="a3"),
            lambda _: True,
            settings=settings(database=None),
        )


def test_the_ways_to_make_an_op_agree_on_every_op():
    for op in all_ops():
        constructions_agree.check(FuzzCase(next(starts(op)).build()[0]))
