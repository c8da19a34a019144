"""Whether one op obeys its declaration."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from xdsl.utils.exceptions import VerifyException

from ptodialect.ir.declaration import SEGMENTS
from ptodialect.ir.enums import Space
from ptodialect.ir.remedies import layout_hints
from ptodialect.ir.rules.messages import Problem, explain
from ptodialect.ir.rules.site import Site
from ptodialect.ir.rules.terms import Topic, first_breach
from ptodialect.ir.target import Arch
from ptodialect.ir.tiles import TileBufType, left_layout
from ptodialect.ir.wording import counted

if TYPE_CHECKING:
    from ptodialect.ir.op import Op
    from ptodialect.ir.versions import Change

LIBRARY_CODE = "library-demand"
_MOST_REMEMBERED = 8192
# Kernels repeat a few signatures many times. These passed every rule that reads nothing else.
_legal_signatures: set[tuple[Any, ...]] = set()


def _region_problem(op: Op) -> str | None:
    fields = op.declaration().regions
    if len(op.regions) != len(fields):
        return f"it has {counted(len(fields), 'region')}, but it is written with {len(op.regions)}"
    for field, region in zip(fields, op.regions, strict=True):
        if field.single_block and len(region.blocks) != 1:
            return f"{field} must be one block, but it has {len(region.blocks)}"
    return "it cannot branch to a block" if op.successors else None


def form_problem(op: Op) -> Problem | None:
    """Whether the op has the fields that it declares, each of its kind. Rules and syntax rely on that."""
    declaration, topic = op.declaration(), Topic.OPERANDS
    try:
        if text := _region_problem(op):
            raise VerifyException(text)
        values = declaration.values(op)
        for field in declaration.operands_and_results:
            for value in values[field.key]:
                if not field.kind.accepts(value.type):
                    raise VerifyException(f"{field} must be {field.kind}, but it is {value.type}")
        topic = Topic.ATTRIBUTE
        for property in declaration.properties:
            property.read(op)
    except VerifyException as error:
        return Problem(topic, f"{op.name}: {error}")
    return None


def undeclared_properties(op: Op) -> list[str]:
    """ptoas drops these as it reads; we keep them, which only the generic form can."""
    declaration = op.declaration()
    names = op.properties.keys() - declaration.property_names.keys()
    return sorted(names - {SEGMENTS} if declaration.segmented else names)


def _as_read_on(arch: Arch, fact: Any) -> Any:
    """The same text gives a `left` tile another layout on another architecture."""
    is_left = isinstance(fact, TileBufType) and fact.space is Space.LEFT
    return fact.replace(blayout=left_layout(arch)) if is_left else fact


def _with_remedy(op: Op, site: Site, problem: Problem) -> Problem:
    if problem.code not in (Topic.LAYOUT, Topic.SHAPE):
        return problem
    return problem._replace(hints=(*problem.hints, *layout_hints(op, site)))


def rule_problem(op: Op, site: Site, *, contextual_only: bool = False) -> Problem | None:
    """The first rule that a well-formed op breaks at this site."""
    declaration = op.declaration()
    breach = first_breach(declaration.contextual_rules if contextual_only else declaration.rules, site)
    if breach is None:
        return None
    problem = _with_remedy(op, site, explain(op.name, breach, site))
    facts = {key: _as_read_on(site.arch.other, fact) for key, fact in site.facts.items()}
    other = Site(site.arch.other, facts, values=site.values, op=op, level=site.level, fold=site.fold)
    if first_breach(declaration.rules, other) is None:
        hint = f"{other.arch.label} accepts this op; the target is set by pto.target_arch or --pto-arch"
        return problem._replace(hints=(*problem.hints, hint))
    return problem


def library_problem(op: Op, site: Site) -> Problem | None:
    """The first demand of the device's library that a legal op breaks here, or else the first doubt.

    The site may hold folded or real valid extents where the types say `?`.
    """
    rules = op.declaration().library
    site.doubts = True
    if (doubt := first_breach(rules, site)) is None:
        return None
    site.doubts = False
    breach = first_breach(rules, site)
    site.doubts = breach is None
    problem = explain(op.name, breach := breach or doubt, site)
    problem = problem if site.doubts else _with_remedy(op, site, problem)
    return problem._replace(code=breach.code or LIBRARY_CODE, doubtful=site.doubts)


def verdict_of(op: Op, arch: Arch, level: int | None) -> tuple[Problem | None, tuple[Change, ...]]:
    """What is wrong with an op, and the changes of newer versions without which more would be."""
    signature = (type(op), arch, level, op.operand_types, op.result_types, *op.properties.items())
    if signature in _legal_signatures and not (op.regions or op.successors or op.declaration().regions):
        if not op.declaration().contextual_rules:
            return None, ()
        site = op.site(arch, level=level)
        return rule_problem(op, site, contextual_only=True), site.relaxed
    if problem := form_problem(op):
        return problem, ()
    problem = rule_problem(op, site := op.site(arch, level=level))
    if problem is None and not (site.relaxed or op.declaration().regions):
        if len(_legal_signatures) >= _MOST_REMEMBERED:
            _legal_signatures.clear()
        _legal_signatures.add(signature)
    return problem, site.relaxed
