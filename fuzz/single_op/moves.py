"""The candidates that are one step from another."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import Any

from xdsl.ir import Attribute
from xdsl.utils.exceptions import VerifyException

from ptodialect.fuzz.single_op import contexts
from ptodialect.fuzz.single_op.candidate import Body, Candidate
from ptodialect.fuzz.single_op.samples import (
    ATTRIBUTES,
    NUMBERS,
    as_read,
    neighbours,
    of_kind,
    pool,
    with_element,
)
from ptodialect.ir.facets import element_of
from ptodialect.ir.fields import Arity, Property, ValueField
from ptodialect.ir.op import Op
from ptodialect.ir.properties import FLAG, Cases, IntegerLists, Strings
from ptodialect.ir.records import Record
from ptodialect.ir.rules.terms import Ref
from ptodialect.ir.target import Arch

CONSTANT = "constant"
"""Beside the topics: the number behind an operand."""
PRESENCE = "presence"
"""Beside the topics: whether a field is given at all."""
_MOST_VARIADIC = 5


def _words_about(op: type[Op], key: str) -> list[str]:
    """The words of the rules that mention a field. They spell out the strings and numbers that it may be."""
    lines = (
        line
        for rule in op.declaration().rules
        if any(isinstance(term, Ref) and term.key == key for term in rule.walk())
        for _, line in rule.outline()
    )
    return list(dict.fromkeys(word for line in lines for word in re.findall(r"\w+", line)))


def _plain_values(op: type[Op], field: Property[Any]) -> Sequence[Any]:
    kind = field.kind
    if isinstance(kind, Cases):
        return [case for enum in kind.enums for case in enum]
    if kind.python_type is bool:
        return [True] if kind is FLAG else [False, True]
    if kind.python_type is int:
        return [*NUMBERS, *(int(word) for word in _words_about(op, field.key) if word.isdecimal())]
    if isinstance(kind, IntegerLists):
        return [(0,), (1,), *product((32, 16, 8), repeat=2), tuple(range(64))]
    if isinstance(kind, Strings):
        return [contexts.BUFFER, "PAT_VL8", *_words_about(op, field.key)]
    return [kind.decode(attribute) for attribute in pool(ATTRIBUTES) if kind.accepts(attribute)]


@lru_cache(maxsize=2048)
def property_values(op: type[Op], key: str) -> tuple[Any, ...]:
    """What a property might be, None first if it can be left out. The rules decide which are legal."""
    field = op.declaration().fields[key]
    assert isinstance(field, Property)
    values: list[Any] = [None] if field.arity is Arity.OPTIONAL else []
    for value in _plain_values(op, field):
        try:
            if field.kind.accepts(field.kind.encode(value)):
                values.append(value)
        except (ValueError, VerifyException):
            continue
    return tuple(values)


def plainest(op: type[Op], arch: Arch) -> Candidate:
    """Only what is required, each of the first type or value of its kind."""
    declaration = op.declaration()
    fields = (*declaration.operands, *declaration.results)
    types = {field.key: of_kind(field.kind)[:1] if field.arity is Arity.ONE else () for field in fields}
    return Candidate(op, arch, types, {f.key: property_values(op, f.key)[0] for f in declaration.properties})


def _all_types(candidate: Candidate) -> list[Attribute]:
    return list(dict.fromkeys(type for types in candidate.types.values() for type in types))


def resizings(candidate: Candidate, field: ValueField[Any]) -> Iterator[Candidate]:
    types = candidate.types[field.key]
    if types and field.arity is not Arity.ONE:
        yield candidate.with_types(**{field.key: types[:-1]})
    if len(types) < (_MOST_VARIADIC if field.arity is Arity.VARIADIC else 1):
        like_others = filter(field.kind.accepts, _all_types(candidate))
        for type in types[-1:] or dict.fromkeys((*like_others, *of_kind(field.kind)[:3])):
            yield candidate.with_types(**{field.key: (*types, type)})
            if field.arity is Arity.VARIADIC and not types:
                # One for each axis of a matrix, where one alone is no nearer to legal.
                yield candidate.with_types(**{field.key: (type, type)})


def _alike(other: Attribute, old: Attribute, new: Attribute) -> Attribute:
    """`other`, changed as `old` was to give `new`, as far as it shares what changed."""
    if element_of(old) != element_of(new):
        return (element_of(other) == element_of(old) and with_element(other, element_of(new))) or other
    if not (isinstance(old, Record) and isinstance(new, Record) and isinstance(other, Record)):
        return other
    shared = (key for key in old.FIELDS if key in other.FIELDS and key in new.FIELDS)
    changes = {key: vars(new)[key] for key in shared if vars(other)[key] == vars(old)[key] != vars(new)[key]}
    try:
        return (
            other.replace(**changes)
            if changes and (type(other) is type(old) or "shape" in changes)
            else other
        )
    except VerifyException:
        return other


def together(candidate: Candidate, old: Attribute, new: Attribute) -> Candidate:
    """One change made to every type that it applies to, which keeps what matched matching."""
    types = {}
    for field in (*candidate.op.declaration().operands, *candidate.op.declaration().results):
        changed = (
            (type, as_read(_alike(type, old, new), candidate.arch)) for type in candidate.types[field.key]
        )
        types[field.key] = tuple(after if field.kind.accepts(after) else before for before, after in changed)
    return candidate._replace(types=types)


def retypings(candidate: Candidate, field: ValueField[Any], topic: str | None) -> Iterator[Candidate]:
    types = candidate.types[field.key]
    for index, old in enumerate(types):
        stocked = (new for new in of_kind(field.kind) if topic is None or type(new) is type(old))
        others = (*_all_types(candidate), *stocked)
        for new in dict.fromkeys((*others, *neighbours(old, topic, candidate.arch))):
            if new != old and field.kind.accepts(new):
                yield candidate.with_types(**{field.key: (*types[:index], new, *types[index + 1 :])})


def moves(candidate: Candidate, key: str, topic: str | None) -> Iterator[Candidate]:
    """The changes to one field that bear on a topic or, with no field named, the changes of surroundings."""
    field = candidate.op.declaration().fields.get(key)
    if isinstance(field, Property):
        yield from (candidate.with_property(key, value) for value in property_values(candidate.op, key))
    elif not isinstance(field, ValueField):
        yield from (candidate._replace(context=context) for context in contexts.contexts_for(candidate.op))
        yield from (candidate._replace(body=body) for body in Body if candidate.op.declaration().regions)
    elif topic == CONSTANT:
        yield candidate._replace(
            constants={k: number for k, number in candidate.constants.items() if k != key}
        )
        choices: list[tuple[int, ...]] = [(number,) for number in NUMBERS]
        if len(candidate.types[key]) == 2:
            # As the strides of a matrix are.
            choices += (pair for number in NUMBERS[1:] for pair in ((number, 1), (1, number)))
        yield from (candidate._replace(constants={**candidate.constants, key: each}) for each in choices)
    else:
        yield from resizings(candidate, field)
        if topic != PRESENCE:
            yield from retypings(candidate, field, topic)
