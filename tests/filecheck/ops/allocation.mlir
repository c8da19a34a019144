// RUN: pto-opt %s --checks ops --split-input-file | filecheck %s
// RUN: pto-opt %s --checks ops --split-input-file --emit generic | pto-opt - --checks ops --split-input-file | filecheck %s

!tile = !pto.tile_buf<vec, 16x16xf32>
func.func @legal(%n: index, %addr: i64) {
  // CHECK: %plain = pto.alloc_tile : {{.*}}
  %plain = pto.alloc_tile : !tile
  // CHECK: %placed = pto.alloc_tile addr = %addr valid_col = %n : {{.*}}
  %placed = pto.alloc_tile addr = %addr valid_col = %n : !pto.tile_buf<vec, 16x16xf32, valid=16x?>
  // CHECK: %packed = pto.alloc_tile : {{.*}}
  %packed = pto.alloc_tile : !pto.tile_buf<vec, 4x16x!pto.f4E2M1x2>
  // CHECK: %one_row = pto.alloc_tile : {{.*}}
  %one_row = pto.alloc_tile : !pto.tile_buf<mat, 1x16xf16, blayout=col_major, slayout=row_major>
  // CHECK: %pair = pto.alloc_multi_tile {pto.multi_buffer_addrs = array<i64: 1024, 0>} : !pto.multi_tile_buf<{{.*}}, count=2>
  %pair = pto.alloc_multi_tile {pto.multi_buffer_addrs = array<i64: 1024, 0>} : !pto.multi_tile_buf<!tile, count=2>
  // CHECK: %declared = pto.declare_tile -> {{.*}}
  %declared = pto.declare_tile -> !tile
  // CHECK: %moved = pto.tassign %declared, %addr : {{.*}} -> {{.*}}
  %moved = pto.tassign %declared, %addr : !tile -> !tile
  return
}
