"""How an op is given its meaning: one function, marked with `@semantics`.

    @semantics("pto.tadd")
    def tadd(src0: Like, src1: Like, dst: Valid) -> None:
        np.add(src0, src1, out=dst)

Parameters are named for the op's fields; a field that the function does not name is ignored. An
absent optional field is None, and a variadic one a tuple. An attribute arrives as a Python value
(int, bool, str, tuple or enum). An integer operand is an `int`, a float one a NumPy scalar, a pointer
or a memref a `Pointer`, and a view a `View`. A tile arrives as its annotation says:

    Valid   the array of its valid region
    Like    the array of its elements at the places of the destination's valid region
    Whole   the array of all its elements
    Out     as Valid, for a function that writes all of it and reads none
    Tile    the `Tile` itself

Arrays are views of on-chip memory, so a destination may overlap a source: read before writing,
as a NumPy call with `out=` does. Floating-point warnings are off. To fail, raise a `Fault`. The
function returns the op's results, and is a generator if it can block (see `Blocking`).

More parameter names are filled in: `core` (the `CoreState`), `chip` (its memories), `arch` and `sanitize`.
A function that takes `threads` gets None, or in SIMT code the `Threads`, whose values may be arrays.

The sanitizer needs nothing from the function: it reads the op's declared effects. Where a device leaves
elements open that the function can name, it passes their array to `sanitizer.undefined`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from importlib import import_module
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

from ptodialect.executor.elements import Array
from ptodialect.executor.index import MODULES

Valid = Annotated[Array, "valid"]
Like = Annotated[Array, "like"]
Whole = Annotated[Array, "whole"]
Out = Annotated[Array, "out"]

F = TypeVar("F", bound=Callable[..., Any])

# compute: moves or computes data; the sanitizer repeats it on its shadow memory.
# view:    only makes a handle, so it may run once, ahead of its loop.
# rebind:  changes the valid shape or the address of the tile that it is given.
# control: prints or keeps state of its own, and so must run exactly once.
SemanticsRole = Literal["compute", "view", "rebind", "control"]


class Semantics(NamedTuple):
    name: str
    function: Callable[..., Any]
    role: SemanticsRole
    when: Callable[[Any], object] | None
    refuse: Callable[[Any], str | None] | None
    given: Mapping[str, Callable[[Any], Any]]
    note: str | None
    batches: bool
    lanewise: bool
    selects: bool


def semantics(
    *names: str,
    role: SemanticsRole = "compute",
    when: Callable[[Any], object] | None = None,
    refuse: Callable[[Any], str | None] | None = None,
    given: Mapping[str, Callable[[Any], Any]] | None = None,
    note: str | None = None,
    batches: bool = False,
    lanewise: bool = False,
    selects: bool = False,
) -> Callable[[F], F]:
    """Mark a function as the meaning of the named ops. This registers nothing.

    The callables take the op, and run once, when it is lowered.

    Args:
        when: picks the forms that this function is for. Such functions are tried before one without.
        refuse: says why a form cannot be modelled, or returns None.
        given: computes further arguments, which may be operands.
        note: for the op reference: what is refused, or where sources disagree.
        batches: the function takes many iterations of a loop at once (see `machine/registers.py`).
        lanewise: each lane of its result depends only on the same lane of its operands.
        selects: it only picks, orders and fills, so a NaN or an infinity that it gives is no fault.
    """

    def mark(function: F) -> F:
        marks = vars(function).setdefault("semantics", [])
        facts = (role, when, refuse, given or {}, note, batches, lanewise, selects)
        marks += [Semantics(name, function, *facts) for name in names]
        return function

    return mark


Table = dict[str, list[Semantics]]


def table_of(functions: Iterable[object]) -> Table:
    table: Table = {}
    for function in dict.fromkeys(functions):
        for found in vars(function)["semantics"]:
            table.setdefault(found.name, []).append(found)
    for choices in table.values():
        choices.sort(key=lambda found: found.when is None)
    return table


def is_marked(value: object) -> bool:
    return callable(value) and isinstance(getattr(value, "semantics", None), list)


@cache
def table_in(*names: str) -> Table:
    """The marked functions of these modules."""
    return table_of(v for name in names for v in vars(import_module(name)).values() if is_marked(v))


@cache
def meanings(name: str) -> list[Semantics]:
    """The executor's own functions for an op, in the order in which they are tried."""
    return table_in(*(module for module, ops in MODULES.items() if name in ops)).get(name, [])


def built_in() -> Table:
    """The marked functions of every module in `executor/semantics/`."""
    return table_in(*MODULES)
