"""An op's own rules and its library's, with the constants that its types and operands hide."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

from xdsl.ir import Operation, SSAValue

from ptodialect._xdsl import operands_of
from ptodialect.analysis.integers.affine import Affine
from ptodialect.analysis.memory.targets import Target
from ptodialect.analysis.schedule import Schedule, Step
from ptodialect.analysis.scheduling import schedules
from ptodialect.analysis.witness import at_step, exceeding
from ptodialect.diagnostics import Diagnostic, error, hint, warning
from ptodialect.ir.enums import Space
from ptodialect.ir.facets import literal_integer
from ptodialect.ir.fields import Arity
from ptodialect.ir.legality import library_problem, rule_problem
from ptodialect.ir.op import Op
from ptodialect.ir.ops.transfer import TStoreOp
from ptodialect.ir.rules.logic import Index
from ptodialect.ir.rules.messages import Problem
from ptodialect.ir.rules.site import Reach, Site
from ptodialect.ir.rules.surroundings import Around
from ptodialect.ir.rules.terms import Term
from ptodialect.ir.signatures import signature_of
from ptodialect.ir.tiles import TileBufType
from ptodialect.ir.types import PtrType
from ptodialect.verifiers.checks.memory.shapes import extent_notes, hidden_extents
from ptodialect.verifiers.findings import once_each
from ptodialect.verifiers.program import Program

_MOST_VERDICTS = 64
_Valid = tuple[int | None, int | None]
_Verdicts = dict[Any, Problem | None]
_Causes = dict[Operation | None, frozenset[SSAValue]]
"""For an op whose valid shapes disagree, the tiles that hide theirs."""


def check(program: Program) -> Iterator[Diagnostic]:
    causes: _Causes = {}
    first: dict[object, Diagnostic] = {}
    for found in once_each(each for schedule in schedules(program) for each in _check(schedule, causes)):
        # A wrong valid shape breaks the rules of every op that uses the tile.
        tiles = causes.get(found.op) if found.code == "valid-mismatch" else None
        if not tiles or first.setdefault(tiles, found) is found:
            yield found


@lru_cache(maxsize=1024)
def with_valid(tile: TileBufType, valid: _Valid) -> TileBufType:
    """The type with other valid extents. One that does not fit stays unknown."""
    pairs = zip(valid, tile.shape, strict=True)
    return tile.replace(valid=tuple(n if 0 <= (n or 0) <= whole else None for n, whole in pairs))


def _known(target: Target) -> _Valid:
    return (None, None) if target.valid is None else (target.valid[0].known, target.valid[1].known)


def folded_site(step: Step) -> Site:
    """An op as its rules would see it, had the constants behind each `?` been written in its types."""
    site, operands = step.op.site(step.schedule.arch), operands_of(step.op)

    def fold(value: SSAValue) -> int | None:
        known = step.operands[operands.index(value)] if value in operands else None
        if isinstance(known, Target):
            is_address = isinstance(value.type, PtrType) and known.place.base is None and not known.place.lost
            return known.place.start.known if is_address else None
        return literal_integer(value) if known is None else known.known

    site.fold = fold
    for key, values in step.op.declaration().values(step.op).items():
        if isinstance(type := site.facts[key], TileBufType) and None in type.valid and values[0] in operands:
            site.facts[key] = with_valid(type, _known(step.target(values[0])))
    return site  # type: ignore[no-any-return]


def _check(schedule: Schedule, causes: _Causes) -> Iterator[Diagnostic]:
    for step in schedule.steps:
        op = step.op
        if not isinstance(op, Op) or not (len(step.uses) > 1 or op.declaration().library):
            continue
        valid = tuple([_known(each) for each in step.operands if type(each) is Target and each.valid])
        # An empty tile is the way to make an op do nothing.
        if any(0 in extents for extents in valid):
            continue
        signature = signature_of(op, schedule.arch)
        # A store's window has a rule of its own.
        is_shaped = len(step.uses) > 1 and not isinstance(op, TStoreOp)
        if is_shaped and (signature.indices or signature.has_dynamic_tiles):
            indices = {operands_of(op)[n]: _last(step, step.operands[n]) for n in signature.indices}
            if problem := _shared_problem(signature.problems, valid, step, indices):
                causes.setdefault(op, frozenset(hidden_extents(step.uses)))
                advice = hint("the types hide this behind `?`; give the tiles valid shapes that agree")
                yield from at_step(
                    step, warning("valid-mismatch", op, problem.message, *extent_notes(step.uses), advice)
                )
        if not op.declaration().library:
            continue
        context = _context_terms(type(op))
        site = folded_site(step) if context else None
        key = valid, *(term.value(site) for term in context if site)
        if key not in (verdicts := signature.library_problems):
            _remember(verdicts, key, library_problem(op, site or folded_site(step)))
        if problem := verdicts[key]:
            report = warning if problem.doubtful else error
            yield from at_step(step, report(problem.code, op, problem.message, *map(hint, problem.hints)))


def _remember(verdicts: _Verdicts, key: object, problem: Problem | None) -> None:
    if len(verdicts) >= _MOST_VERDICTS:
        verdicts.clear()
    verdicts[key] = problem


def _shared_problem(
    verdicts: _Verdicts, valid: tuple[_Valid, ...], step: Step, indices: dict[SSAValue, int | None]
) -> Problem | None:
    if (key := (valid, *indices.values())) in verdicts:
        return verdicts[key]
    problem = _problem(step, site := folded_site(step), indices)
    # A signature serves other modules too, which may be for another version of ptoas.
    if site.reach < Reach.SURROUNDINGS:
        _remember(verdicts, key, problem)
    return problem


@cache
def _context_terms(cls: type[Op]) -> list[Term]:
    """What an op's library rules read besides its types and properties."""
    terms = [term for rule in cls.declaration().library for term in rule.walk() if not term.local]
    if any(isinstance(part, Index) for term in terms for part in term.walk()):
        return [Around("what no other op shares", lambda op: object())]
    named = {term.find if isinstance(term, Around) else (type(term), str(term)): term for term in terms}
    return list(named.values())


def _last(step: Step, index: Affine | Target | None) -> int | None:
    """An index's constant or, where it counts along with loops, its last value."""
    assert isinstance(index, Affine)
    if not index.terms or not all(symbol.exact for symbol in index.unknowns):
        return index.known
    found = exceeding(step, index)
    return None if found is None else found.amount


def _problem(step: Step, site: Site, indices: dict[SSAValue, int | None]) -> Problem | None:
    op, fold = step.op, site.fold
    site.fold = lambda value: indices[value] if value in indices else fold(value)
    tiles: dict[str, TileBufType] = {}
    for use in (
        use
        for use in step.uses
        if use.access.field is not None and use.access.field.arity is not Arity.VARIADIC
    ):
        key = use.access.field.key
        if use.is_scratch and not any(other.reads and other.value is use.value for other in step.uses):
            site.facts[key] = use.value.type
        elif isinstance(type := site.facts[key], TileBufType):
            tiles[key] = type
    problem = rule_problem(op, site)
    if problem is None or "dst" not in tiles:
        return problem
    # It is enough that the other operands cover the region that the device works on. That is the output's
    # valid region or, in a matrix product, what the factors give.
    spaces = {tile.space: tile.valid for key, tile in tiles.items() if key != "dst"}
    region = tiles["dst"].valid
    if Space.LEFT in spaces and Space.RIGHT in spaces:
        region = spaces[Space.LEFT][0], spaces[Space.RIGHT][1]
        tiles = {key: tile for key, tile in tiles.items() if tile.space is Space.ACC}
    for key, tile in tiles.items():
        rows, cols = (
            min(n, limit) if n and limit else limit and n for n, limit in zip(tile.valid, region, strict=True)
        )
        site.facts[key] = with_valid(tile, (rows, cols))
    return rule_problem(op, site) and problem
