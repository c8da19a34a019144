// A softmax over each of 32 rows of 64, eight rows at a time.
//
// It does not subtract the row's maximum, so a large input overflows: see docs/debugging.md.
!view = !pto.tensor_view<?x?xf32>
!part = !pto.partition_tensor_view<8x64xf32>
!tile = !pto.tile_buf<vec, 8x64xf32>
!column = !pto.tile_buf<vec, 8x1xf32, blayout=col_major>

module attributes {pto.target_arch = "a3"} {
  func.func @softmax(%x: !pto.ptr<f32>, %out: !pto.ptr<f32>) attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %c32 = arith.constant 32 : index
    %c64 = arith.constant 64 : index
    %x_view = pto.make_tensor_view %x, shape = [%c32, %c64], strides = [%c64, %c1] : !view
    %out_view = pto.make_tensor_view %out, shape = [%c32, %c64], strides = [%c64, %c1] : !view
    %logits = pto.alloc_tile : !tile
    %exp = pto.alloc_tile : !tile
    %scratch = pto.alloc_tile : !tile
    %sums = pto.alloc_tile : !column
    %soft = pto.alloc_tile : !tile
    scf.for %row = %c0 to %c32 step %c8 {
      %from = pto.partition_view %x_view, offsets = [%row, %c0], sizes = [%c8, %c64] : !view -> !part
      %to = pto.partition_view %out_view, offsets = [%row, %c0], sizes = [%c8, %c64] : !view -> !part
      pto.tload ins(%from : !part) outs(%logits : !tile)
      pto.texp ins(%logits : !tile) outs(%exp : !tile)
      pto.trowsum ins(%exp, %scratch : !tile, !tile) outs(%sums : !column)
      pto.trowexpanddiv ins(%exp, %sums : !tile, !column) outs(%soft : !tile)
      pto.tstore ins(%soft : !tile) outs(%to : !part)
    }
    return
  }
}
