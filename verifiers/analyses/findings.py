"""What the happens-before analysis finds."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple

from xdsl.ir import Operation

from ptodialect.analysis.sync.core_state import FlagKey
from ptodialect.ir.enums import Pipe
from ptodialect.verifiers.analyses.steps import Touch


class Race(NamedTuple):
    earlier: Touch
    later: Touch
    sure: bool


class Misuse(Enum):
    NEVER_SET = "flag-never-set"
    NEVER_WAITED = "flag-never-waited"
    SET_AGAIN = "flag-set-twice"
    PILES_UP = "flag-unbalanced"
    BORROWED = "flag-in-use"
    BAD_ID = "flag-id"


class FlagFault(NamedTuple):
    kind: Misuse
    op: Operation
    flag: FlagKey
    other: Operation | None
    sure: bool


class Findings:
    """At most one of a kind for each op, and a sure one where there is one."""

    def __init__(self) -> None:
        self.races: dict[tuple[Operation, Pipe], Race] = {}
        self.flags: dict[tuple[Operation, Misuse], FlagFault] = {}
        self.steps = 0
        """How many were walked, once for each state."""

    def add_race(self, race: Race) -> None:
        key = race.later.op, race.earlier.pipe
        if key not in self.races or race.sure > self.races[key].sure:
            self.races[key] = race

    def add_fault(self, fault: FlagFault) -> None:
        key = fault.op, fault.kind
        if key not in self.flags or fault.sure > self.flags[key].sure:
            self.flags[key] = fault
