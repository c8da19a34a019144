"""What analyses and passes read from the ops that allocate, synchronise, communicate and launch."""

from pathlib import Path

import pytest

import ptodialect as pto
from ptodialect.ir.effects import AccessMode
from ptodialect.ir.enums import Pipe
from ptodialect.ir.op import Core, Op
from ptodialect.ir.ops.allocation import Allocation, AllocMultiTileOp
from ptodialect.ir.ops.cross_core import CrossCoreFlagOp, CrossCoreSet, SyncAllOp
from ptodialect.ir.ops.flags import BufferAcquire, BufferLock, FlagOp, FlagSet, PipeBarrier
from ptodialect.ir.ops.launch import ParallelForOp, SpmdLaunchOp
from ptodialect.ir.ops.pipe_base import Direction, PipeInitializer, PipeUse
from ptodialect.ir.ops.reserved import ImportReservedBufferOp

DOWN, UP = Direction.CUBE_TO_VECTOR, Direction.VECTOR_TO_CUBE


def legal(family):
    text = (Path(__file__).parents[1] / f"filecheck/ops/{family}.mlir").read_text()
    return pto.parse(text.split("// -----")[0])


def ops(module, cls):
    return [op for op in module.walk() if isinstance(op, cls)]


def named(value):
    return getattr(value, "name_hint", value)


def test_every_spelling_of_a_flag_gives_its_pipes_and_id():
    flags = ops(legal("flags"), FlagOp)
    assert [isinstance(op, FlagSet) for op in flags] == [True, False] * 3
    assert [op.flag for op in flags[::2]] == [op.flag for op in flags[1::2]]
    assert [(op.flag.src, op.flag.dst, named(op.flag.id)) for op in flags[::2]] == [
        (Pipe.MTE2, Pipe.V, 1),
        (Pipe.V, Pipe.MTE3, "i"),
        (Pipe.MTE2, Pipe.V, 0),
    ]


def test_barriers_and_locks_give_their_pipes():
    module = legal("flags")
    assert [(op.drained, op.core_of()) for op in ops(module, PipeBarrier)] == [
        (Pipe.ALL, Core.SHARED),
        (Pipe.V, Core.VECTOR),
    ]
    assert [
        (isinstance(op, BufferAcquire), op.pipe, named(op.lock_id)) for op in ops(module, BufferLock)
    ] == [
        (True, Pipe.MTE2, 3),
        (False, Pipe.MTE2, 3),
        (True, Pipe.V, "i"),
        (False, Pipe.V, "i"),
    ]


def test_cross_core_flags_give_their_id_and_reach():
    flags = ops(legal("cross_core"), CrossCoreFlagOp)
    assert [isinstance(op, CrossCoreSet) for op in flags] == [True, False] * 3
    assert [named(op.flag_id) for op in flags] == [20, "i", 1, 1, 15, "i"]
    assert [op.reach for op in flags] == [1, 2, 0, 0, 2, 2]


def test_a_barrier_names_its_tiles_and_takes_its_affinity_from_its_core_type():
    barriers = ops(legal("syncall_scratch"), SyncAllOp)
    assert [(named(op.ub_scratch), named(op.l1_scratch), op.core_of()) for op in barriers] == [
        ("ub", None, Core.VECTOR),
        (None, "l1", Core.CUBE),
        ("ub", "l1", Core.SHARED),
        (None, "l1", Core.CUBE),
    ]
    assert named(barriers[2].workspace) == "gm"
    assert [AccessMode.SCRATCH in access.mode for access in barriers[2].accesses()] == [False, True, True]


def test_a_barrier_keeps_two_segments():
    generic = pto.to_mlir(legal("syncall_scratch"), generic=True)
    sizes = [line.split("array<i32: ")[1].split(">")[0] for line in generic.splitlines() if "syncall" in line]
    assert sizes == ["2, 0", "2, 1", "3, 1", "2, 1"]


@pytest.mark.parametrize(
    ("family", "uses"),
    [("cross_core", 0), ("comm", 0), ("syncall_scratch", 4), ("engines", 3), ("launch", 4)],
)
def test_each_use_of_an_extension_draws_a_warning(family, uses):
    assert [found.code for found in pto.verify(legal(family), checks="ops")] == ["not-in-ptoas"] * uses


def test_launches_and_loops():
    module = legal("launch")
    assert [(op.kernels, op.core_num, op.sync_start) for op in ops(module, SpmdLaunchOp)] == [
        (("kernel",), 4, True),
        (("cube", "vector"), 24, False),
    ]
    loops = ops(module, ParallelForOp)
    assert [(named(op.induction_variable), op.parallel_stride_pattern) for op in loops] == [
        ("i", True),
        ("k", False),
    ]


def test_pipes_give_their_effective_slots_and_buffers():
    module = legal("pipes")
    assert [
        (op.pipe_id, op.slots, op.local_slots, named(op.global_ring)) for op in ops(module, PipeInitializer)
    ] == [
        (0, 4, 4, None),
        (1, 4, 4, "ring"),
        (0, 4, 2, None),
        (1, 4, 4, "ring"),
    ]
    first = ops(module, PipeInitializer)[0]
    assert [named(first.consumer_buffer(way)) for way in first.directions] == ["down", "up"]
    assert [op.reservation.space for op in ops(module, ImportReservedBufferOp)] == ["vec", "mat"]


@pytest.mark.parametrize(
    ("family", "expected"),
    [
        ("pipes", [(DOWN, "acc"), (UP, "t"), (UP, None), (DOWN, "slot"), (DOWN, "slot")]),
        ("pipe_handles", [(UP, "t"), (DOWN, "t"), (DOWN, None), (UP, "entry"), (UP, "entry")]),
    ],
)
def test_pipe_steps_give_their_direction_and_payload(family, expected):
    assert [(op.direction, named(op.payload)) for op in ops(legal(family), PipeUse)[:5]] == expected


def test_a_step_forgets_an_initialiser_that_was_removed():
    module = legal("pipes")
    push = ops(module, PipeUse)[0]
    initializer = push.initializer
    assert initializer is ops(module, PipeInitializer)[0]
    initializer.detach()
    assert push.initializer is None


def test_allocations_give_their_slots():
    module = legal("allocation")
    assert [(op.tile_type.shape, op.slots) for op in ops(module, Allocation)[-2:]] == [
        ((1, 16), 1),
        ((16, 16), 2),
    ]
    assert ops(module, AllocMultiTileOp)[0].planned_addresses == (1024, 0)


TWICE = """
!tile = !pto.tile_buf<vec, 8x8xf32, valid=?x?>
!view = !pto.tensor_view<?xf32>
func.func @f(%p: !pto.ptr<f32>, %n: index, %x: f32) {{
  %tile = pto.declare_tile -> !tile
  %made = pto.make_tensor_view %p, shape = [%n], strides = [%n] : !view
  %declared = pto.declare_global -> !view
  %a = {op}
  pto.set_validshape %tile, %n, %n : !tile
  %b = {op}
  "test.use"(%a, %b) : ({type}, {type}) -> ()
  return
}}
"""
WINDOW = "!pto.partition_tensor_view<?xf32>"


@pytest.mark.parametrize(
    ("op", "type", "left"),
    [
        ("pto.get_block_idx", "i64", 1),
        ("pto.partition_view %made, offsets = [%n], sizes = [%n] : !view", WINDOW, 1),
        ("pto.partition_view %declared, offsets = [%n], sizes = [%n] : !view", WINDOW, 2),
        ("pto.alloc_tile valid_row = %n valid_col = %n : !tile", "!tile", 2),
        ("pto.treshape %tile : !tile -> !tile", "!tile", 2),
        ("pto.tile_valid_rows %tile : !tile -> index", "index", 2),
    ],
)
def test_cse_merges_only_what_cannot_differ(pto_opt, op, type, left):
    status, out, errors = pto_opt("-", "--checks", "ops", "-p", "cse", stdin=TWICE.format(op=op, type=type))
    assert status == 0, errors
    assert out.count(op.split()[0]) == left


def test_dce_keeps_a_reservation_that_only_the_peer_uses(pto_opt):
    text = """func.func @f() {
      %tile = pto.alloc_tile : !pto.tile_buf<vec, 8x8xf32>
      %b = pto.reserve_buffer {name = "a", size = 32, location = <vec>, auto = true} -> i32
      return
    }"""
    _, out, _ = pto_opt("-", "--checks", "ops", "-p", "dce", stdin=text)
    assert [op.name for op in ops(pto.parse(out), Op)] == ["pto.reserve_buffer"]


def test_an_import_forgets_a_peer_that_was_removed():
    imported = ops(legal("pipes"), ImportReservedBufferOp)[0]
    peer = imported.peer
    assert peer.sym_name.data == "vector"
    peer.detach()
    assert imported.peer is None


def test_an_import_in_a_malformed_module_is_no_crash():
    text = """
    "builtin.module"() ({
      func.func @f() {
        %b = pto.import_reserved_buffer {name = "a", peer_func = @g} -> i32
        return
      }
    ^second:
    }) : () -> ()"""
    assert any(found.severity == "error" for found in pto.verify(pto.parse(text), checks="ops"))
