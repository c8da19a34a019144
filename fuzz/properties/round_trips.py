"""Whatever is printed reads back as the same module."""

from collections import Counter
from typing import Any

from hypothesis import strategies as st
from xdsl.dialects.builtin import ArrayAttr, ModuleOp, StringAttr
from xdsl.ir import Attribute

from ptodialect._xdsl import exact_name
from ptodialect.fuzz.case import Case
from ptodialect.fuzz.comparison import difference, values_in
from ptodialect.fuzz.composition import modules
from ptodialect.fuzz.ops import single_ops
from ptodialect.fuzz.properties import holds_for, require
from ptodialect.fuzz.values import attributes, constants, float_types, types
from ptodialect.ir.target import ARCH_ATTRIBUTE
from ptodialect.parser.api import parse
from ptodialect.printers.mlir.names import Names
from ptodialect.printers.mlir.printer import to_mlir
from ptodialect.printers.python.writer import to_python
from ptodialect.python.reader.api import from_python
from ptodialect.verifiers.structure.walk import check_ops


def require_same(module: ModuleOp, copy: ModuleOp, route: str, *, names: bool = True) -> None:
    found = difference(module, copy)
    require(found is None, f"{route} changed the {found}")
    if names:
        uses = Counter(map(exact_name, values_in(module)))
        printed = Names(copy).values
        for before, after in zip(values_in(module), values_in(copy), strict=True):
            old, new = exact_name(before), exact_name(after)
            # A folded temporary has no name, but must print under the number that it had.
            is_kept = old == new or (new is None and printed[id(after)] == f"%{old}")
            require(old is None or is_kept or uses[old] > 1, f"{route} renamed %{old} to %{new}")


def check_text(module: ModuleOp) -> None:
    for generic, route in ((False, "custom text"), (True, "generic text")):
        text = to_mlir(module, generic)
        require_same(module, copy := parse(text), route)
        require((again := to_mlir(copy, generic)) == text, f"{route} changed when printed again:\n{again}")


def check_python(module: ModuleOp, *, run: bool = True) -> None:
    source = to_python(module)
    try:
        require_same(module, copy := from_python(source), "reading Python")
        require((again := to_python(copy)) == source, f"Python changed when printed again:\n{again}")
        if run:
            namespace: dict[str, Any] = {}
            exec(compile(source, "<printed>", "exec"), namespace)
            require_same(module, namespace["module"], "running Python", names=False)
    except Exception as error:
        error.add_note(f"The Python is:\n{source}")
        raise


def _holder(arch: str, held: list[Attribute]) -> Case:
    marks = {f"my.a{index}": attribute for index, attribute in enumerate(held[:2])}
    # In an array, some types go without saying.
    return Case(ModuleOp([], {ARCH_ATTRIBUTE: StringAttr(arch), **marks, "my.all": ArrayAttr(held)}))


@st.composite
def _held(draw: st.DrawFn, arch: str) -> Attribute:
    if (sort := draw(st.sampled_from(("float", "attribute", "attribute", "type")))) == "float":
        return draw(constants(draw(float_types)))
    return draw(types(arch=arch) if sort == "type" else attributes(arch=arch))


@st.composite
def _holders(draw: st.DrawFn) -> Case:
    arch = draw(st.sampled_from(("a3", "a5")))
    return _holder(arch, draw(st.lists(_held(arch), min_size=1)))


@holds_for(_holders(), examples=100)
def attribute_round_trip(case: Case) -> None:
    """Types and attributes come back bit for bit from text and from Python."""
    check_text(case.module)
    check_python(case.module)


@holds_for(single_ops().map(Case), examples=30)
def op_round_trip(case: Case) -> None:
    """Any legal use of one op comes back from custom text, generic text and Python."""
    found = check_ops(case.module)
    require(not found, "\n".join(map(str, found)))
    check_text(case.module)
    check_python(case.module)


@holds_for(modules().map(Case), examples=30)
def text_round_trip(case: Case) -> None:
    """Custom and generic text read back as the same module, and printing is a fixed point."""
    check_text(case.module)


@holds_for(modules().map(Case), examples=20)
def python_round_trip(case: Case) -> None:
    """Printed Python gives the same module, whether read or run, and printing is a fixed point."""
    check_python(case.module)
