// RUN: pto-opt %s --checks ops --split-input-file | filecheck %s
// RUN: pto-opt %s --checks ops --split-input-file --emit generic | pto-opt --checks ops --split-input-file | filecheck %s

!mem = !pto.partition_tensor_view<64x16xf32>
!stage = !pto.partition_tensor_view<16x16xf32>
!listed = !pto.partition_tensor_view<1x16xi32>
!tile = !pto.tile_buf<vec, 16x16xf32>
!mat = !pto.tile_buf<mat, 16x16xf32, blayout=col_major, slayout=row_major>
!by_row = !pto.tile_buf<vec, 1x16xi32>
!by_element = !pto.tile_buf<vec, 16x16xi32>

module attributes {pto.target_arch = "a3"} {
  func.func @a3(
      %mem: !mem, %stage: !stage, %listed: !listed, %tile: !tile, %mat: !mat, %by_row: !by_row,
      %by_element: !by_element) {
    // CHECK: pto.mgather ins(%mem, %by_row : {{.*}}) outs(%tile : {{.*}}) {coalesce = #pto<coalesce row>, gatherOob = #pto<gather_oob clamp>}
    pto.mgather ins(%mem, %by_row : !mem, !by_row) outs(%tile : !tile) {coalesce = #pto<coalesce row>, gatherOob = #pto<gather_oob clamp>}
    // CHECK: pto.mgather ins(%mem, %listed, %stage : {{.*}}) outs(%mat : {{.*}}) {coalesce = #pto<coalesce elem>}
    pto.mgather ins(%mem, %listed, %stage : !mem, !listed, !stage) outs(%mat : !mat) {coalesce = #pto<coalesce elem>}
    // CHECK: pto.mscatter ins(%tile, %by_element : {{.*}}) outs(%mem : {{.*}})
    pto.mscatter ins(%tile, %by_element : !tile, !by_element) outs(%mem : !mem)
    // CHECK: pto.mscatter ins(%tile, %by_row : {{.*}}) outs(%mem : {{.*}}) {tag, zone = 1 : i64, coalesce = #pto<coalesce row>, scatterAtomicOp = #pto<scatter_atomic_op max>}
    pto.mscatter ins(%tile, %by_row : !tile, !by_row) outs(%mem : !mem) {tag, zone = 1 : i64, coalesce = #pto<coalesce row>, scatterAtomicOp = #pto<scatter_atomic_op max>}
    return
  }
}

// -----

!mem = !pto.partition_tensor_view<64x16xf32>
!tile = !pto.tile_buf<vec, 16x16xf32>
!by_row = !pto.tile_buf<vec, 1x16xi32>

module attributes {pto.target_arch = "a5"} {
  func.func @a5(
      %mem: !mem, %tile: !tile, %by_row: !by_row) {
    // CHECK: pto.mscatter ins(%tile, %by_row : {{.*}}) outs(%mem : {{.*}}) {coalesce = #pto<coalesce row>, scatterConflict = #pto<scatter_conflict last>}
    pto.mscatter ins(%tile, %by_row : !tile, !by_row) outs(%mem : !mem) {coalesce = #pto<coalesce row>, scatterConflict = #pto<scatter_conflict last>}
    return
  }
}
