"""What ops of one class, types and properties have in common. Kernels repeat a few signatures many times."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ptodialect._xdsl import operands_of
from ptodialect.ir.effects import AccessMode
from ptodialect.ir.enums import Pipe
from ptodialect.ir.fields import Operand
from ptodialect.ir.rules.messages import Problem
from ptodialect.ir.rules.terms import Term
from ptodialect.ir.target import Arch

if TYPE_CHECKING:
    from ptodialect.ir.op import Core, Op

_MOST_REMEMBERED = 8192


class Signature:
    """The terms `runs_on`, `only` and `clobbered` at one use of an op. They read no operand's value."""

    def __init__(self, op: Op, arch: Arch) -> None:
        declaration, site, pipe = op.declaration(), op.site(arch), type(op).runs_on
        values = declaration.values(op)
        fields = [field for field in declaration.operands for _ in values[field.key]]
        self.pipe: Pipe | None = pipe.value(site) if isinstance(pipe, Term) else pipe
        self.accessed: list[tuple[Operand[Any], int, AccessMode]] = []
        """Each operand whose memory the op touches, with its position."""
        for index, field in enumerate(fields):
            mode = field.access
            if field.only is not None and field.only.value(site) is False:
                mode = AccessMode.NONE
            if field.clobbered is not None and field.clobbered.value(site):
                mode |= AccessMode.WRITE | AccessMode.SCRATCH
            if mode:
                self.accessed.append((field, index, mode))
        self.indices = [index for index, value in enumerate(op.operands) if value.type.name == "index"]
        """The operands that are indices."""
        self.has_dynamic_tiles = any(None in getattr(type, "valid", ()) for type in op.operand_types)
        self.core: Core | None = None
        """Filled in by `Op.core_of`."""
        self.problems: dict[tuple[Any, ...], Problem | None] = {}
        """The verdict of the op's rules, by the valid extents and indices that were folded."""
        self.library_problems: dict[tuple[Any, ...], Problem | None] = {}
        """The same for the demands of the device's library."""
        self.facts: dict[Term, Any] = {}
        """Other terms of the declaration, once they have been asked for."""
        self._alive = op.operand_types, op.result_types, tuple(op.properties.values())


_signatures: dict[tuple[Any, ...], Signature] = {}


def signature_of(op: Op, arch: Arch) -> Signature:
    # By identity, since the parser shares equal attributes and hashing one is slow.
    # A signature keeps its own alive, so that no id is reused.
    properties = op.properties
    key = (
        type(op),
        arch,
        len(op.results),
        *[id(value.type) for value in operands_of(op) + op.results],
        *properties,
        *map(id, properties.values()),
    )
    if (signature := _signatures.get(key)) is None:
        if len(_signatures) >= _MOST_REMEMBERED:
            _signatures.clear()
        signature = _signatures[key] = Signature(op, arch)
    return signature
