// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics | filecheck %s

!f32 = !pto.tile_buf<vec, 16x64xf32>
!column = !pto.tile_buf<vec, 16x1xf32, blayout=col_major>
!block = !pto.tile_buf<vec, 16x8xf32>
!columnidx = !pto.tile_buf<vec, 16x1xi32, blayout=col_major>
!row = !pto.tile_buf<vec, 1x64xf32>
!rowidx = !pto.tile_buf<vec, 1x64xi32>
!empty = !pto.tile_buf<vec, 16x64xf32, valid=0x0>
!wide = !pto.tile_buf<vec, 16x256xf32>
module attributes {pto.target_arch = "a3"} {
  func.func @legal_on_a3(%f32: !f32, %f32_tmp: !f32, %column: !column, %block: !block, %columnidx: !columnidx,
      %row: !row, %rowidx: !rowidx, %empty: !empty, %wide: !wide) {
    // CHECK: pto.trowsum ins(%f32, %f32_tmp : {{.*}}) outs(%column : {{.*}})
    pto.trowsum ins(%f32, %f32_tmp : !f32, !f32) outs(%column : !column)
    // CHECK: pto.trowmax ins(%f32, %f32_tmp : {{.*}}) outs(%column : {{.*}})
    pto.trowmax ins(%f32, %f32_tmp : !f32, !f32) outs(%column : !column)
    // CHECK: pto.trowmin ins(%f32, %f32_tmp : {{.*}}) outs(%column : {{.*}})
    pto.trowmin ins(%f32, %f32_tmp : !f32, !f32) outs(%column : !column)
    // CHECK: pto.trowprod ins(%f32, %f32_tmp : {{.*}}) outs(%column : {{.*}})
    pto.trowprod ins(%f32, %f32_tmp : !f32, !f32) outs(%column : !column)
    // CHECK: pto.trowargmax ins(%f32, %block : {{.*}}) outs(%columnidx : {{.*}})
    pto.trowargmax ins(%f32, %block : !f32, !block) outs(%columnidx : !columnidx)
    // CHECK: pto.trowargmin ins(%f32, %block : {{.*}}) outs(%columnidx : {{.*}})
    pto.trowargmin ins(%f32, %block : !f32, !block) outs(%columnidx : !columnidx)
    // CHECK: pto.tcolsum ins(%f32 : {{.*}}) outs(%row : {{.*}})
    pto.tcolsum ins(%f32 : !f32) outs(%row : !row)
    // CHECK: pto.tcolmax ins(%f32 : {{.*}}) outs(%row : {{.*}})
    pto.tcolmax ins(%f32 : !f32) outs(%row : !row)
    // CHECK: pto.tcolmin ins(%f32 : {{.*}}) outs(%row : {{.*}})
    pto.tcolmin ins(%f32 : !f32) outs(%row : !row)
    // CHECK: pto.tcolprod ins(%f32 : {{.*}}) outs(%row : {{.*}})
    pto.tcolprod ins(%f32 : !f32) outs(%row : !row)
    // CHECK: pto.tcolargmax ins(%f32, %row : {{.*}}) outs(%rowidx : {{.*}})
    pto.tcolargmax ins(%f32, %row : !f32, !row) outs(%rowidx : !rowidx)
    // CHECK: pto.tcolargmin ins(%f32, %row : {{.*}}) outs(%rowidx : {{.*}})
    pto.tcolargmin ins(%f32, %row : !f32, !row) outs(%rowidx : !rowidx)
    // CHECK: pto.trowsum ins(%empty : {{.*}}) outs(%empty : {{.*}})
    pto.trowsum ins(%empty : !empty) outs(%empty : !empty)
    // CHECK: pto.trowargmax ins(%wide, %f32 : {{.*}}) outs(%columnidx : {{.*}})
    pto.trowargmax ins(%wide, %f32 : !wide, !f32) outs(%columnidx : !columnidx)
    // CHECK: pto.tcolsum ins(%f32 : {{.*}}) outs(%row : {{.*}}) {isBinary = true}
    pto.tcolsum ins(%f32 : !f32) outs(%row : !row) {isBinary = true}
    // CHECK: pto.tcolsum ins(%f32, %f32_tmp {isBinary = true} : {{.*}}) outs(%row : {{.*}})
    pto.tcolsum ins(%f32, %f32_tmp {isBinary = true} : !f32, !f32) outs(%row : !row)
    // CHECK: pto.tcolsum ins(%f32, %f32_tmp {isBinary = false} : {{.*}}) outs(%row : {{.*}})
    pto.tcolsum ins(%f32, %f32_tmp {isBinary = false} : !f32, !f32) outs(%row : !row)
    return
  }
}

// -----

!f32 = !pto.tile_buf<vec, 16x64xf32>
!mask = !pto.tile_buf<vec, 16x32xi8>
!column = !pto.tile_buf<vec, 16x1xf32, blayout=col_major>
module attributes {pto.target_arch = "a5"} {
  func.func @legal_on_a5(%f32: !f32, %mask: !mask, %column: !column) {
    // CHECK: pto.trowsum ins(%f32, %mask : {{.*}}) outs(%column : {{.*}})
    pto.trowsum ins(%f32, %mask : !f32, !mask) outs(%column : !column)
    return
  }
}

// -----

!transposed = !pto.tile_buf<vec, 16x64xf32, blayout=col_major>
!column = !pto.tile_buf<vec, 16x1xf32, blayout=col_major>
!f32 = !pto.tile_buf<vec, 16x64xf32>
!block = !pto.tile_buf<vec, 16x8xf32>
!half = !pto.tile_buf<vec, 16x64xf32, valid=8x64>
!mask = !pto.tile_buf<vec, 16x32xi8>
!tiny = !pto.tile_buf<vec, 1x4xf32>
!columnidx = !pto.tile_buf<vec, 16x1xi32, blayout=col_major>
!wide = !pto.tile_buf<vec, 16x256xf32>
!i32 = !pto.tile_buf<vec, 16x64xi32>
!small = !pto.tile_buf<vec, 1x8xf32>
!rowidx = !pto.tile_buf<vec, 1x64xi32>
!left = !pto.tile_buf<vec, 16x64xf32, valid=16x32>
!row = !pto.tile_buf<vec, 1x64xf32>
!dynamic = !pto.tile_buf<vec, 16x64xf32, valid=?x?>
module attributes {pto.target_arch = "a3"} {
  func.func @refused_on_a3(%transposed: !transposed, %column: !column, %f32: !f32, %block: !block, %half: !half,
      %mask: !mask, %tiny: !tiny, %columnidx: !columnidx, %wide: !wide, %i32: !i32, %small: !small,
      %rowidx: !rowidx, %left: !left, %row: !row, %f32_tmp: !f32, %dynamic: !dynamic) {
    // expected-error @+1 {{src must be ND (row_major, none_box)}}
    pto.trowsum ins(%transposed : !transposed) outs(%column : !column)
    // expected-error @+1 {{when dst's valid shape is not 0x0, dst's valid column count must be 1}}
    pto.trowsum ins(%f32 : !f32) outs(%block : !block)
    // expected-error @+1 {{when dst's valid shape is not 0x0, dst's valid row count (16) must be equal to src's valid row count (8)}}
    pto.trowmax ins(%half : !half) outs(%column : !column)
    // expected-error @+1 {{tmp's element type (i8) must be equal to src's element type (f32)}}
    pto.trowmin ins(%f32, %mask : !f32, !mask) outs(%column : !column)
    // expected-error @+1 {{tmp's size in bytes must be at least 32}}
    pto.trowprod ins(%f32, %tiny : !f32, !tiny) outs(%column : !column)
    // expected-error @+1 {{dst's element type must be i32/si32/ui32}}
    pto.trowargmax ins(%f32 : !f32) outs(%column : !column)
    // expected-error @+1 {{when tmp's valid shape is not written the same as src's valid shape, when src's valid row in bytes is at most 256, when tmp is DN (col_major, none_box), tmp's valid row count (16) must be at least (2 * src's valid row count) (32)}}
    pto.trowargmax ins(%f32, %column : !f32, !column) outs(%columnidx : !columnidx)
    // expected-error @+1 {{when tmp's valid shape is not written the same as src's valid shape, when src's valid row in bytes is not at most 256, tmp's valid column count (8) must be at least the width that src's valid columns need (16)}}
    pto.trowargmin ins(%wide, %block : !wide, !block) outs(%columnidx : !columnidx)
    // expected-error @+1 {{dst's valid row count must be 1}}
    pto.tcolargmax ins(%f32 : !f32) outs(%i32 : !i32)
    // expected-error @+1 {{when tmp's valid shape is not written the same as src's valid shape, tmp's valid column count (8) must be at least the width that src's valid columns need (16)}}
    pto.tcolargmin ins(%f32, %small : !f32, !small) outs(%rowidx : !rowidx)
    // expected-error @+1 {{when dst's valid shape is not 0x0, dst's valid column count (64) must be equal to src's valid column count (32)}}
    pto.tcolmax ins(%left : !left) outs(%row : !row)
    // expected-error @+1 {{when tmp is given, isBinary must be given}}
    pto.tcolsum ins(%f32, %f32_tmp : !f32, !f32) outs(%row : !row)
    // expected-error @+1 {{when tmp is given, when isBinary is true, src's valid shape must be static}}
    pto.tcolsum ins(%dynamic, %f32 {isBinary = true} : !dynamic, !f32) outs(%row : !row)
    // expected-error @+1 {{when tmp is given, when isBinary is true, tmp's element count (64) must be at least (ceil(src's valid row count / 2) * src's valid column count) (512)}}
    pto.tcolsum ins(%f32, %row {isBinary = true} : !f32, !row) outs(%row : !row)
    return
  }
}

// -----

!empty = !pto.tile_buf<vec, 16x64xf32, valid=0x0>
!dynamic = !pto.tile_buf<vec, 16x64xf32, valid=?x?>
!i8 = !pto.tile_buf<vec, 16x64xi8>
module attributes {pto.target_arch = "a5"} {
  func.func @refused_on_a5(%empty: !empty, %dynamic: !dynamic, %i8: !i8) {
    // expected-error @+1 {{when dst's valid shape is not 0x0, src's valid row count must be more than 0}}
    pto.tcolmin ins(%empty : !empty) outs(%dynamic : !dynamic)
    // expected-error @+1 {{src's element type must be i16/si16/ui16, i32/si32/ui32, f16, bf16 or f32}}
    pto.tcolprod ins(%i8 : !i8) outs(%i8 : !i8)
    return
  }
}
