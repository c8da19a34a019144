"""Facts from outside an op's own types and properties: the ops around it, and those that feed it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from xdsl.ir import Operation, OpResult, SSAValue
from xdsl.utils.exceptions import VerifyException

from ptodialect.ir.cases import CaseAttr
from ptodialect.ir.enums import KernelKind
from ptodialect.ir.rules.site import Reach, Site
from ptodialect.ir.rules.terms import Rule, Term, Test, Topic


def _look(find: Callable[[Any], Any], start: object) -> Any:
    try:
        return find(start)
    except VerifyException:
        # It met another op that is malformed, which draws its own diagnostic.
        return None


class Around(Term):
    """A fact found by looking at the op and from it; unknown where there is no op."""

    local = False
    topic = Topic.CONTEXT

    def __init__(self, label: str, find: Callable[[Any], Any]) -> None:
        self.label = label
        self.find = find

    def value(self, site: Site) -> Any:
        site.reach = Reach.SURROUNDINGS
        return None if site.op is None else _look(self.find, site.op)

    def __str__(self) -> str:
        return self.label


class Behind(Term):
    """A fact found by looking from an operand or result, such as "{}'s defining op"."""

    local = False
    topic = Topic.CONTEXT

    def __init__(self, label: str, find: Callable[[SSAValue], Any], subject: Term) -> None:
        self.label = label
        self.find = find
        self.parts = (subject,)

    def value(self, site: Site) -> Any:
        if (values := self.parts[0].ssa(site)) and not self.local:
            site.reach = Reach.SURROUNDINGS
        return _look(self.find, values[0]) if values else None

    def __str__(self) -> str:
        return self.label.format(*self.parts)


class _Declared(Behind):
    local = True


def declared(operand: Term) -> Term:
    """An operand's type as it is written, with `?` where a site may hold a folded or a real extent."""
    return _Declared("the declared {}", lambda value: value.type, operand)


def placed(phrase: str, check: Callable[[Any], bool | None]) -> Rule:
    """A rule about where the op stands: "the op is `phrase`"."""
    return Test(phrase, lambda verdict: verdict, Around("the op", check), evident=True)


def ancestors(op: Operation) -> Iterator[Operation]:
    current = op.parent_op()
    while current is not None:
        yield current
        current = current.parent_op()


def enclosing(op: Operation, *names: str) -> Operation | None:
    return next((parent for parent in ancestors(op) if parent.name in names), None)


SIMT_ENTRY = "pto.simt_entry"
SIMT_SECTION = "pto.section.simt"


def is_simt_code(op: Operation) -> bool:
    """Whether an op is written in a SIMT entry function or in a SIMT section."""
    return any(parent.name == SIMT_SECTION or SIMT_ENTRY in parent.attributes for parent in ancestors(op))


def inside(*names: str) -> Rule:
    return placed(f"inside a {' or '.join(names)}", lambda op: enclosing(op, *names) is not None)


def kernel_kind_of(op: Operation) -> KernelKind | None:
    """The `pto.kernel_kind` that a function or a module is marked with."""
    mark = op.attributes.get("pto.kernel_kind")
    return mark.data if isinstance(mark, CaseAttr) and isinstance(mark.data, KernelKind) else None


def definer(operand: Term) -> Term:
    """The name of the op that defines an operand."""

    def find(value: SSAValue) -> str:
        return value.op.name if isinstance(value, OpResult) else "a block argument"

    return Behind("{}'s definition", find, operand)


def has_attribute(name: str) -> Rule:
    """The op carries this discardable attribute."""
    return placed(f"marked `{name}`", lambda op: name in op.attributes)


parent = Around("the enclosing op", lambda op: next((outer.name for outer in ancestors(op)), None))
