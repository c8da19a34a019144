// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics | filecheck %s

!f32 = !pto.tile_buf<vec, 16x64xf32>
!half = !pto.tile_buf<vec, 16x64xf32, valid=8x64>
!i32 = !pto.tile_buf<vec, 16x64xi32>
!row = !pto.tile_buf<vec, 1x64xf32>
module attributes {pto.target_arch = "a3"} {
  func.func @legal_on_a3(%f32: !f32, %half: !half, %i32: !i32, %f32_out: !f32, %i32_out: !i32, %row: !row) {
    // CHECK: pto.tpartadd ins(%f32, %half : {{.*}}) outs(%f32 : {{.*}})
    pto.tpartadd ins(%f32, %half : !f32, !half) outs(%f32 : !f32)
    // CHECK: pto.tpartmul ins(%f32, %half : {{.*}}) outs(%f32 : {{.*}})
    pto.tpartmul ins(%f32, %half : !f32, !half) outs(%f32 : !f32)
    // CHECK: pto.tpartmax ins(%f32, %half : {{.*}}) outs(%f32 : {{.*}})
    pto.tpartmax ins(%f32, %half : !f32, !half) outs(%f32 : !f32)
    // CHECK: pto.tpartmin ins(%f32, %half : {{.*}}) outs(%f32 : {{.*}})
    pto.tpartmin ins(%f32, %half : !f32, !half) outs(%f32 : !f32)
    // CHECK: pto.tpartargmax ins(%f32, %f32, %i32, %i32 : {{.*}}) outs(%f32_out, %i32_out : {{.*}})
    pto.tpartargmax ins(%f32, %f32, %i32, %i32 : !f32, !f32, !i32, !i32) outs(%f32_out, %i32_out : !f32, !i32)
    // CHECK: pto.tpartargmin ins(%f32, %f32, %i32, %i32 : {{.*}}) outs(%f32_out, %i32_out : {{.*}})
    pto.tpartargmin ins(%f32, %f32, %i32, %i32 : !f32, !f32, !i32, !i32) outs(%f32_out, %i32_out : !f32, !i32)
    // CHECK: pto.tpartadd ins(%f32, %row : {{.*}}) outs(%f32 : {{.*}})
    pto.tpartadd ins(%f32, %row : !f32, !row) outs(%f32 : !f32)
    return
  }
}

// -----

!half = !pto.tile_buf<vec, 16x64xf32, valid=8x64>
!left = !pto.tile_buf<vec, 16x64xf32, valid=16x32>
!f32 = !pto.tile_buf<vec, 16x64xf32>
module attributes {pto.target_arch = "a5"} {
  func.func @legal_on_a5(%half: !half, %left: !left, %f32: !f32) {
    // CHECK: pto.tpartmax ins(%half, %left : {{.*}}) outs(%f32 : {{.*}})
    pto.tpartmax ins(%half, %left : !half, !left) outs(%f32 : !f32)
    return
  }
}

// -----

!half = !pto.tile_buf<vec, 16x64xf32, valid=8x64>
!left = !pto.tile_buf<vec, 16x64xf32, valid=16x32>
!f32 = !pto.tile_buf<vec, 16x64xf32>
!row = !pto.tile_buf<vec, 1x64xf32>
!i16 = !pto.tile_buf<vec, 16x64xi16>
!i32 = !pto.tile_buf<vec, 16x64xi32>
module attributes {pto.target_arch = "a3"} {
  func.func @refused_on_a3(%half: !half, %left: !left, %f32: !f32, %row: !row, %i16: !i16, %i32: !i32) {
    // expected-error @+1 {{src0's valid shape (8x64) must be equal to dst's valid shape (16x64) or src1's valid shape (16x32) must be equal to dst's valid shape}}
    pto.tpartadd ins(%half, %left : !half, !left) outs(%f32 : !f32)
    // expected-error @+1 {{src0's valid row count (16) must be at most dst's valid row count (8)}}
    pto.tpartmul ins(%f32, %half : !f32, !half) outs(%half : !half)
    // expected-error @+1 {{src1's shape (1x64) must be written the same as src0's shape (16x64)}}
    pto.tpartmax ins(%f32, %row : !f32, !row) outs(%f32 : !f32)
    // expected-error @+1 {{dst_idx's element type must be i32/si32/ui32}}
    pto.tpartargmax ins(%f32, %f32, %i16, %i16 : !f32, !f32, !i16, !i16) outs(%f32, %i16 : !f32, !i16)
    // expected-error @+1 {{src1_idx's valid shape (16x64) must be written the same as src1's valid shape (8x64)}}
    pto.tpartargmin ins(%f32, %half, %i32, %i32 : !f32, !half, !i32, !i32) outs(%f32, %i32 : !f32, !i32)
    return
  }
}
