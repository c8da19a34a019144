// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics

!window = !pto.partition_tensor_view<16x16xf32>
!half_window = !pto.partition_tensor_view<16x16xf16>
!small_window = !pto.partition_tensor_view<8x16xf32>
!empty_window = !pto.partition_tensor_view<0x16xf32>
!fp8_window = !pto.partition_tensor_view<16x16xf8E5M2>
!tile = !pto.tile_buf<vec, 16x16xf32>
!fp8 = !pto.tile_buf<vec, 16x16xf8E5M2>
!acc = !pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>
!scales = !pto.tile_buf<scaling, 1x16xi64>

module attributes {pto.target_arch = "a3"} {
  func.func @a3(
      %window: !window, %half_window: !half_window, %small_window: !small_window,
      %empty_window: !empty_window, %fp8_window: !fp8_window, %tile: !tile, %fp8: !fp8, %acc: !acc,
      %scales: !scales, %scale: i64) {
    // expected-error @+1 {{src's element size in bytes (2) must be equal to dst's}}
    pto.tload ins(%half_window : !half_window) outs(%tile : !tile)
    // expected-error @+1 {{dst's memory space must be vec or mat}}
    pto.tload ins(%window : !window) outs(%acc : !acc)
    // expected-error @+1 {{must not be a low-precision float}}
    pto.tload ins(%fp8_window : !fp8_window) outs(%fp8 : !fp8)
    // expected-error @+1 {{must be more than 0}}
    pto.tprefetch ins(%empty_window : !empty_window) outs(%tile : !tile)
    // expected-error @+1 {{dst's element count (128)}}
    pto.tstore ins(%tile : !tile) outs(%small_window : !small_window)
    // expected-error @+1 {{src's memory space must be acc}}
    pto.tstore ins(%tile : !tile, %scale : i64) outs(%window : !window)
    // expected-error @+1 {{the element types of src}}
    pto.tstore ins(%acc : !acc, %scale : i64) outs(%half_window : !half_window)
    // expected-error @+1 {{fp's memory space must be scaling}}
    pto.tstore ins(%acc : !acc fp %tile : !tile) outs(%window : !window)
    // expected-error @+1 {{stPhase must be unspecified}}
    pto.tstore ins(%acc : !acc fp %scales : !scales) outs(%window : !window) {stPhase = #pto<st_phase final>}
    return
  }
}

// -----

!window = !pto.partition_tensor_view<16x16xf32>
!boxed = !pto.tile_buf<vec, 16x16xf32, slayout=row_major>
!mat = !pto.tile_buf<mat, 16x16xf32, blayout=col_major, slayout=row_major>

module attributes {pto.target_arch = "a5"} {
  func.func @a5(
      %window: !window, %boxed: !boxed, %mat: !mat) {
    // expected-error @+1 {{dst must be ND}}
    pto.tload ins(%window : !window) outs(%boxed : !boxed)
    // expected-error @+1 {{src's memory space must be vec or acc}}
    pto.tstore ins(%mat : !mat) outs(%window : !window)
    return
  }
}
