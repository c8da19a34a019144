// out = a + b, for 32 x 32 matrices, on one vector core of an A3.
//
// Loads, vector arithmetic and stores run on three pipes at once, so a flag
// stands between each and the next.
!tile = !pto.tile_buf<vec, 32x32xf32>
!view = !pto.tensor_view<?x?xf32>
!part = !pto.partition_tensor_view<32x32xf32>

module attributes {pto.target_arch = "a3"} {
  func.func @vector_add(%a: !pto.ptr<f32>, %b: !pto.ptr<f32>, %out: !pto.ptr<f32>) attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c32 = arith.constant 32 : index
    %a_view = pto.make_tensor_view %a, shape = [%c32, %c32], strides = [%c32, %c1] : !view
    %b_view = pto.make_tensor_view %b, shape = [%c32, %c32], strides = [%c32, %c1] : !view
    %out_view = pto.make_tensor_view %out, shape = [%c32, %c32], strides = [%c32, %c1] : !view
    %a_part = pto.partition_view %a_view, offsets = [%c0, %c0], sizes = [%c32, %c32] : !view -> !part
    %b_part = pto.partition_view %b_view, offsets = [%c0, %c0], sizes = [%c32, %c32] : !view -> !part
    %out_part = pto.partition_view %out_view, offsets = [%c0, %c0], sizes = [%c32, %c32] : !view -> !part

    %x_addr = arith.constant 0 : i64
    %y_addr = arith.constant 4096 : i64
    %sum_addr = arith.constant 8192 : i64
    %x = pto.alloc_tile addr = %x_addr : !tile
    %y = pto.alloc_tile addr = %y_addr : !tile
    %sum = pto.alloc_tile addr = %sum_addr : !tile

    pto.tload ins(%a_part : !part) outs(%x : !tile)
    pto.tload ins(%b_part : !part) outs(%y : !tile)
    pto.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
    pto.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
    pto.tadd ins(%x, %y : !tile, !tile) outs(%sum : !tile)
    pto.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
    pto.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
    pto.tstore ins(%sum : !tile) outs(%out_part : !part)
    pto.barrier <PIPE_ALL>
    return
  }
}
