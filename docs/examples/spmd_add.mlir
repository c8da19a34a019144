// out = a + b, for 48 x 64 matrices, on 4, 16, 24 or 48 blocks.
//
// Block t adds rows t, t + blocks, and so on, so one kernel serves every size of launch.
!view = !pto.tensor_view<?x?xf32>
!row = !pto.partition_tensor_view<1x64xf32>
!tile = !pto.tile_buf<vec, 1x64xf32>
!f32s = !pto.ptr<f32>

module attributes {pto.target_arch = "a3"} {
  func.func @spmd_add(%a: !f32s, %b: !f32s, %out: !f32s) attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c48 = arith.constant 48 : index
    %c64 = arith.constant 64 : index
    %at0 = arith.constant 0 : i64
    %at256 = arith.constant 256 : i64
    %a_view = pto.make_tensor_view %a, shape = [%c48, %c64], strides = [%c64, %c1] : !view
    %b_view = pto.make_tensor_view %b, shape = [%c48, %c64], strides = [%c64, %c1] : !view
    %out_view = pto.make_tensor_view %out, shape = [%c48, %c64], strides = [%c64, %c1] : !view
    %x = pto.alloc_tile addr = %at0 : !tile
    %y = pto.alloc_tile addr = %at256 : !tile

    %block_i64 = pto.get_block_idx
    %blocks_i64 = pto.get_block_num
    %block = arith.index_cast %block_i64 : i64 to index
    %blocks = arith.index_cast %blocks_i64 : i64 to index
    scf.for %i = %block to %c48 step %blocks {
      %a_row = pto.partition_view %a_view, offsets = [%i, %c0], sizes = [%c1, %c64] : !view -> !row
      %b_row = pto.partition_view %b_view, offsets = [%i, %c0], sizes = [%c1, %c64] : !view -> !row
      %out_row = pto.partition_view %out_view, offsets = [%i, %c0], sizes = [%c1, %c64] : !view -> !row
      pto.tload ins(%a_row : !row) outs(%x : !tile)
      pto.tload ins(%b_row : !row) outs(%y : !tile)
      pto.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
      pto.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
      pto.tadd ins(%x, %y : !tile, !tile) outs(%x : !tile)
      pto.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
      pto.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
      pto.tstore ins(%x : !tile) outs(%out_row : !row)
      // The next row's loads reuse both tiles.
      pto.barrier <PIPE_ALL>
    }
    return
  }

  func.func @add_on_4(%a: !f32s, %b: !f32s, %out: !f32s) {
    pto.spmd_launch @spmd_add(%a, %b, %out) {core_num = 4} : (!f32s, !f32s, !f32s) -> ()
    return
  }

  func.func @add_on_16(%a: !f32s, %b: !f32s, %out: !f32s) {
    pto.spmd_launch @spmd_add(%a, %b, %out) {core_num = 16} : (!f32s, !f32s, !f32s) -> ()
    return
  }

  func.func @add_on_24(%a: !f32s, %b: !f32s, %out: !f32s) {
    pto.spmd_launch @spmd_add(%a, %b, %out) {core_num = 24} : (!f32s, !f32s, !f32s) -> ()
    return
  }

  func.func @add_on_48(%a: !f32s, %b: !f32s, %out: !f32s) {
    pto.spmd_launch @spmd_add(%a, %b, %out) {core_num = 48} : (!f32s, !f32s, !f32s) -> ()
    return
  }
}
