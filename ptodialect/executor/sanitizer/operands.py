"""What an op demands of its operands, on their real values: its rules, alignment, and bytes of their own."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import permutations, product
from typing import NamedTuple

import numpy as np
from xdsl.ir import SSAValue

from ptodialect.diagnostics import hint
from ptodialect.executor.machine.footprints import bounds, runs_of
from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.sanitizer.findings import RunFinding
from ptodialect.ir.effects import Access, AccessMode
from ptodialect.ir.enums import Pipe, Space
from ptodialect.ir.facets import literal_integer
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.legality import library_problem, rule_problem
from ptodialect.ir.op import Op
from ptodialect.ir.rules.messages import Problem
from ptodialect.ir.rules.site import Site
from ptodialect.ir.rules.terms import Rule
from ptodialect.ir.target import Arch
from ptodialect.ir.tiles import TileBufType
from ptodialect.standard.integers import width_of

_VERDICTS_KEPT = 1024

RunFindings = tuple[RunFinding, ...]


class _Use(NamedTuple):
    """One tile operand, with all that the op does to it."""

    key: str
    value: SSAValue
    mode: AccessMode
    by_scalar_pipe: bool


def _uses(op: Op, accesses: Sequence[Access]) -> Iterator[_Use]:
    values = op.declaration().values(op)
    for field in op.declaration().operands:
        for value in values[field.key]:
            own = [a for a in accesses if a.value is value and (a.field is None or a.field.key == field.key)]
            if own and isinstance(value.type, TileBufType):
                mode = AccessMode.NONE
                for access in own:
                    mode |= access.mode
                yield _Use(field.key, value, mode, all(access.pipe in (Pipe.S, None) for access in own))


def _share_bytes(first: Tile, second: Tile) -> bool:
    """Whether two valid regions do."""
    if first.place[0] is not second.place[0]:
        return False
    regions = []
    for tile in (first, second):
        _, address, root, row, col = tile.place
        start, length, repeats = runs_of(root, row, col, tile.rows, tile.cols)
        regions.append((address + start, length, repeats))
    (low, high), (other_low, other_high) = (bounds(*region) for region in regions)
    if max(low, other_low) >= min(high, other_high):
        return False
    (starts, length), (others, other_length) = (
        (start + (np.arange(repeats[0][0]) * repeats[0][1] if repeats else np.zeros(1, int)), length)
        for start, length, repeats in regions
    )
    ended_before = np.searchsorted(others + other_length, starts, "right")
    return bool((np.searchsorted(others, starts + length) > ended_before).any())


class OperandCheck:
    """For one op. Call it with the tiles of `uses` and the integers of `numbers`.

    `verdicts` may be shared by ops of one signature whose rules read nothing else.
    """

    def __init__(
        self, op: Op, arch: Arch, accesses: Sequence[Access], verdicts: dict[object, RunFindings]
    ) -> None:
        self._op, self._arch = op, arch
        self.uses = list(_uses(op, accesses))
        declaration = op.declaration()
        is_local = declaration.library_is_local and not declaration.contextual_rules
        self.numbers = [] if is_local or not self.uses else self._numbers_read()
        self._verdicts = verdicts if is_local else {}
        self._placements: dict[object, RunFindings] = {}

    def _numbers_read(self) -> list[SSAValue]:
        """The run-time integers that the rules may ask for."""
        asked = [value for value in self._op.operands if value.type.name == "index"]

        def fold(value: SSAValue) -> int | None:
            if width_of(value.type):
                asked.append(value)
            return literal_integer(value)

        site = self._op.site(self._arch)
        site.fold = fold
        rule_problem(self._op, site, contextual_only=True)
        library_problem(self._op, site)
        return [value for value in dict.fromkeys(asked) if literal_integer(value) is None]

    def __call__(self, tiles: Sequence[Tile], numbers: tuple[int, ...] = ()) -> RunFindings:
        key = numbers, *[(tile.place, tile.rows, tile.cols) for tile in tiles]
        if (found := self._placements.get(key)) is None:
            if len(self._placements) == _VERDICTS_KEPT:
                self._placements.clear()
            found = self._placements[key] = self._findings(tiles, numbers)
        return found

    def _findings(self, tiles: Sequence[Tile], numbers: tuple[int, ...]) -> RunFindings:
        pairs = list(zip(self.uses, tiles, strict=True))
        # An empty tile is the way to make an op do nothing.
        if any(not (tile.rows and tile.cols) and AccessMode.SCRATCH not in use.mode for use, tile in pairs):
            return ()
        key = numbers, *[(tile.rows, tile.cols) for tile in tiles]
        if (broken := self._verdicts.get(key)) is None:
            if len(self._verdicts) == _VERDICTS_KEPT:
                self._verdicts.clear()
            broken = self._verdicts[key] = tuple(self._broken_rules(pairs, numbers))
        return (*broken, *_misaligned(pairs), *self._overlaps(pairs, numbers), *_awkward_overlaps(pairs))

    def _site(self, pairs: list[tuple[_Use, Tile]], numbers: tuple[int, ...]) -> Site:
        """The op as its rules would see it, had the real values been written in its text."""
        site = self._op.site(self._arch)
        known = dict(zip(self.numbers, numbers, strict=True))
        site.fold = lambda value: known.get(value, literal_integer(value))
        for use, tile in pairs:
            if isinstance(type := site.facts[use.key], TileBufType) and None in type.valid:
                site.facts[use.key] = type.replace(valid=(tile.rows, tile.cols))
        return site

    def _broken_rules(self, pairs: list[tuple[_Use, Tile]], numbers: tuple[int, ...]) -> Iterator[RunFinding]:
        site = self._site(pairs, numbers)
        if problem := library_problem(self._op, site):
            yield self._finding(problem.code, problem)
        hidden = numbers or any(None in getattr(use.value.type, "valid", ()) for use, _ in pairs)
        if hidden and (problem := self._uncovered(site)):
            # Elsewhere the odd lanes may never be stored, but each element of a product has them all.
            is_product = any(
                tile.layout.space == Space.RIGHT.value for use, tile in pairs if use.key != "dst"
            )
            yield self._finding("valid-mismatch", problem._replace(doubtful=not is_product))

    def _uncovered(self, site: Site) -> Problem | None:
        """The first rule that is broken, unless only by operands that are larger than they need be."""
        tiles: dict[str, TileBufType] = {}
        for use in self.uses:
            if AccessMode.SCRATCH in use.mode and AccessMode.READ not in use.mode:
                if isinstance(site.facts[use.key], TileBufType):
                    site.facts[use.key] = use.value.type
            elif isinstance(type := site.facts[use.key], TileBufType):
                tiles[use.key] = type
        problem = rule_problem(self._op, site)
        if problem is None or "dst" not in tiles:
            return problem
        # The device works on the output's valid region or, in a product, on what the factors give.
        spaces = {tile.space: tile.valid for key, tile in tiles.items() if key != "dst"}
        regions = dict.fromkeys(Space, tiles["dst"].valid)
        if Space.LEFT in spaces and Space.RIGHT in spaces:
            (m, k), (_, n) = spaces[Space.LEFT], spaces[Space.RIGHT]
            regions = {Space.ACC: (m, n), Space.RIGHT: (k, n)}
        for key, tile in tiles.items():
            limits = regions.get(tile.space, tile.valid)
            valid = (min(n, most) if n and most else n for n, most in zip(tile.valid, limits, strict=True))
            site.facts[key] = tile.replace(valid=tuple(valid))
        return rule_problem(self._op, site) and problem

    def _finding(self, code: str, problem: Problem) -> RunFinding:
        message = problem.message.removeprefix(self._op.name).lstrip(": ")
        return RunFinding(code, message, tuple(map(hint, problem.hints)), problem.doubtful)

    def _overlaps(self, pairs: list[tuple[_Use, Tile]], numbers: tuple[int, ...]) -> Iterator[RunFinding]:
        def tiles(key: str) -> list[Tile]:
            return [tile for use, tile in pairs if use.key == key]

        def holds(condition: Rule | bool) -> bool | None:
            return condition.value(self._site(pairs, numbers)) if isinstance(condition, Rule) else condition

        cls = type(self._op)
        for apart, ((ours, output), (theirs, tile)) in product(cls.apart, permutations(pairs, 2)):
            into, key = ours.key, theirs.key
            if (
                apart.parts(self._op, (into, ours.value), (key, theirs.value))
                and _share_bytes(output, tile)
                and (apart.only is None or holds(apart.only))
                and (output.address != tile.address or holds(apart.same_start_is_safe) is False)
            ):
                message = f"it cannot work in place, but its {into} shares bytes with its {key}"
                yield RunFinding("unsafe-in-place", message, (hint(f"give {into} bytes of its own"),))
        if cls.in_place:
            into, key = (ref.key for ref in cls.in_place)
            for output, tile in zip(tiles(into), tiles(key), strict=False):
                if output.place[0] is not tile.place[0] or output.address != tile.address:
                    # ptoas's planner may happen to give two tiles one address, but nothing makes it.
                    planned = output.place[0] is not tile.place[0]
                    yield RunFinding(
                        "accumulator-not-output",
                        f"it adds to what its {into} holds and ignores its {key}, "
                        f"which {'may be' if planned else 'is'} at another address",
                        (hint(f"use one tile as {key} and {into}"),),
                        doubtful=planned,
                    )


def _misaligned(pairs: list[tuple[_Use, Tile]]) -> Iterator[RunFinding]:
    for use, tile in pairs:
        if (past := tile.address % BLOCK_BYTES) and not use.by_scalar_pipe:
            yield RunFinding(
                "misaligned-tile",
                f"its {use.key} begins {past} bytes past a {BLOCK_BYTES}-byte boundary",
                (hint(f"choose an address and offsets that add up to a multiple of {BLOCK_BYTES} bytes"),),
            )


def _awkward_overlaps(pairs: list[tuple[_Use, Tile]]) -> Iterator[RunFinding]:
    """Scratch that lies on another operand, and an output that begins inside an input of its own shape."""
    for output, written in (pair for pair in pairs if AccessMode.WRITE in pair[0].mode):
        for use, tile in pairs:
            if AccessMode.SCRATCH in output.mode:
                awkward = AccessMode.READ not in output.mode and AccessMode.SCRATCH not in use.mode
            else:
                same = output.value.type == use.value.type
                awkward = written.address > tile.address and AccessMode.READ in use.mode and same
            if awkward and _share_bytes(written, tile):
                yield RunFinding(
                    "unsafe-in-place",
                    f"it can overwrite its {use.key} while it needs it, since its {output.key} lies there",
                    (hint(f"give {output.key} bytes of its own"),),
                    doubtful=True,
                )
