"""Finding the dialect's ops, types and attributes, without importing more families than a file uses."""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from xdsl.ir import Attribute, Dialect, TypeAttribute

from ptodialect.ir.cases import Case
from ptodialect.ir.op import Op
from ptodialect.ir.records import Record

T = TypeVar("T")

_FOLDERS = ("ops", "micro")
_VALUE_MODULES = {
    "ops": ("tiles", "types", "elements", "enums", "attributes"),
    "micro": ("micro.types", "micro.enums", "micro.vmi.types"),
}
_OP_NAME = re.compile(rb'\n    name = "(pto\.[\w.]+)"')


def _defined_in(module: str, base: type[T]) -> Iterator[type[T]]:
    name = f"{__package__}.{module}"
    for value in vars(import_module(name)).values():
        if isinstance(value, type) and value.__module__ == name and issubclass(value, base):
            yield value


@cache
def _families(folder: str) -> dict[str, str]:
    """The module of each op. Scanning the sources for names is far cheaper than importing them."""
    root = Path(__file__).parent
    modules = {
        ".".join(path.relative_to(root).with_suffix("").parts): path for path in (root / folder).rglob("*.py")
    }
    return {
        name.decode(): module
        for module in sorted(modules.keys() - set(_VALUE_MODULES[folder]))
        for name in _OP_NAME.findall(modules[module].read_bytes())
    }


@cache
def _ops_of(module: str) -> dict[str, type[Op]]:
    return {cls.name: cls for cls in _defined_in(module, Op) if "name" in vars(cls)}


def find_op(name: str) -> type[Op] | None:
    for folder in _FOLDERS:
        if module := _families(folder).get(name):
            return _ops_of(module)[name]
    return None


def op_names() -> list[str]:
    return [name for folder in _FOLDERS for name in _families(folder)]


def all_ops() -> list[type[Op]]:
    """Every op, family by family, the tile level first."""
    return [_ops_of(module)[name] for folder in _FOLDERS for name, module in _families(folder).items()]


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
def pto_dialect() -> Dialect:
    """The whole dialect, for a host's `Context`."""
    return Dialect("pto", list(all_ops()), all_attributes())
