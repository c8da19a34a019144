"""What ops of one class, types and properties have in common. Kernels repeat a few signatures many times."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from ptodialect._xdsl import operands_of
from ptodialect.ir.fields import Access, Operand
from ptodialect.ir.op import Op
from ptodialect.ir.rules.messages import Problem
from ptodialect.ir.target import Arch

_MOST_REMEMBERED = 8192


class Signature:
    def __init__(self, op: Op, arch: Arch) -> None:
        declaration = op.declaration()
        values = declaration.values(op)
        fields = [field for field in declaration.operands for _ in values[field.key]]
        accesses = {field.key: access for field, _, access in op.touches(arch)}
        self.touches: list[tuple[Operand[Any], int, Access]] = [
            (field, index, accesses[field.key]) for index, field in enumerate(fields) if field.key in accesses
        ]
        indices = [index for index, value in enumerate(op.operands) if value.type.name == "index"]
        self.indices = indices
        """The operands that are indices."""
        offsets = [index for index in indices if fields[index].key == "offset"]
        self.offset = offsets[0] if offsets and len(self.touches) == 1 else None
        """The operand that picks the one element touched."""
        self.core = op.core_of(arch)
        self.problems: dict[tuple[Any, ...], Problem | None] = {}
        """The verdict of the op's rules, by the valid extents and indices that were folded."""
        self._alive = op.operand_types, tuple(op.properties.values())


_signatures: dict[tuple[Any, ...], Signature] = {}


@lru_cache(maxsize=1024)
def may_touch(cls: type) -> bool:
    return issubclass(cls, Op) and any(field.access for field in cls.declaration().operands)


def signature_of(op: Op, arch: Arch) -> Signature:
    # By identity, since the parser shares equal attributes and hashing one is slow.
    # A signature keeps its own alive, so that no id is reused.
    properties = op.properties
    key = (
        type(op),
        arch,
        *[id(value.type) for value in operands_of(op)],
        *properties,
        *map(id, properties.values()),
    )
    if (signature := _signatures.get(key)) is None:
        if len(_signatures) >= _MOST_REMEMBERED:
            _signatures.clear()
        signature = _signatures[key] = Signature(op, arch)
    return signature
