// RUN: pto-opt %s --checks ops --split-input-file --verify-diagnostics | filecheck %s

!f32 = !pto.tile_buf<vec, 16x64xf32>
!mask = !pto.tile_buf<vec, 16x32xi8>
!small = !pto.tile_buf<vec, 1x8xf32>
!row = !pto.tile_buf<vec, 1x64xf32>
module attributes {pto.target_arch = "a3"} {
  func.func @legal_on_a3(%f32: !f32, %mask: !mask, %x: f32, %small: !small, %row: !row) {
    // CHECK: pto.tcmp ins(%f32, %f32 {cmpMode = #pto<cmp lt>} : {{.*}}) outs(%mask : {{.*}})
    pto.tcmp ins(%f32, %f32 {cmpMode = #pto<cmp lt>} : !f32, !f32) outs(%mask : !mask)
    // CHECK: pto.tcmps ins(%f32, %x : {{.*}}) outs(%mask : {{.*}})
    pto.tcmps ins(%f32, %x : !f32, f32) outs(%mask : !mask)
    // CHECK: pto.tcmps ins(%f32, %x {cmpMode = #pto<cmp ge>} : {{.*}}) outs(%mask : {{.*}})
    pto.tcmps ins(%f32, %x {cmpMode = #pto<cmp ge>} : !f32, f32) outs(%mask : !mask)
    // CHECK: pto.tsel ins(%mask, %f32, %f32 : {{.*}}) outs(%f32 : {{.*}})
    pto.tsel ins(%mask, %f32, %f32 : !mask, !f32, !f32) outs(%f32 : !f32)
    // CHECK: pto.tsel ins(%mask, %f32, %f32, %small : {{.*}}) outs(%f32 : {{.*}})
    pto.tsel ins(%mask, %f32, %f32, %small : !mask, !f32, !f32, !small) outs(%f32 : !f32)
    // CHECK: pto.tsels ins(%mask, %f32, %x : {{.*}}) outs(%f32 : {{.*}})
    pto.tsels ins(%mask, %f32, %x : !mask, !f32, f32) outs(%f32 : !f32)
    // CHECK: pto.tsels ins(%mask, %f32, %row, %x : {{.*}}) outs(%f32 : {{.*}})
    pto.tsels ins(%mask, %f32, %row, %x : !mask, !f32, !row, f32) outs(%f32 : !f32)
    return
  }
}

// -----

!bf16 = !pto.tile_buf<vec, 16x64xbf16>
!i8 = !pto.tile_buf<vec, 16x64xi8>
module attributes {pto.target_arch = "a5"} {
  func.func @legal_on_a5(%bf16: !bf16, %i8: !i8) {
    // CHECK: pto.tcmp ins(%bf16, %bf16 : {{.*}}) outs(%i8 : {{.*}})
    pto.tcmp ins(%bf16, %bf16 : !bf16, !bf16) outs(%i8 : !i8)
    return
  }
}

// -----

!f32 = !pto.tile_buf<vec, 16x64xf32>
!left = !pto.tile_buf<vec, 16x64xf32, valid=16x32>
!mask = !pto.tile_buf<vec, 16x32xi8>
!half = !pto.tile_buf<vec, 16x64xf32, valid=8x64>
!f16 = !pto.tile_buf<vec, 16x64xf16>
!small = !pto.tile_buf<vec, 1x8xf32>
module attributes {pto.target_arch = "a3"} {
  func.func @refused_on_a3(%f32: !f32, %left: !left, %mask: !mask, %half: !half, %x: f32, %f16: !f16, %small: !small) {
    // expected-error @+1 {{dst's element type must be i8/si8/ui8}}
    pto.tcmp ins(%f32, %f32 : !f32, !f32) outs(%f32 : !f32)
    // expected-error @+1 {{src1's valid shape (16x32) must be equal to src0's valid shape (16x64)}}
    pto.tcmp ins(%f32, %left : !f32, !left) outs(%mask : !mask)
    // expected-error @+1 {{dst's valid row count (16) must be equal to src's valid row count (8)}}
    pto.tcmps ins(%half, %x : !half, f32) outs(%mask : !mask)
    // expected-error @+1 {{tmp's element type must be i32/si32/ui32, f32 or tf32}}
    pto.tsel ins(%mask, %f32, %f32, %f16 : !mask, !f32, !f32, !f16) outs(%f32 : !f32)
    // expected-error @+1 {{tmp's element count (8) must be at least src's column count (64)}}
    pto.tsels ins(%mask, %f32, %small, %x : !mask, !f32, !small, f32) outs(%f32 : !f32)
    return
  }
}

// -----

!f32 = !pto.tile_buf<vec, 16x64xf32>
!mask = !pto.tile_buf<vec, 16x32xi8>
!transposed = !pto.tile_buf<vec, 16x64xf32, blayout=col_major>
module attributes {pto.target_arch = "a5"} {
  func.func @refused_on_a5(%f32: !f32, %mask: !mask, %transposed: !transposed, %x: f32) {
    // expected-error @+1 {{dst's shape (16x32) must be equal to src0's shape (16x64)}}
    pto.tcmp ins(%f32, %f32 : !f32, !f32) outs(%mask : !mask)
    // expected-error @+1 {{mask's blayout must be row_major}}
    pto.tsels ins(%transposed, %f32, %x : !transposed, !f32, f32) outs(%f32 : !f32)
    return
  }
}
