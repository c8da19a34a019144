"""What the cross-op rules share in reporting."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from ptodialect.analysis.callgraph import function_around
from ptodialect.analysis.manager import AnalysisManager, Unchecked
from ptodialect.diagnostics import Diagnostic, warning


def named(value: SSAValue, otherwise: str = "the tile") -> str:
    return f"%{value.name_hint}" if value.name_hint else otherwise


def once_each(found: Iterable[Diagnostic]) -> Iterable[Diagnostic]:
    """One diagnostic of each code at each op, though several cores or calls draw one: the surest."""
    kept: dict[tuple[str, Operation | None], Diagnostic] = {}
    for new in found:
        if kept.setdefault(key := (new.code, new.op), new).severity != "error" == new.severity:
            kept[key] = new
    return kept.values()


def not_checked(program: AnalysisManager) -> Iterator[Diagnostic]:
    """Where the rules skipped code, once for each function and reason."""
    groups: dict[tuple[Operation | None, str], list[Unchecked]] = {}
    for each in program.unchecked:
        function = each.op if isinstance(each.op, FuncOp) else function_around(each.op)
        groups.setdefault((function, each.reason), []).append(each)
    for (_, reason), group in groups.items():
        rules = "; ".join(dict.fromkeys(each.rules for each in group))
        yield warning("not-checked", group[0].op, f"not checked for {rules}: {reason}")
