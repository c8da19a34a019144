"""Values that a thread keeps in registers from one piece of SIMT code to the next."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import dropwhile, islice, takewhile

from xdsl.ir import Attribute, Operation

from ptodialect.ir.elements import bits_of, name_of
from ptodialect.ir.fields import gives, operand, prop
from ptodialect.ir.kinds import I64, INTEGER, scalars
from ptodialect.ir.micro.simt import ThreadOp
from ptodialect.ir.micro.vocabulary import in_simt_code
from ptodialect.ir.rules.logic import require, when
from ptodialect.ir.rules.surroundings import SIMT_SECTION, enclosing, placed
from ptodialect.ir.rules.terms import Ref, Rule, Term

_SLOTS = 123
_KEPT = INTEGER | scalars("f16 bf16 f32")


def _neighbours(op: Operation, *, before: bool) -> Iterator[Operation]:
    current: Operation | None = op
    while current is not None and (current := current.prev_op if before else current.next_op) is not None:
        yield current


def _beyond_run(op: Operation, *, before: bool) -> Iterator[Operation]:
    """The ops past those of the op's own kind, of which more than there are slots cannot be legal."""
    others = _neighbours(op, before=before)
    for count, other in enumerate(others):
        if other.name != op.name or count == _SLOTS:
            yield other
            yield from others


def _slots(op: Handover) -> set[int]:
    types: list[Attribute] = [*op.operand_types, *op.result_types]
    bits = bits_of(name_of(types[0])) if types else None
    # ptoas gives no slot to an integer of 33 to 63 bits.
    return set(range(op.slot, op.slot + (2 if bits == 64 else 1 if bits and bits <= 32 else 0)))


def _has_own_slots(op: Handover) -> bool:
    run = takewhile(lambda other: other.name == op.name, _neighbours(op, before=True))
    mine = _slots(op)
    return all(mine.isdisjoint(_slots(other)) for other in islice(run, _SLOTS) if isinstance(other, Handover))


def _is_last(keep: Operation) -> bool:
    rest = dropwhile(lambda op: op.name == "pto.syncthreads", _beyond_run(keep, before=False))
    return [op.name for op in islice(rest, 2)] == ([] if enclosing(keep, SIMT_SECTION) else ["func.return"])


def _is_first(resume: Operation) -> bool:
    return all(op.name.endswith(".constant") for op in _beyond_run(resume, before=True))


def _fits_slots(value: Term) -> Rule:
    slot = Ref("slot")
    return (value.bits <= 64) & when(value.bits == 64, slot.multiple_of(2), slot < _SLOTS - 1)


class Handover(ThreadOp):
    slot = prop(I64)
    rules = require(
        in_simt_code,
        slot.between(0, _SLOTS - 1),
        placed("the only one of its run to use its slots (a 64-bit value takes two)", _has_own_slots),
    )


class KeepOp(Handover):
    """Leave a value in a numbered slot, for the thread's next SIMT function or section."""

    name = "pto.keep"
    payload = operand(_KEPT)
    syntax = "%payload{attrs} : !payload"
    rules = require(
        _fits_slots(payload),
        placed("at the end of its function or section, but for pto.keep and then pto.syncthreads", _is_last),
    )


class ResumeOp(Handover):
    """Take the value that a `pto.keep` left in a slot."""

    name = "pto.resume"
    result = gives(_KEPT)
    syntax = "{attrs} : !result"
    rules = require(
        _fits_slots(result),
        placed("at the start of its block, but for constants and then pto.resume", _is_first),
    )
