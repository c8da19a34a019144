// RUN: pto-opt %s --checks ops --split-input-file | filecheck %s
// RUN: pto-opt %s --checks ops --split-input-file --emit generic | pto-opt --checks ops --split-input-file | filecheck %s

!lhs = !pto.tile_buf<left, 16x64xf16, blayout=col_major, slayout=row_major>
!row = !pto.tile_buf<left, 1x64xf16, blayout=col_major, slayout=row_major>
!rhs = !pto.tile_buf<right, 64x32xf16, slayout=col_major>
!flat = !pto.tile_buf<right, 64x32xf16>
!acc = !pto.tile_buf<acc, 16x32xf32, blayout=col_major, slayout=row_major, fractal=1024>
!acc_row = !pto.tile_buf<acc, 1x32xf32, blayout=col_major, slayout=row_major, fractal=1024>
!bias = !pto.tile_buf<bias, 1x32xf32>

module attributes {pto.target_arch = "a3"} {
  func.func @a3(
      %lhs: !lhs, %row: !row, %rhs: !rhs, %flat: !flat, %acc: !acc, %acc_row: !acc_row, %bias: !bias) {
    // CHECK: pto.tmatmul ins(%lhs, %flat : {{.*}}) outs(%acc : {{.*}}) {accPhase = #pto<acc_phase final>}
    pto.tmatmul ins(%lhs, %flat : !lhs, !flat) outs(%acc : !acc) {accPhase = #pto<acc_phase final>}
    // CHECK: pto.tmatmul.acc ins(%acc, %lhs, %rhs : {{.*}}) outs(%acc : {{.*}})
    pto.tmatmul.acc ins(%acc, %lhs, %rhs : !acc, !lhs, !rhs) outs(%acc : !acc)
    // CHECK: pto.tmatmul.bias ins(%lhs, %rhs, %bias : {{.*}}) outs(%acc : {{.*}})
    pto.tmatmul.bias ins(%lhs, %rhs, %bias : !lhs, !rhs, !bias) outs(%acc : !acc)
    // CHECK: pto.tgemv ins(%row, %rhs : {{.*}}) outs(%acc_row : {{.*}})
    pto.tgemv ins(%row, %rhs : !row, !rhs) outs(%acc_row : !acc_row)
    // CHECK: pto.tgemv.acc ins(%acc_row, %row, %rhs : {{.*}}) outs(%acc_row : {{.*}})
    pto.tgemv.acc ins(%acc_row, %row, %rhs : !acc_row, !row, !rhs) outs(%acc_row : !acc_row)
    // CHECK: pto.tgemv.bias ins(%row, %rhs, %bias : {{.*}}) outs(%acc_row : {{.*}})
    pto.tgemv.bias ins(%row, %rhs, %bias : !row, !rhs, !bias) outs(%acc_row : !acc_row)
    return
  }
}

// -----

!acc = !pto.tile_buf<acc, 16x32xf32, blayout=col_major, slayout=row_major, fractal=1024>
!acc_row = !pto.tile_buf<acc, 1x32xf32, blayout=col_major, slayout=row_major, fractal=1024>
!bias = !pto.tile_buf<bias, 1x32xf32>
!a = !pto.tile_buf<left, 16x64xf8E5M2, blayout=col_major, slayout=row_major>
!a_row = !pto.tile_buf<left, 1x64xf8E5M2, blayout=col_major, slayout=row_major>
!b = !pto.tile_buf<right, 64x32xf8E4M3FN, slayout=col_major>
!a_scale = !pto.tile_buf<scaling, 16x2x!pto.f8E8M0, slayout=row_major, fractal=32>
!row_scale = !pto.tile_buf<scaling, 1x2x!pto.f8E8M0, slayout=row_major, fractal=32>
!b_scale = !pto.tile_buf<scaling, 2x32x!pto.f8E8M0, blayout=col_major, slayout=col_major, fractal=32>

module attributes {pto.target_arch = "a5"} {
  func.func @a5(
      %acc: !acc, %acc_row: !acc_row, %bias: !bias, %a: !a, %a_row: !a_row, %b: !b, %a_scale: !a_scale,
      %row_scale: !row_scale, %b_scale: !b_scale) {
    // CHECK: pto.tmatmul ins(%a, %b : {{.*}}) outs(%acc : {{.*}})
    pto.tmatmul ins(%a, %b : !a, !b) outs(%acc : !acc)
    // CHECK: pto.tmatmul.mx ins(%a, %a_scale, %b, %b_scale : {{.*}}) outs(%acc : {{.*}})
    pto.tmatmul.mx ins(%a, %a_scale, %b, %b_scale : !a, !a_scale, !b, !b_scale) outs(%acc : !acc)
    // CHECK: pto.tmatmul.mx.acc ins(%acc, %a, %a_scale, %b, %b_scale : {{.*}}) outs(%acc : {{.*}})
    pto.tmatmul.mx.acc ins(%acc, %a, %a_scale, %b, %b_scale : !acc, !a, !a_scale, !b, !b_scale) outs(%acc : !acc)
    // CHECK: pto.tmatmul.mx.bias ins(%a, %a_scale, %b, %b_scale, %bias : {{.*}}) outs(%acc : {{.*}})
    pto.tmatmul.mx.bias ins(%a, %a_scale, %b, %b_scale, %bias : !a, !a_scale, !b, !b_scale, !bias) outs(%acc : !acc)
    // CHECK: pto.tgemv.mx ins(%a_row, %row_scale, %b, %b_scale : {{.*}}) outs(%acc_row : {{.*}})
    pto.tgemv.mx ins(%a_row, %row_scale, %b, %b_scale : !a_row, !row_scale, !b, !b_scale) outs(%acc_row : !acc_row)
    // CHECK: pto.tgemv.mx.acc ins(%acc_row, %a_row, %row_scale, %b, %b_scale : {{.*}}) outs(%acc_row : {{.*}})
    pto.tgemv.mx.acc ins(%acc_row, %a_row, %row_scale, %b, %b_scale : !acc_row, !a_row, !row_scale, !b, !b_scale) outs(%acc_row : !acc_row)
    // CHECK: pto.tgemv.mx.bias ins(%a_row, %row_scale, %b, %b_scale, %bias : {{.*}}) outs(%acc_row : {{.*}})
    pto.tgemv.mx.bias ins(%a_row, %row_scale, %b, %b_scale, %bias : !a_row, !row_scale, !b, !b_scale, !bias) outs(%acc_row : !acc_row)
    // CHECK: pto.tget_scale_addr ins(%a : {{.*}}) outs(%a_scale : {{.*}})
    pto.tget_scale_addr ins(%a : !a) outs(%a_scale : !a_scale)
    // CHECK: pto.tget_scale_addr ins(%b : {{.*}}) outs(%b_scale : {{.*}})
    pto.tget_scale_addr ins(%b : !b) outs(%b_scale : !b_scale)
    return
  }
}
