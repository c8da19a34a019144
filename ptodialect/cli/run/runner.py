"""A kernel with the command line's options, run plainly or again to learn more about it."""

from __future__ import annotations

import io
from argparse import Namespace
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ptodialect.executor.api import compile_kernel

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp

    from ptodialect.executor.debugging.steps import Step
    from ptodialect.executor.kernel import Kernel

Ranks = list[list[Any]]
"""Each rank's arguments."""


class Runner:
    def __init__(self, module: ModuleOp, entry: str | None, args: Namespace, *, traced: bool = False) -> None:
        self._module, self._args = module, args
        self._entry = None if entry is None else [name.strip().removeprefix("@") for name in entry.split(",")]
        self.kernel = compile_kernel(module, self._entry, sanitize=args.sanitize, traced=traced)
        self._kernels = {} if args.sanitize else {traced: self.kernel}

    def run(self, ranks: Ranks, **options: Any) -> list[Any]:
        return self._call(self.kernel, ranks, options)

    def run_silently(self, ranks: Ranks, trace: Callable[[Step], object] | None = None) -> None:
        """A run that the user did not ask for: it has no sanitizer, and what the kernel prints is dropped."""
        traced = trace is not None
        if traced not in self._kernels:
            self._kernels[traced] = compile_kernel(self._module, self._entry, traced=traced)
        self._call(self._kernels[traced], ranks, {"trace": trace, "output": io.StringIO()})

    def _call(self, kernel: Kernel, ranks: Ranks, options: dict[str, Any]) -> list[Any]:
        args = self._args
        given = {name: getattr(args, name) for name in ("max_steps", "cores", "sync_start")}
        options |= {name: value for name, value in given.items() if value is not None}
        if len(ranks) == 1:
            return [kernel(ranks[0], args.blocks, seed=args.schedule, **options)]
        return kernel.on_ranks(ranks, args.blocks, seed=args.schedule, **options)
