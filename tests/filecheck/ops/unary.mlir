// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics | filecheck %s

!f32 = !pto.tile_buf<vec, 16x64xf32>
!i16 = !pto.tile_buf<vec, 16x64xi16>
!small = !pto.tile_buf<vec, 1x8xf32>
module attributes {pto.target_arch = "a3"} {
  func.func @legal_on_a3(%f32: !f32, %f32_out: !f32, %i16: !i16, %small: !small) {
    // CHECK: pto.tabs ins(%f32 : {{.*}}) outs(%f32_out : {{.*}})
    pto.tabs ins(%f32 : !f32) outs(%f32_out : !f32)
    // CHECK: pto.tneg ins(%f32 : {{.*}}) outs(%f32_out : {{.*}})
    pto.tneg ins(%f32 : !f32) outs(%f32_out : !f32)
    // CHECK: pto.trelu ins(%f32 : {{.*}}) outs(%f32_out : {{.*}})
    pto.trelu ins(%f32 : !f32) outs(%f32_out : !f32)
    // CHECK: pto.texp ins(%f32 : {{.*}}) outs(%f32_out : {{.*}})
    pto.texp ins(%f32 : !f32) outs(%f32_out : !f32)
    // CHECK: pto.tlog ins(%f32 : {{.*}}) outs(%f32_out : {{.*}})
    pto.tlog ins(%f32 : !f32) outs(%f32_out : !f32)
    // CHECK: pto.tsqrt ins(%f32 : {{.*}}) outs(%f32_out : {{.*}})
    pto.tsqrt ins(%f32 : !f32) outs(%f32_out : !f32)
    // CHECK: pto.trecip ins(%f32 : {{.*}}) outs(%f32_out : {{.*}})
    pto.trecip ins(%f32 : !f32) outs(%f32_out : !f32)
    // CHECK: pto.tnot ins(%i16 : {{.*}}) outs(%i16 : {{.*}})
    pto.tnot ins(%i16 : !i16) outs(%i16 : !i16)
    // CHECK: pto.texp ins(%f32 : {{.*}}) outs(%f32 : {{.*}}) {precisionType = #pto<exp_precision high_precision>}
    pto.texp ins(%f32 : !f32) outs(%f32 : !f32) {precisionType = #pto<exp_precision high_precision>}
    // CHECK: pto.trsqrt ins(%f32 : {{.*}}) outs(%f32_out : {{.*}}) {precisionType = #pto<rsqrt_precision default>}
    pto.trsqrt ins(%f32 : !f32) outs(%f32_out : !f32) {precisionType = #pto<rsqrt_precision default>}
    // CHECK: pto.trsqrt ins(%f32, %small : {{.*}}) outs(%f32_out : {{.*}}) {precisionType = #pto<rsqrt_precision high_precision>}
    pto.trsqrt ins(%f32, %small : !f32, !small) outs(%f32_out : !f32) {precisionType = #pto<rsqrt_precision high_precision>}
    return
  }
}

// -----

!f32 = !pto.tile_buf<vec, 16x64xf32>
module attributes {pto.target_arch = "a2a3"} {
  func.func @legal_on_a2a3(%f32: !f32) {
    // CHECK: pto.trecip ins(%f32 : {{.*}}) outs(%f32 : {{.*}})
    pto.trecip ins(%f32 : !f32) outs(%f32 : !f32)
    return
  }
}

// -----

!half = !pto.tile_buf<vec, 16x64xf32, valid=8x64>
!f32 = !pto.tile_buf<vec, 16x64xf32>
!i8 = !pto.tile_buf<vec, 16x64xi8>
module attributes {pto.target_arch = "a5"} {
  func.func @legal_on_a5(%half: !half, %f32: !f32, %i8: !i8) {
    // CHECK: pto.tneg ins(%half : {{.*}}) outs(%f32 : {{.*}})
    pto.tneg ins(%half : !half) outs(%f32 : !f32)
    // CHECK: pto.tnot ins(%i8 : {{.*}}) outs(%i8 : {{.*}})
    pto.tnot ins(%i8 : !i8) outs(%i8 : !i8)
    return
  }
}

// -----

!i32 = !pto.tile_buf<vec, 16x64xi32>
!half = !pto.tile_buf<vec, 16x64xf32, valid=8x64>
!f32 = !pto.tile_buf<vec, 16x64xf32>
!mat = !pto.tile_buf<mat, 16x64xf32>
!transposed = !pto.tile_buf<vec, 16x64xf32, blayout=col_major>
!tiny = !pto.tile_buf<vec, 1x4xf32>
module attributes {pto.target_arch = "a3"} {
  func.func @refused_on_a3(%i32: !i32, %half: !half, %f32: !f32, %mat: !mat, %transposed: !transposed, %f32_out: !f32,
      %tiny: !tiny) {
    // expected-error @+1 {{dst's element type must be f16 or f32}}
    pto.tabs ins(%i32 : !i32) outs(%i32 : !i32)
    // expected-error @+1 {{dst's valid shape (16x64) must be equal to src's valid shape (8x64)}}
    pto.tneg ins(%half : !half) outs(%f32 : !f32)
    // expected-error @+1 {{src's memory space must be vec}}
    pto.texp ins(%mat : !mat) outs(%f32 : !f32)
    // expected-error @+1 {{dst's blayout must be row_major}}
    pto.tlog ins(%f32 : !f32) outs(%transposed : !transposed)
    // expected-error @+1 {{when pto.target_arch is "a3", dst must be a different value from src}}
    pto.trecip ins(%f32 : !f32) outs(%f32 : !f32)
    // expected-error @+1 {{when precisionType is high_precision, tmp must be given}}
    pto.trsqrt ins(%f32 : !f32) outs(%f32_out : !f32) {precisionType = #pto<rsqrt_precision high_precision>}
    // expected-error @+1 {{tmp's size in bytes must be at least 32}}
    pto.trsqrt ins(%f32, %tiny : !f32, !tiny) outs(%f32_out : !f32)
    return
  }
}
