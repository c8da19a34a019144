"""How an op on registers is given its meaning. See `machine/registers.py` for how they are held."""

from collections.abc import Callable
from functools import partial, wraps
from inspect import Parameter, Signature, signature
from typing import Any

from ptodialect.executor.declarations import element_name
from ptodialect.executor.elements import Array
from ptodialect.executor.machine.registers import active_lanes, predicate
from ptodialect.executor.registry import semantics

EXTREME_NOTE = "NaN wins, and +0 is above -0."

# The sanitizer need not run these a second time: a register brings its own shadow.
on_registers = partial(semantics, role="control", batches=True)
"""As `semantics`, for a function that takes registers, scalars and pointers with any leading axes."""


def not_numbers(op: Any) -> str | None:
    """Refuses the types that arrays hold as raw bytes."""
    name = element_name(op.operands[0].type)
    return f"no source says how it computes on {name}" if name.startswith("!") else None


def lanewise(
    *names: str, bitwise: bool = False, **options: Any
) -> Callable[[Callable[..., Array]], Callable[..., Array]]:
    """As `on_registers`, for a function that computes every lane and leaves the op's `mask` to this.

    A `bitwise` op takes any type, and may make a defined lane of one that is partly undefined.
    """

    def mark(function: Callable[..., Array]) -> Callable[..., Array]:
        @wraps(function)
        def masked(mask: Array, sanitize: bool, *operands: Any) -> Array:
            result = function(*operands)
            return predicate(
                result, active_lanes(mask, result.itemsize), sanitize, *(() if bitwise else operands)
            )

        own = [Parameter(name, Parameter.POSITIONAL_OR_KEYWORD) for name in ("mask", "sanitize")]
        vars(masked)["__signature__"] = Signature([*own, *signature(function).parameters.values()])
        return on_registers(
            *names, refuse=None if bitwise else not_numbers, lanewise=True, selects=bitwise, **options
        )(masked)

    return mark
