// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics

!tile = !pto.tile_buf<vec, 16x16xf32>
!open = !pto.tile_buf<vec, 16x16xf32, valid=?x?>
!boxed = !pto.tile_buf<mat, 32x32xf16, blayout=col_major, slayout=row_major>
func.func @illegal(%t: !tile, %given: !open, %b: !boxed, %pair: !pto.multi_tile_buf<!tile, count=2>, %n: index) {
  %c2 = arith.constant 2 : index
  %wide = arith.constant 17 : i32
  %c17 = arith.index_cast %wide : i32 to index
  %own = pto.declare_tile -> !open
  // expected-error @below {{slot (2) must be less than source's count (2)}}
  %0 = pto.multi_tile_get %pair[%c2] : !pto.multi_tile_buf<!tile, count=2> -> !tile
  // expected-error @below {{result's shape (16x16) must be equal to sizes (8x8)}}
  %1 = pto.subview %t[%n, %n] sizes [8, 8] : !tile -> !tile
  // expected-error @below {{when valid_row is not given, result's valid row count must be static, but it is unknown}}
  %2 = pto.subview %t[%n, %n] sizes [16, 16] : !tile -> !open
  // expected-error @below {{when valid_row is given, result's valid row count (unknown) must be written the same as valid_row}}
  %3 = pto.subview %t[%n, %n] sizes [16, 16] valid [%c2, %n] : !tile -> !open
  // expected-error @below {{when source's slayout is not none_box, offsets[0] (2) must be a multiple of the box height (16)}}
  %4 = pto.subview %b[%c2, %n] sizes [16, 16] : !boxed
  // expected-error @below {{result's size in bytes (512) must be equal to src's size in bytes (1024)}}
  %5 = pto.treshape %t : !tile -> !pto.tile_buf<vec, 16x16xf16>
  // expected-error @below {{when src's slayout is not none_box, result's slayout must not be none_box}}
  %6 = pto.treshape %b : !boxed -> !pto.tile_buf<mat, 32x32xf16>
  // expected-error @below {{result's element type (f32) must not be equal to src's element type (f32)}}
  %7 = pto.bitcast %t : !tile -> !tile
  // expected-error @below {{result's size in bytes (2048) must be at most src's size in bytes (1024)}}
  %8 = pto.bitcast %t : !tile -> !pto.tile_buf<vec, 16x16xi64>
  // expected-error @below {{source's valid shape must be ?x?, but it is 16x16}}
  pto.set_validshape %t, %n, %n : !tile
  // expected-error @below {{source must be the result of pto.alloc_tile or pto.declare_tile, or a reshape or bitcast of one}}
  pto.set_validshape %given, %n, %n : !open
  // expected-error @below {{valid_col (17) must be between 0 and source's column count (16)}}
  pto.set_validshape %own, %n, %c17 : !open
  return
}
