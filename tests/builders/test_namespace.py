"""`ptodialect.ops` has a builder for every op, and `ops.pyi` says so."""

import ast
import inspect

import pytest

from ptodialect import ops
from ptodialect.ir.dialect import all_attributes, all_enums, all_ops, op_names
from ptodialect.ir.fields import Arity
from ptodialect.ir.records import Record
from ptodialect.python.builders import namespace, stub
from ptodialect.python.builders.names import ops_by_python_name, python_name
from ptodialect.python.builders.records import named_classes, record_name


def test_the_stubs_are_current():
    for path, text in stub.stubs().items():
        ast.parse(text)
        is_current = path.read_text(encoding="utf-8") == text
        assert is_current, "run `make generated`"


def test_builders_are_named_after_their_ops():
    assert [
        python_name(name) for name in ("pto.tmatmul.acc", "pto.comm.tput", "pto.yield", "pto.vmi.not")
    ] == [
        "tmatmul_acc",
        "comm_tput",
        "yield_",
        "vmi_not",
    ]
    for name in op_names():
        builder = getattr(ops, python_name(name))
        assert builder.__name__ == python_name(name)
        assert builder.__doc__


def test_no_two_things_want_one_name():
    written = namespace.HOMES.keys() & ops_by_python_name().keys()
    assert written == {
        "alloc_tile",
        "make_tensor_view",
        "parallel_for",
        "set_flag",
        "spmd_launch",
        "syncall",
        "wait_flag",
        "yield_",
    }
    records = [record_name(cls) for cls in all_attributes() if issubclass(cls, Record)]
    assert len(named_classes()) == len(records) + len(all_enums())
    groups = (namespace.HOMES, namespace.DIALECTS, namespace.CONSTANTS, op_names(), named_classes())
    assert len(dir(ops)) == sum(map(len, groups)) - len(written)


def test_what_is_optional_is_keyword_only():
    builders = [getattr(ops, name) for name in dir(ops) if name not in named_classes()]
    builders += [each for dialect in namespace.DIALECTS for each in namespace.builders_in(dialect).values()]
    positional = {
        (builder.__name__, parameter.name)
        for builder in filter(inspect.isfunction, builders)
        for parameter in inspect.signature(builder).parameters.values()
        if parameter.default is not parameter.empty and parameter.kind is not parameter.KEYWORD_ONLY
    }
    # The baseline requires this one, so programs give it by position.
    assert positional == {("vexpdif", "part")}


def test_required_operands_are_positional_in_their_declared_order():
    for cls in all_ops():
        if python_name(cls.name) not in namespace.HOMES:
            required = [f.key for f in cls.declaration().operands if f.arity is Arity.ONE or f.was_required]
            parameters = inspect.signature(getattr(ops, python_name(cls.name))).parameters
            assert [name.rstrip("_") for name in parameters][: len(required)] == [
                key.rstrip("_") for key in required
            ]


@pytest.mark.parametrize(("name", "meant"), [("tmatmull", "ops.tmatmul"), ("maxsi", "ops.arith.maxsi")])
def test_a_misspelt_name_draws_a_suggestion(name, meant):
    with pytest.raises(AttributeError, match=f"did you mean '{meant}'"):
        getattr(ops, name)
