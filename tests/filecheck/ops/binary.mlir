// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics | filecheck %s

!f32 = !pto.tile_buf<vec, 16x64xf32>
!i16 = !pto.tile_buf<vec, 16x64xi16>
!dynamic = !pto.tile_buf<vec, 16x64xf32, valid=?x?>
!half = !pto.tile_buf<vec, 16x64xf32, valid=8x64>
!bits = !pto.tile_buf<vec, 17x32xi8>
!row = !pto.tile_buf<vec, 1x64xf32>
module attributes {pto.target_arch = "a3"} {
  func.func @legal_on_a3(%f32: !f32, %f32_out: !f32, %i16: !i16, %dynamic: !dynamic, %half: !half, %i16_tmp: !i16,
      %f32_tmp: !f32, %f32_slope: !f32, %bits: !bits, %row: !row) {
    // CHECK: pto.tadd ins(%f32, %f32 : {{.*}}) outs(%f32_out : {{.*}})
    pto.tadd ins(%f32, %f32 : !f32, !f32) outs(%f32_out : !f32)
    // CHECK: pto.tsub ins(%f32, %f32 : {{.*}}) outs(%f32_out : {{.*}})
    pto.tsub ins(%f32, %f32 : !f32, !f32) outs(%f32_out : !f32)
    // CHECK: pto.tmul ins(%f32, %f32 : {{.*}}) outs(%f32_out : {{.*}})
    pto.tmul ins(%f32, %f32 : !f32, !f32) outs(%f32_out : !f32)
    // CHECK: pto.tdiv ins(%f32, %f32 : {{.*}}) outs(%f32_out : {{.*}})
    pto.tdiv ins(%f32, %f32 : !f32, !f32) outs(%f32_out : !f32)
    // CHECK: pto.tmax ins(%f32, %f32 : {{.*}}) outs(%f32_out : {{.*}})
    pto.tmax ins(%f32, %f32 : !f32, !f32) outs(%f32_out : !f32)
    // CHECK: pto.tmin ins(%f32, %f32 : {{.*}}) outs(%f32_out : {{.*}})
    pto.tmin ins(%f32, %f32 : !f32, !f32) outs(%f32_out : !f32)
    // CHECK: pto.taddrelu ins(%f32, %f32 : {{.*}}) outs(%f32_out : {{.*}})
    pto.taddrelu ins(%f32, %f32 : !f32, !f32) outs(%f32_out : !f32)
    // CHECK: pto.tfmod ins(%f32, %f32 : {{.*}}) outs(%f32_out : {{.*}})
    pto.tfmod ins(%f32, %f32 : !f32, !f32) outs(%f32_out : !f32)
    // CHECK: pto.tand ins(%i16, %i16 : {{.*}}) outs(%i16 : {{.*}})
    pto.tand ins(%i16, %i16 : !i16, !i16) outs(%i16 : !i16)
    // CHECK: pto.tor ins(%i16, %i16 : {{.*}}) outs(%i16 : {{.*}})
    pto.tor ins(%i16, %i16 : !i16, !i16) outs(%i16 : !i16)
    // CHECK: pto.txor ins(%i16, %i16 : {{.*}}) outs(%i16 : {{.*}})
    pto.txor ins(%i16, %i16 : !i16, !i16) outs(%i16 : !i16)
    // CHECK: pto.tshl ins(%i16, %i16 : {{.*}}) outs(%i16 : {{.*}})
    pto.tshl ins(%i16, %i16 : !i16, !i16) outs(%i16 : !i16)
    // CHECK: pto.tshr ins(%i16, %i16 : {{.*}}) outs(%i16 : {{.*}})
    pto.tshr ins(%i16, %i16 : !i16, !i16) outs(%i16 : !i16)
    // CHECK: pto.tadd ins(%dynamic, %half : {{.*}}) outs(%f32 : {{.*}})
    pto.tadd ins(%dynamic, %half : !dynamic, !half) outs(%f32 : !f32)
    // CHECK: pto.tprelu ins(%f32, %half : {{.*}}) outs(%dynamic : {{.*}})
    pto.tprelu ins(%f32, %half : !f32, !half) outs(%dynamic : !dynamic)
    // CHECK: pto.txor ins(%i16, %i16, %i16_tmp : {{.*}}) outs(%i16 : {{.*}})
    pto.txor ins(%i16, %i16, %i16_tmp : !i16, !i16, !i16) outs(%i16 : !i16)
    // CHECK: pto.trem ins(%f32, %f32, %f32_tmp : {{.*}}) outs(%f32 : {{.*}}) {precisionType = #pto<rem_precision default>}
    pto.trem ins(%f32, %f32, %f32_tmp : !f32, !f32, !f32) outs(%f32 : !f32) {precisionType = #pto<rem_precision default>}
    // CHECK: pto.tpow ins(%f32, %f32, %f32_tmp : {{.*}}) outs(%f32 : {{.*}}) {precisionType = #pto<pow_precision default>}
    pto.tpow ins(%f32, %f32, %f32_tmp : !f32, !f32, !f32) outs(%f32 : !f32) {precisionType = #pto<pow_precision default>}
    // CHECK: pto.tprelu ins(%f32, %f32_slope, %bits : {{.*}}) outs(%f32_out : {{.*}})
    pto.tprelu ins(%f32, %f32_slope, %bits : !f32, !f32, !bits) outs(%f32_out : !f32)
    // CHECK: pto.taddc ins(%f32, %f32, %f32 : {{.*}}) outs(%f32 : {{.*}})
    pto.taddc ins(%f32, %f32, %f32 : !f32, !f32, !f32) outs(%f32 : !f32)
    // CHECK: pto.tsubc ins(%f32, %row, %f32 : {{.*}}) outs(%f32 : {{.*}})
    pto.tsubc ins(%f32, %row, %f32 : !f32, !row, !f32) outs(%f32 : !f32)
    return
  }
}

// -----

!bf16 = !pto.tile_buf<vec, 16x64xbf16>
!f32 = !pto.tile_buf<vec, 16x64xf32>
!f16 = !pto.tile_buf<vec, 16x64xf16>
!small = !pto.tile_buf<vec, 1x8xf32>
module attributes {pto.target_arch = "a5"} {
  func.func @legal_on_a5(%bf16: !bf16, %f32: !f32, %f16: !f16, %small: !small) {
    // CHECK: pto.tadd ins(%bf16, %bf16 : {{.*}}) outs(%bf16 : {{.*}})
    pto.tadd ins(%bf16, %bf16 : !bf16, !bf16) outs(%bf16 : !bf16)
    // CHECK: pto.tdiv ins(%f32, %f32 : {{.*}}) outs(%f32 : {{.*}}) {precisionType = #pto<div_precision high_precision>}
    pto.tdiv ins(%f32, %f32 : !f32, !f32) outs(%f32 : !f32) {precisionType = #pto<div_precision high_precision>}
    // CHECK: pto.tpow ins(%bf16, %bf16 : {{.*}}) outs(%bf16 : {{.*}}) {precisionType = #pto<pow_precision high_precision>}
    pto.tpow ins(%bf16, %bf16 : !bf16, !bf16) outs(%bf16 : !bf16) {precisionType = #pto<pow_precision high_precision>}
    // CHECK: pto.trem ins(%f16, %f16, %small : {{.*}}) outs(%f16 : {{.*}}) {precisionType = #pto<rem_precision default>}
    pto.trem ins(%f16, %f16, %small : !f16, !f16, !small) outs(%f16 : !f16) {precisionType = #pto<rem_precision default>}
    return
  }
}

// -----

!f32 = !pto.tile_buf<vec, 16x64xf32>
!f16 = !pto.tile_buf<vec, 16x64xf16>
!bf16 = !pto.tile_buf<vec, 16x64xbf16>
!half = !pto.tile_buf<vec, 16x64xf32, valid=8x64>
!transposed = !pto.tile_buf<vec, 16x64xf32, blayout=col_major>
!dynamic = !pto.tile_buf<vec, 16x64xf32, valid=?x?>
!i16 = !pto.tile_buf<vec, 16x64xi16>
!i32 = !pto.tile_buf<vec, 16x64xi32>
!row = !pto.tile_buf<vec, 1x64xf32>
!mask = !pto.tile_buf<vec, 16x32xi8>
!bits = !pto.tile_buf<vec, 17x32xi8>
!tensor = tensor<16xf16>
module attributes {pto.target_arch = "a3"} {
  func.func @refused_on_a3(%f32: !f32, %f16: !f16, %bf16: !bf16, %half: !half, %transposed: !transposed,
      %dynamic: !dynamic, %i16: !i16, %i32: !i32, %row: !row, %i32_tmp: !i32, %f32_slope: !f32,
      %mask: !mask, %f32_out: !f32, %bits: !bits, %tensor: !tensor) {
    // expected-error @+1 {{src1's element type (f16) must be equal to src0's element type (f32)}}
    pto.tadd ins(%f32, %f16 : !f32, !f16) outs(%f32 : !f32)
    // expected-error @+1 {{dst's element type must be i16/si16/ui16, i32/si32/ui32, f16 or f32}}
    pto.tadd ins(%bf16, %bf16 : !bf16, !bf16) outs(%bf16 : !bf16)
    // expected-error @+1 {{src1's valid shape (8x64) must be equal to src0's valid shape (16x64)}}
    pto.tsub ins(%f32, %half : !f32, !half) outs(%f32 : !f32)
    // expected-error @+1 {{dst's blayout must be row_major}}
    pto.tmul ins(%f32, %f32 : !f32, !f32) outs(%transposed : !transposed)
    // expected-error @+1 {{dst's element type must be i8/si8/ui8, i16/si16/ui16 or i32/si32/ui32}}
    pto.tand ins(%f32, %f32 : !f32, !f32) outs(%f32 : !f32)
    // expected-error @+1 {{src1's valid shape (8x64) must be equal to dst's valid shape (16x64)}}
    pto.tshr ins(%dynamic, %half : !dynamic, !half) outs(%f32 : !f32)
    // expected-error @+1 {{src1's valid shape (8x64) must be equal to dst's valid shape (16x64)}}
    pto.tprelu ins(%dynamic, %half : !dynamic, !half) outs(%f32 : !f32)
    // expected-error @+1 {{tmp's element type (i32) must be equal to dst's element type (i16)}}
    pto.txor ins(%i16, %i16, %i32 : !i16, !i16, !i32) outs(%i16 : !i16)
    // expected-error @+1 {{tmp's valid row count must be at least 2}}
    pto.trem ins(%f32, %f32, %row : !f32, !f32, !row) outs(%f32 : !f32)
    // expected-error @+1 {{precisionType must be default}}
    pto.tpow ins(%f32, %f32 : !f32, !f32) outs(%f32 : !f32) {precisionType = #pto<pow_precision high_precision>}
    // expected-error @+1 {{when dst's element type is an integer, tmp must not be given}}
    pto.tpow ins(%i32, %i32, %i32_tmp : !i32, !i32, !i32) outs(%i32 : !i32)
    // expected-error @+1 {{tmp's row count (16) must be more than dst's valid row count (16)}}
    pto.tprelu ins(%f32, %f32_slope, %mask : !f32, !f32, !mask) outs(%f32_out : !f32)
    // expected-error @+1 {{when pto.target_arch is "a3" and tmp is given, src1 must be a different value from src0}}
    pto.tprelu ins(%f32, %f32, %bits : !f32, !f32, !bits) outs(%f32_out : !f32)
    // expected-error @+1 {{src1's shape (1x64) must be written the same as src0's shape (16x64)}}
    pto.taddc ins(%f32, %row, %f32 : !f32, !row, !f32) outs(%f32 : !f32)
    // expected-error @+1 {{src1's rank (1) must be equal to src0's rank (2)}}
    pto.tsubc ins(%f32, %tensor, %f32 : !f32, !tensor, !f32) outs(%f32 : !f32)
    return
  }
}

// -----

!f32 = !pto.tile_buf<vec, 16x64xf32>
!bf16 = !pto.tile_buf<vec, 16x64xbf16>
module attributes {pto.target_arch = "a5"} {
  func.func @refused_on_a5(%f32: !f32, %bf16: !bf16) {
    // expected-error @+1 {{the target must be A2/A3}}
    pto.taddrelu ins(%f32, %f32 : !f32, !f32) outs(%f32 : !f32)
    // expected-error @+1 {{dst's element type must be i8/si8/ui8, i16/si16/ui16, i32/si32/ui32, f16 or f32}}
    pto.tmax ins(%bf16, %bf16 : !bf16, !bf16) outs(%bf16 : !bf16)
    return
  }
}
