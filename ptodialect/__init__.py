"""PTO, the MLIR tile dialect of Ascend NPUs, in pure Python on xDSL."""

from importlib import import_module

TYPE_CHECKING = False  # A command cannot catch Ctrl-C until this file has run, and `typing` is slow.
if TYPE_CHECKING:
    from ptodialect.diagnostics import Diagnostic, Error
    from ptodialect.executor.api import compile_kernel, run, run_ranks, to_numpy
    from ptodialect.parser.api import parse
    from ptodialect.printers.mlir.printer import to_mlir
    from ptodialect.printers.python.writer import to_python
    from ptodialect.python.reader.api import from_python
    from ptodialect.verifiers.api import verify

__version__ = "0.1.0"
__all__ = [
    "Diagnostic",
    "Error",
    "compile_kernel",
    "from_python",
    "parse",
    "run",
    "run_ranks",
    "to_mlir",
    "to_numpy",
    "to_python",
    "verify",
]

# Each name loads on first use, so that a command pays only for what it calls.
_HOMES = {
    "Diagnostic": "diagnostics",
    "Error": "diagnostics",
    "compile_kernel": "executor.api",
    "from_python": "python.reader.api",
    "parse": "parser.api",
    "run": "executor.api",
    "run_ranks": "executor.api",
    "to_mlir": "printers.mlir.printer",
    "to_numpy": "executor.api",
    "to_python": "printers.python.writer",
    "verify": "verifiers.api",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = value = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
