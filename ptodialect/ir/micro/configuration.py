"""Finding the op that set a register which a later op reads."""

from __future__ import annotations

from typing import TypeVar

from xdsl.ir import Operation

T = TypeVar("T", bound=Operation)

# Kernels set a register just ahead of its use. The bound keeps a long kernel's cost linear.
_LOOK_BACK = 256


def last_setter(op: Operation, kind: type[T]) -> T | None:
    """The last op of a kind that surely runs before this one, unless another may have run since."""
    budget = _LOOK_BACK
    while budget > 0:
        if (before := op.prev_op) is None:
            if (parent := op.parent_op()) is None or parent.name == "func.func":
                return None
            op = parent
            continue
        op = before
        if isinstance(op, kind):
            return op
        budget -= 1
        for inner in op.walk() if op.regions else ():
            budget -= 1
            if isinstance(inner, kind) or budget < 0:
                return None
    return None
