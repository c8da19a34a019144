// RUN: pto-opt %s --checks ops --split-input-file | filecheck %s
// RUN: pto-opt %s --checks ops --split-input-file --emit generic | pto-opt --checks ops --split-input-file | filecheck %s

!single = !pto.tile_buf<vec, 16x64xf32>
!half = !pto.tile_buf<vec, 16x64xf16>
!short = !pto.tile_buf<vec, 16x64xi16>
!tmp = !pto.tile_buf<vec, 1x256xi8>

module attributes {pto.target_arch = "a3"} {
  func.func @a3(
      %single: !single, %half: !half, %short: !short, %tmp: !tmp) {
    // CHECK: pto.tcvt ins(%single {rmode = #pto<round_mode FLOOR>, satmode = #pto<saturation_mode ON>} : {{.*}}) outs(%half : {{.*}})
    pto.tcvt ins(%single {rmode = #pto<round_mode FLOOR>, satmode = #pto<saturation_mode ON>} : !single) outs(%half : !half)
    // CHECK: pto.tcvt ins(%single, %tmp {rmode = #pto<round_mode CAST_RINT>, satmode = #pto<saturation_mode OFF>} : {{.*}}) outs(%short : {{.*}})
    pto.tcvt ins(%single, %tmp {rmode = #pto<round_mode CAST_RINT>, satmode = #pto<saturation_mode OFF>} : !single, !tmp) outs(%short : !short)
    return
  }
}

// -----

!single = !pto.tile_buf<vec, 16x64xf32>
!brain = !pto.tile_buf<vec, 16x64xbf16>
!fp8 = !pto.tile_buf<vec, 16x64xf8E5M2>
!fp4 = !pto.tile_buf<vec, 16x32x!pto.f4E2M1x2>

module attributes {pto.target_arch = "a5"} {
  func.func @a5(
      %single: !single, %brain: !brain, %fp8: !fp8, %fp4: !fp4) {
    // CHECK: pto.tcvt ins(%single {rmode = #pto<round_mode CAST_RINT>, satmode = #pto<saturation_mode OFF>} : {{.*}}) outs(%fp8 : {{.*}})
    pto.tcvt ins(%single {rmode = #pto<round_mode CAST_RINT>, satmode = #pto<saturation_mode OFF>} : !single) outs(%fp8 : !fp8)
    // CHECK: pto.tcvt ins(%brain {rmode = #pto<round_mode CAST_RINT>, satmode = #pto<saturation_mode OFF>} : {{.*}}) outs(%fp4 : {{.*}})
    pto.tcvt ins(%brain {rmode = #pto<round_mode CAST_RINT>, satmode = #pto<saturation_mode OFF>} : !brain) outs(%fp4 : !fp4)
    return
  }
}
