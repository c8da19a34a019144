// out[i] = 2 * a[(i + 1) % 4], for four rows of 64, on four vector cores.
//
// Each block doubles its own row into %staged and, after the barrier, fetches its neighbour's.
// %counters is 32 zeroed words.
!view = !pto.tensor_view<?x?xf32>
!row = !pto.partition_tensor_view<1x64xf32>
!tile = !pto.tile_buf<vec, 1x64xf32>
!slots = !pto.tile_buf<vec, 1x32xi32>
!f32s = !pto.ptr<f32>
!i32s = !pto.ptr<i32>

module attributes {pto.target_arch = "a3"} {
  func.func @double_and_rotate(%a: !f32s, %out: !f32s, %staged: !f32s, %counters: !i32s) attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %c64 = arith.constant 64 : index
    %two = arith.constant 2.0 : f32
    %participants = arith.constant 4 : i32
    %at0 = arith.constant 0 : i64
    %at256 = arith.constant 256 : i64
    %at512 = arith.constant 512 : i64
    %block_i64 = pto.get_block_idx
    %block = arith.index_cast %block_i64 : i64 to index
    %next = arith.addi %block, %c1 : index
    %neighbour = arith.remui %next, %c4 : index
    %a_view = pto.make_tensor_view %a, shape = [%c4, %c64], strides = [%c64, %c1] : !view
    %out_view = pto.make_tensor_view %out, shape = [%c4, %c64], strides = [%c64, %c1] : !view
    %staged_view = pto.make_tensor_view %staged, shape = [%c4, %c64], strides = [%c64, %c1] : !view
    %a_row = pto.partition_view %a_view, offsets = [%block, %c0], sizes = [%c1, %c64] : !view -> !row
    %out_row = pto.partition_view %out_view, offsets = [%block, %c0], sizes = [%c1, %c64] : !view -> !row
    %mine = pto.partition_view %staged_view, offsets = [%block, %c0], sizes = [%c1, %c64] : !view -> !row
    %theirs = pto.partition_view %staged_view, offsets = [%neighbour, %c0], sizes = [%c1, %c64] : !view -> !row
    %x = pto.alloc_tile addr = %at0 : !tile
    %y = pto.alloc_tile addr = %at256 : !tile
    %slots = pto.alloc_tile addr = %at512 : !slots

    pto.tload ins(%a_row : !row) outs(%x : !tile)
    pto.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
    pto.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
    pto.tmuls ins(%x, %two : !tile, f32) outs(%x : !tile)
    pto.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
    pto.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
    pto.tstore ins(%x : !tile) outs(%mine : !row)

    pto.barrier <PIPE_ALL>
    pto.fence.barrier_all #pto.fence_scope<gm>
    pto.syncall(%counters, %slots, %participants : !i32s, !slots, i32) mode = #pto.sync_all_mode<soft>, core_type = #pto.sync_core_type<aiv_only>

    pto.tload ins(%theirs : !row) outs(%y : !tile)
    pto.set_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
    pto.wait_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
    pto.tstore ins(%y : !tile) outs(%out_row : !row)
    pto.barrier <PIPE_ALL>
    return
  }

  func.func @main(%a: !f32s, %out: !f32s, %staged: !f32s, %counters: !i32s) {
    pto.spmd_launch @double_and_rotate(%a, %out, %staged, %counters) {core_num = 4, sync_start = true} : (!f32s, !f32s, !f32s, !i32s) -> ()
    return
  }
}
