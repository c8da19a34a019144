"""The lines of one core's code, and the integers and guards that steer them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import NamedTuple

from ptodialect.fuzz.runnable.steps import Pick

Term = int | str | tuple["str | Term", ...]
"""An index: a constant, a value's name, or an `arith` op or a predicate with its operands."""
_PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge")


class Counter(NamedTuple):
    """An open loop's induction variable, and the bound that it stays below."""

    name: str
    stop: Term


class Line(NamedTuple):
    text: str
    counters: tuple[Counter, ...] = ()
    synchronises: bool = False
    """Whether it is there only to order other ops, and so is a place for damage."""


class Listing:
    def __init__(self, prefix: str = "v") -> None:
        self.lines: list[Line] = []
        self.counters: tuple[Counter, ...] = ()
        self._names = (f"%{prefix}{number}" for number in count())

    def add(self, *texts: str, synchronises: bool = False) -> None:
        self.lines += (Line(text, self.counters, synchronises) for text in texts)

    def define(self, text: str) -> str:
        self.add(f"{(name := next(self._names))} = {text}")
        return name

    def value(self, term: Term) -> str:
        if isinstance(term, str):
            return term
        if isinstance(term, int):
            return self.define(f"arith.constant {term} : index")
        name, operands = term[0], ", ".join(map(self.value, term[1:]))
        if name in _PREDICATES:
            return self.define(f"arith.cmpi {name}, {operands} : index")
        if name in ("and", "or"):
            return self.define(f"arith.{name}i {operands} : i1")
        if name == "not":
            return self.define(f"arith.xori {operands}, {self.define('arith.constant true')} : i1")
        return self.define(f"arith.{name} {operands} : index")

    @contextmanager
    def when(self, guard: Term) -> Iterator[None]:
        self.add(f"scf.if {self.value(guard)} {{")
        yield
        self.add("}")

    @contextmanager
    def loop(
        self, counter: Counter, start: Term = 0, step: int = 1, toggle: str | None = None
    ) -> Iterator[None]:
        """`toggle` names a carried index that is 0 and 1 in turn."""
        bounds = "{} to {} step {}".format(*map(self.value, (start, counter.stop, step)))
        if toggle:
            self.define(
                f"scf.for {counter.name} = {bounds} iter_args({toggle} = {self.value(0)}) -> index {{"
            )
        else:
            self.add(f"scf.for {counter.name} = {bounds} {{")
        self.counters += (counter,)
        yield
        self.counters = self.counters[:-1]
        if toggle:
            self.add(f"scf.yield {self.value(('subi', 1, toggle))} : index")
        self.add("}")


def some_guard(pick: Pick, counters: Sequence[Counter]) -> Term:
    """A condition on the arguments or on open loops, which may hold only late, rarely or at the end."""
    guards: list[Term] = ["%c", ("sgt", "%n", 2), ("eq", "%m", 3), ("slt", "%n", "%m")]
    if len(counters) > 0 and pick(range(4)) < 3:
        (i, stop), (j, _), late = pick(counters[::-1]), pick(counters), pick((1, 2, 5, 7, 19, 33))
        guards = [
            ("sge", i, late),
            ("eq", i, late),
            ("eq", i, 0),
            ("eq", ("remsi", i, pick((2, 3, 4))), pick((0, 1))),
            ("eq", ("remsi", i, late + 1), late),
            ("eq", i, ("subi", stop, 3)),
            ("eq", i, "%m"),
            ("sgt", ("muli", i, j), late),
            ("eq", ("addi", i, 1), stop),
            ("slt", ("addi", i, 1), stop),
            ("eq", ("divsi", i, 4), pick((1, 4))),
            ("eq", ("minsi", i, late), late),
            ("sgt", ("maxsi", i, late), late),
            ("eq", ("addi", i, j), late),
            ("slt", i, "%m"),
            (pick(("and", "or")), "%c", ("sge", i, late)),
        ]
    guard = pick(guards)
    return ("not", guard) if pick((False, False, True)) else guard


def negation(guard: Term) -> Term:
    """Spelled without the guard's own comparison, where that is one."""
    opposites = dict(zip(_PREDICATES, ("ne", "eq", "sge", "sgt", "sle", "slt"), strict=True))
    if isinstance(guard, tuple) and guard[0] in opposites:
        return (opposites[guard[0]], *guard[1:])
    return ("not", guard)
