// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics

!mem = !pto.partition_tensor_view<64x16xf32>
!listed = !pto.partition_tensor_view<1x16xi32>
!tile = !pto.tile_buf<vec, 16x16xf32>
!mat = !pto.tile_buf<mat, 16x16xf32, blayout=col_major, slayout=row_major>
!by_row = !pto.tile_buf<vec, 1x16xi32>
!by_element = !pto.tile_buf<vec, 16x16xi32>
!half_mem = !pto.partition_tensor_view<64x16xf16>
!half = !pto.tile_buf<vec, 16x16xf16>

module attributes {pto.target_arch = "a3"} {
  func.func @a3(
      %mem: !mem, %listed: !listed, %tile: !tile, %mat: !mat, %by_row: !by_row,
      %by_element: !by_element, %half_mem: !half_mem, %half: !half) {
    // expected-error @+1 {{idx's valid row count must be at most 1}}
    pto.mgather ins(%mem, %by_element : !mem, !by_element) outs(%tile : !tile) {coalesce = #pto<coalesce row>}
    // expected-error @+1 {{mem's element type (f16)}}
    pto.mgather ins(%half_mem, %by_row : !half_mem, !by_row) outs(%tile : !tile) {coalesce = #pto<coalesce row>}
    // expected-error @+1 {{idx must be a partition view}}
    pto.mgather ins(%mem, %by_row : !mem, !by_row) outs(%mat : !mat) {coalesce = #pto<coalesce row>}
    // expected-error @+1 {{scratch must be given}}
    pto.mgather ins(%mem, %listed : !mem, !listed) outs(%mat : !mat) {coalesce = #pto<coalesce elem>}
    // expected-error @+1 {{src's element type must be}}
    pto.mscatter ins(%half, %by_row : !half, !by_row) outs(%half_mem : !half_mem) {coalesce = #pto<coalesce row>, scatterAtomicOp = #pto<scatter_atomic_op max>}
    // expected-error @+1 {{scatterOob must be undefined}}
    pto.mscatter ins(%tile, %by_element : !tile, !by_element) outs(%mem : !mem) {scatterOob = #pto<scatter_oob skip>}
    // expected-error @+1 {{the target must be A5}}
    pto.mscatter ins(%tile, %by_row : !tile, !by_row) outs(%mem : !mem) {coalesce = #pto<coalesce row>, scatterConflict = #pto<scatter_conflict last>}
    return
  }
}
