"""Making virtual masks, and picking lanes by them."""

from typing import Any

import numpy as np

from ptodialect.executor.elements import Array, DType
from ptodialect.executor.machine.registers import lane_value, mask_of, predicate
from ptodialect.executor.semantics.micro import lanes as physical
from ptodialect.executor.semantics.micro.vmi.vectors import RESULT, nothing_to_merge, on_vectors

_LEADING = {**RESULT, "count": lambda op: op.leading()[0], "groups": lambda op: op.leading()[1]}
_NAN = "As ptoas emits it, `one` is `ne`, and so holds for NaN."


def _uneven(op: Any) -> str | None:
    lanes, groups = op.result.type.lanes, op.leading()[1]
    return f"{lanes} lanes do not form {groups} equal groups" if groups < 1 or lanes % groups else None


@on_vectors("create_mask", "create_group_mask", "pset", "pge", given=_LEADING, refuse=(_uneven,))
def leading_lanes(count: Any, groups: int, lanes: int) -> Any:
    flags = np.arange(lanes // groups) < count
    return flags if groups == 1 else np.tile(flags, groups)


@on_vectors("plt", given=RESULT, note="The count is signed, so a negative one picks no lane.")
def plt(scalar: Any, lanes: int) -> tuple[Array, Any]:
    return leading_lanes(scalar, 1, lanes), (scalar - lanes) * (scalar > lanes)


def _unknown_predicate(op: Any) -> str | None:
    prefix, relation = op.predicate[:-2], op.predicate[-2:]
    prefixes = ("", "o") if op.name.endswith("f") else ("",) if relation in ("eq", "ne") else ("s", "u")
    is_known = relation in physical.COMPARISONS and prefix in prefixes
    return None if is_known else f"ptoas has no comparison {op.predicate!r}"


def _compared(relation: str, lhs: Array, rhs: Any, sanitize: bool) -> Array:
    return predicate(physical.COMPARISONS[relation[-2:]](lhs, rhs), None, sanitize, lhs, rhs)


@on_vectors("cmpf", refuse=(_unknown_predicate,), note=_NAN)
def cmpf(predicate: str, lhs: Array, rhs: Array, sanitize: bool) -> Array:
    return _compared(predicate, lhs, rhs, sanitize)


@on_vectors("cmpi", refuse=(_unknown_predicate,))
def cmpi(predicate: str, lhs: Array, rhs: Array, sanitize: bool) -> Array:
    dtype = f"{'i' if predicate.startswith('s') else 'u'}{lhs.itemsize}"
    return _compared(predicate, lhs.view(dtype), rhs.view(dtype), sanitize)


@on_vectors(
    "vcmp",
    "vcmps",
    given={"lhs": lambda op: op.operands[0], "rhs": lambda op: op.operands[1]},
    refuse=(nothing_to_merge,),
    note=f"Signless integers are unsigned. {_NAN}",
)
def vcmp(lhs: Array, rhs: Any, seed: Array, cmp: str, sanitize: bool) -> Any:
    return _compared(cmp, lhs, lane_value(rhs, lhs.dtype), sanitize) & seed


@on_vectors("select", "vsel")
def select(mask: Array, true_value: Array, false_value: Array) -> Array:
    return np.where(mask, true_value, false_value)


@on_vectors("active_prefix_index", given=RESULT)
def active_prefix_index(mask: Array, dtype: DType) -> Any:
    return physical.vusqz(mask_of(mask, dtype.itemsize), dtype)


@on_vectors("compress")
def compress(source: Array, mask: Array) -> Array:
    return physical.vsqz(source, mask_of(mask, source.itemsize))
