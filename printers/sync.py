"""Each flag and barrier of a module, with the dependence that it guards."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ptodialect.analysis.manager import AnalysisManager
from ptodialect.analysis.memory.targets import Use
from ptodialect.analysis.scheduling import schedules
from ptodialect.analysis.sync.dependences import Site
from ptodialect.analysis.sync.guards import Guarded, Guards
from ptodialect.analysis.sync.happens_before import overtakes_itself
from ptodialect.diagnostics import position_of
from ptodialect.ir.enums import Pipe
from ptodialect.ir.ops.flags import FlagOp, FlagSet, PipeBarrier
from ptodialect.ir.target import arch_of
from ptodialect.printers.plain import counted, printable

_MOST_LINES = 3


class _Findings:
    """What all the cores of a module say of each flag op and barrier."""

    def __init__(self, program: AnalysisManager) -> None:
        self.guarded: dict[Operation, Guarded] = {}
        self.doubts: dict[Operation, str] = {}
        """Why an op may guard something that is not seen."""
        self.partners: dict[Operation, set[Operation]] = defaultdict(set)
        """The waits that may consume a set, and the sets that a wait may."""
        for schedule in schedules(program):
            if not (steps := schedule.steps_of(FlagOp, PipeBarrier)):
                continue
            known = len(program.unchecked)
            guards = Guards(schedule)
            self.guarded = guards.guarded | self.guarded
            for wait, setters in guards.setters.items():
                self.partners[wait] |= setters
                for setter in setters:
                    self.partners[setter].add(wait)
            reasons = [each.reason for each in program.unchecked[known:]]
            if reasons or schedule.is_partial:
                reason = reasons[0] if reasons else "its callers are not in the file"
                self.doubts |= dict.fromkeys((step.op for step in steps), reason)
        self._share_among_partners()

    def _share_among_partners(self) -> None:
        """The set before a loop and the wait after it order nothing, but the pair inside needs them."""
        pending = list(self.guarded)
        for op in pending:
            for partner in self.partners[op] - self.guarded.keys():
                self.guarded[partner] = self.guarded[op]
                pending.append(partner)

    def is_idle(self, op: Operation) -> bool:
        return op not in self.guarded and op not in self.doubts


def sync_report(module: ModuleOp) -> RenderableType:
    """A Rich renderable. The module's ops must each be legal, but it may have races."""
    program, parts = AnalysisManager(module), list[RenderableType]()
    findings = _Findings(program)
    for function in program.functions:
        if ops := [op for op in program.ops(function) if isinstance(op, FlagOp | PipeBarrier)]:
            name = (f"@{printable(function.sym_name.data)}", "bold")
            parts += Text.assemble(name, f": {_summary(ops, findings)}"), _table(ops, findings), Text()
    return Group(*parts[:-1]) if parts else Text("no function has a flag or a barrier")


def _summary(ops: list[FlagOp | PipeBarrier], findings: _Findings) -> str:
    def counts() -> Iterator[str]:
        for kind, noun in ((FlagSet, "set"), (PipeBarrier, "barrier")):
            own = [op for op in ops if isinstance(op, kind)]
            idle = sum(map(findings.is_idle, own))
            yield counted(len(own), noun) + f" ({idle} guarding nothing)" * bool(idle)

    return ", ".join(counts())


def _table(ops: list[FlagOp | PipeBarrier], findings: _Findings) -> Table:
    table = Table(box=None, header_style="dim", padding=(0, 1))
    table.add_column("line", justify="right", no_wrap=True)
    table.add_column("op", no_wrap=True)
    table.add_column("pairs with", no_wrap=True)
    table.add_column("guards", overflow="fold")
    for op in ops:
        lines = sorted({position_of(partner).line for partner in findings.partners[op]} - {0})
        shown = [*map(str, lines[:_MOST_LINES]), *["..."] * (len(lines) > _MOST_LINES)]
        table.add_row(
            str(position_of(op).line or ""), Text(_name(op)), ", ".join(shown), _verdict(op, findings)
        )
    return table


def _name(op: FlagOp | PipeBarrier) -> str:
    if isinstance(op, PipeBarrier):
        return f"barrier {op.drained.name}"
    src, dst, id = op.flag
    number = id if isinstance(id, int) else f"%{printable(id.name_hint or 'id')}"
    return f"{'set' if isinstance(op, FlagSet) else 'wait'} {src.name}->{dst.name} {number}"


def _verdict(op: Operation, findings: _Findings) -> Text:
    if (guarded := findings.guarded.get(op)) is None:
        if op in findings.doubts:
            return Text(f"not known: {printable(findings.doubts[op])}", "dim")
        pipe = op.drained if isinstance(op, PipeBarrier) else Pipe.ALL
        if pipe is not Pipe.ALL and not overtakes_itself(pipe, True, arch_of(op)):
            return Text(f"nothing, as {pipe.name} is taken to work in order", "yellow")
        return Text("nothing", "bold yellow")
    earlier, later, _ = guarded
    order = f"{_site(earlier)} before {_site(later) if later else 'the return'}"
    if later is None or not isinstance(earlier.effect, Use) or not isinstance(use := later.effect, Use):
        return Text(order)
    kind = f"{'W' if use.writes else 'R'}A{'W' if earlier.effect.writes else 'R'}"
    name = (use.target.root if use.is_global else use.value).name_hint
    where = f"%{printable(name)}" if name else printable(str(use.place))
    return Text(f"{order}: {kind} on {where}")


def _site(site: Site) -> str:
    line = position_of(site.step.op).line
    return str(site.step.op.name).removeprefix("pto.") + f" ({line})" * bool(line)
