"""Ops that set a core's configuration registers, and ops whose effects depend on those."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from ptodialect.ir.effects import Effect
from ptodialect.ir.op import Op
from ptodialect.ir.target import Arch


class Configures(Op):
    """A register is named by the class of the ops whose purpose is to set it."""

    def sets(self, register: type[Configures]) -> bool:
        return isinstance(self, register)

    def resets(self, register: type[Configures]) -> bool:
        """Whether it leaves the register as a kernel finds it."""
        return False


LastSetter = Callable[[type[Configures]], Configures | None]
"""The op that last set a register. None where the register is as a kernel finds it."""


class Configured(Op):
    """Its `effects` are those that it has while no register has been set."""

    def effects_after(self, arch: Arch, last: LastSetter) -> Iterable[Effect]:
        """As many effects, and of the same kinds, whatever the setters are."""
        return self.effects(arch)
