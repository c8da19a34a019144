// RUN: pto-opt %s --checks ops --split-input-file | filecheck %s
// RUN: pto-opt %s --checks ops --split-input-file --emit generic | pto-opt --checks ops --split-input-file | filecheck %s

!tile = !pto.tile_buf<vec, 16x16xf32>
!other = !pto.tile_buf<vec, 16x16xf32>
!tmp = !pto.tile_buf<vec, 16x16xf32>
!wide = !pto.tile_buf<vec, 16x32xf32>
!padded = !pto.tile_buf<vec, 16x32xf32, pad=1>
!mat = !pto.tile_buf<mat, 16x16xf32, blayout=col_major, slayout=row_major, pad=1>
!lengths = !pto.tile_buf<vec, 16x8xi32>
!columns = !pto.tile_buf<vec, 16x16xf32, blayout=col_major>

module attributes {pto.target_arch = "a3"} {
  func.func @a3(
      %tile: !tile, %other: !other, %tmp: !tmp, %wide: !wide, %padded: !padded, %mat: !mat,
      %lengths: !lengths, %columns: !columns) {
    // CHECK: pto.ttrans ins(%tile : {{.*}}) outs(%other : {{.*}})
    pto.ttrans ins(%tile : !tile) outs(%other : !other)
    // CHECK: pto.ttrans ins(%tile, %tmp : {{.*}}) outs(%other : {{.*}})
    pto.ttrans ins(%tile, %tmp : !tile, !tmp) outs(%other : !other)
    // CHECK: pto.tfillpad ins(%tile : {{.*}}) outs(%padded : {{.*}})
    pto.tfillpad ins(%tile : !tile) outs(%padded : !padded)
    // CHECK: pto.tfillpad ins(%mat : {{.*}}) outs(%mat : {{.*}}) {padValue = #pto.pad_value<zero>}
    pto.tfillpad ins(%mat : !mat) outs(%mat : !mat) {padValue = #pto.pad_value<zero>}
    // CHECK: pto.tconcat ins(%tile, %columns : {{.*}}) outs(%wide : {{.*}})
    pto.tconcat ins(%tile, %columns : !tile, !columns) outs(%wide : !wide)
    // CHECK: pto.tconcatidx ins(%tile, %other, %lengths, %lengths : {{.*}}) outs(%wide : {{.*}})
    pto.tconcatidx ins(%tile, %other, %lengths, %lengths : !tile, !other, !lengths, !lengths) outs(%wide : !wide)
    return
  }
}

// -----

!tile = !pto.tile_buf<vec, 16x16xf32>
!other = !pto.tile_buf<vec, 16x16xf32>
!small = !pto.tile_buf<vec, 1x8xf32>

module attributes {pto.target_arch = "a5"} {
  func.func @a5(
      %tile: !tile, %other: !other, %small: !small) {
    // CHECK: pto.ttrans ins(%tile, %small : {{.*}}) outs(%other : {{.*}})
    pto.ttrans ins(%tile, %small : !tile, !small) outs(%other : !other)
    return
  }
}
