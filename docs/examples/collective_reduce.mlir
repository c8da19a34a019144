// out = the sum of three ranks' 4 x 64 matrices. Only the root, rank 0, runs this kernel.
//
// %rank0, %rank1 and %rank2 point at each rank's copy of one buffer.
!view = !pto.tensor_view<?x?xf32>
!part = !pto.partition_tensor_view<4x64xf32>
!tile = !pto.tile_buf<vec, 4x64xf32>
!f32s = !pto.ptr<f32>

module attributes {pto.target_arch = "a3"} {
  func.func @collective_reduce(%rank0: !f32s, %rank1: !f32s, %rank2: !f32s, %out: !f32s) attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %c64 = arith.constant 64 : index
    %at0 = arith.constant 0 : i64
    %at1k = arith.constant 1024 : i64
    %view0 = pto.make_tensor_view %rank0, shape = [%c4, %c64], strides = [%c64, %c1] : !view
    %view1 = pto.make_tensor_view %rank1, shape = [%c4, %c64], strides = [%c64, %c1] : !view
    %view2 = pto.make_tensor_view %rank2, shape = [%c4, %c64], strides = [%c64, %c1] : !view
    %out_view = pto.make_tensor_view %out, shape = [%c4, %c64], strides = [%c64, %c1] : !view
    %part0 = pto.partition_view %view0, offsets = [%c0, %c0], sizes = [%c4, %c64] : !view -> !part
    %part1 = pto.partition_view %view1, offsets = [%c0, %c0], sizes = [%c4, %c64] : !view -> !part
    %part2 = pto.partition_view %view2, offsets = [%c0, %c0], sizes = [%c4, %c64] : !view -> !part
    %out_part = pto.partition_view %out_view, offsets = [%c0, %c0], sizes = [%c4, %c64] : !view -> !part
    %sum = pto.alloc_tile addr = %at0 : !tile
    %incoming = pto.alloc_tile addr = %at1k : !tile

    pto.comm.treduce(%out_part, %sum, recv(%incoming), group(%part0, %part1, %part2) : !part, !tile, !tile, !part, !part, !part) {reduceOp = #pto<reduce_op sum>, root = 0 : i32}
    pto.barrier <PIPE_ALL>
    return
  }
}
