"""Hardware numbers, from pto-isa's buffer limits, pypto's device table and ptoas's planner."""

from collections.abc import Mapping
from typing import NamedTuple

from ptodialect.ir.enums import Space
from ptodialect.ir.target import Arch

KIB = 1024
BLOCK_BYTES = 32
"""The unit in which the vector and transfer units address on-chip memory."""
CACHE_LINE_BYTES = 64
SDMA_CHANNELS = 48
EVENT_IDS = 8
CROSS_CORE_FLAG_IDS = 16
VECTOR_CORES_PER_BLOCK = 2
MOST_THREADS = 2048
"""Of one SIMT launch."""
WARP_SIZE = 32


class Device(NamedTuple):
    cube_cores: int
    vector_cores: int
    capacity: Mapping[Space, int]
    """Bytes in each on-chip buffer, as pto-isa states them."""
    library_scratch: range
    """The bytes of vec that some ops use as scratch when they are given none."""


DEVICES = {
    Arch.A3: Device(
        cube_cores=24,
        vector_cores=48,
        capacity={
            Space.VEC: 192 * KIB,
            Space.MAT: 512 * KIB,
            Space.LEFT: 64 * KIB,
            Space.RIGHT: 64 * KIB,
            Space.ACC: 128 * KIB,
            Space.BIAS: 1 * KIB,
            Space.SCALING: 2 * KIB,
        },
        library_scratch=range(184 * KIB, 192 * KIB),
    ),
    Arch.A5: Device(
        cube_cores=36,
        vector_cores=72,
        capacity={
            Space.VEC: 256 * KIB,
            Space.MAT: 512 * KIB,
            Space.LEFT: 64 * KIB,
            Space.RIGHT: 64 * KIB,
            Space.ACC: 256 * KIB,
            Space.BIAS: 4 * KIB,
            Space.SCALING: 4 * KIB,
        },
        library_scratch=range(0),
    ),
}


def base_alignment(space: Space) -> int:
    """What a tile's address must be a multiple of."""
    return 512 if space in (Space.LEFT, Space.RIGHT, Space.ACC) else BLOCK_BYTES
