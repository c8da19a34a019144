"""What a cross-op rule is given: a module whose ops are each legal, the options, and shared analyses."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Literal

from xdsl.dialects.builtin import ModuleOp

from ptodialect.analysis.manager import AnalysisManager
from ptodialect.diagnostics import Diagnostic

Sync = Literal["auto", "manual", "inserted"]


class Program(AnalysisManager):
    def __init__(
        self,
        module: ModuleOp,
        *,
        blocks: int | None = None,
        sync: Sync = "auto",
        cores: tuple[int, int] | None = None,
    ) -> None:
        super().__init__(module, blocks=blocks, cores=cores)
        self.sync = sync
        """Whether functions order their own pipes (`manual`), leave it to ptoas, or each shows which."""


Check = Callable[[Program], Iterable[Diagnostic]]
