"""The `pto-verify` pass: the cross-op rules, for a host's pipeline."""

import warnings
from dataclasses import dataclass
from typing import Literal

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.utils.exceptions import DiagnosticException

from ptodialect.diagnostics import Error
from ptodialect.verifiers.api import Level, verify
from ptodialect.verifiers.catalog import codes
from ptodialect.verifiers.program import Sync


class KernelWarning(UserWarning):
    """A warning that `pto-verify` drew, placed at the kernel's own file and line."""


class VerificationError(Error, DiagnosticException):
    """A `pto.Error` that an xDSL host knows as a fault of the input."""


@dataclass(frozen=True)
class VerifyPass(ModulePass):
    """Raises every error that `pto.verify` finds, at once, and changes nothing.

    Warnings go to Python's `warnings`, or fail the pass when `strict` is set.
    """

    name = "pto-verify"

    checks: Literal["ops", "all"] = "all"
    ignore: tuple[str, ...] = ()
    level: Level | None = None
    blocks: int | None = None
    sync: Sync = "auto"
    strict: bool = False

    def __post_init__(self) -> None:
        if unknown := [code for code in self.ignore if code not in codes()]:
            raise ValueError(f"unknown diagnostic code '{unknown[0]}'")
        if self.blocks is not None and (isinstance(self.blocks, bool) or self.blocks < 1):
            raise ValueError(f"blocks must be a positive integer, got {self.blocks}")

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        found = verify(
            op, self.checks, ignore=self.ignore, level=self.level, blocks=self.blocks, sync=self.sync
        )
        if any(self.strict or diagnostic.severity == "error" for diagnostic in found):
            raise VerificationError(found)
        for diagnostic in found:
            message = f"{diagnostic.message} [{diagnostic.code}]"
            warnings.warn_explicit(message, KernelWarning, diagnostic.file, diagnostic.line)
