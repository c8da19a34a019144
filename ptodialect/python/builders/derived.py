"""The builder of a PTO op, derived from the op's declaration."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from inspect import Parameter, Signature, getdoc
from typing import Any

from xdsl.dialects.builtin import IntegerType, LocationAttr, bf16, f16, f32, f64, i1, i8, i16, i32, i64
from xdsl.ir import Attribute, Region, SSAValue, TypeAttribute

from ptodialect.ir import fields
from ptodialect.ir.construction import (
    Properties,
    block_arg_types,
    has_one_result,
    inferred_types,
    keyword,
    operand_parameter,
    plain_type,
    property_parameter,
    result_parameters,
    takes_starred,
)
from ptodialect.ir.declaration import Declaration, cut, share_out
from ptodialect.ir.declaration import signature as spelled
from ptodialect.ir.facets import element_of
from ptodialect.ir.fields import Arity, Property
from ptodialect.ir.kinds import Kind
from ptodialect.ir.op import Op
from ptodialect.ir.rules.site import Site
from ptodialect.ir.rules.terms import first_breach
from ptodialect.ir.target import Arch, arch_of
from ptodialect.python.builders.caller import KindError, shown, wrong_kind
from ptodialect.python.builders.cursor import enclosing_op, insert
from ptodialect.python.builders.literals import Attrs, Bits, encodable, is_float
from ptodialect.python.builders.names import python_name
from ptodialect.python.builders.regions import Scope, region_of
from ptodialect.python.builders.signatures import NO_MATCH, Form, checked, form_of
from ptodialect.python.builders.value import INDEX, INTEGER, Operand, Value, cast_advice, of_type, sort_of

_COMMON = ("type", "types", "attrs", "loc")
_INTEGERS = (INDEX, i32, i64, i16, i8)
_FLOATS = (f32, f16, bf16, f64)
# Each try evaluates every rule, so a long list of numbers is not tried item by item.
_MOST_CHOICES = 16


def parameter_name(field: fields.Field[Any]) -> str:
    return field.key + "_" * (field.key in _COMMON)


def _takes_numbers(kind: Kind) -> bool:
    return any(map(kind.accepts, (*_INTEGERS, *_FLOATS, i1)))


def _operand_parameter(declaration: Declaration, field: fields.Operand[Any]) -> Parameter:
    one = Operand if _takes_numbers(field.kind) else Value
    return operand_parameter(declaration, field, parameter_name(field), one)


def _return_annotation(declaration: Declaration) -> Any:
    if declaration.regions or not declaration.results:
        return Scope if declaration.regions else None
    if not has_one_result(declaration):
        return tuple[Value, ...]
    return Value if declaration.results[0].arity is Arity.ONE else Value | None


@cache
def signature_of(cls: type[Op]) -> Signature:
    """As the op's constructor, but with `Value`s and Python numbers for operands."""
    declaration = cls.declaration()
    parameters = [
        *(_operand_parameter(declaration, field) for field in declaration.operands),
        *(property_parameter(field, parameter_name(field)) for field in declaration.properties),
        *result_parameters(declaration, "type", TypeAttribute),
        keyword("attrs", Attrs | None, None),
        keyword("loc", LocationAttr | None, None),
    ]
    parameters.sort(key=lambda parameter: parameter.kind)
    return Signature(parameters, return_annotation=_return_annotation(declaration))


def _operand_form(field: fields.Operand[Any], parameter: Parameter) -> Form:
    """Messages name the field's own kind, which `build` then holds the values to."""
    form = form_of(parameter.annotation)
    if field.arity is Arity.VARIADIC and parameter.kind is not Parameter.VAR_POSITIONAL:
        return form._replace(labels=(f"a list, each item {field.kind}",))
    return form._replace(labels=(str(field.kind),))


@cache
def property_form(field: Property[Any]) -> Form:
    """The plain value, or the attribute itself where the plain value would not say everything."""
    plain = plain_type(field)
    form = form_of(numbers.Integral if plain is int else plain)

    def convert(given: Any) -> Any:
        if given is None:
            return None if field.arity is Arity.OPTIONAL else NO_MATCH
        return given if isinstance(given, Attribute) and field.kind.accepts(given) else form.convert(given)

    return form._replace(convert=convert)


def encode(field: Property[Any], given: Any) -> Attribute | None:
    """The attribute for an argument that `property_form` has converted; None when it is left out."""
    try:
        return (
            None
            if given is None
            else field.encode(encodable(field.key, given) if type(given) is str else given)
        )
    except ValueError:
        raise ValueError(f"{parameter_name(field)} must be {field.kind}, but it is {shown(given)}") from None


def _candidates(number: bool | float | Bits, kind: Kind, elements: Sequence[Attribute]) -> list[Attribute]:
    """The types that a number could take, the likeliest first."""
    # Constants are signless, whatever the tile that they go with.
    elements = [IntegerType(e.bitwidth) if isinstance(e, IntegerType) else e for e in elements]
    options: Sequence[Attribute]
    if kind.fixed is not None:
        options = [kind.fixed]
    elif isinstance(number, bool):
        options = [i1]
    elif not isinstance(number, int):
        options = [*filter(is_float, elements), *_FLOATS]
    else:
        # An operand that may be a float is data, like the tile beside it; any other is a count or an offset.
        data = [e for e in elements if is_float(e) or sort_of(e) == INTEGER]
        options = [*data, *_INTEGERS, *_FLOATS] if kind.accepts(f32) else [*_INTEGERS, *data, i1]
    return list(dict.fromkeys(filter(kind.accepts, options)))


class _Operands:
    """The operands of one call, whose Python numbers are yet to get their types."""

    def __init__(
        self, declaration: Declaration, given: Mapping[str, Sequence[Operand]], *known: Attribute
    ) -> None:
        self.declaration, self.given = declaration, given
        values = [each.type for group in given.values() for each in group if isinstance(each, Value)]
        self._others = [*values, *known]
        self.options = {
            field.key: [self._options(field, each) for each in given.get(field.key, ())]
            for field in declaration.operands
        }
        self.types = {key: [options[0] for options in group] for key, group in self.options.items()}

    def _options(self, field: fields.Operand[Any], given: Operand) -> Sequence[Attribute]:
        kind, advice = field.kind, ""
        if isinstance(given, Value):
            if kind.accepts(given.type):
                return [given.type]
            if kind.accepts(INDEX) and sort_of(given.type) == INTEGER:
                return [INDEX]
            if given.type == INDEX and kind.accepts(i64) and not kind.accepts(f32):
                return [i64]
            advice = cast_advice(given.type, kind.fixed) if kind.fixed else ""
        else:
            elements = [element for type in self._others if (element := element_of(type)) is not type]
            if options := _candidates(given, kind, elements):
                return options
        raise wrong_kind(parameter_name(field), kind, given, advice)

    def settle(self, arch: Arch, results: Mapping[str, Sequence[Attribute]], properties: Properties) -> None:
        """Where the likeliest type of a number breaks the op's own rules and another does not, take that."""
        open_choices = [(k, i, o) for k, group in self.options.items() for i, o in enumerate(group) if o[1:]]
        if not open_choices:
            return
        rules = [rule for rule in self.declaration.rules if all(term.local for term in rule.walk())]

        def site() -> Site:
            return Site(arch, self.declaration.facts({**self.types, **results}, properties))

        def broken() -> int:
            facts = site()
            return sum(first_breach([rule], facts) is not None for rule in rules)

        for field in self.declaration.operands:
            if field.infer is not None and field.arity is not Arity.VARIADIC and self.options[field.key]:
                stated = self.declaration.inferred(field, site())
                if stated is not None and stated in self.options[field.key][0]:
                    self.types[field.key] = [stated]
        # All of them together first, as an op often wants its operands alike.
        fewest = broken()
        for group in (open_choices, *([choice] for choice in open_choices[:_MOST_CHOICES])):
            for option in group[0][2] if fewest else ():
                before = {key: list(types) for key, types in self.types.items()}
                for key, index, options in group:
                    if option in options:
                        self.types[key][index] = option
                if (count := broken()) < fewest:
                    fewest = count
                else:
                    self.types = before

    def values(self) -> dict[str, list[SSAValue]]:
        return {
            field.key: [
                of_type(parameter_name(field), each, type)
                for each, type in zip(self.given.get(field.key, ()), self.types[field.key], strict=True)
            ]
            for field in self.declaration.operands
        }


def types_taken(op: Op, given: Mapping[str, Sequence[Operand]], *, is_typed: bool) -> list[Attribute] | None:
    """The operand types that a builder would choose for these arguments, if it takes them.

    `is_typed` says whether the call also states the op's result types.
    """
    declaration, types = op.declaration(), op.result_types if is_typed else ()
    try:
        operands = _Operands(declaration, given, *types)
    except KindError:
        return None
    operands.settle(arch_of(op), _shared_out(declaration, types) if is_typed else {}, op.properties)
    return [type for group in operands.types.values() for type in group]


def _shared_out(declaration: Declaration, types: Sequence[Attribute]) -> dict[str, tuple[Attribute, ...]]:
    name = "type" if has_one_result(declaration) else "types"
    if (sizes := share_out(declaration.results, len(types))) is None:
        raise wrong_kind(name, f"the types of ({spelled(declaration.results)})", types)
    shared = cut(declaration.results, sizes, types)
    for field in declaration.results:
        for type in shared[field.key]:
            if not field.kind.accepts(type):
                raise wrong_kind(f"the type of {field}", field.kind, type)
    return shared


def build(cls: type[Op], arguments: Mapping[str, Any], regions: Sequence[Region] | None = None) -> Op:
    """Insert an op, from converted arguments by parameter name."""
    declaration, arch = cls.declaration(), arch_of(enclosing_op())
    encoded = (
        (f.name, encode(f, arguments.get(parameter_name(f), f.call_default))) for f in declaration.properties
    )
    properties = {name: attribute for name, attribute in encoded if attribute is not None}
    given = {
        field.key: each if field.arity is Arity.VARIADIC else (each,)
        for field in declaration.operands
        if (each := arguments.get(parameter_name(field))) is not None
    }
    types = [arguments["type"]] if arguments.get("type") is not None else arguments.get("types")
    results = {} if types is None else _shared_out(declaration, types)
    operands = _Operands(declaration, given, *(types or ()))
    operands.settle(arch, results, properties)
    values = operands.values()
    if types is None:
        if (types := inferred_types(declaration, arch, values, properties)) is None:
            missing = "type" if has_one_result(declaration) else "types"
            raise KindError(f"{missing} is missing, and does not follow from these arguments")
        results = _shared_out(declaration, types)
    if regions is None:
        arg_types = block_arg_types(cls, [value.type for group in values.values() for value in group])
        regions = [region_of(arg_types) for _ in declaration.regions]
    op = declaration.create(values, results, properties, regions=regions)
    return insert(op, arguments.get("attrs"), arguments.get("loc"))


@cache
def builder_of(cls: type[Op]) -> Callable[..., Any]:
    declaration, signature = cls.declaration(), signature_of(cls)
    positional = [p.name for p in signature.parameters.values() if p.kind is not Parameter.KEYWORD_ONLY]

    def builder(*args: Any, **keywords: Any) -> Any:
        named = (
            {positional[0]: args} if takes_starred(declaration) else dict(zip(positional, args, strict=False))
        )
        op = build(cls, named | keywords)
        if op.regions:
            return Scope(op)
        results = tuple(map(Value, op.results))
        return (
            results if declaration.results and not has_one_result(declaration) else next(iter(results), None)
        )

    builder.__name__ = builder.__qualname__ = python_name(cls.name)
    builder.__module__, builder.__doc__ = "ptodialect.ops", getdoc(cls)
    vars(builder)["__signature__"] = signature
    forms = {
        **{
            (name := parameter_name(f)): _operand_form(f, signature.parameters[name])
            for f in declaration.operands
        },
        **{parameter_name(field): property_form(field) for field in declaration.properties},
    }
    return checked(builder, **forms)
