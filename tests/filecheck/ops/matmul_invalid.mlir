// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics

!lhs = !pto.tile_buf<left, 16x64xf16, blayout=col_major, slayout=row_major>
!rhs = !pto.tile_buf<right, 64x32xf16, slayout=col_major>
!short = !pto.tile_buf<right, 32x32xf16, slayout=col_major>
!brain = !pto.tile_buf<right, 64x32xbf16, slayout=col_major>
!acc = !pto.tile_buf<acc, 16x32xf32, blayout=col_major, slayout=row_major, fractal=1024>
!bias = !pto.tile_buf<bias, 1x32xf32>
!half_bias = !pto.tile_buf<bias, 1x32xf16>
!a = !pto.tile_buf<left, 16x64xf8E5M2, blayout=col_major, slayout=row_major>
!b = !pto.tile_buf<right, 64x32xf8E4M3FN, slayout=col_major>
!a_scale = !pto.tile_buf<scaling, 16x2x!pto.f8E8M0, slayout=row_major, fractal=32>
!b_scale = !pto.tile_buf<scaling, 2x32x!pto.f8E8M0, blayout=col_major, slayout=col_major, fractal=32>

module attributes {pto.target_arch = "a3"} {
  func.func @a3(
      %lhs: !lhs, %rhs: !rhs, %short: !short, %brain: !brain, %acc: !acc, %bias: !bias,
      %half_bias: !half_bias, %a: !a, %b: !b, %a_scale: !a_scale, %b_scale: !b_scale) {
    // expected-error @+1 {{lhs's memory space must be left}}
    pto.tmatmul ins(%rhs, %rhs : !rhs, !rhs) outs(%acc : !acc)
    // expected-error @+1 {{rhs's height (32) must be equal to lhs's width (64)}}
    pto.tmatmul ins(%lhs, %short : !lhs, !short) outs(%acc : !acc)
    // expected-error @+1 {{the element types of lhs}}
    pto.tmatmul ins(%lhs, %brain : !lhs, !brain) outs(%acc : !acc)
    // expected-error @+1 {{acc_in's memory space must be acc}}
    pto.tmatmul.acc ins(%bias, %lhs, %rhs : !bias, !lhs, !rhs) outs(%acc : !acc)
    // expected-error @+1 {{bias's element type (f16)}}
    pto.tmatmul.bias ins(%lhs, %rhs, %half_bias : !lhs, !rhs, !half_bias) outs(%acc : !acc)
    // expected-error @+1 {{lhs's valid row count must be 1}}
    pto.tgemv ins(%lhs, %rhs : !lhs, !rhs) outs(%acc : !acc)
    // expected-error @+1 {{the target must be A5}}
    pto.tmatmul.mx ins(%a, %a_scale, %b, %b_scale : !a, !a_scale, !b, !b_scale) outs(%acc : !acc)
    return
  }
}

// -----

!lhs = !pto.tile_buf<left, 16x64xf16, blayout=col_major, slayout=row_major>
!rhs = !pto.tile_buf<right, 64x32xf16, slayout=col_major>
!flat = !pto.tile_buf<right, 64x32xf16>
!acc = !pto.tile_buf<acc, 16x32xf32, blayout=col_major, slayout=row_major, fractal=1024>
!acc_row = !pto.tile_buf<acc, 1x32xf32, blayout=col_major, slayout=row_major, fractal=1024>
!a = !pto.tile_buf<left, 16x64xf8E5M2, blayout=col_major, slayout=row_major>
!a_row = !pto.tile_buf<left, 1x64xf8E5M2, blayout=col_major, slayout=row_major>
!b = !pto.tile_buf<right, 64x32xf8E4M3FN, slayout=col_major>
!a_scale = !pto.tile_buf<scaling, 16x2x!pto.f8E8M0, slayout=row_major, fractal=32>
!row_scale = !pto.tile_buf<scaling, 1x2x!pto.f8E8M0, slayout=row_major, fractal=32>
!b_scale = !pto.tile_buf<scaling, 2x32x!pto.f8E8M0, blayout=col_major, slayout=col_major, fractal=32>

module attributes {pto.target_arch = "a5"} {
  func.func @a5(
      %lhs: !lhs, %rhs: !rhs, %flat: !flat, %acc: !acc, %acc_row: !acc_row, %a: !a, %a_row: !a_row,
      %b: !b, %a_scale: !a_scale, %row_scale: !row_scale, %b_scale: !b_scale) {
    // expected-error @+1 {{rhs must be ZN}}
    pto.tmatmul ins(%lhs, %flat : !lhs, !flat) outs(%acc : !acc)
    // expected-error @+1 {{the element types of a}}
    pto.tmatmul.mx ins(%lhs, %a_scale, %rhs, %b_scale : !lhs, !a_scale, !rhs, !b_scale) outs(%acc : !acc)
    // expected-error @+1 {{a_scale's row count (1)}}
    pto.tmatmul.mx ins(%a, %row_scale, %b, %b_scale : !a, !row_scale, !b, !b_scale) outs(%acc : !acc)
    // expected-error @+1 {{c_in's valid shape (16x32)}}
    pto.tgemv.mx.acc ins(%acc, %a_row, %row_scale, %b, %b_scale : !acc, !a_row, !row_scale, !b, !b_scale) outs(%acc_row : !acc_row)
    // expected-error @+1 {{dst's row count (16)}}
    pto.tget_scale_addr ins(%b : !b) outs(%a_scale : !a_scale)
    return
  }
}
