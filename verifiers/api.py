"""`verify`: the walk over single ops, then the cross-op rules."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from typing import Literal, get_args

from xdsl.dialects.builtin import ArrayAttr, ModuleOp, StringAttr
from xdsl.ir import Operation

from ptodialect.analysis.inventory import annotated
from ptodialect.diagnostics import Diagnostic, closest, hint, warning
from ptodialect.ir.legality import form_problem
from ptodialect.ir.op import Op
from ptodialect.ir.rules.query_cache import unchanging
from ptodialect.ir.rules.surroundings import ancestors
from ptodialect.ir.rules.terms import Topic
from ptodialect.verifiers.catalog import codes
from ptodialect.verifiers.findings import not_checked
from ptodialect.verifiers.program import Check, Program, Sync
from ptodialect.verifiers.structure.advice import with_advice
from ptodialect.verifiers.structure.walk import check_ops

Level = Literal["level1", "level2", "level3"]
IGNORE_ATTRIBUTE = "pto.ignore"
_STRUCTURAL = frozenset({"block-structure", "dominance", "standard-op", "symbol", "value-type"})


@unchanging()
def verify(
    module: ModuleOp,
    checks: Literal["ops", "all"] = "all",
    *,
    ignore: Collection[str] = (),
    level: Level | None = None,
    blocks: int | None = None,
    sync: Sync = "auto",
    cores: tuple[int, int] | None = None,
    rules: Iterable[Check] = (),
) -> list[Diagnostic]:
    """Everything that is wrong with a module, in the order of its text; empty when it is clean.

    Args:
        checks: `ops` is what ptoas checks as it reads a file; `all` adds the cross-op rules, which run
            once every op is legal.
        ignore: diagnostic codes to leave out.
        level: also report what ptoas refuses at this level before it lowers anything.
        blocks: the size of the launch, for kernels that no launch op names.
        sync: `manual` applies the pipe-race rule to every function, `inserted` to none, and `auto` to those
            that have a flag.
        cores: the device's cube and vector core counts, where they are not the architecture's.
        rules: more cross-op rules, each a function from a `Program` to diagnostics.
    """
    if not isinstance(module, ModuleOp):
        raise TypeError(f"module must be a ModuleOp, such as parse() gives, not {type(module).__name__}")
    _require("checks", checks, ("ops", "all"))
    _require("level", level, (None, *get_args(Level)))
    _require("sync", sync, get_args(Sync))
    if blocks is not None and not _is_count(blocks):
        raise ValueError(f"blocks must be a positive integer, not {blocks!r}")
    if cores is not None and (len(cores) != 2 or not all(map(_is_count, cores))):
        raise ValueError(f"cores must be two positive integers, cube and vector, not {cores!r}")
    ignored = {ignore} if isinstance(ignore, str) else set(ignore)

    number = None if level is None else int(level[-1])
    found = [
        with_advice(diagnostic) for diagnostic in check_ops(module, level=number, extensions=checks == "ops")
    ]
    if number is not None:
        from ptodialect.verifiers.structure.entries import check_entries

        found += check_entries(module, number)
    if checks == "all" and all(_is_harmless(diagnostic, ignored) for diagnostic in found):
        from ptodialect.verifiers.checks import checks_for

        program = Program(module, blocks=blocks, sync=sync, cores=cores)
        for check in (*checks_for(program), *rules):
            found += check(program)
        found += not_checked(program)
        if not rules:
            found += _unknown_ignores(program)
    unique = {(d, d.op): d for d in found if not _is_ignored(d, ignored)}
    return sorted(unique.values(), key=lambda diagnostic: (diagnostic.line, diagnostic.column))


def _require(name: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def _is_count(value: object) -> bool:
    return isinstance(value, int) and not isinstance(value, bool) and value > 0


def _listed(op: Operation) -> list[str]:
    attribute = op.attributes.get(IGNORE_ATTRIBUTE)
    items = attribute.data if isinstance(attribute, ArrayAttr) else () if attribute is None else (attribute,)
    return [item.data if isinstance(item, StringAttr) else str(item) for item in items]


def _ignored_at(op: Operation) -> set[str]:
    return {code for holder in (op, *ancestors(op)) for code in _listed(holder)}


def _is_ignored(diagnostic: Diagnostic, ignored: set[str]) -> bool:
    """A malformed op cannot be waved through: nothing else could be checked, and the file would pass."""
    op = diagnostic.op
    if diagnostic.code not in ignored and (op is None or diagnostic.code not in _ignored_at(op)):
        return False
    return diagnostic.code not in _STRUCTURAL and not (isinstance(op, Op) and form_problem(op))


def _is_harmless(diagnostic: Diagnostic, ignored: set[str]) -> bool:
    """Whether the cross-op rules can run in spite of it."""
    return (
        diagnostic.severity != "error" or diagnostic.code == Topic.LEVEL or _is_ignored(diagnostic, ignored)
    )


def _unknown_ignores(program: Program) -> Iterator[Diagnostic]:
    for op in (*ancestors(program.module), *annotated(program)):
        if IGNORE_ATTRIBUTE in op.attributes:
            for code in (code for code in _listed(op) if code not in codes()):
                guess = closest(code, codes())
                advice = [hint(f"did you mean '{guess}'?")] if guess else []
                yield warning(
                    "unknown-code", op, f"{IGNORE_ATTRIBUTE} names '{code}', which is no code", *advice
                )
