"""The registers that configure a core's transfers, products and buffer instructions."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from ptodialect.executor.machine.cores import CoreState
from ptodialect.ir.micro.geometry import Repeat

DataRoute = Literal["outtoub", "ubtoout", "outtol1"]

# Bits of the control register.
ATOMIC_TYPE, ATOMIC_TYPE_BITS = 6, 3
ATOMIC_OPERATION, ATOMIC_OPERATION_BITS = 9, 2
HIF8 = 45
TF32 = 46
TF32_TIES_AWAY = 47
NO_SATURATION = 48
KEEP_NAN = 50
COUNT_MODE = 56


def bits_at(word: int, low: int, width: int = 1) -> int:
    return word >> low & (1 << width) - 1


def with_bits(word: int, low: int, value: int, width: int = 1) -> int:
    return word & ~((1 << width) - 1 << low) | value << low


@dataclass
class CopyLoops:
    """The two loops around a copy, the inner one first."""

    trips: tuple[int, int] = (1, 1)
    strides: list[tuple[int, int]] = field(default_factory=lambda: [(0, 0), (0, 0)])

    def repeats(self) -> list[Repeat]:
        return [Repeat(n, *strides) for n, strides in zip(self.trips, self.strides, strict=True) if n != 1]


@dataclass
class Configuration:
    """No public source says what these hold as a kernel starts. Here infinities and NaNs are kept."""

    ctrl: int = 1 << NO_SATURATION
    loops: dict[DataRoute, CopyLoops] = field(
        default_factory=lambda: {"outtoub": CopyLoops(), "ubtoout": CopyLoops(), "outtol1": CopyLoops()}
    )
    ub_pad: Any = None
    """The bytes of one element."""
    nz_para: int = 0
    loop3: int = 1
    channel: int = 0
    quant_pre: int = 0
    relu_alpha: int = 0
    clip: int = 0
    fpc: int = 0
    mask: tuple[int, int] = (-1, -1)
    merged: tuple[int, ...] = (0, 0, 0, 0)


def configuration_of(core: CoreState) -> Configuration:
    if Configuration not in core.own:
        core.own[Configuration] = Configuration()
    found: Configuration = core.own[Configuration]
    return found
