// out = a @ b, for 32 x 32 matrices, on two cube cores that each take half of the inner dimension.
//
// Block 0 stores its half of the sum. After the barrier, block 1 adds its own to it.
// %counters is 16 zeroed words.
!view = !pto.tensor_view<?x?xf32>
!columns = !pto.partition_tensor_view<32x16xf32>
!rows = !pto.partition_tensor_view<16x32xf32>
!whole = !pto.partition_tensor_view<32x32xf32>
!mat_a = !pto.tile_buf<mat, 32x16xf32, blayout=col_major, slayout=row_major>
!mat_b = !pto.tile_buf<mat, 16x32xf32, blayout=col_major, slayout=row_major>
!left = !pto.tile_buf<left, 32x16xf32, slayout=row_major>
!right = !pto.tile_buf<right, 16x32xf32, slayout=col_major>
!acc = !pto.tile_buf<acc, 32x32xf32, blayout=col_major, slayout=row_major, fractal=1024>
!slots = !pto.tile_buf<mat, 1x16xi32>
!f32s = !pto.ptr<f32>
!i32s = !pto.ptr<i32>

module attributes {pto.target_arch = "a3"} {
  func.func @split_k_matmul(%a: !f32s, %b: !f32s, %out: !f32s, %counters: !i32s) attributes {pto.kernel_kind = #pto.kernel_kind<cube>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c16 = arith.constant 16 : index
    %c32 = arith.constant 32 : index
    %participants = arith.constant 2 : i32
    %at0 = arith.constant 0 : i64
    %at2k = arith.constant 2048 : i64
    %at4k = arith.constant 4096 : i64
    %block_i64 = pto.get_block_idx
    %block = arith.index_cast %block_i64 : i64 to index
    %k = arith.muli %block, %c16 : index
    %a_view = pto.make_tensor_view %a, shape = [%c32, %c32], strides = [%c32, %c1] : !view
    %b_view = pto.make_tensor_view %b, shape = [%c32, %c32], strides = [%c32, %c1] : !view
    %out_view = pto.make_tensor_view %out, shape = [%c32, %c32], strides = [%c32, %c1] : !view
    %a_part = pto.partition_view %a_view, offsets = [%c0, %k], sizes = [%c32, %c16] : !view -> !columns
    %b_part = pto.partition_view %b_view, offsets = [%k, %c0], sizes = [%c16, %c32] : !view -> !rows
    %out_part = pto.partition_view %out_view, offsets = [%c0, %c0], sizes = [%c32, %c32] : !view -> !whole
    %a_mat = pto.alloc_tile addr = %at0 : !mat_a
    %b_mat = pto.alloc_tile addr = %at2k : !mat_b
    %slots = pto.alloc_tile addr = %at4k : !slots
    %left = pto.alloc_tile addr = %at0 : !left
    %right = pto.alloc_tile addr = %at0 : !right
    %acc = pto.alloc_tile addr = %at0 : !acc

    pto.tload ins(%a_part : !columns) outs(%a_mat : !mat_a)
    pto.tload ins(%b_part : !rows) outs(%b_mat : !mat_b)
    pto.set_flag[<PIPE_MTE2>, <PIPE_MTE1>, <EVENT_ID0>]
    pto.wait_flag[<PIPE_MTE2>, <PIPE_MTE1>, <EVENT_ID0>]
    pto.tmov ins(%a_mat : !mat_a) outs(%left : !left)
    pto.tmov ins(%b_mat : !mat_b) outs(%right : !right)
    pto.set_flag[<PIPE_MTE1>, <PIPE_M>, <EVENT_ID0>]
    pto.wait_flag[<PIPE_MTE1>, <PIPE_M>, <EVENT_ID0>]
    pto.tmatmul ins(%left, %right : !left, !right) outs(%acc : !acc)
    pto.set_flag[<PIPE_M>, <PIPE_FIX>, <EVENT_ID0>]
    pto.wait_flag[<PIPE_M>, <PIPE_FIX>, <EVENT_ID0>]

    %is_first = arith.cmpi eq, %block, %c0 : index
    scf.if %is_first {
      pto.tstore ins(%acc : !acc) outs(%out_part : !whole)
    }
    pto.barrier <PIPE_ALL>
    pto.fence.barrier_all #pto.fence_scope<gm>
    pto.syncall(%counters, %slots, %participants : !i32s, !slots, i32) mode = #pto.sync_all_mode<soft>, core_type = #pto.sync_core_type<aic_only>
    %is_second = arith.cmpi eq, %block, %c1 : index
    scf.if %is_second {
      pto.tstore ins(%acc : !acc) outs(%out_part : !whole) {atomicType = #pto<atomic_type atomic_add>}
    }
    pto.barrier <PIPE_ALL>
    return
  }

  func.func @main(%a: !f32s, %b: !f32s, %out: !f32s, %counters: !i32s) {
    pto.spmd_launch @split_k_matmul(%a, %b, %out, %counters) {core_num = 2, sync_start = true} : (!f32s, !f32s, !f32s, !i32s) -> ()
    return
  }
}
