"""Finding the dialect's ops, types and attributes, without importing more families than a file uses."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

from xdsl.ir import Attribute, Dialect, TypeAttribute

from ptodialect.ir.cases import Case
from ptodialect.ir.index import FAMILIES
from ptodialect.ir.op import Op
from ptodialect.ir.records import Record

T = TypeVar("T")

_FOLDERS = ("ops", "micro")
_VALUE_MODULES = {
    "ops": ("tiles", "conv_tiles", "types", "elements", "enums", "attributes"),
    "micro": (
        "micro.types",
        "micro.enums",
        "micro.vmi.types",
        "micro.generic.attributes",
        "ops.bridge_specs",
    ),
}


def _defined_in(module: str, base: type[T]) -> Iterator[type[T]]:
    name = f"{__package__}.{module}"
    for value in vars(import_module(name)).values():
        if isinstance(value, type) and value.__module__ == name and issubclass(value, base):
            yield value


@cache
def _homes() -> dict[str, str]:
    return {name: module for module, ops in FAMILIES.items() for name in ops}


@cache
def _op_class(module: str, name: str) -> type[Op]:
    cls: type[Op] = getattr(import_module(module), FAMILIES[module][name])
    return cls


def find_op(name: str) -> type[Op] | None:
    module = _homes().get(name)
    return None if module is None else _op_class(module, name)


def op_names() -> list[str]:
    return list(_homes())


def all_ops() -> list[type[Op]]:
    """Every op, family by family, the tile level first."""
    return [_op_class(module, name) for name, module in _homes().items()]


def _values(folder: str, base: type[T]) -> Iterator[type[T]]:
    return (cls for module in _VALUE_MODULES[folder] for cls in _defined_in(module, base))


@cache
def _named_values(folder: str) -> dict[tuple[str, bool], Any]:
    """Records and enums, by name and by whether they are types: `pto.pipe` names one of each."""
    records = {
        (c.name, issubclass(c, TypeAttribute)): c for c in _values(folder, Record) if "name" in vars(c)
    }
    return records | {(f"pto.{e.__mnemonic__}", False): e for e in _values(folder, Case) if e.__mnemonic__}


def _attribute_class(found: Any) -> Any:
    return found.attr_class() if issubclass(found, Case) else found


def _find_value(name: str, is_type: bool) -> Any:
    for folder in _FOLDERS:
        if found := _named_values(folder).get((name, is_type)):
            return _attribute_class(found)
    return None


def find_type(name: str) -> type[TypeAttribute] | None:
    found: type[TypeAttribute] | None = _find_value(name, True)
    return found


def find_attribute(name: str) -> type[Attribute] | None:
    found: type[Attribute] | None = _find_value(name, False)
    return found


def all_enums() -> list[type[Case]]:
    return [enum for folder in _FOLDERS for enum in _values(folder, Case)]


def all_attributes() -> list[type[Attribute]]:
    """Every type and attribute class."""
    return [_attribute_class(found) for folder in _FOLDERS for found in _named_values(folder).values()]


@cache
def _value_classes(folder: str) -> dict[str, type]:
    classes = (*map(_attribute_class, _named_values(folder).values()), *_values(folder, Case))
    return {cls.__name__: cls for cls in classes}


@cache
def _ops_by_class_name() -> dict[str, str]:
    return {class_name: name for ops in FAMILIES.values() for name, class_name in ops.items()}


def find_class(name: str) -> type | None:
    """The op, type, attribute or enum with this Python name."""
    if name == Op.__name__:
        return Op
    if op := _ops_by_class_name().get(name):
        return find_op(op)
    return next((classes[name] for classes in map(_value_classes, _FOLDERS) if name in classes), None)


def class_names() -> list[str]:
    return [Op.__name__, *_ops_by_class_name(), *(name for f in _FOLDERS for name in _value_classes(f))]


@cache
def pto_dialect() -> Dialect:
    """The whole dialect, for a host's `Context`."""
    return Dialect("pto", list(all_ops()), all_attributes())
