"""The commonest loads, stores and extractions, as assignments to and from slices.

A kernel makes a partition for nearly every transfer. Where that is all it is used for, and the tile
is of its size, the two ops become one statement and the partition is never built.
"""

from __future__ import annotations

from typing import Any

from xdsl.ir import Operation, OpResult

from ptodialect.executor import declarations
from ptodialect.executor.lowering import tiles
from ptodialect.executor.lowering.function import Function
from ptodialect.executor.semantics.movement import from_mat, packed_by, textract_in_vec
from ptodialect.executor.semantics.transfer import adjacent_axes, tload, tstore
from ptodialect.executor.semantics.views import partition
from ptodialect.ir.enums import Space
from ptodialect.ir.ops.view_facts import literal_stride


def _meaning(function: Function, op: Operation) -> object:
    found = function.lowering.analysis.semantics.get(op)
    return None if found is None or (found.refuse and found.refuse(op)) else found.function


def _fills(function: Function, part: Any, tile: Any) -> bool:
    return function.all(part.sizes) == [str(size) for size in tile.type.shape]


def defer(function: Function, op: Any) -> bool:
    """Put off a partition until the one transfer that uses it."""
    if op.name != "pto.partition_view" or len(op.sizes) != 2:
        return False
    users = [use.operation for use in op.results[0].uses]
    if len(users) != 1 or users[0] is not op.next_op or _meaning(function, op) is not partition:
        return False
    user: Any = users[0]
    meaning = _meaning(function, user)
    if meaning is not tload and meaning is not tstore:
        return False
    handle = user.dst if meaning is tload else user.src
    if function.valid_shapes.get(handle) != function.all(op.sizes):
        return False
    if declarations.element_dtype(handle.type) != declarations.result_dtype(op):
        return False
    axes = adjacent_axes(declarations.layout_of(handle.type))
    if all(literal_stride(op.result, axis) != 1 for axis in axes):
        return False
    # The sanitizer must hear what a partial load leaves open, and at what pitch an accumulator is read.
    checked = not _fills(function, op, handle) if meaning is tload else handle.type.space is Space.ACC
    if function.lowering.sanitize and checked:
        return False
    function.deferred = op.results[0]
    return True


def complete(function: Function, op: Any) -> bool:
    """Write the transfer that a partition was put off for."""
    view, function.deferred = function.deferred, None
    if not isinstance(view, OpResult):
        return False
    part: Any = view.op
    arguments = function.all((*part.offsets, *part.sizes)) + ["writing=True"] * (op.src is not view)
    window = f"{function[part.source]}.window({', '.join(arguments)})"
    if function.lowering.sanitize:
        from ptodialect.executor.lowering.shadowing import lower_sanitized_transfer

        function[view] = function[part.source]
        lower_sanitized_transfer(function, op, view, window)
        return True
    if op.src is not view:
        statement = f"{window}[...] = {tiles.array(function, op.src, 'valid', None, False)}"
    elif _fills(function, part, op.dst):
        statement = f"{tiles.array(function, op.dst, 'out', None, False)}[...] = {window}"
    else:
        statement = f"{function[op.dst]}.load({window})"
    function.code.add(statement, op)
    return True


def extract(function: Function, op: Any) -> bool:
    """Write a move or an extraction at a constant place as a copy from a window that is cut beforehand."""
    meaning = _meaning(function, op)
    if meaning is not from_mat and meaning is not textract_in_vec:
        return False
    src, dst = function.all((op.src, op.dst))
    row, col = function.all((op.index_row, op.index_col)) if hasattr(op, "index_row") else ("0", "0")
    if not (src in function.hoisted and dst in function.hoisted and row.isdigit() and col.isdigit()):
        return False
    target = function.hoisted[dst]
    rows, cols, part = target.rows, target.cols, "out"
    if not (rows and cols) or function.hoisted[src].dtype is not target.dtype:
        return False
    if meaning is from_mat and (rows, cols) != target.layout.shape:
        if function.lowering.sanitize or packed_by(op) is not None:
            return False
        (rows, cols), part = target.layout.shape, "whole"
    text = f"{src}.subview({dst}.layout, {row}, {col}, {rows}, {cols})"
    if (window := function.hoist(text, f"{src}_from_{row}_{col}")) is None:
        return False
    if function.lowering.sanitize:
        from ptodialect.executor.lowering.shadowing import lower_sanitized_copy

        lower_sanitized_copy(function, op, window)
    else:
        function.code.add(f"{tiles.array(function, op.dst, part, None, False)}[...] = {window}.valid", op)
    return True
