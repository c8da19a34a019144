"""`pto-upgrade-syncall`: soft barriers lose their scratch tiles, as ptoas has them."""

from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ptodialect.analysis.manager import ops_within
from ptodialect.diagnostics import Diagnostic, error, hint
from ptodialect.ir.declaration import SEGMENTS, segment_sizes
from ptodialect.ir.facets import shape_of, volume
from ptodialect.ir.ops.cross_core import WORKSPACE_WORDS, SyncAllOp
from ptodialect.transforms.editing import refuse_if_any


@dataclass(frozen=True)
class UpgradeSyncAllPass(ModulePass):
    """Drops the scratch tiles of every soft barrier. The workspace and `used_cores` stay."""

    name = "pto-upgrade-syncall"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        refuse_if_any(obstacles(op))
        for barrier in _with_tiles(op):
            used = () if barrier.used_cores is None else (barrier.used_cores,)
            barrier.operands = (barrier.gm_workspace[0], *used)
            barrier.properties[SEGMENTS] = segment_sizes((1, len(used)))


def _with_tiles(module: ModuleOp) -> list[SyncAllOp]:
    return [op for op in ops_within(module) if isinstance(op, SyncAllOp) and len(op.gm_workspace) > 1]


def obstacles(module: ModuleOp) -> Iterator[Diagnostic]:
    for barrier in _with_tiles(module):
        words = volume(shape_of(barrier.gm_workspace[0].type))
        if words is not None and words < WORKSPACE_WORDS:
            message = f"without scratch tiles a workspace needs {WORKSPACE_WORDS} words, but this has {words}"
            yield error("pass-failed", barrier, message, hint("give the barrier a whole cache line"))
