// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics

!tile = !pto.tile_buf<vec, 16x16xf32>
!other = !pto.tile_buf<vec, 16x16xf32>
!tmp = !pto.tile_buf<vec, 16x16xf32>
!small = !pto.tile_buf<vec, 1x8xf32>
!wide = !pto.tile_buf<vec, 16x32xf32>
!padded = !pto.tile_buf<vec, 16x32xf32, pad=1>
!mat = !pto.tile_buf<mat, 16x16xf32, blayout=col_major, slayout=row_major, pad=1>
!wide_mat = !pto.tile_buf<mat, 16x32xf32, blayout=col_major, slayout=row_major, pad=1>
!unsigned = !pto.tile_buf<vec, 16x8xui32>

module attributes {pto.target_arch = "a3"} {
  func.func @a3(
      %tile: !tile, %other: !other, %tmp: !tmp, %small: !small, %wide: !wide, %padded: !padded,
      %mat: !mat, %wide_mat: !wide_mat, %unsigned: !unsigned) {
    // expected-error @+1 {{tmp's size in bytes (32)}}
    pto.ttrans ins(%tile, %small : !tile, !small) outs(%other : !other)
    // expected-error @+1 {{dst's pad value must not be null}}
    pto.tfillpad ins(%tile : !tile) outs(%wide : !wide)
    // expected-error @+1 {{src's memory space must be vec}}
    pto.tfillpad ins(%mat : !mat) outs(%wide_mat : !wide_mat)
    // expected-error @+1 {{must not be marked `mode`}}
    pto.tfillpad ins(%tile : !tile) outs(%padded : !padded) {mode = "expand"}
    // expected-error @+1 {{padValue (max)}}
    pto.tfillpad ins(%mat : !mat) outs(%mat : !mat) {padValue = #pto.pad_value<max>}
    // expected-error @+1 {{must be at most dst's column count}}
    pto.tconcat ins(%tile, %other : !tile, !other) outs(%tmp : !tmp)
    // expected-error @+1 {{must be i8, i16 or i32}}
    pto.tconcatidx ins(%tile, %other, %unsigned, %unsigned : !tile, !other, !unsigned, !unsigned) outs(%wide : !wide)
    return
  }
}

// -----

!tile = !pto.tile_buf<vec, 16x16xf32>
!other = !pto.tile_buf<vec, 16x16xf32>
!narrow = !pto.tile_buf<vec, 16x4xf32>
!wide = !pto.tile_buf<vec, 16x32xf32>
!columns = !pto.tile_buf<vec, 16x16xf32, blayout=col_major>

module attributes {pto.target_arch = "a5"} {
  func.func @a5(
      %tile: !tile, %other: !other, %narrow: !narrow, %wide: !wide, %columns: !columns) {
    // expected-error @+1 {{must be a multiple of 32}}
    pto.ttrans ins(%narrow : !narrow) outs(%other : !other)
    // expected-error @+1 {{src1's blayout must be row_major}}
    pto.tconcat ins(%tile, %columns : !tile, !columns) outs(%wide : !wide)
    return
  }
}
