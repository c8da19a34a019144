// The two policies of a work-sharing loop, over ten rows of 16 on four blocks.
// Each row is filled with the index of the block that took it:
//
//   %chunked   0 0 0 1 1 1 2 2 2 3
//   %cyclic    0 1 2 3 0 1 2 3 0 1
!view = !pto.tensor_view<?x?xi32>
!row = !pto.partition_tensor_view<1x16xi32>
!tile = !pto.tile_buf<vec, 1x16xi32>
!i32s = !pto.ptr<i32>

module attributes {pto.target_arch = "a3"} {
  func.func @sign_rows(%chunked: !i32s, %cyclic: !i32s) attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c10 = arith.constant 10 : index
    %c16 = arith.constant 16 : index
    %at0 = arith.constant 0 : i64
    %chunked_view = pto.make_tensor_view %chunked, shape = [%c10, %c16], strides = [%c16, %c1] : !view
    %cyclic_view = pto.make_tensor_view %cyclic, shape = [%c10, %c16], strides = [%c16, %c1] : !view
    %block_i64 = pto.get_block_idx
    %block = arith.trunci %block_i64 : i64 to i32
    %signature = pto.alloc_tile addr = %at0 : !tile
    pto.texpands ins(%block : i32) outs(%signature : !tile)
    pto.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
    pto.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]

    pto.parallel_for %i = %c0 to %c10 step %c1 {
      %row = pto.partition_view %chunked_view, offsets = [%i, %c0], sizes = [%c1, %c16] : !view -> !row
      pto.tstore ins(%signature : !tile) outs(%row : !row)
    }
    pto.parallel_for %i = %c0 to %c10 step %c1 {
      %row = pto.partition_view %cyclic_view, offsets = [%i, %c0], sizes = [%c1, %c16] : !view -> !row
      pto.tstore ins(%signature : !tile) outs(%row : !row)
    } {parallel_stride_pattern = true}
    pto.barrier <PIPE_ALL>
    return
  }

  func.func @main(%chunked: !i32s, %cyclic: !i32s) {
    pto.spmd_launch @sign_rows(%chunked, %cyclic) {core_num = 4} : (!i32s, !i32s) -> ()
    return
  }
}
