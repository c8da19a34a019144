"""What a running kernel raises. The machine adds the MLIR line and the core."""

from collections.abc import Mapping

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


class CallbackError(Exception):
    """Carries what a user's callback raised past the machine, which would blame the op."""

    def __init__(self, error: Exception) -> None:
        self.error = error


def out_of_bounds(message: str, *notes: Note) -> Fault:
    return Fault("out-of-bounds", message, *notes)


def invalid(message: str, *notes: Note) -> Fault:
    """The operands' run-time values or shapes make no sense for the op."""
    return Fault("invalid-operands", message, *notes)


def by(shape: tuple[int, ...]) -> str:
    """A shape as MLIR writes it."""
    return "x".join(map(str, shape))


def describe_moment(core: object, loops: Mapping[str, int]) -> str:
    indices = ", ".join(f"{name} = {index}" for name, index in loops.items())
    return f"on {core}" + f", with {indices}" * bool(loops)
