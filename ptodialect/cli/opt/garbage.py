"""When pto-opt collects garbage. IR is full of cycles, and little of it is garbage until its file is done."""

from __future__ import annotations

import gc
from itertools import count

# Only a large file makes this many objects. The older generations are left to `collect_between_files`.
_SELDOM = (200_000, 1 << 30, 1 << 30)
_FILES_PER_FULL_COLLECTION = 2_000
_files_begun = count()


def collect_seldom() -> None:
    """For a process that does nothing else."""
    gc.set_threshold(*_SELDOM)


def collect_between_files() -> None:
    """Freeing the last file's IR at once costs least, since it is still in the processor's cache.

    The oldest generation is mostly cache entries, which are seldom garbage.
    """
    if gc.get_threshold()[0] == _SELDOM[0] and (done := next(_files_begun)):
        gc.collect(1 if done % _FILES_PER_FULL_COLLECTION else 2)
