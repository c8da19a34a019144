// RUN: pto-opt %s --checks ops --split-input-file | filecheck %s
// RUN: pto-opt %s --checks ops --split-input-file --emit generic | pto-opt --checks ops --split-input-file | filecheck %s

!src = !pto.tile_buf<vec, 16x32xf32>
!dst = !pto.tile_buf<vec, 16x32xf32>
!thin = !pto.tile_buf<vec, 16x16xf32>
!low = !pto.tile_buf<vec, 8x32xf32>
!indices = !pto.tile_buf<vec, 16x32xi32>
!tmp = !pto.tile_buf<vec, 16x32xi32>
!count = !pto.tile_buf<vec, 1x8xi32>

module attributes {pto.target_arch = "a3"} {
  func.func @a3(
      %src: !src, %dst: !dst, %thin: !thin, %low: !low, %indices: !indices, %tmp: !tmp, %count: !count,
      %k: f32) {
    // CHECK: pto.tgather ins(%src, %indices, %tmp : {{.*}}) outs(%dst : {{.*}})
    pto.tgather ins(%src, %indices, %tmp : !src, !indices, !tmp) outs(%dst : !dst)
    // CHECK: pto.tgather ins(%src, {maskPattern = #pto.mask_pattern<P0101>} : {{.*}}, "row") outs(%thin : {{.*}})
    pto.tgather ins(%src, {maskPattern = #pto.mask_pattern<P0101>} : !src, "row") outs(%thin : !thin)
    // CHECK: pto.tgather ins(%src, %k, %tmp : {{.*}}, f32, {{.*}}) outs(%indices, %count : {{.*}}) {cmpMode = #pto<cmp gt>, offset = 4 : i32}
    pto.tgather ins(%src, %k, %tmp : !src, f32, !tmp) outs(%indices, %count : !indices, !count) {cmpMode = #pto<cmp gt>, offset = 4 : i32}
    // CHECK: pto.tgatherb ins(%src, %indices : {{.*}}) outs(%dst : {{.*}})
    pto.tgatherb ins(%src, %indices : !src, !indices) outs(%dst : !dst)
    // CHECK: pto.tscatter ins(%src, %indices : {{.*}}) outs(%dst : {{.*}})
    pto.tscatter ins(%src, %indices : !src, !indices) outs(%dst : !dst)
    // CHECK: pto.tscatter ins(%low, {maskPattern = #pto.mask_pattern<P0101>} : {{.*}}, "col") outs(%dst : {{.*}})
    pto.tscatter ins(%low, {maskPattern = #pto.mask_pattern<P0101>} : !low, "col") outs(%dst : !dst)
    return
  }
}

// -----

!src = !pto.tile_buf<vec, 16x32xf32>
!dst = !pto.tile_buf<vec, 16x32xf32>
!shorts = !pto.tile_buf<vec, 16x32xi16>

module attributes {pto.target_arch = "a5"} {
  func.func @a5(
      %src: !src, %dst: !dst, %shorts: !shorts) {
    // CHECK: pto.tgather ins(%src, %shorts : {{.*}}) outs(%dst : {{.*}})
    pto.tgather ins(%src, %shorts : !src, !shorts) outs(%dst : !dst)
    return
  }
}
