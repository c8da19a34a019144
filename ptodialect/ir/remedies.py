"""The reshape or the layout that would make an illegal op legal, found by asking its rules again."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

from ptodialect.ir.enums import BLayout, SLayout, Space
from ptodialect.ir.rules.site import Site
from ptodialect.ir.rules.terms import first_breach
from ptodialect.ir.tiles import TileBufType
from ptodialect.ir.wording import both

if TYPE_CHECKING:
    from ptodialect.ir.op import Op

Tiles = dict[str, TileBufType]
"""By field."""


def layout_hints(op: Op, site: Site) -> tuple[str, ...]:
    """The first change to one tile, or to all tiles of one shape, after which the op breaks no rule."""
    tiles: Tiles = {key: fact for key, fact in site.facts.items() if isinstance(fact, TileBufType)}
    shapes = dict.fromkeys(tile.shape for tile in tiles.values())
    alike = ({key: tile for key, tile in tiles.items() if tile.shape == shape} for shape in shapes)
    groups = [*({key: tile} for key, tile in tiles.items()), *(group for group in alike if len(group) > 1)]
    trials = chain(*map(partial(_reshapes, op), groups), *map(_layouts, groups))
    return next(((hint,) for changed, hint in trials if _is_legal(op, site, changed)), ())


def _changed(tiles: Tiles, change: Callable[[TileBufType], TileBufType]) -> Tiles:
    return {key: change(tile) for key, tile in tiles.items()}


def _reshapes(op: Op, tiles: Tiles) -> Iterator[tuple[Tiles, str]]:
    """A single row and a single column are the same bytes in the same order."""
    operands = {field.key for field in op.declaration().operands}
    if tiles.keys() <= operands and all(
        1 in t.shape and t.slayout is SLayout.NONE_BOX for t in tiles.values()
    ):
        changed = _changed(tiles, TileBufType.transposed)
        first = next(iter(changed.values()))
        form = f"{first.shape[0]}x{first.shape[1]} with blayout={first.blayout}"
        yield changed, f"a pto.treshape of {both(tiles)} to {form} would mend this; in Python that is `.T`"


def _layouts(tiles: Tiles) -> Iterator[tuple[Tiles, str]]:
    is_accumulator = any(tile.space is Space.ACC for tile in tiles.values())
    for slayout in SLayout:
        for blayout in BLayout:
            layout: dict[str, Any] = {"blayout": blayout, "slayout": slayout}
            layout |= {"fractal": 1024} if is_accumulator else {}
            changed = _changed(tiles, partial(TileBufType.replace, **layout))
            if changed != tiles:
                words = ", ".join(f"{key}={value}" for key, value in layout.items())
                yield changed, f"the layout {words} for {both(tiles)} would mend this"


def _is_legal(op: Op, site: Site, changed: Tiles) -> bool:
    # Every family of ops imports this module, by way of `Op`.
    from ptodialect.ir.ops.allocation import is_storable

    declaration = op.declaration()
    trial = Site(site.arch, site.facts | changed, values=site.values, op=op, level=site.level, fold=site.fold)
    rules = (*declaration.rules, *declaration.library)
    return first_breach(rules, trial) is None and all(map(is_storable, changed.values()))
