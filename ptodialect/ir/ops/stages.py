"""How the library carries out a vector op that is more than one instruction over its valid regions."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ptodialect.ir.effects import Access, AccessMode, Effect, Order, Part, UseFlag, own_flag
from ptodialect.ir.enums import Pipe
from ptodialect.ir.rules.terms import Ref, Rule, Term
from ptodialect.ir.wording import both


class Stage(NamedTuple):
    """The accesses to some operands, on one pipe, in their declared mode unless another is given."""

    pipe: Pipe
    fields: Sequence[Ref]
    mode: AccessMode | None = None


class Stages(NamedTuple):
    """Where `when` surely holds, the op's effects are these steps."""

    when: Rule
    steps: Sequence[Stage | Effect]

    def effects(self, accesses: Sequence[Access]) -> Iterator[Effect]:
        for step in self.steps:
            if isinstance(step, Stage):
                keys = [field.key for field in step.fields]
                yield from (each.on(step.pipe, step.mode) for each in accesses if each.field.key in keys)
            else:
                yield step

    def __str__(self) -> str:
        words = []
        for step in self.steps:
            if isinstance(step, Stage):
                words.append(f"{both(step.fields)} on {step.pipe}")
            elif isinstance(step, UseFlag):
                words.append(f"its own flag {step.id} from {step.src} to {step.dst}")
        return "; ".join(words)


class Touches(NamedTuple):
    """Which elements of `field` the op accesses: a part, or the rows and columns of its top left corner."""

    field: Ref
    extent: Part | tuple[Term | int, Term | int]
    only: Rule | None = None

    def __str__(self) -> str:
        parts = {Part.WHOLE: "every byte", Part.SOME: "the bytes that the data chooses"}
        what = (
            parts[self.extent]
            if isinstance(self.extent, Part)
            else "a corner of {} by {}".format(*self.extent)
        )
        return f"Of {self.field} it accesses {what}" + ("" if self.only is None else f" when {self.only}")


def on_vector(*fields: Ref) -> Stage:
    return Stage(Pipe.V, fields)


def on_scalar(*fields: Ref) -> Stage:
    return Stage(Pipe.S, fields)


TO_SCALAR = tuple(own_flag(Pipe.V, Pipe.S))
TO_VECTOR = tuple(own_flag(Pipe.S, Pipe.V))
# A few loops end with no flag. pto-isa's device tests follow them with flags from the vector pipe alone.
ISSUED_IN_ORDER = Order(Pipe.S, Pipe.V)


def scalar_loop(*fields: Ref) -> tuple[Stage | Effect, ...]:
    """A loop on the scalar pipe, between two flags that keep it in step with the vector pipe."""
    return (*TO_SCALAR, on_scalar(*fields), *TO_VECTOR)
