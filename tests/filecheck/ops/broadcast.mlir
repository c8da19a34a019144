// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics | filecheck %s

!column = !pto.tile_buf<vec, 16x1xf32, blayout=col_major>
!f32 = !pto.tile_buf<vec, 16x64xf32>
!row = !pto.tile_buf<vec, 1x64xf32>
!block = !pto.tile_buf<vec, 16x8xf32>
module attributes {pto.target_arch = "a3"} {
  func.func @legal_on_a3(%column: !column, %f32: !f32, %row: !row, %f32_tmp: !f32, %block: !block) {
    // CHECK: pto.trowexpand ins(%column : {{.*}}) outs(%f32 : {{.*}})
    pto.trowexpand ins(%column : !column) outs(%f32 : !f32)
    // CHECK: pto.tcolexpand ins(%row : {{.*}}) outs(%f32 : {{.*}})
    pto.tcolexpand ins(%row : !row) outs(%f32 : !f32)
    // CHECK: pto.trowexpandadd ins(%f32, %column : {{.*}}) outs(%f32 : {{.*}})
    pto.trowexpandadd ins(%f32, %column : !f32, !column) outs(%f32 : !f32)
    // CHECK: pto.trowexpandsub ins(%f32, %column : {{.*}}) outs(%f32 : {{.*}})
    pto.trowexpandsub ins(%f32, %column : !f32, !column) outs(%f32 : !f32)
    // CHECK: pto.trowexpandmul ins(%f32, %column : {{.*}}) outs(%f32 : {{.*}})
    pto.trowexpandmul ins(%f32, %column : !f32, !column) outs(%f32 : !f32)
    // CHECK: pto.trowexpandmax ins(%f32, %column : {{.*}}) outs(%f32 : {{.*}})
    pto.trowexpandmax ins(%f32, %column : !f32, !column) outs(%f32 : !f32)
    // CHECK: pto.trowexpandmin ins(%f32, %column : {{.*}}) outs(%f32 : {{.*}})
    pto.trowexpandmin ins(%f32, %column : !f32, !column) outs(%f32 : !f32)
    // CHECK: pto.trowexpandexpdif ins(%f32, %column : {{.*}}) outs(%f32 : {{.*}})
    pto.trowexpandexpdif ins(%f32, %column : !f32, !column) outs(%f32 : !f32)
    // CHECK: pto.tcolexpandadd ins(%f32, %row : {{.*}}) outs(%f32 : {{.*}})
    pto.tcolexpandadd ins(%f32, %row : !f32, !row) outs(%f32 : !f32)
    // CHECK: pto.tcolexpandsub ins(%f32, %row : {{.*}}) outs(%f32 : {{.*}})
    pto.tcolexpandsub ins(%f32, %row : !f32, !row) outs(%f32 : !f32)
    // CHECK: pto.tcolexpandmul ins(%f32, %row : {{.*}}) outs(%f32 : {{.*}})
    pto.tcolexpandmul ins(%f32, %row : !f32, !row) outs(%f32 : !f32)
    // CHECK: pto.tcolexpanddiv ins(%f32, %row : {{.*}}) outs(%f32 : {{.*}})
    pto.tcolexpanddiv ins(%f32, %row : !f32, !row) outs(%f32 : !f32)
    // CHECK: pto.tcolexpandmax ins(%f32, %row : {{.*}}) outs(%f32 : {{.*}})
    pto.tcolexpandmax ins(%f32, %row : !f32, !row) outs(%f32 : !f32)
    // CHECK: pto.tcolexpandmin ins(%f32, %row : {{.*}}) outs(%f32 : {{.*}})
    pto.tcolexpandmin ins(%f32, %row : !f32, !row) outs(%f32 : !f32)
    // CHECK: pto.tcolexpandexpdif ins(%f32, %row : {{.*}}) outs(%f32 : {{.*}})
    pto.tcolexpandexpdif ins(%f32, %row : !f32, !row) outs(%f32 : !f32)
    // CHECK: pto.trowexpanddiv ins(%f32, %column, %f32_tmp : {{.*}}) outs(%f32 : {{.*}}) {precisionType = #pto<div_precision high_precision>}
    pto.trowexpanddiv ins(%f32, %column, %f32_tmp : !f32, !column, !f32) outs(%f32 : !f32) {precisionType = #pto<div_precision high_precision>}
    // CHECK: pto.trowexpandadd ins(%f32, %block : {{.*}}) outs(%f32 : {{.*}})
    pto.trowexpandadd ins(%f32, %block : !f32, !block) outs(%f32 : !f32)
    // CHECK: pto.trowexpandmax ins(%column, %f32 : {{.*}}) outs(%f32 : {{.*}})
    pto.trowexpandmax ins(%column, %f32 : !column, !f32) outs(%f32 : !f32)
    return
  }
}

// -----

!f32 = !pto.tile_buf<vec, 16x64xf32>
!block = !pto.tile_buf<vec, 16x8xf32>
!small = !pto.tile_buf<vec, 1x8xf32>
module attributes {pto.target_arch = "a5"} {
  func.func @legal_on_a5(%f32: !f32, %block: !block, %small: !small) {
    // CHECK: pto.trowexpandmul ins(%f32, %block, %small : {{.*}}) outs(%f32 : {{.*}})
    pto.trowexpandmul ins(%f32, %block, %small : !f32, !block, !small) outs(%f32 : !f32)
    return
  }
}

// -----

!column = !pto.tile_buf<vec, 16x1xf32, blayout=col_major>
!half = !pto.tile_buf<vec, 16x64xf32, valid=8x64>
!row = !pto.tile_buf<vec, 1x64xf32>
!left = !pto.tile_buf<vec, 16x64xf32, valid=16x32>
!f32 = !pto.tile_buf<vec, 16x64xf32>
!block = !pto.tile_buf<vec, 16x8xf32>
!small = !pto.tile_buf<vec, 1x8xf32>
!i32 = !pto.tile_buf<vec, 16x64xi32>
!rowidx = !pto.tile_buf<vec, 1x64xi32>
module attributes {pto.target_arch = "a3"} {
  func.func @refused_on_a3(%column: !column, %half: !half, %row: !row, %left: !left, %f32: !f32, %block: !block,
      %f32_tmp: !f32, %small: !small, %i32: !i32, %rowidx: !rowidx) {
    // expected-error @+1 {{when dst's valid shape is not 0x0, dst's valid row count (8) must be equal to src's valid row count (16)}}
    pto.trowexpand ins(%column : !column) outs(%half : !half)
    // expected-error @+1 {{dst's valid column count (32) must be equal to src's valid column count (64)}}
    pto.tcolexpand ins(%row : !row) outs(%left : !left)
    // expected-error @+1 {{when src1's blayout is row_major, src1's valid column count (32) must be equal to the elements in a 32-byte block (8)}}
    pto.trowexpandadd ins(%f32, %left : !f32, !left) outs(%f32 : !f32)
    // expected-error @+1 {{src0's blayout must be row_major}}
    pto.trowexpandadd ins(%column, %f32 : !column, !f32) outs(%f32 : !f32)
    // expected-error @+1 {{when tmp is given, when src0's valid shape is equal to dst's valid shape, src1's blayout must be col_major}}
    pto.trowexpandmul ins(%f32, %block, %f32_tmp : !f32, !block, !f32) outs(%f32 : !f32)
    // expected-error @+1 {{tmp's size in bytes (256) must be at least 256 bytes for every 8 valid rows of dst, or 7680 from 256 rows on, or 8192 for `?` rows (512)}}
    pto.trowexpandsub ins(%f32, %column, %row : !f32, !column, !row) outs(%f32 : !f32)
    // expected-error @+1 {{when precisionType is high_precision, tmp must be given}}
    pto.trowexpanddiv ins(%f32, %column : !f32, !column) outs(%f32 : !f32) {precisionType = #pto<div_precision high_precision>}
    // expected-error @+1 {{when dst's valid shape is not 0x0, when src1 is not the full tile with src0 spread over it, src1's valid row count (1) must be equal to dst's valid row count (16)}}
    pto.trowexpandmin ins(%f32, %row : !f32, !row) outs(%f32 : !f32)
    // expected-error @+1 {{when src1's rank is 2 and dst's rank is 2, src1's valid column count (8) must be equal to dst's valid column count (64)}}
    pto.tcolexpandadd ins(%f32, %small : !f32, !small) outs(%f32 : !f32)
    // expected-error @+1 {{dst's shape (16x64) must be written the same as src0's shape (1x64)}}
    pto.tcolexpandmul ins(%row, %row : !row, !row) outs(%f32 : !f32)
    // expected-error @+1 {{src0's element type must be f16 or f32}}
    pto.tcolexpanddiv ins(%i32, %rowidx : !i32, !rowidx) outs(%i32 : !i32)
    return
  }
}
