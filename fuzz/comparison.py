"""Whether two modules are the same, found without any printer."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Mapping
from itertools import zip_longest
from typing import Any

from xdsl.ir import Block, Data, Operation, ParametrizedAttribute, SSAValue

from ptodialect.ir.standard.lookup import name_of


def _contents(value: Any) -> Any:
    """An attribute as plain values. Its own `==` may go by its text, and takes one NaN for another."""
    if isinstance(value, str | int | bytes | None):
        return value
    if isinstance(value, tuple | list):
        return list(map(_contents, value))
    if isinstance(value, ParametrizedAttribute):
        return value.name, _contents(value.parameters)
    if isinstance(value, Data):
        return value.name, _contents(value.data)
    if isinstance(value, Mapping):
        return {key: _contents(item) for key, item in value.items()}
    return struct.pack(">d", value) if isinstance(value, float) else value


def blocks_of(op: Operation) -> list[Block]:
    return [block for region in op.regions for block in region.blocks]


def values_in(root: Operation) -> Iterator[SSAValue]:
    for op in root.walk():
        yield from op.results
        yield from (argument for block in blocks_of(op) for argument in block.args)


def _facts(root: Operation) -> Iterator[tuple[str, Any]]:
    blocks = (block for op in root.walk() for block in blocks_of(op))
    numbers = {id(each): number for number, each in enumerate((*values_in(root), *blocks))}
    for op in root.walk():
        name, inner = name_of(op), blocks_of(op)
        yield "op", name
        yield f"operands of {name}", [numbers.get(id(value)) for value in op.operands]
        yield f"result types of {name}", op.result_types
        yield f"properties of {name}", op.properties
        yield f"attributes of {name}", op.attributes
        yield f"successors of {name}", [numbers.get(id(block)) for block in op.successors]
        yield f"location of {name}", op.location
        yield f"ops in each block of {name}", [[len(b.ops) for b in region.blocks] for region in op.regions]
        yield f"block argument types of {name}", [block.arg_types for block in inner]
        yield f"block argument locations of {name}", [arg.location for block in inner for arg in block.args]


def difference(first: Operation, second: Operation) -> str | None:
    """The first way in which two modules differ, or None. Only the names of values and blocks do not count.

    Unlike xDSL's structural equivalence, this sees result types, locations and the bits of a float.
    """
    for (what, one), (_, other) in zip_longest(_facts(first), _facts(second), fillvalue=("op", None)):
        if (before := _contents(one)) != (after := _contents(other)):
            return f"{what}: {before} became {after}"
    return None
