"""One use of an op, as its rules see it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from typing import Any

from xdsl.ir import Attribute, Operation, SSAValue

from ptodialect.ir.facets import literal_integer
from ptodialect.ir.target import Arch


class Reach(IntEnum):
    """How far from an op its rules have looked."""

    TYPES = 0
    CONSTANTS = 1
    SURROUNDINGS = 2


class Site:
    """The facts that rules are evaluated on.

    It needs no op: a builder infers types, and a fuzzer tries candidates, before one exists. An analysis that
    knows more than the types say may sharpen `facts` and `fold`, and ask the rules again.
    """

    __slots__ = ("arch", "doubts", "facts", "fold", "indices", "level", "op", "reach", "relaxed", "values")

    def __init__(
        self,
        arch: Arch,
        facts: dict[str, Any],
        *,
        values: Mapping[str, Sequence[SSAValue]] | None = None,
        op: Operation | None = None,
        level: int | None = None,
        fold: Callable[[SSAValue], int | None] = literal_integer,
    ) -> None:
        self.arch = arch
        self.facts: dict[str, Attribute | tuple[Attribute, ...] | Any] = facts
        """By field: an operand's or result's type (a tuple if variadic), or a property's plain value."""
        self.values = values or {}
        self.op = op
        self.level = level
        self.fold = fold
        self.indices: list[int] = []
        """Where each enclosing `every` stands."""
        self.doubts = False
        """Whether a rule that is only `doubtful` can be broken."""
        self.reach = Reach.TYPES
        """Raised by each term that is not `local`. Ops that are alike this far out share the verdict."""
        self.relaxed: tuple[Any, ...] = ()
        """The changes of newer versions that the verdict rests on. It then holds for this module alone."""
