// out = (a + 1) @ b + 1, for 32 x 32 matrices, on two blocks of one cube core and two vector cores.
//
// Each vector core adds 1 to eight rows. Each cube core then needs all 32 rows for its 16 columns
// of the product, so a barrier across the launch stands before the product and another after it.
// %staged and %product are 32 x 32 buffers for the steps between. %counters is 48 zeroed words.
!view = !pto.tensor_view<?x?xf32>
!rows = !pto.partition_tensor_view<8x32xf32>
!whole = !pto.partition_tensor_view<32x32xf32>
!columns = !pto.partition_tensor_view<32x16xf32>
!vec = !pto.tile_buf<vec, 8x32xf32>
!mat_a = !pto.tile_buf<mat, 32x32xf32, blayout=col_major, slayout=row_major>
!mat_b = !pto.tile_buf<mat, 32x16xf32, blayout=col_major, slayout=row_major>
!left = !pto.tile_buf<left, 32x32xf32, slayout=row_major>
!right = !pto.tile_buf<right, 32x16xf32, slayout=col_major>
!acc = !pto.tile_buf<acc, 32x16xf32, blayout=col_major, slayout=row_major, fractal=1024>
!ub_slots = !pto.tile_buf<vec, 1x48xi32>
!l1_slots = !pto.tile_buf<mat, 1x48xi32>
!f32s = !pto.ptr<f32>
!i32s = !pto.ptr<i32>

module attributes {pto.target_arch = "a3"} {
  func.func @add_matmul_add(%a: !f32s, %b: !f32s, %out: !f32s, %staged: !f32s, %product: !f32s, %counters: !i32s) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c8 = arith.constant 8 : index
    %c16 = arith.constant 16 : index
    %c32 = arith.constant 32 : index
    %one = arith.constant 1.0 : f32
    %participants = arith.constant 6 : i32
    %at0 = arith.constant 0 : i64
    %at4k = arith.constant 4096 : i64
    %at8k = arith.constant 8192 : i64
    %a_view = pto.make_tensor_view %a, shape = [%c32, %c32], strides = [%c32, %c1] : !view
    %b_view = pto.make_tensor_view %b, shape = [%c32, %c32], strides = [%c32, %c1] : !view
    %out_view = pto.make_tensor_view %out, shape = [%c32, %c32], strides = [%c32, %c1] : !view
    %staged_view = pto.make_tensor_view %staged, shape = [%c32, %c32], strides = [%c32, %c1] : !view
    %product_view = pto.make_tensor_view %product, shape = [%c32, %c32], strides = [%c32, %c1] : !view
    %ub_slots = pto.alloc_tile addr = %at8k : !ub_slots
    %l1_slots = pto.alloc_tile addr = %at8k : !l1_slots

    %block_i64 = pto.get_block_idx
    %sub_block_i64 = pto.get_subblock_idx
    %block = arith.index_cast %block_i64 : i64 to index
    %sub_block = arith.index_cast %sub_block_i64 : i64 to index
    %first_core = arith.muli %block, %c2 : index
    %core = arith.addi %first_core, %sub_block : index
    %row = arith.muli %core, %c8 : index
    %column = arith.muli %block, %c16 : index

    pto.section.vector {
      %from = pto.partition_view %a_view, offsets = [%row, %c0], sizes = [%c8, %c32] : !view -> !rows
      %to = pto.partition_view %staged_view, offsets = [%row, %c0], sizes = [%c8, %c32] : !view -> !rows
      %x = pto.alloc_tile addr = %at0 : !vec
      pto.tload ins(%from : !rows) outs(%x : !vec)
      pto.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
      pto.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
      pto.tadds ins(%x, %one : !vec, f32) outs(%x : !vec)
      pto.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
      pto.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
      pto.tstore ins(%x : !vec) outs(%to : !rows)
    }

    // A barrier across cores drains no pipe, so each core drains its own first.
    pto.barrier <PIPE_ALL>
    pto.fence.barrier_all #pto.fence_scope<gm>
    pto.syncall(%counters, %ub_slots, %l1_slots, %participants : !i32s, !ub_slots, !l1_slots, i32) mode = #pto.sync_all_mode<soft>, core_type = #pto.sync_core_type<mix>

    pto.section.cube {
      %a_part = pto.partition_view %staged_view, offsets = [%c0, %c0], sizes = [%c32, %c32] : !view -> !whole
      %b_part = pto.partition_view %b_view, offsets = [%c0, %column], sizes = [%c32, %c16] : !view -> !columns
      %to = pto.partition_view %product_view, offsets = [%c0, %column], sizes = [%c32, %c16] : !view -> !columns
      %a_mat = pto.alloc_tile addr = %at0 : !mat_a
      %b_mat = pto.alloc_tile addr = %at4k : !mat_b
      %left = pto.alloc_tile addr = %at0 : !left
      %right = pto.alloc_tile addr = %at0 : !right
      %acc = pto.alloc_tile addr = %at0 : !acc
      pto.tload ins(%a_part : !whole) outs(%a_mat : !mat_a)
      pto.tload ins(%b_part : !columns) outs(%b_mat : !mat_b)
      pto.set_flag[<PIPE_MTE2>, <PIPE_MTE1>, <EVENT_ID0>]
      pto.wait_flag[<PIPE_MTE2>, <PIPE_MTE1>, <EVENT_ID0>]
      pto.tmov ins(%a_mat : !mat_a) outs(%left : !left)
      pto.tmov ins(%b_mat : !mat_b) outs(%right : !right)
      pto.set_flag[<PIPE_MTE1>, <PIPE_M>, <EVENT_ID0>]
      pto.wait_flag[<PIPE_MTE1>, <PIPE_M>, <EVENT_ID0>]
      pto.tmatmul ins(%left, %right : !left, !right) outs(%acc : !acc)
      pto.set_flag[<PIPE_M>, <PIPE_FIX>, <EVENT_ID0>]
      pto.wait_flag[<PIPE_M>, <PIPE_FIX>, <EVENT_ID0>]
      pto.tstore ins(%acc : !acc) outs(%to : !columns)
    }

    pto.barrier <PIPE_ALL>
    pto.fence.barrier_all #pto.fence_scope<gm>
    pto.syncall(%counters, %ub_slots, %l1_slots, %participants : !i32s, !ub_slots, !l1_slots, i32) mode = #pto.sync_all_mode<soft>, core_type = #pto.sync_core_type<mix>

    pto.section.vector {
      %from = pto.partition_view %product_view, offsets = [%row, %c0], sizes = [%c8, %c32] : !view -> !rows
      %to = pto.partition_view %out_view, offsets = [%row, %c0], sizes = [%c8, %c32] : !view -> !rows
      %y = pto.alloc_tile addr = %at4k : !vec
      pto.tload ins(%from : !rows) outs(%y : !vec)
      pto.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
      pto.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
      pto.tadds ins(%y, %one : !vec, f32) outs(%y : !vec)
      pto.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
      pto.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
      pto.tstore ins(%y : !vec) outs(%to : !rows)
    }
    pto.barrier <PIPE_ALL>
    return
  }

  func.func @main(%a: !f32s, %b: !f32s, %out: !f32s, %staged: !f32s, %product: !f32s, %counters: !i32s) {
    pto.spmd_launch @add_matmul_add(%a, %b, %out, %staged, %product, %counters) {core_num = 2, sync_start = true} : (!f32s, !f32s, !f32s, !f32s, !f32s, !i32s) -> ()
    return
  }
}
