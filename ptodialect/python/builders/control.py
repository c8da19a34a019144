"""Modules, functions and structured control flow."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from types import TracebackType
from typing import Any

from xdsl.dialects.builtin import FunctionType, LocationAttr, ModuleOp, StringAttr, SymbolRefAttr, i1
from xdsl.ir import Attribute, Operation, Region, SSAValue, TypeAttribute

from ptodialect._xdsl import set_exact_name
from ptodialect.diagnostics import Error
from ptodialect.ir.enums import KernelKind
from ptodialect.ir.op import Op
from ptodialect.ir.standard.attributes import metadata_of, set_metadata
from ptodialect.ir.target import ARCH_ATTRIBUTE, ARCH_WORDS
from ptodialect.parser.api import parse
from ptodialect.python.builders.caller import KindError, wrong_kind, wrong_value
from ptodialect.python.builders.cursor import (
    describe,
    enclosing_op,
    insert,
    insert_standard,
    open_cursor,
    standard,
)
from ptodialect.python.builders.display import to_html
from ptodialect.python.builders.literals import Attrs, encodable, plain_attribute
from ptodialect.python.builders.names import known_op
from ptodialect.python.builders.regions import Branch, Loop, Scope, While, region_of
from ptodialect.python.builders.signatures import checked
from ptodialect.python.builders.value import INDEX, Operand, Value, as_is, of_type, of_types, returned
from ptodialect.standard.kinds import is_integer

KIND_ATTRIBUTE = "pto.kernel_kind"
# pypto writes "a2a3".


class Module:
    """`with ops.module() as module:` binds xDSL's own `ModuleOp`."""

    def __init__(self, op: ModuleOp) -> None:
        self._op = op
        self._scope = Scope(op)
        # Notebooks look for this on the object, so xDSL's class stays as it is.
        vars(op)["_repr_html_"] = partial(to_html, op)

    def __enter__(self) -> ModuleOp:
        self._scope.__enter__()
        return self._op

    def __exit__(
        self, kind: type[BaseException] | None, fault: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._scope.__exit__(kind, fault, trace)


@checked
def module(
    *,
    arch: str | None = None,
    name: str | None = None,
    kind: KernelKind | str | None = None,
    resources: str | None = None,
    attrs: Attrs | None = None,
    loc: LocationAttr | None = None,
) -> Module:
    """A module, within the open one if there is one.

    `arch` is "a2", "a3" or "a5". `resources` is the `{-# ... #-}` section of an MLIR file.
    """
    if arch is not None and arch not in ARCH_WORDS:
        raise wrong_value("arch", "'a2', 'a3' or 'a5'", arch)
    op = ModuleOp(region_of())
    if name is not None:
        op.properties["sym_name"] = StringAttr(encodable("name", name))
    if resources is not None:
        set_metadata(op, _resources(resources))
    stated = _with_given(attrs, {ARCH_ATTRIBUTE: arch, KIND_ATTRIBUTE: kind})
    return Module((describe if open_cursor.get() is None else insert)(op, stated, loc))


def _resources(text: str) -> str:
    try:
        if metadata_of(parse(text)) == text:
            return text
    except Error:
        pass
    raise wrong_value("resources", "one or more '{-# ... #-}' sections", text)


def _with_given(attrs: Attrs | None, more: Attrs) -> Attrs:
    return {key: value for key, value in more.items() if value is not None} | dict(attrs or {})


class Function(Scope):
    """A `func.func`. Its parameters are `args`."""

    LABEL = "a function from ops.func(...)"

    def __init__(self, op: Operation, name: str, type: FunctionType) -> None:
        super().__init__(op, "func.return")
        self.name = name
        self.type = type


@checked
def func(
    name: str,
    params: Sequence[TypeAttribute] | Mapping[str, TypeAttribute],
    *,
    returns: Sequence[TypeAttribute] = (),
    kind: KernelKind | str | None = None,
    visibility: str | None = None,
    external: bool = False,
    arg_attrs: Sequence[Attrs] | None = None,
    res_attrs: Sequence[Attrs] | None = None,
    attrs: Attrs | None = None,
    loc: LocationAttr | None = None,
) -> Function:
    """A function of these parameter types; as a dict, they also name the parameters.

    `kind` is the core that runs it. An `external` function has no body. A bare return is added if left out.
    """
    types = list(params.values() if isinstance(params, Mapping) else params)
    type = FunctionType.from_lists(types, returns)
    body = Region() if external else region_of(types)
    if isinstance(params, Mapping) and not external:
        for argument, argument_name in zip(body.block.args, params, strict=True):
            set_exact_name(argument, argument_name)
    given = {"sym_name": name, "sym_visibility": visibility, "arg_attrs": arg_attrs, "res_attrs": res_attrs}
    properties = {key: plain_attribute(key, value) for key, value in given.items() if value is not None}
    op = standard("func.func").create(properties={"function_type": type, **properties}, regions=[body])
    return Function(insert(op, _with_given(attrs, {KIND_ATTRIBUTE: kind}), loc), name, type)


@checked
def call(
    callee: Function | str,
    *args: Operand,
    types: Sequence[TypeAttribute] = (),
    attrs: Attrs | None = None,
    loc: LocationAttr | None = None,
) -> Any:
    """Call a function, and give None, its result or a tuple of them. A callee given by name needs `types`."""
    results: Sequence[Attribute] = types
    if isinstance(callee, str):
        name, operands = encodable("callee", callee), [as_is("args", each) for each in args]
    elif types and tuple(types) != callee.type.outputs.data:
        raise wrong_value("types", "left out, or what the function returns", types)
    else:
        name, results = callee.name, callee.type.outputs.data
        operands = of_types("args", args, callee.type.inputs.data)
    return returned(insert_standard("func.call", operands, results, attrs, loc, callee=SymbolRefAttr(name)))


def returned_types(function: Operation) -> Sequence[Attribute] | None:
    type = function.properties.get("function_type")
    return type.outputs.data if isinstance(type, FunctionType) else None


@checked
def return_(*values: Operand, attrs: Attrs | None = None, loc: LocationAttr | None = None) -> None:
    """Return from the function."""
    if (types := returned_types(enclosing_op())) is None:
        raise ValueError(f"it must stand directly in a function, but it is in {enclosing_op().name}")
    insert_standard("func.return", of_types("values", values, types), (), attrs, loc)


def loop_bounds(start: Operand, stop: Operand, step: Operand, type: Attribute) -> list[SSAValue]:
    if isinstance(step, int) and step <= 0:
        raise wrong_value("step", "positive", step)
    return [of_type(name, given, type) for name, given in (("start", start), ("stop", stop), ("step", step))]


@checked
def for_(
    start: Value | int,
    stop: Value | int,
    *,
    step: Value | int = 1,
    carried: Sequence[Operand] = (),
    attrs: Attrs | None = None,
    loc: LocationAttr | None = None,
) -> Loop:
    """A loop over `range(start, stop, step)`, with a positive step.

    `carried` holds the first values of `loop.carried_args`; `ops.yield_` gives the next, and the last are
    `loop.results`.
    """
    stated = {each.type for each in (start, stop, step) if isinstance(each, Value)}
    counter = stated.pop() if len(stated) == 1 else INDEX
    bounds = loop_bounds(start, stop, step, counter if is_integer(counter) else INDEX)
    firsts = [as_is("carried", each) for each in carried]
    types = [each.type for each in firsts]
    body = region_of([bounds[0].type, *types])
    op = standard("scf.for").create(operands=[*bounds, *firsts], result_types=types, regions=[body])
    return Loop(insert(op, attrs, loc), "scf.yield")


@checked
def if_(
    condition: Value | bool,
    *,
    types: Sequence[TypeAttribute] = (),
    attrs: Attrs | None = None,
    loc: LocationAttr | None = None,
) -> Branch:
    """Run the block if the condition holds, and otherwise `branch.else_`. Both yield values of `types`."""
    if isinstance(condition, Value) and condition.type != i1:
        raise wrong_kind("condition", "of type i1", condition, "compare it, as in `x != 0`")
    operands = [as_is("condition", condition)]
    op = standard("scf.if").create(operands=operands, result_types=types, regions=[region_of(), Region()])
    return Branch(insert(op, attrs, loc), "scf.yield")


@checked
def while_(
    *carried: Operand,
    types: Sequence[TypeAttribute] | None = None,
    attrs: Attrs | None = None,
    loc: LocationAttr | None = None,
) -> While:
    """A loop of two blocks, `loop.before` and `loop.after`.

    `types` are those that `ops.condition` passes on, where they differ from those that are carried.
    """
    firsts = [as_is("carried", each) for each in carried]
    inputs = [each.type for each in firsts]
    outputs = inputs if types is None else types
    regions = [region_of(inputs), region_of(outputs)]
    op = standard("scf.while").create(operands=firsts, result_types=outputs, regions=regions)
    return While(insert(op, attrs, loc), "scf.yield")


@checked
def condition(
    proceed: Value | bool, *values: Operand, attrs: Attrs | None = None, loc: LocationAttr | None = None
) -> None:
    """End `loop.before`: pass the values to `loop.after` if `proceed` holds, and else to `loop.results`."""
    operands = [of_type("proceed", proceed, i1), *of_types("values", values, enclosing_op().result_types)]
    insert_standard("scf.condition", operands, (), attrs, loc)


def yield_of(owner: Operation) -> tuple[str, Sequence[Attribute]]:
    """The op that ends a block of `owner`, and the types that it passes on."""
    types = owner.operand_types if owner.name == "scf.while" else owner.result_types
    return "pto.yield" if isinstance(owner, Op) else "scf.yield", types


@checked
def yield_(*values: Operand, attrs: Attrs | None = None, loc: LocationAttr | None = None) -> None:
    """End a block and pass values to the op around it: `pto.yield` in a PTO op, and otherwise `scf.yield`."""
    if returned_types(owner := enclosing_op()) is not None:
        raise KindError("a function ends in ops.return_")
    name, types = yield_of(owner)
    cls = known_op(name)
    assert cls is not None
    insert(cls.create(operands=of_types("values", values, types)), attrs, loc)
