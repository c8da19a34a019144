"""Our reader and printers as an xDSL frontend and targets."""

from dataclasses import dataclass
from typing import IO, Literal

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.frontend import Frontend
from xdsl.utils.target import Target

import ptodialect as pto
from ptodialect.parser.limits import MAX_BYTES
from ptodialect.printers.plain import printable_lines


@dataclass(frozen=True)
class PtoFrontend(Frontend):
    """Reads `.pto` files, or any file under `-f pto` or `-f 'pto{arch=a5}'`."""

    name = "pto"

    arch: Literal["a2", "a3", "a5"] | None = None

    def parse(self, ctx: Context, input: IO[bytes], input_name: str) -> ModuleOp:
        return pto.parse(input.read(MAX_BYTES + 1), self.arch, input_name, context=ctx)


@dataclass(frozen=True)
class PtoTarget(Target):
    """MLIR as `pto-opt` prints it, with names, locations and constants exact."""

    name = "pto"

    generic: bool = False

    def emit(self, ctx: Context, module: ModuleOp, output: IO[str]) -> None:
        text = pto.to_mlir(module, generic=self.generic)
        output.write(printable_lines(text) if output.isatty() else text)


@dataclass(frozen=True)
class PythonTarget(Target):
    """Python that builds the module."""

    name = "pto-python"

    def emit(self, ctx: Context, module: ModuleOp, output: IO[str]) -> None:
        output.write(pto.to_python(module))
