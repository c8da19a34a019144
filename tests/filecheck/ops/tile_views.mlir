// RUN: pto-opt %s --checks ops --split-input-file | filecheck %s
// RUN: pto-opt %s --checks ops --split-input-file --emit generic | pto-opt - --checks ops --split-input-file | filecheck %s

!tile = !pto.tile_buf<vec, 16x16xf32>
!open = !pto.tile_buf<vec, 16x16xf32, valid=?x?>
func.func @legal(%t: !tile, %pair: !pto.multi_tile_buf<!tile, count=2>, %n: index) {
  %c4 = arith.constant 4 : index
  // CHECK: %slot = pto.multi_tile_get %pair[%n] : !pto.multi_tile_buf<{{.*}}, count=2> -> {{.*}}
  %slot = pto.multi_tile_get %pair[%n] : !pto.multi_tile_buf<!tile, count=2> -> !tile
  // CHECK: %inferred = pto.subview %t[%c4, %n] sizes [8, 8] valid [%c4, %n] : !pto.tile_buf<vec, 16x16xf32> -> !pto.tile_buf<vec, 8x8xf32, valid=4x?>
  %inferred = pto.subview %t[%c4, %n] sizes [8, 8] valid [%c4, %n] : !tile
  // CHECK: %narrowed = pto.subview %t[%n, %n] sizes [8, 8] : !pto.tile_buf<vec, 16x16xf32> -> !pto.tile_buf<vec, 8x8xf32, valid=2x8>
  %narrowed = pto.subview %t[%n, %n] sizes [8, 8] : !tile -> !pto.tile_buf<vec, 8x8xf32, valid=2x8>
  // CHECK: %flat = pto.treshape %t : {{.*}} -> {{.*}}
  %flat = pto.treshape %t : !tile -> !pto.tile_buf<vec, 1x512xf16>
  // CHECK: %bits = pto.bitcast %t : {{.*}} -> {{.*}}
  %bits = pto.bitcast %t : !tile -> !pto.tile_buf<vec, 16x16xi32>
  // CHECK: %own = pto.alloc_tile valid_row = %n valid_col = %n : {{.*}}
  %own = pto.alloc_tile valid_row = %n valid_col = %n : !open
  // CHECK: pto.set_validshape %own, %c4, %n : {{.*}}
  pto.set_validshape %own, %c4, %n : !open
  // CHECK: %rows, %cols = pto.get_validshape %own : {{.*}}
  %rows, %cols = pto.get_validshape %own : !open
  // CHECK: %r = pto.tile_valid_rows %own : {{.*}} -> index
  %r = pto.tile_valid_rows %own : !open -> index
  // CHECK: %c = pto.tile_valid_cols %own : {{.*}} -> index
  %c = pto.tile_valid_cols %own : !open -> index
  return
}
