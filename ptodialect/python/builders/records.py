"""The dialect's types, structured attributes and enums under their Python names."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from inspect import Signature, getdoc, signature
from typing import Any

from xdsl.ir import Attribute, TypeAttribute

from ptodialect.ir.dialect import all_attributes, all_enums
from ptodialect.ir.records import Record
from ptodialect.python.builders.names import op_named, python_name
from ptodialect.python.builders.signatures import checked

# The parameters that hold a type, though a record is content with any attribute.
_TYPE_PARAMETERS = ("element",)


def record_name(cls: type[Record]) -> str:
    """An op keeps its name, and a type or attribute that has the same one gives way."""
    name = python_name(cls.name)
    return f"{name}_{'type' if issubclass(cls, TypeAttribute) else 'attr'}" if op_named(name) else name


@cache
def record_signature(cls: Any) -> Signature:
    return signature(cls, eval_str=True).replace(return_annotation=cls)


@cache
def constructor_of(cls: Any) -> Callable[..., Record]:
    def construct(*args: Any, **keywords: Any) -> Record:
        record: Record = cls(*args, **keywords)
        return record

    construct.__name__ = construct.__qualname__ = record_name(cls)
    construct.__module__, construct.__doc__ = "ptodialect.ops", getdoc(cls)
    vars(construct)["__signature__"] = stated = record_signature(cls)
    types = [
        name
        for name in _TYPE_PARAMETERS
        if getattr(stated.parameters.get(name), "annotation", 0) is Attribute
    ]
    return checked(construct, **dict.fromkeys(types, TypeAttribute))


def public_form(cls: Any) -> Any:
    """What `ops` holds: an enum itself, a record's constructor, or the only record of its kind."""
    if not issubclass(cls, Record):
        return cls
    return constructor_of(cls) if cls.FIELDS else cls()


@cache
def named_classes() -> dict[str, type]:
    records = {record_name(cls): cls for cls in all_attributes() if issubclass(cls, Record)}
    return {**{enum.__name__: enum for enum in all_enums()}, **records}
