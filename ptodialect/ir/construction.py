"""An op's constructor, derived from its declaration. The builders take the same arguments."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, reduce
from inspect import Parameter, Signature
from operator import or_
from typing import TYPE_CHECKING, Any

from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.traits import IsolatedFromAbove
from xdsl.utils.exceptions import VerifyException

from ptodialect.ir.declaration import Declaration, cut, share_out, signature
from ptodialect.ir.fields import Arity, Operand, Property
from ptodialect.ir.properties import FLAG, Cases
from ptodialect.ir.rules.site import Site
from ptodialect.ir.target import Arch, arch_of

if TYPE_CHECKING:
    from ptodialect.ir.op import Op

Values = Mapping[str, Sequence[SSAValue]]
Properties = Mapping[str, Attribute]


def has_one_result(declaration: Declaration) -> bool:
    """Whether a call takes one result type, rather than a list."""
    return len(declaration.results) == 1 and declaration.results[0].arity is not Arity.VARIADIC


def takes_starred(declaration: Declaration) -> bool:
    """An op that is nothing but a list of operands takes them as `*args`."""
    is_list = [field.arity for field in declaration.operands] == [Arity.VARIADIC]
    return is_list and all(field.arity is not Arity.ONE for field in declaration.properties)


def block_arg_types(cls: type[Op], operand_types: Sequence[Attribute]) -> Sequence[Attribute]:
    """A region that cannot see outside gets the op's operands as its arguments."""
    return operand_types if any(isinstance(trait, IsolatedFromAbove) for trait in cls.structure) else ()


def keyword(name: str, annotation: Any, default: Any = Parameter.empty) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, annotation=annotation, default=default)


def operand_parameter(declaration: Declaration, field: Operand[Any], name: str, one: Any) -> Parameter:
    """`one` is the annotation of a single operand."""
    if takes_starred(declaration):
        return Parameter(name, Parameter.VAR_POSITIONAL, annotation=one)
    if field.arity is Arity.ONE:
        return Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, annotation=one)
    if field.was_required:
        return Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, annotation=one | None)
    if field.arity is Arity.OPTIONAL:
        return keyword(name, one | None, None)
    return keyword(name, Sequence[one], ())


def plain_type(field: Property[Any]) -> Any:
    return reduce(or_, field.kind.enums) | str if isinstance(field.kind, Cases) else field.kind.python_type


def property_parameter(field: Property[Any], name: str) -> Parameter:
    plain = plain_type(field)
    if field.arity is Arity.ONE:
        return Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, annotation=plain)
    if field.was_required:
        return Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, annotation=plain | None, default=None)
    if field.stored or field.extension or field.kind is FLAG:
        return keyword(name, plain if field.default is not None else plain | None, field.default)
    return keyword(name, plain | None, field.call_default)


def result_parameters(declaration: Declaration, name: str, one: Any) -> Iterator[Parameter]:
    """The parameter `name`, or its plural. It is optional where the types may follow from the rest."""
    name, annotation = (name, one) if has_one_result(declaration) else (f"{name}s", Sequence[one])
    if any(f.arity is Arity.ONE and f.infer is None and not f.kind.fixed for f in declaration.results):
        yield keyword(name, annotation)
    elif declaration.results:
        yield keyword(name, annotation | None, None)


@cache
def constructor_signature(cls: type[Op]) -> Signature:
    """Required operands and then required properties, by position; all else by keyword."""
    declaration = cls.declaration()
    parameters = [
        *(operand_parameter(declaration, f, f.key, SSAValue | Operation) for f in declaration.operands),
        *(property_parameter(field, field.key) for field in declaration.properties),
        *result_parameters(declaration, "result_type", Attribute),
        *(keyword(field.key, Region | None, None) for field in declaration.regions),
        keyword("attributes", Mapping[str, Attribute] | None, None),
    ]
    return Signature(sorted(parameters, key=lambda parameter: parameter.kind), return_annotation=None)


def _site(declaration: Declaration, arch: Arch, values: Values, properties: Properties) -> Site:
    types = {key: [value.type for value in group] for key, group in values.items()}
    return Site(arch, declaration.facts(types, properties), values=values)


def inferred_types(
    declaration: Declaration, arch: Arch, operands: Values, properties: Properties
) -> list[Attribute] | None:
    """The types of the required results, if the operands and properties decide them all."""
    required = [field for field in declaration.results if field.arity is Arity.ONE]
    types: list[Attribute] = []
    site = (
        _site(declaration, arch, operands, properties)
        if any(f.infer is not None for f in required)
        else Site(arch, {})
    )
    for field in required:
        try:
            type = declaration.inferred(field, site)
        except (ValueError, VerifyException):
            return None
        if type is None or not field.kind.accepts(type):
            return None
        site.facts[field.key] = type
        types.append(type)
    return types


def _arch_around(values: Sequence[SSAValue]) -> Arch:
    """A new op is in no module yet, but its operands usually are."""
    owner = values[0].owner if values else None
    op = owner.parent_op() if isinstance(owner, Block) else owner
    return Arch.A3 if op is None else arch_of(op)


def _result_types(
    declaration: Declaration, given: Mapping[str, Any], operands: Values, properties: Properties
) -> dict[str, tuple[Attribute, ...]]:
    name = "result_type" if has_one_result(declaration) else "result_types"
    types = given.get(name)
    if types is None:
        arch = _arch_around([value for group in operands.values() for value in group])
        if (types := inferred_types(declaration, arch, operands, properties)) is None:
            raise TypeError(f"{name} is missing, and does not follow from these arguments")
    elif has_one_result(declaration):
        types = [types]
    if not all(isinstance(type, Attribute) for type in types):
        raise TypeError(f"{name} takes types, not {given[name]!r}")
    if (sizes := share_out(declaration.results, len(types))) is None:
        raise TypeError(f"{name} must be the types of ({signature(declaration.results)})")
    return cut(declaration.results, sizes, types)


def initialize(op: Op, args: Sequence[Any], keywords: Mapping[str, Any]) -> None:
    """Fill in a new op from the arguments of its constructor. As with any xDSL op, `verify` checks it."""
    declaration = op.declaration()
    try:
        given = constructor_signature(type(op)).bind(*args, **keywords).arguments
        operands = {field.key: field.values_of(given.get(field.key)) for field in declaration.operands}
        encoded = ((f.name, f.encode(given.get(f.key, f.call_default))) for f in declaration.properties)
        properties = {name: attribute for name, attribute in encoded if attribute is not None}
        results = _result_types(declaration, given, operands, properties)
    except (TypeError, ValueError) as fault:
        raise type(fault)(f"{type(op).__name__}: {fault}") from None
    arg_types = block_arg_types(type(op), [value.type for group in operands.values() for value in group])
    Operation.__init__(
        op,
        **declaration.parts(operands, results, properties),
        attributes=given.get("attributes") or {},
        regions=[given.get(field.key) or Region(Block(arg_types=arg_types)) for field in declaration.regions],
    )
