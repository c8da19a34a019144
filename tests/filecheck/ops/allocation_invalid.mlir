// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics

!tile = !pto.tile_buf<vec, 16x16xf32>
!pair = !pto.multi_tile_buf<!tile, count=2>
func.func @illegal(%n: index, %t: !tile) {
  %c32 = arith.constant 32 : i64
  %c40 = arith.constant 40 : i64
  // expected-error @below {{when result's slayout is none_box, when result's blayout is row_major, when result's element type}}
  %0 = pto.alloc_tile : !pto.tile_buf<vec, 16x4xf32>
  // expected-error @below {{when result's slayout is none_box, when result's blayout is not row_major, when result's element}}
  %1 = pto.alloc_tile : !pto.tile_buf<vec, 4x16xf32, blayout=col_major>
  // expected-error @below {{result's element type must be an integer or a float of at least one byte, but it is i1}}
  %2 = pto.alloc_tile : !pto.tile_buf<vec, 16x256xi1>
  // expected-error @below {{when result's slayout is not none_box, when result's memory space is not vec and result's fractal}}
  %3 = pto.alloc_tile : !pto.tile_buf<mat, 8x16xf16, blayout=col_major, slayout=row_major>
  // expected-error @below {{addr (32) must be a multiple of the alignment of result's memory space (512)}}
  %4 = pto.alloc_tile addr = %c32 : !pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>
  // expected-error @below {{when result's valid row count is static, valid_row must not be given}}
  %5 = pto.alloc_tile valid_row = %n : !tile
  // expected-error @below {{when result's valid column count is not static, valid_col must be given}}
  %6 = pto.alloc_tile : !pto.tile_buf<vec, 16x16xf32, valid=16x?>
  // expected-error @below {{the slot's element type must not be a low-precision float, but it is f8E5M2}}
  %7 = pto.alloc_multi_tile : !pto.multi_tile_buf<!pto.tile_buf<vec, 16x32xf8E5M2>, count=2>
  // expected-error @below {{when the op is marked `pto.multi_buffer_addrs`, pto.multi_buffer_addrs (0x512) must be addresses}}
  %8 = pto.alloc_multi_tile {pto.multi_buffer_addrs = array<i64: 0, 512>} : !pair
  // expected-error @below {{when the op is marked `pto.multi_buffer_addrs`, pto.multi_buffer_addrs must be an array<i64>, but}}
  %9 = pto.alloc_multi_tile {pto.multi_buffer_addrs = [0, 1024]} : !pair
  // expected-error @below {{addr (40) must be a multiple of the alignment of tile's memory space (32)}}
  %10 = pto.tassign %t, %c40 : !tile -> !tile
  return
}
