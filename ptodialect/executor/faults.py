"""What a running kernel raises. The machine adds the MLIR line and the core."""

from ptodialect.diagnostics import Note


class Fault(Exception):
    """The op that is running cannot go on. `code` is the code of the diagnostic to be."""

    def __init__(self, code: str, message: str, *notes: Note) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.notes = notes


class Refusal(Exception):
    """The op that is being lowered cannot run. The text follows "cannot run <op>: "."""


def out_of_bounds(message: str, *notes: Note) -> Fault:
    return Fault("out-of-bounds", message, *notes)


def invalid(message: str, *notes: Note) -> Fault:
    """The operands' run-time values or shapes make no sense for the op."""
    return Fault("invalid-operands", message, *notes)


def by(shape: tuple[int, ...]) -> str:
    """A shape as MLIR writes it."""
    return "x".join(map(str, shape))
