// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics

!src = !pto.tile_buf<vec, 16x32xf32>
!dst = !pto.tile_buf<vec, 16x32xf32>
!thin = !pto.tile_buf<vec, 16x16xf32>
!indices = !pto.tile_buf<vec, 16x32xi32>
!tmp = !pto.tile_buf<vec, 16x32xi32>
!shorts = !pto.tile_buf<vec, 16x32xi16>
!count = !pto.tile_buf<vec, 1x8xi32>
!longs = !pto.tile_buf<vec, 16x32xi64>

module attributes {pto.target_arch = "a3"} {
  func.func @a3(
      %src: !src, %dst: !dst, %thin: !thin, %indices: !indices, %tmp: !tmp, %shorts: !shorts,
      %count: !count, %longs: !longs, %k: f32) {
    // expected-error @+1 {{lacks pto.tgather by index without tmp}}
    pto.tgather ins(%src, %indices : !src, !indices) outs(%dst : !dst)
    // expected-error @+1 {{axis must be given}}
    pto.tgather ins(%src, {maskPattern = #pto.mask_pattern<P0101>} : !src) outs(%thin : !thin)
    // expected-error @+1 {{src's valid column count (32)}}
    pto.tgather ins(%src, {maskPattern = #pto.mask_pattern<P0101>} : !src, "row") outs(%dst : !dst)
    // expected-error @+1 {{cmpMode must be eq or gt}}
    pto.tgather ins(%src, %k, %tmp : !src, f32, !tmp) outs(%indices, %count : !indices, !count) {cmpMode = #pto<cmp lt>}
    // expected-error @+1 {{must be 1, 2 or 4}}
    pto.tgatherb ins(%src, %indices : !src, !indices) outs(%longs : !longs)
    // expected-error @+1 {{the element types of src}}
    pto.tscatter ins(%src, %shorts : !src, !shorts) outs(%dst : !dst)
    // expected-error @+1 {{dst's valid column count (16)}}
    pto.tscatter ins(%src, %indices : !src, !indices) outs(%thin : !thin)
    return
  }
}
