// pto-fuzz: {"property": "sanitizer-is-silent", "options": {"kind": "cube", "blocks": 1, "cores": null, "buffers": [["f16", 32, "any"], ["f16", 1024, "any"], ["f32", 32, "any"]], "seed": 26695}}
module attributes {pto.target_arch = "a3"} {
  func.func @kernel(%x: !pto.ptr<f16, gm>, %x_1: !pto.ptr<f16, gm>, %out: !pto.ptr<f32, gm>) attributes {pto.kernel_kind = #pto.kernel_kind<cube>} {
    %c1 = arith.constant 1 : index
    %c32 = arith.constant 32 : index
    %c0 = arith.constant 0 : index
    %left = pto.alloc_tile : !pto.tile_buf<left, 32x32xf16, valid=1x32, slayout=row_major>
    %0 = pto.make_tensor_view %x, shape = [%c1, %c32], strides = [%c1, %c1] : !pto.tensor_view<?x?xf16>
    %1 = pto.partition_view %0, offsets = [%c0, %c0], sizes = [%c1, %c32] : !pto.tensor_view<?x?xf16>
    %mat = pto.alloc_tile : !pto.tile_buf<mat, 32x32xf16, valid=1x32, slayout=col_major>
    pto.tload ins(%1 : !pto.partition_tensor_view<1x32xf16>) outs(%mat : !pto.tile_buf<mat, 32x32xf16, valid=1x32, slayout=col_major>)
    pto.tmov ins(%mat : !pto.tile_buf<mat, 32x32xf16, valid=1x32, slayout=col_major>) outs(%left : !pto.tile_buf<left, 32x32xf16, valid=1x32, slayout=row_major>)
    %right = pto.alloc_tile : !pto.tile_buf<right, 32x32xf16, slayout=col_major>
    %2 = pto.make_tensor_view %x_1, shape = [%c32, %c32], strides = [%c32, %c1] : !pto.tensor_view<?x?xf16>
    %3 = pto.partition_view %2, offsets = [%c0, %c0], sizes = [%c32, %c32] : !pto.tensor_view<?x?xf16>
    %mat_1 = pto.alloc_tile : !pto.tile_buf<mat, 32x32xf16, blayout=col_major, slayout=row_major>
    pto.tload ins(%3 : !pto.partition_tensor_view<32x32xf16>) outs(%mat_1 : !pto.tile_buf<mat, 32x32xf16, blayout=col_major, slayout=row_major>)
    pto.tmov ins(%mat_1 : !pto.tile_buf<mat, 32x32xf16, blayout=col_major, slayout=row_major>) outs(%right : !pto.tile_buf<right, 32x32xf16, slayout=col_major>)
    %acc = pto.alloc_tile : !pto.tile_buf<acc, 32x32xf32, valid=1x32, blayout=col_major, slayout=row_major, fractal=1024>
    pto.tgemv ins(%left, %right : !pto.tile_buf<left, 32x32xf16, valid=1x32, slayout=row_major>, !pto.tile_buf<right, 32x32xf16, slayout=col_major>) outs(%acc : !pto.tile_buf<acc, 32x32xf32, valid=1x32, blayout=col_major, slayout=row_major, fractal=1024>)
    %4 = pto.make_tensor_view %out, shape = [%c1, %c32], strides = [%c32, %c1] : !pto.tensor_view<?x?xf32>
    %5 = pto.partition_view %4, offsets = [%c0, %c0], sizes = [%c1, %c32] : !pto.tensor_view<?x?xf32>
    pto.tstore ins(%acc : !pto.tile_buf<acc, 32x32xf32, valid=1x32, blayout=col_major, slayout=row_major, fractal=1024>) outs(%5 : !pto.partition_tensor_view<1x32xf32>)
    return
  }
}
