"""Ops that combine the lanes of a virtual vector, or of each group of them."""

from typing import Any

import numpy as np

from ptodialect.executor.elements import Array, extreme
from ptodialect.executor.machine.registers import defined_lanes, filled, padded, undefined
from ptodialect.executor.semantics.micro.reduction import byte_counts, doubted, extremes, pairwise_sums
from ptodialect.executor.semantics.micro.registers import EXTREME_NOTE, not_numbers
from ptodialect.executor.semantics.micro.vmi.vectors import RESULT, active_flags, nothing_to_merge, on_vectors
from ptodialect.ir.micro.types import REGISTER_BYTES

_REFUSED = (nothing_to_merge, not_numbers)


@on_vectors(
    *("vcadd", "reduce_addf", "reduce_addi", "group_reduce_addf", "group_reduce_addi"),
    given=RESULT,
    refuse=_REFUSED,
    note="Each register's worth of a group is added as a tree, and then those sums in turn. "
    "A device's order depends on the layout that ptoas picks.",
)
def sums(source: Array, mask: Array, lanes: int, sanitize: bool) -> Array:
    values = filled(source, active_flags(mask))
    groups = values.reshape(*values.shape[:-1], lanes, -1)
    size = groups.shape[-1]
    leaves = min(1 << (size - 1).bit_length(), REGISTER_BYTES // source.itemsize)
    trees = -(-size // leaves)
    partial = pairwise_sums(groups if size == trees * leaves else padded(groups, trees * leaves), trees)
    return doubted(np.add.accumulate(partial, axis=-1, dtype=source.dtype)[..., -1], values, sanitize)


@on_vectors(
    *("vcmax", "reduce_maxf", "reduce_maxi", "group_reduce_maxf", "group_reduce_maxi"),
    *("vcmin", "reduce_minf", "reduce_mini", "group_reduce_minf", "group_reduce_mini"),
    given={**RESULT, "highest": lambda op: "max" in op.name},
    selects=True,
    refuse=_REFUSED,
    note=f"{EXTREME_NOTE} Signless integers are unsigned.",
)
def group_extremes(source: Array, mask: Array, lanes: int, highest: bool, sanitize: bool) -> Array:
    active = active_flags(mask)
    values = source if active is None else filled(source, active, extreme(source.dtype, highest=not highest))
    return doubted(extremes(values, lanes, highest), values, sanitize)


@on_vectors("vdhist", "vchist", given={**RESULT, "cumulative": lambda op: op.name.endswith("vchist")})
def histogram(acc: Array, source: Array, mask: Array, lanes: int, cumulative: bool, sanitize: bool) -> Any:
    bins = acc + byte_counts(source, mask, cumulative)[..., :lanes].astype(acc.dtype)
    if not sanitize:
        return bins
    # An undefined byte may fall in any bin.
    return undefined(bins, np.array([defined_lanes(filled(source, mask), mask).all()]))
