"""Tile allocation, and the arrays by which an op's function receives its tiles."""

from __future__ import annotations

from xdsl.ir import Operation, SSAValue
from xdsl.traits import IsTerminator

from ptodialect.executor import declarations
from ptodialect.executor.lowering.function import Function
from ptodialect.executor.machine.layout import ConvTileLayout, Layout
from ptodialect.executor.semantics.matmul import tmatmul, tmatmul_acc, tmatmul_bias
from ptodialect.executor.semantics.movement import from_mat
from ptodialect.ir.conv_tiles import ConvTileBufType

ALLOCATIONS = ("pto.alloc_tile", "pto.declare_tile")


def allocate(function: Function, op: Operation) -> None:
    (tile,) = op.results
    layout = _layout(function, tile)
    if isinstance(tile.type, ConvTileBufType):
        layout = ConvTileLayout(layout, getattr(op, "config", None))
    kind, full = function.source.literal(layout), f"{layout.rows}, {layout.cols}"
    given = [getattr(op, name, None) for name in ("valid_row", "valid_col")]
    shape = [
        str(declared) if value is None else function[value]
        for value, declared in zip(given, declarations.valid_shape(tile.type), strict=True)
    ]
    valid = ", ".join(shape)
    steady = stays_put(function, tile)
    fixed = steady and all(map(function.is_constant, shape))
    address = getattr(op, "addr", None)
    name = None
    if address is None:
        text = f"chip.own_tile({kind}, {valid})"
        # A tile that outlives its turn of a loop needs new storage on the next.
        if not _escapes(tile):
            number = next(function.lowering.storage_numbers)
            made = f"chip.own_tile({kind}, {valid if fixed else full}, number={number})"
            name = function.hoist(made, tile.name_hint)
    else:
        at = function[address]
        text = f"chip.tile({kind}, {at}, {valid})"
        if function.is_constant(at):
            # Tiles that are the same bytes in the same shape share a name, which shows aliasing.
            made = f"chip.tile({kind}, {at}, {valid if fixed else full})"
            name = function.hoist(made, f"{kind.lower()}_at_{at}")
    if name is None:
        function.define(op, text)
    elif fixed:
        function[tile] = name
    else:
        function.define(op, f"{name}.{'sized' if steady else 'resized'}({valid})")
    if steady:
        function.valid_shapes[tile] = shape


def _layout(function: Function, tile: SSAValue) -> Layout:
    """A matmul operand is held as BLAS takes it, so that the copy which fills it is its only one.

    That is in the order of its source and, if nothing but a product reads it, in f32.
    """
    layout = declarations.layout_of(tile.type)
    if layout.space in ("left", "right"):
        for use in tile.uses:
            source = getattr(use.operation, "src", None)
            if isinstance(source, SSAValue) and source is not tile and declarations.is_tile(source.type):
                widened = layout.element in ("f16", "bf16") and _only_multiplied(function, tile)
                return declarations.layout_of(tile.type, declarations.layout_of(source.type).held, widened)
    return layout


def _only_multiplied(function: Function, tile: SSAValue) -> bool:
    analysis = function.lowering.analysis
    if function.lowering.sanitize or declarations.layout_of(tile.type).space not in analysis.sheeted:
        return False
    for use in tile.uses:
        meaning = getattr(analysis.semantics.get(use.operation), "function", None)
        fills = meaning is from_mat and getattr(use.operation, "src", None) is not tile
        if not fills and meaning not in (tmatmul, tmatmul_acc, tmatmul_bias):
            return False
    return True


def _is_passed_on(user: Operation) -> bool:
    return bool(user.regions) or user.name == "func.call" or user.has_trait(IsTerminator)


def stays_put(function: Function, tile: SSAValue) -> bool:
    """Whether nothing can change this handle's valid shape or address."""
    for use in tile.uses:
        user = use.operation
        found = function.lowering.analysis.semantics.get(user)
        if user.name == "arith.select" or _is_passed_on(user) or (found and found.role == "rebind"):
            return False
    return True


def _escapes(tile: SSAValue) -> bool:
    handles, seen = [tile], {tile}
    while handles:
        for use in handles.pop().uses:
            if use.operation.has_trait(IsTerminator):
                return True
            made = [r for r in use.operation.results if declarations.is_tile(r.type)]
            handles += [result for result in made if result not in seen]
            seen.update(made)
    return False


def array(function: Function, tile: SSAValue, part: str, like: SSAValue | None, shadow: bool) -> str:
    """An expression for a part of a tile: "valid", "like", "whole", "out" or "tile"."""
    name, hoisted = function[tile], function.hoisted
    handle = name + ".shadow" * shadow
    if part == "tile":
        return handle
    if part == "like":
        assert like is not None
        other = function[like]
        if name in hoisted and other in hoisted and hoisted[name].valid.shape == hoisted[other].valid.shape:
            return array(function, tile, "valid", None, shadow)
        return f"{handle}.like({other})"
    if name in hoisted and hoisted[name].layout.space not in function.lowering.analysis.sheeted:
        part = "valid" if part == "out" else part
        text = f"{handle}.{part}"
        return function.hoist(text, text) or text
    return f"{handle}.{part}"
