"""How a register's load or store lays bytes over its lanes: the words of the attribute `dist`."""

from typing import NamedTuple

from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.micro.types import REGISTER_BYTES

MASK_BYTES = REGISTER_BYTES // 8


class Distribution(NamedTuple):
    family: str
    length: int
    """The bytes of memory."""
    width: int = 1
    """The bytes that move as one. For a store, those of a lane."""

    @property
    def alignment(self) -> int:
        return min(self.length, BLOCK_BYTES)


def _family(family: str, length: int, *bits: int) -> dict[str, Distribution]:
    return {f"{family}_B{width}": Distribution(family, length, width // 8) for width in bits}


def _elements(family: str, count: int, *bits: int) -> dict[str, Distribution]:
    return {f"{family}_B{width}": Distribution(family, count * width // 8, width // 8) for width in bits}


LOADS = {
    "NORM": Distribution("NORM", REGISTER_BYTES),
    "BRC_BLK": Distribution("BRC", BLOCK_BYTES, BLOCK_BYTES),
    "UNPK4": Distribution("UNPK", REGISTER_BYTES // 4),
    "SPLT4CHN": Distribution("SPLT4CHN", REGISTER_BYTES),
    **_elements("BRC", 1, 8, 16, 32),
    **_family("UNPK", REGISTER_BYTES // 2, 8, 16, 32),
    **_family("US", REGISTER_BYTES // 2, 8, 16),
    **_family("DS", REGISTER_BYTES * 2, 8, 16),
    **_elements("E2B", REGISTER_BYTES // BLOCK_BYTES, 16, 32),
    **_family("SPLT2CHN", REGISTER_BYTES, 8, 16),
}
PAIR_LOADS = {
    "BDINTLV": Distribution("DINTLV", REGISTER_BYTES * 2, BLOCK_BYTES),
    **_family("DINTLV", REGISTER_BYTES * 2, 8, 16, 32),
}
STORES = {
    **_family("NORM", REGISTER_BYTES, 8, 16, 32),
    **_elements("1PT", 1, 8, 16, 32),
    **_family("PK", REGISTER_BYTES // 2, 16, 32, 64),
    **_family("MRG2CHN", REGISTER_BYTES, 8, 16),
    "PK4_B32": Distribution("PK", REGISTER_BYTES // 4, 4),
    **_family("MRG4CHN", REGISTER_BYTES, 8),
}
PAIR_STORES = _family("INTLV", REGISTER_BYTES * 2, 8, 16, 32)
MASK_LOADS = {
    "NORM": Distribution("NORM", MASK_BYTES),
    "US": Distribution("US", MASK_BYTES // 2),
    "DS": Distribution("DS", MASK_BYTES * 2),
}
MASK_STORES = {"NORM": Distribution("NORM", MASK_BYTES), "PK": Distribution("PK", MASK_BYTES // 2)}
